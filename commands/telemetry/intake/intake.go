// Package intake admits telemetry points, whatever protocol brought them,
// and answers once they are durable.
package intake

import (
	"cmp"
	"context"
	"iter"
	"slices"
	"sync"
	"time"

	"github.com/skyledger/skyledger/commands/telemetry/recorder"
	"github.com/skyledger/skyledger/domain"
	"github.com/skyledger/skyledger/domain/airspace"
	"github.com/skyledger/skyledger/domain/alerting"
	"github.com/skyledger/skyledger/events"
	"github.com/skyledger/skyledger/events/point"
	"github.com/skyledger/skyledger/registry"
)

// Sink makes admitted points durable, and sets the delivery's Horizon or Err.
type Sink interface {
	Deliver(ctx context.Context, delivery *recorder.Delivery)
}

// Intake admits points.
type Intake struct {
	registry *registry.Registry
	sink     Sink
}

// New returns an intake in front of a sink.
func New(reg *registry.Registry, sink Sink) *Intake { return &Intake{reg, sink} }

// Batch is the points of one request, as a protocol decoded them.
type Batch struct {
	delivery recorder.Delivery
	claims   []Claim
	found    []*airspace.DeviceState // scratch for resolve
	rejected []Rejection
	unsure   bool // the log is down, so a device that is unknown here may exist
}

// Claim is what a sender says about a point, which admission has yet to resolve.
type Claim struct {
	DeviceID []byte // empty means the sender's own
	// Device takes the place of DeviceID where a protocol has found the device already.
	Device *airspace.DeviceRef
	// Alt is a height above the device's usual datum, when HasAlt is set.
	Alt    float64
	HasAlt bool
	// Refusal, unless nil, rejects the point.
	Refusal *domain.Refusal

	index int
}

// SetAlt gives a point the claimed height, above its device's datum.
func (c *Claim) SetAlt(p *point.Point, usual events.Datum) {
	if height, known := usual.Reading(); known {
		p.Alt = height
		p.Set(height, c.Alt)
	}
}

// complete adds to a point what only its device tells.
func (c *Claim) complete(p *point.Point, device *airspace.DeviceState) {
	if c.HasAlt {
		c.SetAlt(p, device.AltRef)
	}
	// A box that comes from another vehicle brings its own odometer. The Others are sources apart anyway.
	if p.Has(point.Odometer) && device.Reassigned() {
		byIMEI := p.Protocol == point.GT06 || p.Protocol == point.Teltonika
		if box := device.LaterBoxAt(p.Stated, byIMEI); box != "" && !device.HadOther(p.Source) {
			p.Metrics = point.MetricsOf(append(p.Metrics.List(), point.Metric{Name: point.BoxMetric, Value: box})...)
		}
	}
}

// Rejection says why one point of a batch was not taken.
type Rejection struct {
	Index int
	*domain.Refusal
}

// Receipt is the answer to a batch.
type Receipt struct {
	Accepted int // copies included
	Rejected []Rejection
	Horizon  events.Horizon
}

var batches = sync.Pool{New: func() any { return new(Batch) }}

// NewBatch returns an empty batch. Release it when its receipt has been used.
func NewBatch() *Batch { return batches.Get().(*Batch) }

// Release lets the batch's memory be used again.
func (b *Batch) Release() {
	b.Reset()
	batches.Put(b)
}

// Reset empties the batch.
func (b *Batch) Reset() {
	clear(b.delivery.Points[:len(b.claims)]) // or a pooled batch would keep their metrics alive
	clear(b.claims)
	*b = Batch{delivery: recorder.Delivery{Points: b.delivery.Points[:0], Devices: b.delivery.Devices[:0]}, claims: b.claims[:0], found: b.found}
}

// Len counts the points so far, rejected or not.
func (b *Batch) Len() int { return len(b.claims) + len(b.rejected) }

// Add appends an empty point for the caller to fill in, with only its stated time.
func (b *Batch) Add() (*point.Point, *Claim) {
	n := len(b.claims)
	b.claims = append(b.claims, Claim{index: b.Len()})
	b.delivery.Points = append(b.delivery.Points, point.Point{})
	return &b.delivery.Points[n], &b.claims[n]
}

// All yields the points that have not been rejected.
func (b *Batch) All() iter.Seq2[*point.Point, *Claim] {
	return func(yield func(*point.Point, *Claim) bool) {
		for i := range b.claims {
			if !yield(&b.delivery.Points[i], &b.claims[i]) {
				return
			}
		}
	}
}

// Rejected lists the others.
func (b *Batch) Rejected() []Rejection { return b.rejected }

// RejectLast turns the point just added into a rejection.
func (b *Batch) RejectLast(why *domain.Refusal) {
	last := len(b.claims) - 1
	b.rejected = append(b.rejected, Rejection{b.claims[last].index, why})
	b.claims, b.delivery.Points = b.claims[:last], b.delivery.Points[:last]
}

// Submit admits the points that the caller may post, and returns once they are durable.
func (in *Intake) Submit(ctx context.Context, caller *domain.Caller, origin *events.Origin, b *Batch) (Receipt, error) {
	if !in.resolve(caller, b) {
		// Another node may have registered the device a moment ago.
		if in.registry.Refresh(ctx, caller.Tenant) {
			in.resolve(caller, b)
		} else {
			b.unsure = true
		}
	}
	tally := &tallies[b.protocol()]
	b.admit(caller, origin.RecordedAt)

	if len(b.delivery.Points) > 0 {
		b.delivery.Tenant, b.delivery.Origin = caller.Tenant, origin
		in.sink.Deliver(ctx, &b.delivery)
	}
	accepted := len(b.delivery.Points)
	if b.delivery.Err == nil && len(b.delivery.Failed) > 0 {
		accepted -= b.rejectFailed()
	}
	slices.SortFunc(b.rejected, func(x, y Rejection) int { return x.Index - y.Index })
	receipt := Receipt{accepted, b.rejected, b.delivery.Horizon}
	tally.count(&receipt, b.delivery.Err)
	return receipt, b.delivery.Err
}

// resolve finds each point's device, and reports whether all exist.
func (in *Intake) resolve(caller *domain.Caller, b *Batch) (complete bool) {
	a, found, devices := in.registry.State(caller.Tenant), b.found[:0], b.delivery.Devices[:0]
	complete = true
	for i := range b.claims {
		var device *airspace.DeviceState
		switch claim := &b.claims[i]; {
		case claim.Refusal != nil:
		case claim.Device != nil:
			device = a.DeviceOf(claim.Device)
		case caller.DeviceID == "":
			if device = a.DeviceNamed(claim.DeviceID); device == nil {
				device = in.byPlatformID(a, string(claim.DeviceID), &b.delivery.Points[i])
			}
			complete = complete && device != nil
		case len(claim.DeviceID) == 0 || string(claim.DeviceID) == caller.DeviceID:
			device = a.DeviceState(caller.DeviceID)
		}
		found = append(found, device)
	}
	// In a loop of their own, the cache misses of a large fleet overlap; see BenchmarkLargeFleet.
	for i, device := range found {
		devices = append(devices, nil)
		switch p := &b.delivery.Points[i]; {
		case device == nil:
		case caller.Group != "" && (!caller.Group.Contains(device.Group) || !caller.Group.Contains(device.GroupAt(p.Stated))):
			found[i] = nil
		case !device.Refuses || device.RefusalOf(p.Source) == nil:
			devices[i] = device.Ref
			b.claims[i].complete(p, device)
		}
	}
	b.found = found
	b.delivery.Devices = devices
	return complete
}

// byPlatformID returns the device that a platform knows by another id, or nil. It gives the point a source, if that has none.
func (in *Intake) byPlatformID(a *airspace.State, value string, p *point.Point) *airspace.DeviceState {
	id := events.PlatformID.Identifier(value)
	device := in.registry.Bearer(a.Tenant.ID, id)
	if device == nil {
		return nil
	}
	device, source := in.registry.BearerAt(device, id, p.Stated)
	p.Source = cmp.Or(p.Source, source)
	return a.DeviceState(device.ID)
}

func (b *Batch) admit(caller *domain.Caller, received time.Time) {
	d, kept := &b.delivery, 0
	for i, device := range d.Devices {
		if device == nil {
			claim := &b.claims[i]
			b.rejected = append(b.rejected, Rejection{claim.index, cmp.Or(claim.Refusal, b.refuseDevice(caller, string(claim.DeviceID), d.Points[i].Source, b.found[i]))})
			continue
		}
		if kept != i {
			d.Points[kept], d.Devices[kept], b.claims[kept].index = d.Points[i], device, b.claims[i].index
		}
		alerting.Receive(&d.Points[kept], received.UnixMilli())
		kept++
	}
	d.Points, d.Devices = d.Points[:kept], d.Devices[:kept]
}

// ErrDeviceUnavailable is why a point was not recorded when only its own device's telemetry could not be read.
var ErrDeviceUnavailable = domain.Refuse(domain.Unavailable, "unavailable", "the device's stored telemetry could not be read; send the point again")

// rejectFailed rejects the points of the devices that failed, and returns their number. If that is all of them, the request fails.
func (b *Batch) rejectFailed() (failed int) {
	d := &b.delivery
	for i, device := range d.Devices {
		if d.Failed[device.Telemetry] != nil {
			b.rejected = append(b.rejected, Rejection{b.claims[i].index, ErrDeviceUnavailable})
			failed++
		}
	}
	if failed == len(d.Devices) {
		d.Err = ErrDeviceUnavailable
		b.rejected = b.rejected[:len(b.rejected)-failed]
		return 0
	}
	return failed
}

func (b *Batch) refuseDevice(caller *domain.Caller, id, source string, shut *airspace.DeviceState) *domain.Refusal {
	var refusal *domain.Refusal
	switch {
	case shut != nil:
		refusal = shut.RefusalOf(source)
	case id == "":
		return domain.InvalidField("deviceId", "is required")
	case caller.DeviceID != "":
		refusal = domain.Refuse(domain.Forbidden, "other_device", "this token posts only the points of device %q", caller.DeviceID)
	case b.unsure:
		refusal = domain.Refuse(domain.Unavailable, "unavailable", "device %q cannot be looked up while the log is down; send the point again", id)
	default:
		refusal = domain.Missing("device", id)
	}
	refusal.Field = "deviceId"
	return refusal
}
