package zonefile

import (
	"cmp"
	"encoding/json"

	"github.com/skyledger/skyledger/domain"
	"github.com/skyledger/skyledger/events"
	"github.com/skyledger/skyledger/internal/document"
)

// kinds are the fences that the restrictions of ED-269 and ED-318 make.
var kinds = map[string]events.FenceRule{
	"PROHIBITED":        events.NoFly,
	"REQ_AUTHORISATION": events.Restricted,
	"REQ_AUTHORIZATION": events.Restricted,
	"CONDITIONAL":       events.Restricted,
	"USPACE":            events.Restricted,
	"NO_RESTRICTION":    events.Advisory,
}

// heading is how both standards introduce a zone.
type heading struct{ Identifier, Country, Name, Restriction, Type text }

type ed269Zone struct {
	heading
	Applicability oneOrMore[applicability]
	Geometry      []struct {
		UomDimensions                                  text
		LowerLimit, UpperLimit                         text
		LowerVerticalReference, UpperVerticalReference text
		HorizontalProjection                           struct {
			Type                string
			Coordinates, Center json.RawMessage
			Radius              text
		}
	}
}

func (z *zone) readED269(item json.RawMessage) error {
	var stated ed269Zone
	if err := document.JSON(item, &stated); err != nil {
		return err
	}
	if err := z.introduce(stated.heading, stated.Restriction); err != nil {
		return err
	}
	for _, v := range stated.Geometry {
		band, err := z.bandOf(&limits{v.LowerLimit, v.UpperLimit, v.LowerVerticalReference, v.UpperVerticalReference, v.UomDimensions})
		if err != nil {
			return err
		}
		shape := v.HorizontalProjection
		footprint := events.Footprint{Geometry: events.Geometry{Type: shape.Type, Coordinates: shape.Coordinates}}
		if shape.Type == "Circle" {
			footprint.Geometry = events.Geometry{Type: "Point", Coordinates: shape.Center}
			if footprint.RadiusM, err = shape.Radius.number("radius"); err != nil {
				return err
			}
			if v.UomDimensions.word() == "FT" {
				z.warn("its heights are in feet, but publishers differ on whether a radius then is; it was read as metres")
			}
		}
		z.parts = append(z.parts, events.Layer{Footprint: footprint, Band: band})
	}
	return z.schedule(stated.Applicability)
}

// introduce names an official zone. Its identifier is unique only within its country.
func (z *zone) introduce(h heading, restriction text) error {
	z.identifier, z.terms.Name = string(h.Identifier), string(cmp.Or(h.Name, h.Identifier))
	if h.Identifier != "" && h.Country != "" {
		z.identifier = h.Country.word() + ":" + z.identifier
	}
	if z.terms.Kind = kinds[restriction.word()]; z.terms.Kind == "" && restriction != "" {
		return domain.InvalidField("restriction", "%.40q is not PROHIBITED, REQ_AUTHORISATION, CONDITIONAL, USPACE or NO_RESTRICTION", restriction)
	}
	return nil
}
