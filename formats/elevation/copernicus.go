package elevation

import (
	"fmt"
	"math"

	"github.com/skyledger/skyledger/domain/geo"
)

// CopernicusTiles names the tiles of the Copernicus GLO-30 model that a box touches. Each is a degree square.
func CopernicusTiles(box geo.Box) (names []string) {
	degrees := func(value float64, digits int, positive, negative string) string {
		if value < 0 {
			positive = negative
		}
		return fmt.Sprintf("%s%0*d_00", positive, digits, int(math.Abs(value)))
	}
	south, west := min(math.Floor(box.South), 89), math.Floor(box.West)
	for lat := south; lat == south || lat < box.North; lat++ {
		for lng := west; lng == west || lng < box.East; lng++ {
			names = append(names, "Copernicus_DSM_COG_10_"+degrees(lat, 2, "N", "S")+"_"+degrees(math.Mod(lng+540, 360)-180, 3, "E", "W")+"_DEM")
		}
	}
	return names
}
