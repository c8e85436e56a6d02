package geo_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/skyledger/skyledger/domain/geo"
)

func apartM(lng, lat float64, s site) float64 {
	return geo.DistanceM(geo.At(lng, lat), geo.At(s.lng, s.lat))
}

// The shifted values are those that the eviltransform and coordtransform projects publish.
func TestConversionsMatchPublishedValues(t *testing.T) {
	for name, tc := range map[string]struct {
		crs            geo.CRS
		wgs84, shifted site
	}{
		"Shanghai":         {geo.GCJ02, site{121.5272106, 31.1774276}, site{121.531541859215, 31.17530398364597}},
		"Shenzhen":         {geo.GCJ02, site{113.912316, 22.543847}, site{113.9171764808363, 22.540796131694766}},
		"Beijing":          {geo.GCJ02, site{116.404, 39.915}, site{116.41024449916938, 39.91640428150164}},
		"Beijing on Baidu": {geo.BD09, site{116.404, 39.915}, site{116.41662724378733, 39.922699552216216}},
		"outside China":    {geo.GCJ02, site{2.35, 48.85}, site{2.35, 48.85}},
		"no shift":         {geo.WGS84, site{116.404, 39.915}, site{116.404, 39.915}},
	} {
		if x, y := tc.crs.FromWGS84(tc.wgs84.lng, tc.wgs84.lat); apartM(x, y, tc.shifted) > 0.001 {
			t.Errorf("%s: shifted to %v, %v; want %v", name, x, y, tc.shifted)
		}
	}
}

func TestConversionsReturnWithinAMillimetre(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 0))
	for _, crs := range []geo.CRS{geo.GCJ02, geo.BD09} {
		for range 2000 {
			start := site{73 + 62*rng.Float64(), 18 + 36*rng.Float64()}
			if lng, lat := crs.ToWGS84(crs.FromWGS84(start.lng, start.lat)); apartM(lng, lat, start) > 0.001 {
				t.Fatalf("%s: %v came back as %v, %v", crs, start, lng, lat)
			}
		}
	}
}

func TestConvertedPlacesStayOnTheGlobe(t *testing.T) {
	for _, corner := range []site{{-180, -90}, {180, 90}} {
		if lng, lat := geo.BD09.ToWGS84(corner.lng, corner.lat); math.Abs(lng) > 180 || math.Abs(lat) > 90 {
			t.Errorf("%v became %v, %v", corner, lng, lat)
		}
	}
}
