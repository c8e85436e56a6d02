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
		return func(d *device) (events.Event, error) { return d.Change(by, p, domain.Backdating{}, nil) }
	}
	approve := func(by *domain.Caller) func(*device) (events.Event, error) {
		return func(d *device) (events.Event, error) { return d.Approve(by, because) }
	}
	suspend := func(by *domain.Caller) func(*device) (events.Event, error) {
		return func(d *device) (events.Event, error) { return d.Suspend(by, because) }
	}
	company, depot := &domain.Caller{Group: "acme"}, &domain.Caller{Group: "acme/north"}
	suspendedByCompany := history{registered(true), &events.DeviceSuspended{Authority: "acme"}}
	unvetted, vetted, suspended := history{registered(false)}, history{registered(true)}, history{registered(true), &events.DeviceSuspended{}}
	aboveSea := profile{OwnerID: "airman", AltRef: events.AMSL}
	renamed := profile{OwnerID: "airman", AltRef: events.Takeoff, Model: "M300"}
	withPhone := func(ownerID, id string) profile {
		return profile{OwnerID: ownerID, AltRef: events.Takeoff, Identifiers: events.Identifiers{OsmAnd: id}}
	}
	withSecrets := history{registered(true), &events.DeviceChanged{DeviceProfile: withPhone("airman", "a")}, &events.DeviceSigningKeySet{}}
	handedOver := func(id string) events.Event {
		return &events.DeviceChanged{DeviceProfile: withPhone("backup", id), RevokedTokens: []string{"signing-key"}}
	}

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

		"keep the owner":             {withSecrets, change(pilot, withPhone("airman", "a")), &events.DeviceChanged{DeviceProfile: withPhone("airman", "a")}},
		"hand it over":               {withSecrets, change(pilot, withPhone("backup", "a")), handedOver("")},
		"hand it over with a new id": {withSecrets, change(admin, withPhone("backup", "b")), handedOver("b")},

		"approve":       {unvetted, approve(admin), &events.DeviceApproved{Grounds: because}},
		"reinstate":     {suspended, approve(admin), &events.DeviceApproved{Grounds: because}},
		"approve twice": {vetted, approve(admin), refused("device_active")},
		"suspend":       {vetted, suspend(admin), &events.DeviceSuspended{Grounds: because}},
		"suspend twice": {suspended, suspend(admin), refused("device_suspended")},

		"lift the authority's suspension": {suspended, approve(company), refused("suspended_above")},
		"lift the company's from a depot": {suspendedByCompany, approve(depot), refused("suspended_above")},
		"lift one's own":                  {suspendedByCompany, approve(company), &events.DeviceApproved{Grounds: because}},
		"suspend again from higher up":    {suspendedByCompany, suspend(admin), &events.DeviceSuspended{Grounds: because}},
		"suspend again from further down": {suspendedByCompany, suspend(depot), refused("device_suspended")},
	})
}
