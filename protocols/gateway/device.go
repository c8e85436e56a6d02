package gateway

import (
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"

	"github.com/skyledger/skyledger/domain/airspace"
	"github.com/skyledger/skyledger/events"
	"github.com/skyledger/skyledger/registry"
)

// burstSeconds is how much of its rate a quiet device saves up.
const burstSeconds = 10

// Device is a registered sender. A gateway has one for each of a device's identifiers, so they can be compared.
type Device struct {
	registry.Sender
	senderID
	actor     string
	allowance rate.Limiter
	heard     atomic.Int64 // when it last introduced itself or sent a point, in epoch milliseconds
}

// senderID is a device, and the identifier that a sender found it by, if any.
type senderID struct {
	device *airspace.DeviceRef
	by     events.Identifier
}

// Allow reports whether the device's rate has room for more points, and if so spends it.
// It is for a transport that cannot slow one device down alone; a Conn can.
func (d *Device) Allow(points int) bool { return d.allowance.AllowN(time.Now(), points) }

// Pace spends one point of the device's rate. Where that had no room, it puts off the time at which a connection is read again.
func (d *Device) Pace(resumeAt *time.Time) {
	now := time.Now()
	if due := now.Add(d.allowance.ReserveN(now, 1).DelayFrom(now)); due.After(now) && due.After(*resumeAt) {
		*resumeAt = due
	}
}

func (g *Gateway) device(registered *airspace.DeviceRef, by events.Identifier) *Device {
	key := senderID{registered, by}
	g.mu.RLock()
	device := g.devices[key]
	g.mu.RUnlock()
	if device != nil {
		return device
	}

	g.mu.Lock()
	defer g.mu.Unlock()
	if g.devices[key] == nil {
		key.by.Value = strings.Clone(by.Value) // it may be a part of a whole frame
		tenant, id := registered.TenantID, registered.ID
		perSecond := g.limits.PointsPerSecond
		g.devices[key] = &Device{
			Sender: registry.Sender{Tenant: tenant, DeviceID: id}, senderID: key, actor: events.DeviceActor(id),
			allowance: *rate.NewLimiter(rate.Limit(perSecond), perSecond*burstSeconds),
		}
	}
	return g.devices[key]
}

// Profile returns a device's present settings.
func (b *Batch) Profile(device *Device) events.DeviceProfile {
	return b.gateway.registry.Device(device.device).DeviceProfile
}
