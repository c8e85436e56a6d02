package intake

import (
	"cmp"
	"context"
	"sync"

	"github.com/skyledger/skyledger/domain"
	"github.com/skyledger/skyledger/domain/proximity"
	"github.com/skyledger/skyledger/events"
	"github.com/skyledger/skyledger/events/point"
)

// The most aircraft that are not a tenant's own of which one node takes points at a time.
const (
	MaxUnidentified = 1000
	MaxCrewed       = 4000
)

// sighted counts those aircraft. All intakes of a process share it.
var sighted = aircraftCount{lastSeen: map[aircraftClass]map[string]int64{}, sweptAt: map[aircraftClass]int64{}}

type aircraftClass struct {
	tenant string
	crewed bool
}

type aircraftCount struct {
	mu       sync.Mutex
	lastSeen map[aircraftClass]map[string]int64
	sweptAt  map[aircraftClass]int64
}

func (c *aircraftCount) admit(class aircraftClass, id string, now int64) *domain.Refusal {
	c.mu.Lock()
	defer c.mu.Unlock()
	seen, most := c.lastSeen[class], MaxUnidentified
	if seen == nil {
		seen = map[string]int64{}
		c.lastSeen[class] = seen
	}
	if class.crewed {
		most = MaxCrewed
	}
	if len(seen) >= most && now-c.sweptAt[class] > 1000 {
		c.sweptAt[class] = now
		for other, at := range seen {
			if now-at > proximity.SightingLasts {
				delete(seen, other)
			}
		}
	}
	if _, known := seen[id]; !known && len(seen) >= most {
		return domain.Refuse(domain.Overloaded, "too_many_aircraft", "%d such aircraft have been seen in the last minute, which is the limit", most)
	}
	seen[id] = now
	return nil
}

// SubmitTraffic is Submit for aircraft that others have seen, each named by its claim's DeviceID.
// One that has the Remote ID of a registered drone is that drone, unless its points would be refused: it still flies, so it counts as unknown.
func (in *Intake) SubmitTraffic(ctx context.Context, caller *domain.Caller, origin *events.Origin, b *Batch) (Receipt, error) {
	in.registry.Freshen(ctx)
	traffic := in.registry.State(caller.Tenant).Traffic()
	if traffic == nil {
		return Receipt{}, domain.Missing("tenant", caller.Tenant)
	}
	for p, claim := range b.All() {
		id, crewed := string(claim.DeviceID), p.Flags&point.Crewed != 0
		if claim.HasAlt && crewed {
			claim.SetAlt(p, events.AMSL)
		} else if claim.HasAlt {
			claim.SetAlt(p, events.Takeoff)
		}
		claim.HasAlt = false
		if err := domain.CheckID("aircraftId", id); err != nil {
			claim.Refusal = err.(*domain.Refusal) //nolint:errorlint // it returns nothing else
		} else if !p.Positioned() {
			claim.Refusal = domain.InvalidField("lng", "is required")
		} else if drone := in.registry.Bearer(caller.Tenant, events.RemoteID.Identifier(id)); drone != nil && !crewed && !in.registry.Device(drone).Shut() {
			claim.Device, _ = in.registry.BearerAt(drone, events.RemoteID.Identifier(id), p.Stated)
			p.Source = cmp.Or(p.Source, "remote-id")
		} else if claim.Refusal = sighted.admit(aircraftClass{caller.Tenant, crewed}, id, origin.RecordedAt.UnixMilli()); claim.Refusal == nil {
			claim.Device, p.EventID = traffic.Ref, id
		}
	}
	return in.Submit(ctx, caller, origin, b)
}
