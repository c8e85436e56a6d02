package readapi

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/skyledger/skyledger/domain"
	"github.com/skyledger/skyledger/domain/geo"
	"github.com/skyledger/skyledger/events"
	"github.com/skyledger/skyledger/projections/reports"
	"github.com/skyledger/skyledger/readapi/history"
)

// mostSwept bounds the points that one request has read.
const mostSwept = 250_000_000

// sweep prepares a pass over the fixes that the caller may see. It blames a field when they are too many.
func (r *Reads) sweep(ctx context.Context, caller *domain.Caller, from, to, recordedBy int64, field string) (*history.Sweep, error) {
	s := &history.Sweep{Log: r.Log, Tenant: caller.Tenant, Devices: r.visibleSet(caller), From: from, To: to, RecordedBy: recordedBy}
	return query(ctx, r, r.Views.History, Fresh{}, func(index *reports.History) (_ *history.Sweep, err error) {
		if s.Stretches, s.Points, err = index.Telemetry(ctx, caller.Tenant, from, to, recordedBy); s.Points > mostSwept {
			err = domain.InvalidField(field, "the period holds over %d points; ask for a shorter one", mostSwept)
		}
		return s, err
	})
}

// visibleSet is visibleDevices as a set.
func (r *Reads) visibleSet(caller *domain.Caller) map[string]bool {
	if caller.Oversees() {
		return nil
	}
	set := map[string]bool{}
	for _, id := range r.visibleDevices(caller) {
		set[id] = true
	}
	return set
}

// orLastHour fills in the ends that are missing.
func (p *Period) orLastHour() (from, to int64, err error) {
	end := cmp.Or(p.To.at, time.Now())
	from, to = cmp.Or(p.From.at, end.Add(-time.Hour)).UnixMilli(), end.UnixMilli()
	return from, max(from, to), p.check()
}

// Boxed is the parameter that names a range of longitudes and latitudes.
type Boxed struct {
	BBox []float64 `query:"bbox" minItems:"4" maxItems:"4" doc:"west,south,east,north. West lies beyond east across the antimeridian."`
}

func (b Boxed) box() (*geo.Box, error) {
	if b.BBox == nil {
		return nil, nil
	}
	box := geo.Box{West: b.BBox[0], South: b.BBox[1], East: b.BBox[2], North: b.BBox[3]}
	if !(math.Abs(box.West) <= 180 && math.Abs(box.East) <= 180 && -90 <= box.South && box.South <= box.North && box.North <= 90) {
		return nil, domain.InvalidField("bbox", "must be west,south,east,north: longitudes to ±180, latitudes to ±90, south first")
	}
	if box.East < box.West {
		box.East += 360
	}
	return &box, nil
}

type replayQuery struct {
	Fresh
	Period
	Boxed
	Clocked
	MaxPoints int `query:"maxPoints" default:"50000" minimum:"2" maximum:"500000" doc:"Of all tracks together."`
}

// airspaceReplay documents what getReplay writes.
type airspaceReplay struct {
	From      time.Time `json:"from"`
	To        time.Time `json:"to"`
	StepMs    int64     `json:"stepMs" doc:"Each track has its first fix of every step of this length, and its very last."`
	Truncated bool      `json:"truncated" doc:"There were more devices than maxPoints has room for."`
	Items     []struct {
		DeviceID string      `json:"deviceId"`
		Points   [][]float64 `json:"points" nullable:"false" doc:"Each ts, lng, lat and, where it has one, alt."`
	} `json:"items" nullable:"false"`
}

func (r *Reads) getReplay(ctx context.Context, caller *domain.Caller, in *replayQuery) (*written, error) {
	from, to, err := in.orLastHour()
	box, boxErr := in.box()
	if err = cmp.Or(err, boxErr); err == nil {
		_, err = r.indexed(ctx, in.Fresh)
	}
	if err != nil {
		return nil, err
	}
	sweep, err := r.sweep(ctx, caller, from, to, in.recordedBy(to), "from")
	if err != nil {
		return nil, err
	}
	replay, err := sweep.Replay(ctx, box, in.MaxPoints)
	if err != nil {
		return nil, err
	}

	body := fmt.Appendf(nil, `{"from":%q,"to":%q,"stepMs":%d,"truncated":%t,"items":[`,
		events.Instant(from).Format(time.RFC3339Nano), events.Instant(to).Format(time.RFC3339Nano), replay.StepMs, replay.Truncated)
	for _, id := range slices.Sorted(maps.Keys(replay.Tracks)) {
		body = fmt.Appendf(body, `{"deviceId":%q,"points":[`, id)
		for _, fix := range replay.Tracks[id] {
			body = appendFix(body, fix)
		}
		body = append(bytes.TrimSuffix(body, []byte(",")), "]},"...)
	}
	return closeList(body, ""), nil
}

func appendFix(buf []byte, fix history.Fix) []byte {
	buf = strconv.AppendInt(append(buf, '['), fix.Time, 10)
	for i, value := range [...]float64{fix.Lng, fix.Lat, fix.Alt} {
		if i < 2 || fix.HasAlt {
			buf = strconv.AppendFloat(append(buf, ','), value, 'f', -1, 64)
		}
	}
	return append(buf, ']', ',')
}
