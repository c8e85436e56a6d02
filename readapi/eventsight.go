package readapi

import (
	"bytes"
	"context"
	"encoding/json"
	"slices"

	"github.com/skyledger/skyledger/domain"
	"github.com/skyledger/skyledger/domain/airspace"
	"github.com/skyledger/skyledger/events"
	"github.com/skyledger/skyledger/events/point"
	"github.com/skyledger/skyledger/events/store"
)

// eventSight decides which events the auditor of a group may read. A kind of stream that it does not name is hidden.
type eventSight struct {
	*Reads
	ctx     context.Context
	caller  *domain.Caller
	tenant  *airspace.State
	hidden  domain.Hidden
	streams map[events.Stream]bool // those that took a read to decide
}

func (r *Reads) eventSight(ctx context.Context, caller *domain.Caller) *eventSight {
	return &eventSight{r, ctx, caller, r.Registry.State(caller.Tenant), r.Registry.Hidden(caller), map[events.Stream]bool{}}
}

// test returns a test for sift, which also takes other groups' names out of the events. It is nil for a caller who sees everything.
func (s *eventSight) test() func(*events.Record) (bool, error) {
	if s.caller.Oversees() {
		return nil
	}
	return func(r *events.Record) (bool, error) {
		shown, _, err := s.show(r)
		return shown, err
	}
}

// show reports whether an event is in sight, and whether it had to edit the record's data.
func (s *eventSight) show(r *events.Record) (shown, edited bool, err error) {
	if shown, err = s.seesStream(r); !shown || err != nil {
		return false, false, err
	}
	e, err := events.Decode(r)
	if err != nil {
		return false, false, err
	} else if r.Stream.Kind() == events.TelemetryKind {
		if shown = s.seesTelemetry(r, e); !shown || r.Type != events.IncidentChangedType {
			return shown, false, nil
		}
	}
	before, _ := json.Marshal(e) // it has just been decoded
	shown = s.conceal(e)
	after, _ := json.Marshal(e)
	if edited = !bytes.Equal(before, after); edited {
		r.Data = after
	}
	return shown, edited, nil
}

func (s *eventSight) periods(deviceID string) events.Intervals {
	return s.tenant.DeviceState(deviceID).PeriodsIn(s.caller.Sight())
}

// seesStream settles all that can be without the event's data.
func (s *eventSight) seesStream(r *events.Record) (seen bool, err error) {
	_, id := r.Stream.Split()
	switch r.Stream.Kind() {
	case events.TenantKind, events.AirspaceKind, events.AccessKind:
		return true, nil
	case events.GroupKind:
		group := s.tenant.Groups.Get(id)
		return group != nil && s.caller.SeesGroup(group), nil
	case events.UserKind:
		user := s.tenant.Users.Get(id)
		return user != nil && s.caller.SeesUser(user), nil
	case events.DeviceKind, events.ImportKind:
		return s.periods(id).Has(r.RecordedAt.UnixMilli()), nil
	case events.TelemetryKind:
		return len(s.periods(id)) > 0, nil
	case events.PlanKind:
		return !s.hidden.Plan(id), nil
	case events.WebhookKind:
		return s.caller.SeesWebhook(new(s.Registry.Webhook(r.Stream))), nil
	case events.RuleKind:
		rule := s.tenant.Rules.Get(id)
		return rule != nil && s.tenant.SeesRule(s.caller.Group, *rule), nil
	case events.FenceKind, events.AlertKind, events.VisitKind:
		seen, known := s.streams[r.Stream]
		if !known {
			seen, err = s.readAndSee(r.Stream)
			s.streams[r.Stream] = seen
		}
		return seen, err
	}
	return false, nil
}

func (s *eventSight) readAndSee(stream events.Stream) (bool, error) {
	_, id := stream.Split()
	if stream.Kind() == events.FenceKind {
		fence, err := s.Registry.Fence(s.ctx, s.tenant, id)
		return s.tenant.SeesFence(s.caller.Group, fence), err
	}
	deviceID, _ := domain.SplitAlertID(id)
	if periods := s.periods(deviceID); len(periods) == 0 || periods[0] == events.AllTime {
		return len(periods) > 0, nil
	}
	records, err := s.Log.ReadStream(s.ctx, stream, 1, store.NoLimit)
	if err != nil {
		return false, err
	} else if stream.Kind() == events.VisitKind {
		visit, err := domain.Fold[domain.Visit](records)
		return s.periods(deviceID).Has(visit.EnteredAt.UnixMilli()), err
	}
	alert, err := domain.Fold[domain.Alert](records)
	return s.seesAlert(s.caller, &alert), err
}

// seesTelemetry hides an event that straddles a change of hands from both sides.
func (s *eventSight) seesTelemetry(r *events.Record, e events.Event) bool {
	_, id := r.Stream.Split()
	periods := s.periods(id)
	switch e := e.(type) {
	case *events.PointsRecorded:
		return !slices.ContainsFunc(e.Sent(), func(p point.Point) bool { return !periods.Has(p.Time) })
	case *events.IncidentChanged:
		return periods.Overlaps(e.Span())
	case *events.PointsRetracted:
		return periods.Overlaps(events.Interval{From: e.From, To: e.To})
	}
	return periods[0] == events.AllTime
}

// conceal edits an event of a stream that is in sight, and reports whether what is left may be shown.
func (s *eventSight) conceal(e events.Event) (shown bool) {
	branch := s.caller.Group
	switch e := e.(type) {
	case *events.AirspaceReserved:
		if s.hidden.Plan(e.Plan.ID) {
			return false
		}
	case events.IntentEvent:
		return !s.hidden.Plan(e.Subject().PlanID)
	case *events.PeerAirspaceChanged, *events.PeerAirspaceRemoved, *events.PeerReported:
		return false
	case *events.DeviceRegistered:
		return branch.Overlaps(e.Group)
	case *events.DeviceChanged:
		return branch.Overlaps(e.Group)
	case *events.UserCreated:
		return branch.Overlaps(e.Group)
	case *events.UserRolesChanged:
		return branch.Overlaps(e.Group)
	case *events.FenceCreated:
		return s.tenant.NarrowFence(branch, &e.FenceTerms)
	case *events.FenceChanged:
		return s.tenant.NarrowFence(branch, &e.FenceTerms)
	case *events.RuleCreated:
		return s.tenant.NarrowRule(branch, &e.RuleTerms)
	case *events.RuleChanged:
		return s.tenant.NarrowRule(branch, &e.RuleTerms)
	case *events.DataAccessed:
		return branch.Contains(e.Group)
	}
	s.hidden.ConcealIn(e)
	return true
}

var errNamesOthers = domain.Refuse(domain.Forbidden, "names_others",
	"this evidence would name another group's plans or devices, and signed events cannot be edited; ask an auditor of the whole tenant")

// checkWhole refuses a bundle of events unless the caller may read each as it is stored. A device's events from
// before it joined the branch are let through, as long as no other branch held it then.
func (s *eventSight) checkWhole(records []events.Record) error {
	if s.caller.Oversees() {
		return nil
	}
	for _, r := range records {
		shown, edited, err := s.show(&r)
		if _, id := r.Stream.Split(); r.Stream.Kind() == events.DeviceKind {
			e, unreadable := events.Decode(&r)
			shown, err = s.conceal(e) && s.caller.Group.Overlaps(s.tenant.DeviceState(id).GroupAt(r.RecordedAt.UnixMilli())), unreadable
		}
		if err != nil {
			return err
		} else if !shown || edited {
			return errNamesOthers
		}
	}
	return nil
}
