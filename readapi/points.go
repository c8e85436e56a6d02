package readapi

import (
	"bytes"

	"github.com/danielgtaylor/huma/v2"

	"github.com/skyledger/skyledger/domain/geo"
	"github.com/skyledger/skyledger/events/point"
	"github.com/skyledger/skyledger/internal/rest"
)

// TrackPoint documents what appendPoint writes.
type TrackPoint struct {
	DeviceID string `json:"deviceId"`
	TS       int64  `json:"ts" doc:"Device time, in epoch milliseconds."`
	rest.Readings
	CRS      geo.CRS      `json:"crs,omitempty" enum:"gcj02,bd09" doc:"Absent for WGS84."`
	Protocol protocolName `json:"protocol,omitempty" doc:"Absent for a point posted over HTTP."`
	Flags    []string     `json:"flags,omitempty" enum:"late,jump,future,rollover,imported,crewed,retracted"`
	StatedTS int64        `json:"statedTs,omitempty" doc:"The time that the device gave, when the point was moved from it."`

	GroundM        *float64 `json:"groundM,omitempty" doc:"The terrain under the point, above sea level."`
	TerrainVersion int64    `json:"terrainVersion,omitempty" doc:"Of the file that gave groundM."`
	TakeoffM       *float64 `json:"takeoffM,omitempty" doc:"The level from which the flight took off, above sea level."`
}

type protocolName string

// Schema lists every protocol that a point can show.
func (protocolName) Schema(huma.Registry) *huma.Schema {
	schema := &huma.Schema{Type: huma.TypeString}
	for protocol := point.HTTP + 1; protocol < point.ProtocolCount; protocol++ {
		schema.Enum = append(schema.Enum, protocol.String())
	}
	return schema
}

// Mapped is the parameter that asks for another map's coordinates.
type Mapped struct {
	CRS geo.CRS `query:"crs" default:"wgs84" enum:"wgs84,gcj02,bd09"`
}

// appendPoint leaves the object open. An id needs no escaping.
func (m Mapped) appendPoint(buf []byte, deviceID string, p *point.Point) []byte {
	buf = append(append(append(buf, `{"deviceId":"`...), deviceID...), '"', ',')
	if m.CRS != geo.WGS84 && p.Positioned() {
		// Without it, a point that is posted or imported again would be taken for WGS84.
		buf = append(append(append(buf, `"crs":"`...), m.CRS...), '"', ',')
		x, y := m.CRS.FromWGS84(p.Get(point.Lng), p.Get(point.Lat))
		p = new(*p)
		p.Set(point.Lng, x)
		p.Set(point.Lat, y)
	}
	return p.AppendFields(buf)
}

// written is an answer that is JSON already.
type written struct {
	ContentType string `header:"Content-Type" hidden:"true"`
	Body        []byte
}

func jsonOf(body []byte) *written { return &written{"application/json", body} }

// openList starts a list. Each item that is appended to it must end with a comma.
func openList() []byte { return append(make([]byte, 0, 4096), `{"items":[`...) }

func closeList(items []byte, next string) *written {
	items = append(bytes.TrimSuffix(items, []byte(",")), ']')
	if next != "" {
		items = append(append(append(items, `,"next":"`...), next...), '"')
	}
	return jsonOf(append(items, '}'))
}
