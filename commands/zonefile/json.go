package zonefile

import (
	"cmp"
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"github.com/skyledger/skyledger/domain"
	"github.com/skyledger/skyledger/domain/geo"
	"github.com/skyledger/skyledger/internal/document"
)

// collection is the top of any of the JSON formats.
type collection struct {
	Features, UASZoneList     []json.RawMessage
	Geometry                  json.RawMessage // when the file is one zone
	Coordinates, Geometries   json.RawMessage // when it is a bare geometry
	Metadata, DatasetMetadata json.RawMessage
	CoordinateSystem          geo.CRS // of an export
}

func (r *reading) readJSON(text []byte) error {
	var top collection
	var into any = &top
	if text[0] == '[' {
		into = &top.Features
	}
	if err := document.JSON(text, into); err != nil {
		return err
	}
	if err := cmp.Or(checkMetadata(top.Metadata), checkMetadata(top.DatasetMetadata)); err != nil {
		return err
	}
	if stated := top.CoordinateSystem; stated == geo.GCJ02 || stated == geo.BD09 {
		if r.CRS != "" && r.CRS != stated {
			return domain.InvalidField("crs", "the file says that it is in %s", stated)
		}
		r.CRS = stated
	}

	items := slices.Concat(top.Features, top.UASZoneList)
	switch {
	case len(items) > maxZones:
		return errTooManyZones
	case items != nil:
	case top.Geometry != nil:
		items = append(items, text)
	case top.Coordinates != nil || top.Geometries != nil:
		items = append(items, json.RawMessage(`{"geometry":`+string(text)+`}`))
	case top.Features == nil && top.UASZoneList == nil:
		return errors.New("the file is JSON, but has no features, UASZoneList or geometry")
	}
	for _, item := range items {
		if err := r.add(func(z *zone) error { return z.readItem(item) }); err != nil {
			return err
		}
	}
	return nil
}

// readItem tells ED-269 from GeoJSON by its geometry, which is a list of volumes.
func (z *zone) readItem(item json.RawMessage) error {
	if err := document.CheckValues(item, "a zone", maxValues); err != nil {
		return err
	}
	var peek struct{ Geometry json.RawMessage }
	if err := document.JSON(item, &peek); err != nil {
		return err
	}
	if strings.HasPrefix(string(peek.Geometry), "[") {
		return z.readED269(item)
	}
	return z.readFeature(item)
}

// checkMetadata refuses ED-318 dates that are not dates. They do not limit the fences: a zone outlives its edition.
func checkMetadata(metadata json.RawMessage) error {
	if !strings.HasPrefix(string(metadata), "{") {
		return nil // plain GeoJSON may put anything here
	}
	var stated struct{ ValidFrom, ValidTo text }
	if err := document.JSON(metadata, &stated); err != nil {
		return err
	}
	_, _, errFrom := stated.ValidFrom.moment("metadata.validFrom")
	_, _, errTo := stated.ValidTo.moment("metadata.validTo")
	return cmp.Or(errFrom, errTo)
}

// text is any JSON value, since publishers disagree on which are strings, numbers or null.
// Of a list of translations it is the English one, or else the first.
type text string

// UnmarshalJSON implements json.Unmarshaler.
func (t *text) UnmarshalJSON(value []byte) error {
	var plain string
	var translations []struct{ Text, Lang string }
	switch {
	case json.Unmarshal(value, &plain) == nil:
	case json.Unmarshal(value, &translations) == nil:
		for i, translation := range translations {
			if i == 0 || strings.HasPrefix(translation.Lang, "en") {
				plain = translation.Text
			}
		}
	default:
		plain = string(value)
	}
	*t = text(strings.TrimSpace(plain))
	return nil
}

// word is the text as the standards spell their codes.
func (t text) word() string { return strings.ToUpper(string(t)) }

// oneOrMore is a list that may be written as its only item.
type oneOrMore[T any] []T

// UnmarshalJSON implements json.Unmarshaler.
func (list *oneOrMore[T]) UnmarshalJSON(value []byte) error {
	if value[0] == '[' || string(value) == "null" {
		return json.Unmarshal(value, (*[]T)(list))
	}
	*list = make([]T, 1)
	return json.Unmarshal(value, &(*list)[0])
}
