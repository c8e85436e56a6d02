package traccar

import (
	"bytes"
	"cmp"
	"context"
	"encoding/csv"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"time"

	"github.com/skyledger/skyledger/commands/httpapi"
	"github.com/skyledger/skyledger/internal/rest"
)

const (
	// pagePositions is about how many are read, and then sent, at once.
	pagePositions = 10_000
	// The period that is asked for follows how densely a device has reported. Older servers load all of it into memory.
	minPeriod, maxPeriod = time.Hour, 90 * 24 * time.Hour

	timeLayout = "2006-01-02T15:04:05.000Z07:00"
)

// history is one device's way from Traccar.
type history struct {
	*Move
	device  device
	devices int // in all
	progress

	pending []position
	written string // the log's position after the last upload
}

func (m *Move) moveHistory(ctx context.Context, d device, devices int) error {
	h := &history{Move: m, device: d, devices: devices}
	h.progress, _ = m.Journal.get(d.ID)
	err := h.copy(ctx)
	onTrack := 0
	if err == nil && h.Fixes > 0 {
		onTrack, err = h.countTrack(ctx)
	}
	m.change(func() {
		positions, fixes := &m.report.Positions, &m.report.Fixes
		*positions, *fixes = Count{positions.Traccar + h.Read, positions.Skyledger + h.Accepted}, Count{fixes.Traccar + h.Fixes, fixes.Skyledger + onTrack}
	})
	switch {
	case err != nil:
		return err
	case h.Accepted != h.Read:
		return itemFault(fmt.Sprintf("%d of its %d positions were refused, such as %s", h.Read-h.Accepted, h.Read, h.Fault))
	case h.Fault != "":
		return itemFault(h.Fault)
	case onTrack < h.Fixes:
		return itemFault(fmt.Sprintf("its track shows %d of its %d fixes; were some erased or retracted, or have they expired?", onTrack, h.Fixes))
	}
	return nil
}

// copy reads the positions oldest first. Traccar cuts a long answer short without saying so. So each request
// starts at the last time of the answer before, and only an empty answer shows that a period is done.
func (h *history) copy(ctx context.Context) error {
	from, period := h.Next, maxPeriod
	var alone, aloneUntil time.Time // the time of an answer that had only one, and the end of its period
	for !from.After(h.To) {
		to := from.Add(period)
		if to.After(h.To) {
			to = h.To
		}
		page, cut, err := h.page(ctx, from, to)
		if err != nil {
			return err
		}
		if len(page) == 0 {
			from, period = to.Add(time.Millisecond), min(2*period, maxPeriod)
			continue
		}
		first, last := page[0].FixTime, page[len(page)-1].FixTime
		if !first.After(aloneUntil) {
			h.Fault = cmp.Or(h.Fault, fmt.Sprintf("Traccar cut its answer within the time %s, so some positions may be missing; raise its report.maxPositions", alone.Format(time.RFC3339)))
		}
		switch {
		case cut: // by us, between two times
			from = last.Add(time.Millisecond)
		case first.Equal(last):
			from, alone, aloneUntil = last.Add(time.Millisecond), last, to
		default:
			from, page = last, page[:slices.IndexFunc(page, func(p position) bool { return p.FixTime.Equal(last) })]
		}
		if len(page) > pagePositions/2 {
			period = max(minPeriod, min(2*last.Sub(first), maxPeriod))
		}
		if h.pending = append(h.pending, page...); len(h.pending) >= pagePositions {
			if err := h.send(ctx); err != nil {
				return err
			}
		}
	}
	return h.send(ctx)
}

// page returns the first positions of a period, with both its ends, and reports whether it has stopped reading them.
func (h *history) page(ctx context.Context, from, to time.Time) (page []position, cut bool, err error) {
	query := byID("deviceId", h.device.ID)
	query.Set("from", from.UTC().Format(timeLayout))
	query.Set("to", to.UTC().Format(timeLayout))
	page, err = fetch(ctx, &h.Source, "/positions", query, func(taken []position, next *position) bool {
		cut = len(taken) >= pagePositions && next.FixTime.After(taken[len(taken)-1].FixTime)
		return cut
	})
	if !slices.IsSortedFunc(page, func(a, b position) int { return a.FixTime.Compare(b.FixTime) }) {
		return nil, false, itemFault("Traccar does not give its positions oldest first")
	}
	// A database that keeps whole seconds may round the period's ends.
	return slices.DeleteFunc(page, func(p position) bool { return p.FixTime.Before(from) || p.FixTime.After(to) }), cut, err
}

// send uploads the pending positions as a log. The next run starts right after them, and so finds those that reach Traccar late.
func (h *history) send(ctx context.Context) error {
	if len(h.pending) == 0 {
		return nil
	}
	var file bytes.Buffer
	out, sent := json.NewEncoder(&file), h.progress
	for _, p := range h.pending {
		if err := out.Encode(p.point(h.Prefix)); err != nil {
			return err
		}
		if sent.Read++; p.isFix() {
			sent.Fixes++
		}
	}
	var receipt httpapi.LogReceipt
	written, err := h.call(ctx, http.MethodPost, "/devices/"+h.id(h.device.ID)+"/import?filename=Traccar", file.Bytes(), into(&receipt))
	if problem, ok := errors.AsType[*rest.Problem](err); ok && problem.Rejected != nil {
		receipt.Rejected = problem.Rejected
	} else if err != nil {
		return err
	}
	if len(receipt.Rejected) > 0 {
		first := receipt.Rejected[0]
		sent.Fault = cmp.Or(sent.Fault, fmt.Sprintf("position %d (%s)", h.pending[min(first.Index, len(h.pending)-1)].ID, first.Detail))
	}
	sent.Accepted, sent.Next = sent.Accepted+receipt.Accepted, h.pending[len(h.pending)-1].FixTime.Add(time.Millisecond)
	h.advance(0, len(h.pending), h.devices)
	h.progress, h.pending, h.written = sent, h.pending[:0], cmp.Or(written, h.written)
	return h.Journal.put(sent)
}

// countTrack reads the device's track back, and counts the points that came from Traccar.
func (h *history) countTrack(ctx context.Context) (count int, err error) {
	query := url.Values{"format": {"csv"}, "from": {h.From.UTC().Format(timeLayout)}, "to": {h.Next.UTC().Format(timeLayout)}, "after": {h.written}}
	_, err = h.call(ctx, http.MethodGet, "/devices/"+h.id(h.device.ID)+"/track?"+query.Encode(), nil, func(file io.Reader) error {
		in := csv.NewReader(file)
		in.ReuseRecord, count = true, 0
		row, err := in.Read()
		for column := slices.Index(row, "source"); err == nil && column >= 0; {
			if row, err = in.Read(); err == nil && row[column] == h.Prefix {
				count++
			}
		}
		if errors.Is(err, io.EOF) {
			return nil
		}
		return err
	})
	return count, err
}
