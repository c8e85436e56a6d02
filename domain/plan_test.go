package domain_test

import (
	"slices"
	"testing"
	"time"

	"github.com/skyledger/skyledger/domain"
	"github.com/skyledger/skyledger/events"
)

var (
	opens, closes = noon.Add(-time.Hour), noon.Add(time.Hour)
	volume        = events.Volume{Footprint: circle, Band: events.Band{Floor: agl(0), Ceiling: agl(120)}, Start: opens, End: closes}

	pending  = history{submitted(volume)}
	approved = history{submitted(volume), &events.PlanApproved{}}
	active   = history{submitted(volume), &events.PlanApproved{}, &events.PlanStarted{}}
)

func submitted(volumes ...events.Volume) *events.PlanSubmitted {
	return &events.PlanSubmitted{Flight: events.Flight{DeviceID: "d", PilotID: "airman", Volumes: volumes}}
}

// step is for an approved drone of the pilot's, after whatever else happened to it.
func step(by *domain.Caller, now time.Time, toDevice ...events.Event) domain.Step {
	device := fold[domain.Device]("d", append(history{registered(true)}, toDevice...))
	return domain.Step{By: by, Device: *device, Now: now, Grounds: because}
}

func TestSubmitPlan(t *testing.T) {
	submit := func(s domain.Step, pilotID string, edit func(*events.Volume)) func(*domain.Plan) (events.Event, error) {
		flight := events.Flight{DeviceID: "d", PilotID: pilotID, Volumes: []events.Volume{edited(volume, edit)}}
		return func(p *domain.Plan) (events.Event, error) { return p.Submit(s, flight, domain.DefaultPolicy) }
	}
	asIs, now := func(*events.Volume) {}, step(pilot, noon)
	run(t, "p", specs[domain.Plan]{
		"with defaults":       {nil, submit(now, "", func(v *events.Volume) { v.Band = events.Band{} }), submitted(volume)},
		"just before its end": {nil, submit(step(pilot, closes.Add(-tick)), "", asIs), submitted(volume)},
		"at its end":          {nil, submit(step(pilot, closes), "", asIs), refused("volumes")},
		"twice":               {pending, submit(now, "", asIs), refused("plan_exists")},
		"for another's drone": {nil, submit(step(stranger, noon), "", asIs), refused("not_pilot")},
		"for another pilot":   {nil, submit(now, "backup", asIs), refused("not_pilot")},
		"by an admin for one": {nil, submit(step(admin, noon), "airman", asIs), submitted(volume)},
		"without a start":     {nil, submit(now, "", func(v *events.Volume) { v.Start = time.Time{} }), refused("volumes[0].start")},
		"without an end":      {nil, submit(now, "", func(v *events.Volume) { v.End = time.Time{} }), refused("volumes[0].end")},
		"under a millisecond": {nil, submit(now, "", func(v *events.Volume) { v.End = opens.Add(tick - 1) }), refused("volumes[0].end")},
		"floor at ceiling":    {nil, submit(now, "", func(v *events.Volume) { v.Floor = agl(120) }), refused("volumes[0].ceiling")},
	})
}

func TestPlanLife(t *testing.T) {
	type plan = domain.Plan
	approve := func(p *plan, s domain.Step) (events.Event, error) { return nil, p.CheckApprovable(s, false) }
	reject, cancel := (*plan).Reject, (*plan).Cancel
	begin, complete, abort := (*plan).Begin, (*plan).Complete, (*plan).Abort
	expire := func(now time.Time) func(*plan) (events.Event, error) {
		return func(p *plan) (events.Event, error) { return p.Expire(now), nil }
	}
	earliest := opens.Add(-15 * time.Minute)
	soldOn := &events.DeviceChanged{DeviceProfile: events.DeviceProfile{OwnerID: "backup"}}

	run(t, "p", specs[plan]{
		"approve at the last moment":  {pending, with(approve, step(approver, closes.Add(-tick))), nil},
		"approve at its end":          {pending, with(approve, step(approver, closes)), refused("window_closed")},
		"approve one's own, as admin": {pending, with(approve, step(user("airman", events.Admin), noon)), refused("own_plan")},
		"approve twice":               {approved, with(approve, step(approver, noon)), refused("plan_approved")},
		"approve a suspended drone":   {pending, with(approve, step(approver, noon, &events.DeviceSuspended{})), refused("device_suspended")},
		"reject":                      {pending, with(reject, step(approver, noon)), &events.PlanRejected{Grounds: because}},
		"reject one's own":            {pending, with(reject, step(pilot, noon)), refused("own_plan")},
		"reject once approved":        {approved, with(reject, step(approver, noon)), refused("plan_approved")},

		"start at the earliest":   {approved, with(begin, step(pilot, earliest)), &events.PlanStarted{Grounds: because}},
		"start too early":         {approved, with(begin, step(pilot, earliest.Add(-tick))), refused("window_not_open")},
		"start at its end":        {approved, with(begin, step(pilot, closes)), refused("window_closed")},
		"start unapproved":        {pending, with(begin, step(pilot, noon)), refused("plan_pending")},
		"start another's":         {approved, with(begin, step(approver, noon)), refused("not_pilot")},
		"start a suspended drone": {approved, with(begin, step(pilot, noon, &events.DeviceSuspended{})), refused("device_suspended")},
		"start a drone sold on":   {approved, with(begin, step(pilot, noon, soldOn)), refused("not_pilot")},

		"cancel":               {approved, with(cancel, step(approver, noon)), &events.PlanCancelled{Grounds: because}},
		"cancel another's":     {pending, with(cancel, step(stranger, noon)), refused("not_pilot")},
		"cancel in flight":     {active, with(cancel, step(pilot, noon)), refused("plan_active")},
		"complete":             {active, with(complete, step(pilot, closes)), &events.PlanCompleted{Grounds: because}},
		"complete another's":   {active, with(complete, step(approver, noon)), refused("not_pilot")},
		"complete unstarted":   {approved, with(complete, step(pilot, noon)), refused("plan_approved")},
		"abort":                {active, with(abort, step(approver, noon)), &events.PlanAborted{Grounds: because}},
		"abort once completed": {append(active, &events.PlanCompleted{}), with(abort, step(pilot, noon)), refused("plan_completed")},

		"expire before its end":      {approved, expire(closes.Add(-tick)), nil},
		"expire at its end":          {pending, expire(closes), &events.PlanExpired{}},
		"expire in the hour's grace": {active, expire(closes.Add(time.Hour - tick)), nil},
		"expire after it":            {active, expire(closes.Add(time.Hour)), &events.PlanExpired{}},
		"expire once closed":         {append(pending, &events.PlanRejected{}), expire(closes), nil},
	})
}

func TestPlanChanges(t *testing.T) {
	type plan = domain.Plan
	flight := submitted(volume).Flight
	amendment := &events.PlanAmended{Flight: flight}
	amended := slices.Concat(approved, history{amendment})
	amend := func(by *domain.Caller, pilotID string) func(*plan) (events.Event, error) {
		changed := edited(flight, func(f *events.Flight) { f.PilotID = pilotID })
		return func(p *plan) (events.Event, error) { return p.Amend(step(by, noon), changed, domain.DefaultPolicy) }
	}
	approve := func(read bool) func(*plan) (events.Event, error) {
		return func(p *plan) (events.Event, error) { return nil, p.CheckApprovable(step(approver, noon), read) }
	}
	confirm := func(p *plan) (events.Event, error) {
		return p.Confirm(&events.AirspaceReserved{Plan: events.Versioned{ID: "p", Version: 1}, Grounds: because}, 7), nil
	}
	fence := events.Obstacle{Cause: events.NewFence, ID: "f"}
	giveWay := func(p *plan) (events.Event, error) { return p.GiveWay(fence), nil }

	run(t, "p", specs[plan]{
		"amend once approved":  {approved, amend(pilot, ""), amendment},
		"amend another's":      {pending, amend(stranger, ""), refused("not_pilot")},
		"amend the pilot":      {pending, amend(pilot, "backup"), refused("pilotId")},
		"approve an amendment": {amended, approve(true), nil},
		"approve one unread":   {amended, approve(false), refused("if_match_required")},

		"confirm":              {pending, confirm, &events.PlanApproved{Grounds: because, Reservation: 7}},
		"confirm twice":        {approved, confirm, nil},
		"confirm once amended": {append(pending, amendment), confirm, nil},

		"give way while pending": {pending, giveWay, nil},
		"give way once approved": {approved, giveWay, &events.PlanDisplaced{Obstacle: fence}},
		"give way in flight":     {active, giveWay, &events.PlanContested{Obstacle: fence}},
		"give way twice":         {append(active, &events.PlanContested{}), giveWay, nil},
	})
}
