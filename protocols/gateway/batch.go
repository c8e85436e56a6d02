package gateway

import (
	"cmp"
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"github.com/skyledger/skyledger/commands/telemetry/intake"
	"github.com/skyledger/skyledger/domain"
	"github.com/skyledger/skyledger/events"
	"github.com/skyledger/skyledger/events/point"
)

const (
	// keptPoints is the most that an empty batch keeps room for, since thousands may lie idle.
	keptPoints = 4
	// quietFor is how long a device must have been silent for its heartbeat to be recorded.
	quietFor = 10 * time.Second
)

// Batch gathers the points of some frames, of any devices and tenants. It is for one goroutine, and can be used again.
type Batch struct {
	// Remote tells an operator where the frames come from: an address, or a topic.
	Remote string
	// BeforeSubmit, unless nil, stores what must be durable no later than the points.
	BeforeSubmit func(context.Context)
	// Secret, unless nil, tells the frames that may hold a credential. No sample keeps their bytes.
	Secret func(frame []byte) bool
	// Shared is for a link that all devices share, such as a UDP port. Waiting for one that cannot be loaded would stop the rest,
	// so its points are dropped.
	Shared bool

	gateway  *Gateway
	protocol point.Protocol
	points   []point.Point
	devices  []*Device // of each point
	named    *Device   // by the frame that is being read
	frames   int64     // accepted, once the points are durable
}

// NewBatch returns an empty batch.
func (g *Gateway) NewBatch(protocol point.Protocol) *Batch {
	return &Batch{gateway: g, protocol: protocol}
}

// Add takes a point that has its stated time, and its metrics sorted by name.
func (b *Batch) Add(device *Device, p *point.Point) {
	p.Protocol = b.protocol
	device.heard.Store(time.Now().UnixMilli())
	if device.by != (events.Identifier{}) {
		then, source := b.gateway.registry.BearerAt(device.device, device.by, p.Stated)
		if p.Source = cmp.Or(source, p.Source); then != device.device {
			device = b.gateway.device(then, device.by)
		}
	}
	b.points, b.devices = append(b.points, *p), append(b.devices, device)
}

// Heartbeat keeps a device online that has nothing to report, by a point with no readings.
// One that was heard a moment ago needs none.
func (b *Batch) Heartbeat(device *Device, source string, frame []byte) {
	if now := time.Now().UnixMilli(); now-device.heard.Load() >= quietFor.Milliseconds() {
		b.Add(device, &point.Point{Stated: now, Source: source, Frame: string(frame)})
	}
}

// Len counts the points that wait.
func (b *Batch) Len() int { return len(b.points) }

// Note counts a frame by the error that it met, if any, and keeps a sample of what is malformed or denied.
func (b *Batch) Note(frame []byte, err error) Outcome {
	outcome, named := outcomeOf(err), b.named
	if b.named = nil; outcome == Accepted {
		b.frames++
		return outcome
	}
	b.gateway.tallies[b.protocol].Frames[outcome].Add(1)
	if outcome == Malformed || outcome == Denied {
		bad := BadFrame{Reason: clip(err.Error(), maxTextBytes), Size: len(frame), Sighting: b.sighting()}
		if outcome == Malformed && (b.Secret == nil || !b.Secret(frame)) {
			bad.Hex = hex.EncodeToString(frame[:min(len(frame), maxSampleBytes)])
		}
		if named != nil {
			bad.TenantID = named.Tenant
		}
		b.gateway.bad.note(bad.key(), bad)
	}
	return outcome
}

func (b *Batch) sighting() Sighting {
	now := events.Instant(time.Now().UnixMilli())
	return Sighting{Protocol: b.protocol.String(), Remote: clip(b.Remote, maxTextBytes), Count: 1, FirstSeen: now, LastSeen: now}
}

// Submit returns once the points are durable, and empties the batch. After an error, submit it again or discard it.
func (b *Batch) Submit(ctx context.Context) error {
	if b.BeforeSubmit != nil {
		b.BeforeSubmit(ctx)
	}
	var done []string
	var unavailable error
	for _, device := range b.devices {
		if slices.Contains(done, device.Tenant) {
			continue
		}
		err := b.submitTenant(ctx, device)
		if errors.Is(err, intake.ErrDeviceUnavailable) {
			err = b.submitTenant(ctx, device) // one failed read may be followed by a good one
		}
		if errors.Is(err, intake.ErrDeviceUnavailable) {
			unavailable = err
		} else if err != nil {
			return err
		}
		done = append(done, device.Tenant)
	}
	if unavailable != nil {
		if !b.Shared {
			return unavailable
		}
		slog.Error("dropped the points of a device that could not be loaded", "protocol", b.protocol.String(), "error", unavailable)
	}
	b.finish(Accepted)
	return nil
}

// submitTenant submits the points of the first device's tenant. The intake gets copies, since it changes them.
func (b *Batch) submitTenant(ctx context.Context, first *Device) error {
	batch := intake.NewBatch()
	defer batch.Release()
	actor := first.actor
	for i, device := range b.devices {
		if device.Tenant != first.Tenant {
			continue
		}
		point, claim := batch.Add()
		*point, claim.Device = b.points[i], device.device
		if device.device != first.device {
			actor = events.SystemActor
		}
	}
	receipt, err := b.gateway.intake.Submit(ctx, &domain.Caller{Tenant: first.Tenant}, events.NewOrigin(actor, time.Now()), batch)
	for _, rejected := range receipt.Rejected {
		// Sending it again would not help a device that has been blocked or retired, and would hold up the others.
		if err == nil && rejected.Objection != domain.Conflict {
			return fmt.Errorf("a point was rejected: %w", rejected.Refusal)
		}
	}
	return err
}

// Discard empties the batch, and counts its frames as failed.
func (b *Batch) Discard() { b.finish(Failed) }

func (b *Batch) finish(outcome Outcome) {
	b.gateway.tallies[b.protocol].Frames[outcome].Add(b.frames)
	clear(b.points)
	b.points, b.devices, b.frames = b.points[:0], b.devices[:0], 0
}

// trim gives back the memory of an empty batch.
func (b *Batch) trim() {
	if cap(b.points) > keptPoints {
		b.points, b.devices = nil, nil
	}
}
