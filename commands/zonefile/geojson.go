package zonefile

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/skyledger/skyledger/domain"
	"github.com/skyledger/skyledger/events"
	"github.com/skyledger/skyledger/internal/document"
)

var ownKinds = []events.FenceRule{events.NoFly, events.Restricted, events.KeepIn, events.Advisory}

// feature is a GeoJSON Feature. ED-318 is GeoJSON with members of its own.
type feature struct {
	ID         text
	Geometry   *geometry
	Properties json.RawMessage
}

type geometry struct {
	Type        string
	Coordinates json.RawMessage
	Geometries  []geometry
	Layer       *limits
	Extent      struct{ Radius text }
}

type properties struct {
	heading
	ID, Kind, RadiusM    text
	LimitedApplicability oneOrMore[applicability]
	Windows              json.RawMessage
	YearRound            text `json:"year_round"`

	// Spain's dialect of ED-318 keeps these here.
	UASZone       *heading
	VerticalLayer *limits
}

func (z *zone) readFeature(item json.RawMessage) error {
	f, p := feature{Properties: json.RawMessage("null")}, properties{}
	if err := document.JSON(item, &f); err != nil {
		return err
	}
	if err := document.JSON(f.Properties, &p); err != nil {
		return err
	}
	if slices.Contains(ownKinds, events.FenceRule(p.Kind)) {
		return z.readOwn(&f, &p)
	}

	h := *cmp.Or(p.UASZone, &p.heading)
	// Plain GeoJSON uses these property names too, for whatever it likes.
	restriction := cmp.Or(h.Restriction, h.Type)
	if official := h.Identifier != "" && h.Country != ""; !official {
		h.Identifier, h.Country = lasting(h.Identifier, p.ID, f.ID), ""
		if kinds[restriction.word()] == "" {
			restriction = ""
		}
	}
	if err := z.introduce(h, restriction); err != nil {
		return err
	}
	if err := z.addParts(f.Geometry, p.VerticalLayer, p.RadiusM); err != nil {
		return err
	}
	if p.Windows != nil && p.YearRound != "true" && p.LimitedApplicability == nil {
		z.seasons(p.Windows)
	}
	return z.schedule(p.LimitedApplicability)
}

// readOwn reads a feature whose properties are a fence's terms, as in an export.
func (z *zone) readOwn(f *feature, p *properties) error {
	z.identifier = string(cmp.Or(p.ID, lasting(f.ID)))
	if err := document.JSON(f.Properties, &z.terms); err != nil {
		return domain.InvalidField("properties", "%v", err)
	}
	err := z.addParts(f.Geometry, nil, p.RadiusM)
	for i := range z.parts {
		z.parts[i].Band = z.terms.Band
	}
	z.parts = append(z.parts, z.terms.Layers...)
	return err
}

// lasting returns the first id that is more than a row number, which every other file has too.
func lasting(ids ...text) text {
	for _, id := range ids {
		if strings.Trim(string(id), "0123456789") != "" {
			return id
		}
	}
	return ""
}

// addParts adds a geometry's shapes. What it does not state itself, it inherits.
func (z *zone) addParts(g *geometry, layer *limits, radius text) (err error) {
	if g == nil {
		return nil
	}
	layer, radius = cmp.Or(g.Layer, layer), cmp.Or(g.Extent.Radius, radius)
	if g.Type == "GeometryCollection" {
		for i := 0; i < len(g.Geometries) && err == nil; i++ {
			err = z.addParts(&g.Geometries[i], layer, radius)
		}
		return err
	}
	var part events.Layer
	part.Geometry = events.Geometry{Type: g.Type, Coordinates: g.Coordinates}
	if radius != "" && (g.Type == "Point" || g.Type == "LineString") {
		if part.RadiusM, err = radius.number("radius"); err != nil {
			return err
		}
	}
	part.Band, err = z.bandOf(layer)
	z.parts = append(z.parts, part)
	return err
}
