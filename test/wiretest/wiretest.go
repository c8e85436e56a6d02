// Package wiretest helps to test device protocols: it reads tables of real frames, and talks to a listener.
package wiretest

import (
	"encoding/hex"
	"encoding/json"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/skyledger/skyledger/events/point"
	"github.com/skyledger/skyledger/internal/testkit"
)

// Values are what a frame means, by the names in its table.
type Values = map[string]any

// Sample is a real frame, which the project may not redistribute.
type Sample struct {
	Name         string
	Frame, Reply []byte
	Values       Values
}

// Rows reads a table's cells, or skips the test when there is no folder of samples.
func Rows(t *testing.T, table string) (rows [][]string) {
	t.Helper()
	folder := os.Getenv("SKYLEDGER_TEST_SAMPLES")
	if folder == "" {
		t.Skip("SKYLEDGER_TEST_SAMPLES is not set")
	}
	text, err := os.ReadFile(filepath.Join(folder, "wire", table))
	testkit.Must(t, err)
	for _, row := range strings.Split(strings.TrimSpace(string(text)), "\n")[1:] {
		rows = append(rows, strings.Split(row, "\t"))
	}
	return rows
}

// Samples reads a table of binary frames.
func Samples(t *testing.T, table string) (samples []Sample) {
	t.Helper()
	for _, cells := range Rows(t, table) {
		s := Sample{Name: cells[0], Frame: Hex(t, cells[1]), Reply: Hex(t, cells[4])}
		testkit.Must(t, json.Unmarshal([]byte(cells[2]), &s.Values)) // as its source states them
		testkit.Must(t, json.Unmarshal([]byte(cells[3]), &s.Values)) // and as another decoder finds them
		samples = append(samples, s)
	}
	return samples
}

// Check fails unless got has every value of the sample's, but for those named.
func (s Sample) Check(t *testing.T, got Values, except ...string) {
	t.Helper()
	text, err := json.Marshal(got)
	testkit.Must(t, err)
	var plain Values
	testkit.Must(t, json.Unmarshal(text, &plain))
	unstated := cmp.FilterPath(func(path cmp.Path) bool {
		entry, isEntry := path.Last().(cmp.MapIndex)
		if !isEntry {
			return false
		}
		want, _ := entry.Values()
		return !want.IsValid() || slices.Contains(except, entry.Key().String())
	}, cmp.Ignore())
	if diff := cmp.Diff(s.Values, plain, unstated, cmpopts.EquateApprox(0, 1e-9)); diff != "" {
		t.Errorf("%s (-want +got):\n%s", s.Name, diff)
	}
}

// Metrics returns a point's metrics by name.
func Metrics(p *point.Point) Values {
	metrics := Values{}
	for _, m := range p.Metrics.List() {
		metrics[m.Name] = m.Value
	}
	return metrics
}

// Common returns the readings of a point that the tables of both vehicle protocols state.
func Common(p *point.Point) Values {
	return Values{
		"time": time.UnixMilli(p.Stated).In(time.FixedZone("", 8*60*60)), "fix": p.Positioned(), "lon": p.Get(point.Lng), "lat": p.Get(point.Lat),
		"speed_kmh": math.Round(p.Get(point.Speed)*36) / 10, "odometer_km": p.Get(point.Odometer) / 1000,
	}
}

// Sound fails unless a decoded point can be stored and shown.
func Sound(t *testing.T, p *point.Point) {
	t.Helper()
	if _, err := json.Marshal(p); err != nil || p.Metrics.Len() > 256 ||
		math.Abs(p.Get(point.Lng)) > 180 || math.Abs(p.Get(point.Lat)) > 90 || p.Get(point.Battery) > 100 || p.Stated <= 0 {
		t.Fatalf("decoded %+v (%v)", p, err)
	}
}

// Hex reads bytes, which spaces may group.
func Hex(t testing.TB, digits string) []byte {
	t.Helper()
	data, err := hex.DecodeString(strings.Join(strings.Fields(digits), ""))
	testkit.Must(t, err)
	return data
}
