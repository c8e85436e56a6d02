package flightlog

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/go-faster/jx"

	"github.com/skyledger/skyledger/domain"
	"github.com/skyledger/skyledger/events/point"
	"github.com/skyledger/skyledger/formats/pointjson"
	"github.com/skyledger/skyledger/internal/document"
	"github.com/skyledger/skyledger/internal/sheet"
)

// readJSON reads GeoJSON, pages of a track, a point to a line, an array of points, or indented points that follow each other.
func (r *reader) readJSON(file document.File) error {
	text := bytes.TrimSpace(file.Head)
	first := text
	if end := bytes.IndexAny(text, "\r\n"); end >= 0 {
		first = bytes.TrimSpace(text[:end])
	}
	geoJSON, page := shapeOf(text)
	switch values := text[0] == '[' || string(first) == "{"; {
	case file.Rest != nil && (geoJSON || page || values):
		return errReadWhole
	case geoJSON:
		return r.readGeoJSON(text)
	case page:
		return r.readPages(text)
	case values:
		return r.readValues(text)
	}
	r.Format = "ndjson"
	return eachLine(file.Reader(), func(number int, line []byte) error { return r.takeOrReject(line, "line", number) })
}

var startsList = regexp.MustCompile(`^\[\s*\{`)

// shapeOf goes by the members of the first object. One with a time is a point, whatever else it has.
func shapeOf(text []byte) (geoJSON, page bool) {
	in, timed := jx.DecodeBytes(text), false
	_ = in.Obj(func(in *jx.Decoder, name string) error { // the reader that follows words a syntax error
		geoJSON = geoJSON || name == "features" || name == "geometry" || name == "coordinates"
		page, timed = page || name == "items" && in.Next() == jx.Array, timed || pointjson.Fields[name] == pointjson.Time
		return in.Skip()
	})
	return geoJSON && !timed, page && !timed
}

// readPages reads what GET /devices/{id}/track answers, once or several times over.
func (r *reader) readPages(text []byte) error {
	r.Format = "json"
	in, number, more := jx.DecodeBytes(text), 0, false
	var refusal error
	item := func(in *jx.Decoder) error {
		point, err := withoutServerFields(in)
		if number++; err == nil {
			refusal = r.takeOrReject(point, "point", number)
		}
		return cmp.Or(err, refusal)
	}
	for in.Next() != jx.Invalid || !errors.Is(in.Skip(), io.EOF) {
		more = false
		if err := in.Obj(func(in *jx.Decoder, name string) error {
			if more = more || name == "next" && in.Next() == jx.String; name == "items" {
				return in.Arr(item)
			}
			return in.Skip()
		}); err != nil {
			return cmp.Or(refusal, fmt.Errorf("not valid JSON at or after point %d; is the file cut short?", number))
		}
	}
	if more {
		r.warn("the file is one page of a longer track; import the next pages too, or export it as CSV")
	}
	return nil
}

var serverFields = []string{"protocol", "flags", "statedTs", "receivedAt", point.Ground.String(), point.TerrainVersion.String(), point.TakeoffLevel.String()}

// withoutServerFields leaves out what the server noted about a point, which would otherwise become metrics.
func withoutServerFields(in *jx.Decoder) ([]byte, error) {
	if in.Next() != jx.Object {
		return in.Raw()
	}
	var out jx.Encoder
	out.ObjStart()
	err := in.Obj(func(in *jx.Decoder, name string) error {
		value, err := in.Raw()
		if !slices.Contains(serverFields, name) {
			out.FieldStart(name)
			out.Raw(value)
		}
		return err
	})
	out.ObjEnd()
	return out.Bytes(), err
}

// readValues refuses all for a syntax error, past which there is no telling where the next point starts.
func (r *reader) readValues(text []byte) error {
	r.Format = "json"
	in := json.NewDecoder(bytes.NewReader(text))
	if text[0] == '[' {
		_, _ = in.Token() // that bracket
	}
	var value json.RawMessage
	for number := 1; in.More(); number++ {
		if err := in.Decode(&value); err != nil {
			return fmt.Errorf("point %d is not valid JSON: %w", number, err)
		}
		if err := r.takeOrReject(value, "point", number); err != nil {
			return err
		}
	}
	if rest := bytes.TrimSpace(text[in.InputOffset():]); len(rest) > 0 && string(rest) != "]" {
		return fmt.Errorf("not valid JSON: %.20q follows the points", rest)
	}
	return nil
}

func (r *reader) takeOrReject(point []byte, noun string, number int) error {
	p, fault := r.take(point)
	if fault != nil && pointjson.Fields[fault.Field] == pointjson.Time {
		dated, err := r.withEpochTime(point)
		if err != nil {
			return domain.InvalidField(placeOf(noun, number, fault.Field), "%v", err)
		} else if dated != nil {
			p, fault = r.take(dated)
		}
	}
	if fault != nil {
		r.reject(placeOf(noun, number, fault.Field), fault)
	} else {
		r.noteExtras(p, point)
	}
	return r.checkLimits()
}

// withEpochTime reads a point's time as a sheet's would be, under any of its names and in any of its forms. It is nil if there is none.
func (r *reader) withEpochTime(point []byte) ([]byte, error) {
	var members map[string]json.RawMessage
	if json.Unmarshal(point, &members) != nil {
		return nil, nil
	}
	name, rank, c := "", len(timeKeys), columnFor(0, "ts")
	for _, member := range slices.Sorted(maps.Keys(members)) {
		if key := sheet.Key(member); timeNames[key] != "" && slices.Index(timeKeys, key) < rank {
			name, rank, c.utc = member, slices.Index(timeKeys, key), strings.Contains(key, "utc")
		}
	}
	if r.jsonTimes == nil {
		r.jsonTimes = r.timesOf(sheet.Plain(nil))
	}
	ms, err := r.jsonTimes.millisIn(&c, strings.Trim(string(members[name]), `"`))
	if errors.Is(err, notATime) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	delete(members, name)
	members["ts"] = strconv.AppendInt(nil, ms, 10)
	return json.Marshal(members)
}

// noteExtras warns of a point's unknown fields, but not of those that it calls metrics itself.
func (r *reader) noteExtras(p *point.Point, text []byte) {
	for _, name := range p.Metrics.Names() {
		if !r.isNew(name) || subjectOf(name) == "" {
			continue
		}
		var stated struct{ Metrics map[string]json.RawMessage }
		if json.Unmarshal(text, &stated) != nil || stated.Metrics[name] == nil {
			r.noteMetric(name)
		}
	}
}
