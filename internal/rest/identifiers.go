package rest

import (
	"maps"
	"strconv"

	"github.com/danielgtaylor/huma/v2"

	"github.com/skyledger/skyledger/events"
)

const (
	identifiersField = "identifiers"
	// largestExact is the largest whole number that every JSON writer keeps as it was typed.
	largestExact = 1<<53 - 1
)

// numbered is the identifiers that a request may give as numbers, and their ranges. They are kept and shown as text.
var numbered = map[events.Scheme][2]int64{events.JT808Number: {0, largestExact}, events.MAVLinkID: {1, 255}, events.MAVLinkPort: {1, 65535}}

// allowNumbers says so in the schema of a request that has identifiers. Validation still sees only text.
func allowNumbers(schemas huma.Registry, request *huma.Schema) {
	field := request.Properties[identifiersField]
	if field == nil || field.Ref == "" {
		return
	}
	ids := *schemas.SchemaFromRef(field.Ref)
	ids.Properties = maps.Clone(ids.Properties)
	for scheme, bounds := range numbered {
		text := *ids.Properties[string(scheme)]
		text.Extensions = map[string]any{"type": []string{huma.TypeString, huma.TypeInteger}, "minimum": bounds[0], "maximum": bounds[1]}
		ids.Properties[string(scheme)] = &text
	}
	request.Properties[identifiersField] = &ids
}

// spellNumbers turns those numbers in a decoded item into text, and reports whether there were any.
func spellNumbers(item any) (spelt bool) {
	fields, _ := item.(map[string]any)
	ids, _ := fields[identifiersField].(map[string]any)
	for scheme := range numbered {
		if number, is := ids[string(scheme)].(float64); is && number <= largestExact {
			ids[string(scheme)], spelt = strconv.FormatFloat(number, 'f', -1, 64), true
		}
	}
	return spelt
}
