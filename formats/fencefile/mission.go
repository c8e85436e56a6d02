package fencefile

import (
	"github.com/skyledger/skyledger/domain"
	"github.com/skyledger/skyledger/events"
	"github.com/skyledger/skyledger/formats/planfile"
)

// readGeofence reads the geofence of a ground station's mission.
func (r *reading) readGeofence(text []byte) error {
	fences, err := planfile.Fences(text)
	if err != nil {
		return err
	}
	if len(fences) == 0 {
		r.Warnings = append(r.Warnings, "it is a mission without a geofence; to fly its route, import it as a plan")
	}
	for _, fence := range fences {
		if fence.Inclusion && r.DeviceID == "" {
			return domain.InvalidField("deviceId", "an inclusion fence would confine every device; name the one that flies this mission")
		}
		g := shapeAround("Point", fence.Outline[0], fence.RadiusM)
		if fence.RadiusM == 0 {
			var outline ring
			for _, at := range fence.Outline {
				outline = append(outline, at)
			}
			g = shapeAround("Polygon", polygon{outline.closed()}, 0)
		}
		if err := r.add(func(z *zone) error {
			if z.terms.Kind, z.terms.Name = events.NoFly, fence.Name; fence.Inclusion {
				z.terms.Kind = events.KeepIn
			}
			return z.readParts(z.newObject(""), &g)
		}); err != nil {
			return err
		}
	}
	return nil
}
