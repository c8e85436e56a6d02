package gateway

import (
	"time"

	"github.com/skyledger/skyledger/domain/geo"
	"github.com/skyledger/skyledger/events"
	"github.com/skyledger/skyledger/events/point"
)

// Dialect is how a box's times and positions are to be understood, where its frames do not say.
type Dialect struct {
	Zone *time.Location
	CRS  geo.CRS
}

// DialectOf reads a device's settings. The usual zone is that of the protocol.
func DialectOf(terminal events.Terminal, usual *time.Location) Dialect {
	d := Dialect{usual, geo.CRS(terminal.CRS)}
	if terminal.UTCOffset != "" {
		if t, err := time.Parse("-07:00", terminal.UTCOffset); err == nil {
			_, seconds := t.Zone()
			d.Zone = time.FixedZone("", seconds)
		}
	}
	return d
}

// Place is the function Place for a position in the dialect's coordinates.
func (d Dialect) Place(p *point.Point, lng, lat float64) {
	if Place(p, lng, lat); d.CRS != "" && (p.Values[point.Lng] != 0 || p.Values[point.Lat] != 0) {
		lng, lat = d.CRS.ToWGS84(lng, lat)
		Place(p, lng, lat)
	}
}
