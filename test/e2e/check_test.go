package e2e

import (
	"context"
	"encoding/json"
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/skyledger/skyledger/internal/testkit"
	"github.com/skyledger/skyledger/test/rig"
)

// The suite speaks plain JSON, not the server's types, so that a renamed field fails it.
type (
	object = map[string]any
	list   = []any
)

// patience bounds every wait. Only a broken server uses it up.
const patience = time.Minute

// unforeseeable are the fields that depend on the server's clock or on how it grouped points.
var unforeseeable = []string{"createdAt", "updatedAt", "at", "issuedAt", "heardAt", "sourceRevision"}

var must = testkit.Must

func patiently(t *testing.T) context.Context { return testkit.Within(t, patience) }

func eventually(t *testing.T, what string, done func() bool) {
	t.Helper()
	if err := rig.Poll(patiently(t), func() (bool, error) { return done(), nil }); err != nil {
		t.Fatalf("wait until %s: %v", what, err)
	}
}

// same compares two values as JSON, whole but for the unforeseeable fields.
func same(t *testing.T, what string, got, want any) {
	t.Helper()
	identical(t, what, got, want, cmpopts.IgnoreMapEntries(func(name string, _ any) bool { return slices.Contains(unforeseeable, name) }))
}

// identical compares two values as JSON.
func identical(t *testing.T, what string, got, want any, options ...cmp.Option) {
	t.Helper()
	if diff := cmp.Diff(asJSON(t, want), asJSON(t, got), options...); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func asJSON(t *testing.T, value any) (decoded any) {
	t.Helper()
	must(t, json.Unmarshal(encode(t, value), &decoded))
	return decoded
}

func encode(t *testing.T, value any) []byte {
	t.Helper()
	text, err := json.Marshal(value)
	must(t, err)
	return text
}

// merge lays objects over each other. A nil value takes its field away.
func merge(objects ...object) object {
	merged := object{}
	for _, o := range objects {
		maps.Copy(merged, o)
	}
	maps.DeleteFunc(merged, func(_ string, value any) bool { return value == nil })
	return merged
}

func field[T any](t *testing.T, o object, name string) T {
	t.Helper()
	value, ok := o[name].(T)
	if !ok {
		t.Fatalf("%v has no %s of type %T", o, name, value)
	}
	return value
}

func timeField(t *testing.T, o object, name string) time.Time {
	t.Helper()
	at, err := time.Parse(time.RFC3339, field[string](t, o, name))
	must(t, err)
	return at
}

func column[T any](t *testing.T, items []object, name string) (values []T) {
	t.Helper()
	for _, item := range items {
		values = append(values, field[T](t, item, name))
	}
	return values
}

// pick keeps the named fields of each item.
func pick(items []object, names ...string) (picked []object) {
	for _, item := range items {
		kept := maps.Clone(item)
		maps.DeleteFunc(kept, func(name string, _ any) bool { return !slices.Contains(names, name) })
		picked = append(picked, kept)
	}
	return picked
}

func only(t *testing.T, items []object) object {
	t.Helper()
	if len(items) != 1 {
		t.Fatalf("got %v; want one item", items)
	}
	return items[0]
}
