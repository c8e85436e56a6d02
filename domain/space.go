package domain

import (
	"time"

	"github.com/skyledger/skyledger/domain/geo"
	"github.com/skyledger/skyledger/events"
)

func checkFootprint(f events.Footprint) error {
	if err := geo.Check(f.Geometry); err != nil {
		return InvalidField("geometry", "%v", err)
	}
	switch thin := f.Geometry.Type == "Point" || f.Geometry.Type == "LineString"; {
	case thin && f.RadiusM <= 0:
		return InvalidField("radiusM", "a %s needs a radius above 0", f.Geometry.Type)
	case !thin && f.RadiusM != 0:
		return InvalidField("radiusM", "applies only to a Point or a LineString")
	}
	return nil
}

func checkBand(band events.Band) error {
	if band.Floor == nil || band.Ceiling == nil {
		return nil
	}
	if floor, known := (geo.Site{}).Convert(*band.Floor, band.Ceiling.Ref, geo.Floor); known && floor >= band.Ceiling.M {
		return InvalidField("ceiling", "%v m must lie above the floor, %v m", band.Ceiling.M, floor)
	}
	return nil
}

// checkWindow takes a zero end for none.
func checkWindow(start, end time.Time) error {
	switch {
	case !representable(start):
		return InvalidField("start", "must lie between the years 1970 and 9999")
	case end.IsZero():
		return nil
	case !representable(end):
		return InvalidField("end", "must lie between the years 1970 and 9999")
	case !end.After(start):
		return InvalidField("end", "must lie after the start, %s", start.Format(time.RFC3339))
	}
	return nil
}

func representable(t time.Time) bool { return t.Year() >= 1970 && t.Year() <= 9999 }

// asStored gives a time the one form that it has in the log.
func asStored(t time.Time) time.Time { return t.UTC().Truncate(time.Millisecond) }
