package traccar

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/skyledger/skyledger/internal/await"
	"github.com/skyledger/skyledger/internal/rest"
)

const (
	// workers is how many requests Traccar has to serve at once. It is as many heavy reads as one of our users may make.
	workers = 4
	// A request that meets an outage is tried this often, at pauses that double.
	attempts   = 5
	firstPause = 250 * time.Millisecond
)

// Move brings groups, devices, geofences and positions from Traccar. What is there from an earlier run stays as it is.
type Move struct {
	Source Source
	// Send makes a request of Skyledger, under its API's prefix. A refusal is a *rest.Problem.
	Send     func(ctx context.Context, method, path, contentType string, body io.Reader) (*http.Response, error)
	Prefix   string // of the ids that it gives
	From, To time.Time
	Journal  *Journal
	// Progress is told how many devices' histories are done, and how many positions have come in this run.
	Progress func(done, devices, positions int)

	mu        sync.Mutex
	report    Report
	done, got int
}

// Count compares what Traccar gave with what Skyledger shows.
type Count struct {
	Traccar   int `json:"traccar"`
	Skyledger int `json:"skyledger"`
}

// Report is the outcome of a move, with all its earlier runs.
type Report struct {
	Groups    Count `json:"groups"`
	Devices   Count `json:"devices"`
	Geofences Count `json:"geofences"`
	// Positions are as Skyledger accepted them. Fixes are those with a place, as they were read back from the tracks.
	Positions Count `json:"positions"`
	Fixes     Count `json:"fixes"`
	// Notes say what was changed on the way, and Faults what is missing.
	Notes  []string `json:"notes,omitempty"`
	Faults []string `json:"faults,omitempty"`
}

// Run goes on past an item that is refused. An error means that it could not go on at all, and can be run again.
func (m *Move) Run(ctx context.Context) (*Report, error) {
	groups, err := m.moveGroups(ctx)
	if err != nil {
		return nil, err
	}
	devices, err := m.moveDevices(ctx, groups)
	if err != nil {
		return nil, err
	}
	// Places come before points, which make visits only to those that are there.
	if err := m.moveGeofences(ctx, groups, devices); err != nil {
		return nil, err
	}
	err = each(ctx, devices, func(ctx context.Context, d device) error {
		err := m.settle(d.label(), m.moveHistory(ctx, d, len(devices)))
		m.advance(1, 0, len(devices))
		return err
	})
	slices.Sort(m.report.Notes)
	slices.Sort(m.report.Faults)
	return &m.report, err
}

func (m *Move) id(traccarID int64) string { return fmt.Sprintf("%s-%d", m.Prefix, traccarID) }

// change runs a change of what the workers share.
func (m *Move) change(change func()) {
	m.mu.Lock()
	defer m.mu.Unlock()
	change()
}

func (m *Move) advance(done, positions, devices int) {
	m.change(func() {
		m.done, m.got = m.done+done, m.got+positions
		m.Progress(m.done, devices, m.got)
	})
}

func (m *Move) note(format string, args ...any) {
	m.change(func() { m.report.Notes = append(m.report.Notes, fmt.Sprintf(format, args...)) })
}

// itemFault is what keeps one item from being moved whole.
type itemFault string

func (f itemFault) Error() string { return string(f) }

// settle notes an error that concerns only one item, and returns any other.
func (m *Move) settle(item string, err error) error {
	_, own := errors.AsType[itemFault](err)
	if status := statusOf(err); !own && (status == 0 || status == http.StatusUnauthorized || isOutage(err)) {
		return err
	}
	m.change(func() { m.report.Faults = append(m.report.Faults, item+": "+err.Error()) })
	return nil
}

// call makes a request of Skyledger, and has read take its answer. It returns the log's position after a write.
func (m *Move) call(ctx context.Context, method, path string, body []byte, read func(io.Reader) error) (position string, err error) {
	err = retrying(ctx, func() error {
		response, err := m.Send(ctx, method, path, "application/json", bytes.NewReader(body))
		if err != nil {
			return err
		}
		defer func() { _ = response.Body.Close() }() // it was only read
		position = response.Header.Get("Log-Position")
		return read(response.Body)
	})
	return position, err
}

func into(value any) func(io.Reader) error {
	return func(answer io.Reader) error { return json.NewDecoder(answer).Decode(value) }
}

// create posts a resource, and reports whether it is new. One that exists is no error.
func (m *Move) create(ctx context.Context, noun, path string, resource any) (created bool, err error) {
	body, err := json.Marshal(resource)
	if err == nil {
		_, err = m.call(ctx, http.MethodPost, path, body, into(new(any)))
	}
	if refusedAs(err, noun+"_exists") {
		return false, nil
	}
	return err == nil, err
}

func statusOf(err error) int {
	if problem, ok := errors.AsType[*rest.Problem](err); ok {
		return problem.Status
	} else if refusal, ok := errors.AsType[*sourceRefusal](err); ok {
		return refusal.status
	}
	return 0
}

func refusedAs(err error, code string) bool {
	problem, ok := errors.AsType[*rest.Problem](err)
	return ok && problem.Code == code
}

func isOutage(err error) bool {
	_, network := errors.AsType[net.Error](err)
	status := statusOf(err)
	return network || errors.Is(err, io.ErrUnexpectedEOF) || status == http.StatusTooManyRequests || status >= http.StatusBadGateway
}

func retrying(ctx context.Context, try func() error) error {
	for attempt := 1; ; attempt++ {
		if err := try(); !isOutage(err) || attempt == attempts || !await.Sleep(ctx, firstPause<<(attempt-1)) {
			return err
		}
	}
}

func each[T any](ctx context.Context, items []T, work func(context.Context, T) error) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(workers)
	for _, item := range items {
		group.Go(func() error {
			if err := ctx.Err(); err != nil {
				return err
			}
			return work(ctx, item)
		})
	}
	return group.Wait()
}
