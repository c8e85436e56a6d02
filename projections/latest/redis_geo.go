package latest

import (
	"math"

	"github.com/redis/go-redis/v9"

	"github.com/skyledger/skyledger/domain/geo"
)

// The GEO index only proposes devices; their states decide. So it may be coarse, and it may be skipped.
const (
	// Positions are rounded to about 100 m, which spares most reports the dearest of their writes.
	gridPerDeg = 1000
	// slackM covers that rounding and GEO's own, and slackFactor its larger Earth.
	slackM      = 200
	slackFactor = 1.01

	// GEO refuses latitudes beyond 85.05°, and misplaces the longitude 180°.
	indexedLng, indexedLat = 179.999, 85
	// Its searches are trusted only well away from the poles, and for a small part of the globe.
	searchedLat, searchedSpanDeg = 80, 10
)

type gridPlace struct{ lng, lat float64 }

// gridded returns where the index has a device.
func gridded(at Sighting) gridPlace {
	snap := func(deg, limit float64) float64 {
		return min(max(math.Round(deg*gridPerDeg)/gridPerDeg, -limit), limit)
	}
	return gridPlace{snap(at.Lng, indexedLng), snap(at.Lat, indexedLat)}
}

// circleAround returns a search that finds every device in a box, or nil where GEO cannot promise that.
func circleAround(box *geo.Box) *redis.GeoSearchQuery {
	if box == nil || box.West <= -indexedLng || box.East >= indexedLng || box.South < -searchedLat || box.North > searchedLat ||
		max(box.East-box.West, box.North-box.South) > searchedSpanDeg {
		return nil
	}
	lng, lat := (box.West+box.East)/2, (box.South+box.North)/2
	centre := geo.At(lng, lat)
	cornerM := max(geo.DistanceM(centre, geo.At(box.West, box.South)), geo.DistanceM(centre, geo.At(box.West, box.North)))
	return &redis.GeoSearchQuery{Longitude: lng, Latitude: lat, Radius: cornerM*slackFactor + slackM, RadiusUnit: "m"}
}
