package domain_test

import (
	"testing"

	"github.com/skyledger/skyledger/domain"
	"github.com/skyledger/skyledger/events"
)

func registered(approved bool) *events.DeviceRegistered {
	return &events.DeviceRegistered{Kind: events.Drone, DeviceProfile: events.DeviceProfile{OwnerID: "airman", AltRef: events.Takeoff}, Approved: approved}
}

func TestDevice(t *testing.T) {
	type device = domain.Device
	type profile = events.DeviceProfile
	register := func(by *domain.Caller, kind events.DeviceClass, p profile) func(*device) (events.Event, error) {
		return func(d *device) (events.Event, error) { return d.Register(by, kind, p) }
	}
	change := func(by *domain.Caller, p profile) func(*device) (events.Event, error) {
		return func(d *device) (events.Event, error) { return d.Change(by, p) }
	}
	unvetted, vetted, suspended := history{registered(false)}, history{registered(true)}, history{registered(true), &events.DeviceSuspended{}}
	aboveSea := profile{OwnerID: "airman", AltRef: events.AMSL}
	renamed := profile{OwnerID: "airman", AltRef: events.Takeoff, Model: "M300"}

	run(t, "d", specs[device]{
		"register one's own":        {nil, register(pilot, events.Drone, profile{}), registered(false)},
		"register as an admin":      {nil, register(admin, events.Drone, profile{OwnerID: "airman"}), registered(true)},
		"register a vehicle":        {nil, register(pilot, events.Vehicle, profile{}), &events.DeviceRegistered{Kind: events.Vehicle, DeviceProfile: aboveSea}},
		"register for someone else": {nil, register(stranger, events.Drone, profile{OwnerID: "airman"}), refused("not_owner")},
		"register twice":            {unvetted, register(pilot, events.Drone, profile{}), refused("device_exists")},
		"ground above the ground":   {nil, register(pilot, events.Drone, profile{Ground: agl(5)}), refused("ground.ref")},

		"change the model":              {vetted, change(pilot, profile{Model: "M300"}), &events.DeviceChanged{DeviceProfile: renamed}},
		"change another's":              {vetted, change(stranger, renamed), refused("not_owner")},
		"change the datum in time":      {unvetted, change(pilot, aboveSea), &events.DeviceChanged{DeviceProfile: aboveSea}},
		"change it once vetted":         {vetted, change(pilot, aboveSea), refused("device_vetted")},
		"change it as an admin":         {vetted, change(admin, aboveSea), &events.DeviceChanged{DeviceProfile: aboveSea}},
		"change the ground once vetted": {suspended, change(pilot, profile{Ground: &events.Height{M: 900, Ref: events.AMSL}}), refused("device_vetted")},

		"approve":       {unvetted, with((*device).Approve, because), &events.DeviceApproved{Grounds: because}},
		"reinstate":     {suspended, with((*device).Approve, because), &events.DeviceApproved{Grounds: because}},
		"approve twice": {vetted, with((*device).Approve, because), refused("device_active")},
		"suspend":       {vetted, with((*device).Suspend, because), &events.DeviceSuspended{Grounds: because}},
		"suspend twice": {suspended, with((*device).Suspend, because), refused("device_suspended")},
	})
}
