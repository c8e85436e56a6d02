package elevation

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"regexp"
	"strconv"
	"strings"
)

var hgtName = regexp.MustCompile(`^([NS])(\d\d)([EW])(\d\d\d)`)

// readHGT lays out an SRTM tile. It has no header: its name gives its south-west corner, and its size the number of cells.
func readHGT(name string, size int64) (*raster, error) {
	corner := hgtName.FindStringSubmatch(strings.ToUpper(name))
	if corner == nil {
		return nil, errors.New("its name must begin with its south-west corner, such as N47E008")
	}
	cells := int(math.Sqrt(float64(size / 2)))
	if int64(2*cells*cells) != size || cells%100 != 1 || cells == 1 {
		return nil, fmt.Errorf("it has %d bytes, which is no whole tile; download it again", size)
	}
	degrees := func(hemisphere, digits string) float64 {
		n, _ := strconv.ParseFloat(digits, 64) // the pattern lets only digits through
		if hemisphere == "S" || hemisphere == "W" {
			return -n
		}
		return n
	}
	step := 1 / float64(cells-1)
	return &raster{
		width: cells, height: cells, blockWidth: cells, blockHeight: patchCells,
		west: degrees(corner[3], corner[4]), north: degrees(corner[1], corner[2]) + 1, stepX: step, stepY: step, crs: lngLat,
		sample: sampleType{bytes: 2, signed: true}, order: binary.BigEndian, noData: math.MinInt16, scale: 1,
		block: func(file io.ReaderAt, index, rows int) ([]byte, error) {
			return readAt(file, int64(index*patchCells*cells*2), rows*cells*2)
		},
	}, nil
}
