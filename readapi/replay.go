package readapi

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/skyledger/skyledger/domain"
	"github.com/skyledger/skyledger/events"
	"github.com/skyledger/skyledger/projections/history"
	"github.com/skyledger/skyledger/readapi/audit"
)

// mostSwept bounds the points that one request has read.
const mostSwept = 250_000_000

// sweep prepares a pass over the fixes that the caller may see. It blames a field when they are too many.
func (r *Reads) sweep(ctx context.Context, caller *domain.Caller, from, to, recordedBy int64, field string) (*audit.Sweep, error) {
	s := &audit.Sweep{Log: r.Log, Tenant: caller.Tenant, Devices: r.visiblePeriods(caller), From: from, To: to, RecordedBy: recordedBy}
	return query(ctx, r, r.Views.History, Fresh{}, func(index *history.Index) (_ *audit.Sweep, err error) {
		if s.Stretches, s.Points, err = index.Telemetry(ctx, caller.Tenant, from, to, recordedBy); s.Points > mostSwept {
			err = domain.InvalidField(field, "the period holds over %d points; ask for a shorter one", mostSwept)
		} else if err == nil {
			s.Retractions, err = index.Retractions(ctx, caller.Tenant, from, to)
		}
		return s, err
	})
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
		DeviceID string      `json:"deviceId" doc:"For an aircraft that is not yours, ~ and its aircraftId."`
		Crewed   bool        `json:"crewed,omitempty"`
		Points   [][]float64 `json:"points" nullable:"false" doc:"Each ts, lng, lat and, where it has one, alt."`
	} `json:"items" nullable:"false"`
	Gaps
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
	sweep.Traffic = true
	replay, err := sweep.Replay(ctx, box, in.MaxPoints)
	if err != nil {
		return nil, err
	}

	body := fmt.Appendf(nil, `{"from":%q,"to":%q,"stepMs":%d,"truncated":%t,"items":[`,
		events.Instant(from).Format(time.RFC3339Nano), events.Instant(to).Format(time.RFC3339Nano), replay.StepMs, replay.Truncated)
	for _, id := range slices.Sorted(maps.Keys(replay.Tracks)) {
		if body = fmt.Appendf(body, `{"deviceId":%q,`, id); replay.Tracks[id][0].Crewed {
			body = append(body, `"crewed":true,`...)
		}
		body = append(body, `"points":[`...)
		for _, fix := range replay.Tracks[id] {
			body = appendFix(body, fix)
		}
		body = append(bytes.TrimSuffix(body, []byte(",")), "]},"...)
	}
	answer := closeList(body, "")
	answer.Body = Gaps{r.removed(caller, "", from, to)}.addTo(answer.Body)
	return answer, nil
}

func appendFix(buf []byte, fix audit.Fix) []byte {
	buf = strconv.AppendInt(append(buf, '['), fix.Time, 10)
	for i, value := range [...]float64{fix.Lng, fix.Lat, fix.Alt} {
		if i < 2 || fix.HasAlt {
			buf = strconv.AppendFloat(append(buf, ','), value, 'f', -1, 64)
		}
	}
	return append(buf, ']', ',')
}
