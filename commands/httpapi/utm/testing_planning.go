package utm

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"strconv"

	"github.com/skyledger/skyledger/commands"
	"github.com/skyledger/skyledger/domain"
	"github.com/skyledger/skyledger/domain/airspace"
	"github.com/skyledger/skyledger/events"
	"github.com/skyledger/skyledger/protocols/astm"
)

// flightRequest is what the suite's pilot wants of a flight.
type flightRequest struct {
	Style string `json:"execution_style"`
	Plan  struct {
		Basics struct {
			Usage string        `json:"usage_state"`
			State string        `json:"uas_state"`
			Area  []astm.Volume `json:"area"`
		} `json:"basic_information"`
		ASTM struct {
			Priority int `json:"priority"`
		} `json:"astm_f3548_21"`
	} `json:"flight_plan"`
}

// unsupported is something that the interface can ask for, and that Skyledger does not offer its pilots.
type unsupported string

func (u unsupported) Error() string { return string(u) }

func (t Testing) routePlanning() {
	const root, direct, plan = "/test/flight_planning/v1", "interuss.flight_planning.direct_automated_test", "interuss.flight_planning.plan"
	t.handle(http.MethodGet, root+"/status", http.StatusOK, func(call) (any, error) { return object{"status": "Ready"}, nil }, direct)
	t.handle(http.MethodPost, root+"/clear_area_requests", http.StatusOK, t.clearArea, direct)
	t.handle(http.MethodPut, root+"/flight_plans/{id}", http.StatusOK, func(c call) (any, error) {
		var body flightRequest
		if err := c.read(&body); err != nil {
			return nil, err
		}
		return t.outcome(c, t.fly(c.Context(), planID(c), body))
	}, plan)
	t.handle(http.MethodDelete, root+"/flight_plans/{id}", http.StatusOK, func(c call) (any, error) {
		if known, err := t.plan(c.Context(), planID(c)); err != nil || !known.Exists() {
			return nil, errors.Join(err, domain.Missing("plan", c.PathValue("id")))
		}
		return t.outcome(c, t.end(c.Context(), planID(c)))
	}, plan, direct)
	t.handle(http.MethodGet, root+"/user_notifications", http.StatusOK, t.notifications(events.PlanKind, func(e events.Event) object {
		switch e := e.(type) {
		case *events.PlanDisplaced, *events.PlanContested:
			return object{"conflicts": "Single"}
		case *events.PlanApproved:
			if met := len(e.Displaced) + len(e.Overridden); met > 0 {
				return object{"conflicts": []string{"Single", "Multiple"}[min(met, 2)-1]}
			}
		}
		return nil
	}), plan)
}

// planID is also that of the flight's drone. Its prefix keeps the suite off anybody else's plans.
func planID(c call) string { return "interuss-" + c.PathValue("id") }

func (t Testing) plan(ctx context.Context, id string) (domain.Plan, error) {
	return t.Registry.Plan(ctx, t.Registry.State(t.Tenant), id)
}

func (t Testing) sync(ctx context.Context, id string) error {
	_, err := commands.SyncIntent{PlanID: id}.Handle(ctx, t.Executor, commands.SystemRequest(t.Tenant))
	return err
}

// outcome answers once the DSS shows what has become of the flight.
func (t Testing) outcome(c call, failure error) (any, error) {
	if unsynced := t.sync(c.Context(), planID(c)); failure == nil {
		failure = unsynced
	}
	plan, err := t.plan(c.Context(), planID(c))
	answer := object{"planning_result": "Completed", "flight_plan_status": "Closed"}
	switch {
	case !plan.Exists() || plan.Status == domain.Pending && plan.Version == 1:
		answer["flight_plan_status"] = "NotPlanned"
	case plan.Closure != nil:
	case plan.Emergency != nil || t.Registry.State(t.Tenant).Deviations.Get(plan.ID) != nil:
		answer["flight_plan_status"] = "OffNominal"
	case plan.Status == domain.Approved:
		answer["flight_plan_status"] = "Planned"
	case plan.Status == domain.Active:
		answer["flight_plan_status"] = "OkToFly"
	}
	if failure != nil {
		answer["planning_result"], answer["notes"] = "Failed", failure.Error()
	}
	if refusal, refused := errors.AsType[*domain.Refusal](failure); refused && (refusal.Objection == domain.Conflict || refusal.Objection == domain.Invalid) {
		answer["planning_result"] = "Rejected"
	} else if _, is := errors.AsType[unsupported](failure); is {
		answer["planning_result"] = "NotSupported"
	}
	return answer, err
}

func (t Testing) fly(ctx context.Context, id string, want flightRequest) error {
	basics := want.Plan.Basics
	if want.Style == "Hypothetical" {
		return unsupported("only flights that are meant are taken")
	} else if basics.Usage == "Closed" {
		return t.end(ctx, id)
	}
	volumes, err := astm.StoredVolumes(basics.Area)
	if err != nil || len(volumes) == 0 {
		return domain.InvalidField("area", "needs volumes that the standard allows: %v", err)
	}
	switch basics.State {
	case "OffNominal":
		_, err = as(ctx, t, testPilot, "", commands.ReportDeviation{PlanID: id, Volumes: volumes})
		return err
	case "Contingent":
		_, err = as(ctx, t, testPilot, "", commands.DeclareEmergency{PlanID: id, Volumes: volumes})
		return err
	}
	if err := t.addDrone(ctx, id, ""); err != nil {
		return err
	}
	flight := events.Flight{DeviceID: id, Priority: want.Plan.ASTM.Priority, Volumes: volumes}
	plan, err := t.approve(ctx, id, flight)
	// A peer's notice may have changed the plan after the approver read it. They would read it again.
	if refusal, ok := errors.AsType[*domain.Refusal](err); ok && (refusal.Objection == domain.Stale || refusal.Code == "plan_changed") {
		plan, err = t.approve(ctx, id, flight)
	}
	if err == nil && plan.Status == domain.Approved && basics.Usage == "InUse" {
		_, err = as(ctx, t, testPilot, "", commands.StartPlan{PlanID: id})
	}
	if err == nil {
		_, err = as(ctx, t, testPilot, "", commands.ReportDeviation{PlanID: id})
	}
	return err
}

// approve checks a flight first, as a pilot would, since amending a plan costs its approval. The approver lets it displace lower priorities.
func (t Testing) approve(ctx context.Context, id string, flight events.Flight) (domain.Plan, error) {
	plan, err := t.plan(ctx, id)
	if err != nil {
		return plan, err
	}
	found, err := as(ctx, t, testPilot, "", commands.CheckPlan{PlanID: id, Flight: flight})
	if err != nil {
		return plan, err
	}
	var terms airspace.Terms
	for _, c := range found.Conflicts {
		switch {
		case c.Waivable && (c.Kind == airspace.WithPlan || c.Kind == airspace.WithIntent):
			terms.Waive = append(terms.Waive, c.Kind+"/"+c.ID)
		case c.Kind == airspace.WithPlan && t.inConflict(ctx, plan, c.ID):
			return plan, unsupported("a flight that has lost its airspace to another of our plans may change only to a route that is clear of it")
		default:
			return plan, domain.Refuse(domain.Conflict, "airspace_conflict", "%s", c.Detail)
		}
	}
	if plan.Exists() {
		plan, err = as(ctx, t, testPilot, "", commands.AmendPlan{PlanID: id, Flight: flight})
	} else {
		plan, err = as(ctx, t, testPilot, "", commands.SubmitPlan{ID: &id, Flight: flight})
	}
	if err != nil || !plan.AwaitsDecision() {
		return plan, err
	}
	return as(ctx, t, testApprover, strconv.FormatInt(plan.Version, 10), commands.ApprovePlan{PlanID: id, Terms: terms})
}

// inConflict reports whether a flight under way meets another plan as it is.
func (t Testing) inConflict(ctx context.Context, plan domain.Plan, otherID string) bool {
	if plan.Status != domain.Active {
		return false
	}
	found, err := as(ctx, t, testPilot, "", commands.CheckPlan{PlanID: plan.ID, Flight: plan.Flight})
	return err == nil && slices.ContainsFunc(found.Conflicts, func(c airspace.Conflict) bool { return c.ID == otherID })
}

func (t Testing) end(ctx context.Context, id string) error {
	plan, err := t.plan(ctx, id)
	if plan.Status == domain.Active {
		_, err = as(ctx, t, testPilot, "", commands.CompletePlan{PlanID: id})
	} else if plan.Exists() && plan.Closure == nil {
		_, err = as(ctx, t, testPilot, "", commands.CancelPlan{PlanID: id})
	}
	return err
}

// clearArea ends the suite's own flights in an area, at whatever height and time.
func (t Testing) clearArea(c call) (any, error) {
	var body struct{ Extent astm.Volume }
	if err := c.read(&body); err != nil {
		return nil, err
	}
	extent, err := body.Extent.Stored()
	if err != nil {
		return nil, malformed(err)
	}
	for plan := range t.Registry.State(t.Tenant).Plans.Values() {
		parts, _ := airspace.VolumesOf(append([]events.Volume{extent}, plan.Volumes...)) // all have been checked
		if plan.PilotID == testPilot && slices.ContainsFunc(parts[1:], func(v *airspace.Volume) bool { return v.Shape.Box().Overlaps(parts[0].Shape.Box()) }) {
			err = errors.Join(err, t.end(c.Context(), plan.ID), t.sync(c.Context(), plan.ID))
		}
	}
	outcome := object{"success": err == nil}
	if err != nil {
		outcome["message"] = err.Error()
	}
	return object{"outcome": outcome}, nil
}
