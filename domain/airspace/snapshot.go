package airspace

import (
	"encoding/json"
	"maps"
	"slices"

	"github.com/skyledger/skyledger/domain"
	"github.com/skyledger/skyledger/domain/cow"
	"github.com/skyledger/skyledger/events"
)

// snapshot is a State without what can be worked out from the rest. Raise the registry's snapshotFormat when it changes.
type snapshot struct {
	Tenant       domain.Tenant
	SignIn       domain.SignInSettings
	DJISecret    []byte `json:",omitempty"`
	Airspace     domain.Airspace
	Policies     timeline[events.Policy]
	Users        []savedUser
	Groups       []*domain.Group
	Devices      []savedDevice
	Rules        []*domain.Rule // every version of each
	Fences       []savedFence
	Plans        []*domain.Plan
	Reservations []*Reservation
	Assigned     []string
	Parked       map[string]int64
	Unplaced     bool
	LastSetback  events.Position
	Basis        int64
	Ended        ended
	Holds        []*domain.Hold
	Erasures     []*domain.Erasure
	Expiry       domain.Expiry
	Exchange     savedExchange
}

type savedUser struct {
	*domain.User
	Secrets domain.LoginSecrets
}

type savedDevice struct {
	*domain.Device
	SigningKey    []byte `json:",omitempty"`
	Statuses      timeline[domain.Status]
	Assignments   domain.Assignments `json:",omitempty"`
	LastRelease   int64              `json:",omitempty"`
	GroundMovedAt int64              `json:",omitempty"`
}

type savedFence struct {
	*domain.Fence
	Basis int64
}

// Snapshot encodes the state. Like the log, the result holds the hashes of passwords and sessions.
func (a *State) Snapshot() ([]byte, error) {
	s := snapshot{
		Tenant: a.Tenant, SignIn: a.Tenant.SignIn, Airspace: a.Airspace, Policies: a.policies, Rules: a.rulebook.history, Assigned: slices.Sorted(a.assigned.Keys()),
		Parked: maps.Collect(a.parked.All()), Unplaced: a.unplaced, LastSetback: a.LastSetback, Basis: a.Basis, Ended: a.ended,
	}
	for _, id := range slices.Sorted(a.Users.Keys()) {
		s.Users = append(s.Users, savedUser{a.Users.Get(id), a.Users.Get(id).Secrets()})
	}
	for d := range a.Fleet.Values() {
		s.Devices = append(s.Devices, savedDevice{&d.Device, []byte(d.SealedKey), d.statuses, d.assignments, d.lastRelease, d.groundMovedAt})
	}
	for _, id := range slices.Sorted(a.Fences.Keys()) {
		saved := savedFence{Fence: a.Fences.Get(id)}
		if layers := a.layers.Get(id); len(layers) > 0 {
			saved.Basis = layers[0].basis
		}
		s.Fences = append(s.Fences, saved)
	}
	// Fences and reservations come back in the order in which they came, so that they are found in that order.
	slices.SortStableFunc(s.Fences, func(a, b savedFence) int { return int(a.Basis - b.Basis) })
	s.Reservations = slices.SortedFunc(a.Reservations.Values(), byNumber)
	s.Plans, s.Holds, s.Erasures, s.Expiry = byID(&a.Plans), byID(&a.PointHolds), byID(&a.Erasures), a.Expiry
	s.Groups, s.DJISecret, s.Exchange = byID(&a.Groups), a.Tenant.SealedDJISecret, a.saveExchange()
	return json.Marshal(s)
}

func byID[V any](all *cow.Map[V]) (sorted []V) {
	for _, id := range slices.Sorted(all.Keys()) {
		sorted = append(sorted, all.Get(id))
	}
	return sorted
}

// Restore reads the snapshot of a tenant. Every approved plan in it is yet to be rechecked.
func Restore(tenant string, data []byte) (*State, error) {
	var s snapshot
	if err := json.Unmarshal(data, &s); err != nil {
		return nil, err
	}
	a := New()
	s.Tenant.SignIn, s.Tenant.SealedDJISecret = s.SignIn, s.DJISecret
	a.Tenant, a.Airspace, a.policies, a.LastSetback, a.Basis, a.ended = s.Tenant, s.Airspace, s.Policies, s.LastSetback, s.Basis, s.Ended
	a.addTraffic(tenant)
	for _, user := range s.Users {
		user.RestoreSecrets(user.Secrets)
		a.Users.Set(a.owner, user.ID, user.User)
	}
	for _, group := range s.Groups {
		a.putGroup(group)
	}
	for _, d := range s.Devices {
		d.SealedKey = string(d.SigningKey)
		a.putDevice(tenant, &DeviceState{Device: *d.Device, statuses: d.Statuses, assignments: d.Assignments, lastRelease: d.LastRelease, groundMovedAt: d.GroundMovedAt})
	}
	for _, rule := range s.Rules {
		a.addRule(rule)
	}
	for _, fence := range s.Fences {
		layers, err := LayersOf(fence.Fence, fence.Basis, never)
		if err != nil {
			return nil, err
		}
		a.addFence(fence.Fence, layers)
	}
	for _, plan := range s.Plans {
		a.Plans.Set(a.owner, plan.ID, plan)
	}
	for _, b := range s.Reservations {
		if err := a.addReservation(b); err != nil {
			return nil, err
		}
		a.doubt(b)
	}
	for _, id := range s.Assigned {
		a.assigned.Set(a.owner, id, true)
	}
	for _, hold := range s.Holds {
		a.putHold(hold)
	}
	for _, erasure := range s.Erasures {
		a.putErasure(erasure)
	}
	a.unplaced, a.Expiry = s.Unplaced, s.Expiry
	for stream, at := range s.Parked {
		a.parked.Set(a.owner, stream, at)
	}
	return a, a.restoreExchange(s.Exchange)
}
