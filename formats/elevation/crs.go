package elevation

import (
	"fmt"
	"slices"
	"sync"

	"github.com/wroge/wgs84"
)

// crs is the coordinate system of a grid.
type crs struct {
	geographic           bool // in degrees, and else in metres
	fromLngLat, toLngLat func(x, y float64) (float64, float64)
}

func same(x, y float64) (float64, float64) { return x, y }

var lngLat = crs{true, same, same}

// likeWGS84 are the geographic systems that lie within two metres of it: its own, ETRS89, NAD83, GDA, NZGD2000, JGD, CGCS2000, SIRGAS and RGF93.
var likeWGS84 = []int{4326, 4979, 4258, 4269, 6318, 4617, 4283, 7844, 4167, 4612, 6668, 4490, 4674, 4171}

// grids adds to the library's systems the national grids that are a transverse Mercator on such a datum.
var grids = sync.OnceValue(func() *wgs84.Repository {
	all, mercator := wgs84.EPSG(), wgs84.WGS84().TransverseMercator
	for _, zones := range []struct {
		firstCode, firstZone, lastZone int
		north                          bool
	}{
		{26901, 1, 23, true},   // NAD83
		{6330, 1, 19, true},    // NAD83(2011)
		{3040, 28, 37, true},   // ETRS89, northing first
		{28348, 48, 58, false}, // GDA94
		{7846, 46, 59, false},  // GDA2020
		{31977, 17, 25, false}, // SIRGAS 2000
	} {
		for zone := zones.firstZone; zone <= zones.lastZone; zone++ {
			all.Add(zones.firstCode+zone-zones.firstZone, wgs84.UTM(float64(zone), zones.north))
		}
	}
	for zone := range 21 {
		all.Add(4534+zone, mercator(75+3*float64(zone), 0, 1, 500_000, 0)) // CGCS2000
	}
	all.Add(2157, mercator(-8, 53.5, 0.99982, 600_000, 750_000))       // Ireland
	all.Add(2180, mercator(19, 0, 0.9993, 500_000, -5_300_000))        // Poland
	all.Add(2193, mercator(173, 0, 0.9996, 1_600_000, 10_000_000))     // New Zealand
	all.Add(3006, wgs84.UTM(33, true))                                 // Sweden
	all.Add(3067, wgs84.UTM(35, true))                                 // Finland
	all.Add(3763, mercator(-8.133108333333, 39.668258333333, 1, 0, 0)) // Portugal
	return all
})

func crsOf(epsg int) (crs, error) {
	const swissLV95 = 2056
	if slices.Contains(likeWGS84, epsg) {
		return lngLat, nil
	} else if epsg == swissLV95 {
		return crs{false, toSwiss, fromSwiss}, nil
	}
	system := grids().Code(epsg)
	_, projected := system.(wgs84.ProjectedReferenceSystem)
	if _, geographic := system.(wgs84.GeographicReferenceSystem); !projected && !geographic {
		return crs{}, fmt.Errorf("its coordinate system, EPSG:%d, is not one that is read; %s", epsg, convertHint)
	}
	flat := func(convert wgs84.Func) func(x, y float64) (float64, float64) {
		return func(x, y float64) (float64, float64) {
			x, y, _ = convert(x, y, 0)
			return x, y
		}
	}
	return crs{!projected, flat(wgs84.To(system)), flat(wgs84.From(system))}, nil
}

// toSwiss and fromSwiss are swisstopo's approximations, which are right to a few metres within Switzerland.
func toSwiss(lng, lat float64) (east, north float64) {
	l, b := (lng*3600-26782.5)/10_000, (lat*3600-169028.66)/10_000
	return 2600072.37 + 211455.93*l - 10938.51*l*b - 0.36*l*b*b - 44.54*l*l*l,
		1200147.07 + 308807.95*b + 3745.25*l*l + 76.63*b*b - 194.56*l*l*b + 119.79*b*b*b
}

func fromSwiss(east, north float64) (lng, lat float64) {
	y, x := (east-2_600_000)/1e6, (north-1_200_000)/1e6
	return (2.6779094 + 4.728982*y + 0.791484*y*x + 0.1306*y*x*x - 0.0436*y*y*y) * 100 / 36,
		(16.9023892 + 3.238272*x - 0.270978*y*y - 0.002528*x*x - 0.0447*y*y*x - 0.0140*x*x*x) * 100 / 36
}
