package fencefile

import (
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
	binds := false
	for _, fence := range fences {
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
				z.terms.Kind, binds = events.KeepIn, true
			}
			return z.readParts(z.newObject(""), &g)
		}); err != nil {
			return err
		}
	}
	if binds && r.DeviceID == "" {
		r.Warnings = append(r.Warnings, "an inclusion fence becomes a keep_in fence, which every device must then stay in; give deviceId to bind only one")
	}
	return nil
}
