package projections

import (
	"bytes"
	"cmp"
	"encoding/json"
	"maps"
	"reflect"
	"slices"

	"github.com/skyledger/skyledger/events"
)

const (
	mostDifferencesListed = 100
	// unreadableKey names the one row that stands for stored bytes which make no sense.
	unreadableKey = "(unreadable)"
)

// Row is one thing that a view keeps about a stream.
type Row struct {
	Key  string // unique among the stream's
	Time int64  // 0 in a view without times
	// Value is compared as the JSON object that it encodes to, unless two are deeply equal.
	Value any
}

// Discrepancy is what differs in the rows of one stream, or in a stretch of them.
type Discrepancy struct {
	View        string        `json:"view"`
	Stream      events.Stream `json:"stream"`
	Generation  int           `json:"generation"`
	From        int64         `json:"from,omitempty" doc:"For rows with times, where the differences lie, in epoch milliseconds."`
	To          int64         `json:"to,omitempty"`
	Count       int           `json:"count"`
	Differences []Difference  `json:"differences" doc:"The first 100."`
	Repaired    bool          `json:"repaired" doc:"It was compared again after the repair, and nothing differed."`
}

// Difference is a row of the live view that is not as expected.
type Difference struct {
	Row    string            `json:"row"`
	Kind   string            `json:"kind" enum:"missing,extra,changed,unreadable" doc:"What is the matter with it in the live view."`
	Fields []FieldDifference `json:"fields,omitempty"`

	time int64
}

// FieldDifference is a field of a changed row. Its values are shown only to the tenant that they belong to.
type FieldDifference struct {
	Name     string `json:"name"`
	Stored   string `json:"stored,omitempty" doc:"As JSON."`
	Expected string `json:"expected,omitempty" doc:"By the log, or by the rebuild."`
}

// differ compares the rows that lie in a scope.
func differ(scope Scope, stored, expected []Row) (differences []Difference) {
	outside := func(r *Row) bool { return r.Time < scope.From || r.Time > scope.To }
	unmatched := make(map[string]*Row, len(stored))
	for i := range stored {
		if stored[i].Key == unreadableKey {
			return []Difference{{Row: unreadableKey, Kind: "unreadable"}}
		} else if !outside(&stored[i]) {
			unmatched[stored[i].Key] = &stored[i]
		}
	}
	for i := range expected {
		want := &expected[i]
		switch have := unmatched[want.Key]; {
		case outside(want):
		case have == nil:
			differences = append(differences, Difference{Row: want.Key, Kind: "missing", time: want.Time})
		case !reflect.DeepEqual(have.Value, want.Value):
			if fields := differingFields("", encode(have.Value), encode(want.Value)); len(fields) > 0 {
				differences = append(differences, Difference{want.Key, "changed", fields, want.Time})
			}
		}
		delete(unmatched, want.Key)
	}
	for key, row := range unmatched {
		differences = append(differences, Difference{Row: key, Kind: "extra", time: row.Time})
	}
	slices.SortFunc(differences, func(a, b Difference) int { return cmp.Or(cmp.Compare(a.time, b.time), cmp.Compare(a.Row, b.Row)) })
	return differences
}

func encode(value any) json.RawMessage {
	text, _ := json.Marshal(value) // what does not encode differs from what does
	return text
}

func differingFields(path string, stored, expected json.RawMessage) (fields []FieldDifference) {
	if bytes.Equal(stored, expected) {
		return nil
	}
	var have, want map[string]json.RawMessage
	if json.Unmarshal(stored, &have) != nil || json.Unmarshal(expected, &want) != nil || have == nil || want == nil {
		return []FieldDifference{{path, string(stored), string(expected)}}
	}
	if path != "" {
		path += "."
	}
	both := maps.Clone(have)
	maps.Copy(both, want)
	for _, name := range slices.Sorted(maps.Keys(both)) {
		fields = append(fields, differingFields(path+name, have[name], want[name])...)
	}
	return fields
}

// among keeps the differences whose rows a second comparison names too.
func among(differences, second []Difference) []Difference {
	named := make(map[string]bool, len(second))
	for _, d := range second {
		named[d.Row] = true
	}
	return slices.DeleteFunc(differences, func(d Difference) bool { return !named[d.Row] && !named[unreadableKey] })
}

func (in *inspector[G]) discrepancy(r *reading, differences []Difference) Discrepancy {
	d := Discrepancy{
		View: in.view.wholeName(), Stream: r.Stream, Generation: r.Generation,
		Count: len(differences), Differences: slices.Clone(differences[:min(len(differences), mostDifferencesListed)]),
	}
	if d.From, d.To = differences[0].time, differences[len(differences)-1].time; in.Timed() && differences[0].Row == unreadableKey {
		d.From, d.To = r.From, r.To
	}
	return d
}

// Redact leaves the names of the fields that differ, and takes their values out.
func (d *Discrepancy) Redact() {
	for _, difference := range d.Differences {
		for i := range difference.Fields {
			difference.Fields[i].Stored, difference.Fields[i].Expected = "", ""
		}
	}
}
