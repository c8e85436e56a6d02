package airspace

import (
	"slices"
	"unique"

	"github.com/skyledger/skyledger/domain"
	"github.com/skyledger/skyledger/events"
)

// DeviceRef names a device. A process has one for each, so it can be compared, kept and used as a key.
type DeviceRef struct {
	TenantID, ID string
	Telemetry    events.Stream
	number       int // in its tenant's fleet
}

// Number is the device's place in State.Fleet.
func (r *DeviceRef) Number() int { return r.number }

// DeviceState is a device as it is in one State.
type DeviceState struct {
	Ref *DeviceRef
	// Refuses is set if any points are refused. It lies beside Ref, where intake reads it without another cache miss.
	Refuses bool
	domain.Device

	assignments   domain.Assignments // nil while there has been only one
	statuses      timeline[domain.Status]
	held          []*Reservation // those that have not lapsed
	lastRelease   int64          // when the last of the others lapsed
	groundMovedAt int64          // the tenant's basis
}

// ReadAhead touches the memory that the rules will use, to bring it into the cache. The result means nothing.
func (c *DeviceState) ReadAhead() int64 {
	sum := len(c.Kind) + len(c.statuses) + len(c.held)
	if c.Ground != nil {
		sum++
	}
	return int64(sum)
}

// Device is all that a device's points are judged by: the device, the rest of its tenant's state, and their past.
type Device struct {
	*DeviceState
	Tenant *State
	Past   Past
}

// DeviceState returns a device, or nil.
func (a *State) DeviceState(id string) *DeviceState { return a.numbered(a.numbers.Get(id)) }

// DeviceWith returns a device with all that it is judged by, or nil. The past may be nil for questions about rules and the present.
func (a *State) DeviceWith(past Past, id string) *Device {
	if device := a.DeviceState(id); device != nil {
		return &Device{device, a, past}
	}
	return nil
}

// DeviceNamed is DeviceState for an id as a parser has it.
func (a *State) DeviceNamed(id []byte) *DeviceState { return a.numbered(a.numbers.GetBytes(id)) }

// DeviceOf returns one of the tenant's devices, from a state that is no older than the reference.
func (a *State) DeviceOf(ref *DeviceRef) *DeviceState {
	if ref.IsTraffic() {
		return a.traffic
	}
	return a.Fleet.At(ref.number)
}

// Traffic returns what stands in for a device to all the aircraft that are not the tenant's. It is in no fleet, and nil before the tenant's first event.
func (a *State) Traffic() *DeviceState { return a.traffic }

// Telemetry is DeviceState for the id in the name of a telemetry stream, which may be that of the traffic.
func (a *State) Telemetry(id string) *DeviceState {
	if id == events.TrafficID {
		return a.traffic
	}
	return a.DeviceState(id)
}

// IsTraffic reports whether this is the reference of State.Traffic.
func (r *DeviceRef) IsTraffic() bool { return r.number < 0 }

// IsTraffic reports whether this is State.Traffic.
func (c *DeviceState) IsTraffic() bool { return c.ID == events.TrafficID }

func (a *State) addTraffic(tenant string) {
	if a.traffic == nil {
		a.traffic = &DeviceState{Ref: &DeviceRef{tenant, events.TrafficID, events.TelemetryKind.Stream(tenant, events.TrafficID), -1}}
		a.traffic.ID, a.traffic.Kind = events.TrafficID, events.Drone
	}
}

func (a *State) numbered(number int32) *DeviceState {
	if number == 0 {
		return nil
	}
	return a.Fleet.At(int(number - 1))
}

// Device returns a copy of a device, which is zero when there is none.
func (a *State) Device(id string) domain.Device {
	if device := a.DeviceState(id); device != nil {
		return device.Device
	}
	return domain.Device{}
}

func (a *State) evolveDevice(id string, e events.Event, r *events.Record) {
	var device DeviceState
	if before := a.DeviceState(id); before != nil {
		device = *before
	}
	ground, assignments := device.Ground, device.Assignments()
	if device.Evolve(e, r); !events.SameHeight(ground, device.Ground) {
		device.groundMovedAt = a.Basis
	}
	if device.statuses.note(r.RecordedAt, device.Status); device.Version > 1 {
		device.reassign(assignments, e, r)
	}
	tenant, _ := r.Stream.Split()
	a.putDevice(tenant, &device)
	if _, changed := e.(*events.DeviceChanged); changed || device.Grounded() {
		a.endAssignments()
		for _, reservation := range device.held {
			a.doubt(reservation)
		}
	}
}

// putDevice adds a device that has no reference yet, or replaces one that has.
func (a *State) putDevice(tenant string, device *DeviceState) {
	if device.Ref == nil {
		device.Ref = &DeviceRef{interned(tenant), device.ID, events.TelemetryKind.Stream(tenant, device.ID), a.Fleet.Len()}
		a.numbers.Set(a.owner, device.ID, int32(device.Ref.number+1))
	}
	// Every point reads these, so the whole fleet shares one copy of their text.
	device.Kind, device.AltRef, device.Group = interned(device.Kind), interned(device.AltRef), interned(device.Group)
	device.Refuses = device.Shut() || len(device.BlockedSources) > 0
	a.Fleet.Set(a.owner, device.Ref.number, device)
	a.noteHolders(device)
}

// editDevice replaces a device by a changed copy.
func (a *State) editDevice(id string, edit func(*DeviceState)) {
	device := *a.DeviceState(id)
	edit(&device)
	a.Fleet.Set(a.owner, device.Ref.number, &device)
}

func interned[T ~string](text T) T { return unique.Make(text).Value() }

// EverApproved reports whether the device has been let into service.
func (c *DeviceState) EverApproved() bool {
	return slices.ContainsFunc(c.statuses, func(p period[domain.Status]) bool { return p.Value == domain.Active })
}

// StatusAt returns the device's status at a moment. Nobody could have approved it before it was
// registered, so that time takes the first verdict on it.
func (c *DeviceState) StatusAt(at int64) domain.Status {
	if len(c.statuses) == 1 {
		return c.Status
	}
	status, registered := c.statuses.at(at)
	if !registered && *status == domain.Pending {
		return c.statuses[1].Value
	}
	return *status
}
