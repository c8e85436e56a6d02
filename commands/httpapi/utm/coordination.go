package utm

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"

	"github.com/google/uuid"

	"github.com/skyledger/skyledger/commands"
	"github.com/skyledger/skyledger/domain"
	"github.com/skyledger/skyledger/protocols/astm"
)

func (u *Routes) routeCoordination() {
	u.handle(http.MethodGet, "/uss/v1/operational_intents/{id}", http.StatusOK, u.getIntent, astm.ScopeCoordination)
	u.handle(http.MethodGet, "/uss/v1/operational_intents/{id}/telemetry", http.StatusOK, u.getTelemetry, astm.ScopeConformance)
	u.handle(http.MethodPost, "/uss/v1/operational_intents", http.StatusNoContent, u.takeNotice(false), astm.ScopeCoordination)
	u.handle(http.MethodPost, "/uss/v1/constraints", http.StatusNoContent, u.takeNotice(true), astm.ScopeSetConstraints)
	u.handle(http.MethodPost, "/uss/v1/reports", http.StatusCreated, u.takeReport,
		astm.ScopeCoordination, astm.ScopeConformance, astm.ScopeReadConstraints, astm.ScopeSetConstraints, astm.ScopeArbitration)
}

func (u *Routes) getIntent(c call) (any, error) {
	intent, err := give(u, c, commands.DiscloseIntent{IntentID: c.PathValue("id"), Peer: c.peer})
	if err != nil {
		return nil, err
	}
	return object{"operational_intent": astm.IntentOf(*intent.Reference, intent.Details)}, nil
}

// getTelemetry shows where a flight is, but only while it is off its plan.
func (u *Routes) getTelemetry(c call) (any, error) {
	a, id := u.Registry.State(u.Tenant), c.PathValue("id")
	intent := a.Intent(id)
	if intent.OVN() == "" || a.Plans.Get(intent.PlanID) == nil {
		return nil, domain.Missing("intent", id)
	} else if !intent.Reference.State.OffNominal() {
		return nil, domain.Refuse(domain.Conflict, "intent_nominal", "the intent is %s, so it has no telemetry to show", intent.Reference.State)
	}
	state, err := u.RemoteID.StateOf(c.Context(), a.Plans.Get(intent.PlanID).DeviceID)
	if err != nil {
		return nil, err
	} else if state == nil {
		return nil, domain.Refuse(domain.Stale, "no_telemetry", "the drone has not reported from the air within the last minute") // the standard's 412
	}
	at := state.Position
	position := object{"longitude": at.Lng, "latitude": at.Lat, "accuracy_h": at.AccuracyH, "accuracy_v": at.AccuracyV}
	telemetry := object{"time_measured": state.Timestamp, "position": position}
	if *at.Alt != astm.UnknownAltitude {
		position["altitude"] = astm.AltitudeOf(*at.Alt)
	}
	if *state.Speed != astm.UnknownSpeed && *state.Track != astm.UnknownTrack {
		telemetry["velocity"] = object{"speed": state.Speed, "units_speed": "MetersPerSecond", "track": state.Track}
	}
	return object{"operational_intent_id": id, "telemetry": telemetry}, nil
}

func (u *Routes) takeNotice(constraint bool) func(call) (any, error) {
	return func(c call) (any, error) {
		var body astm.Notice
		if err := c.read(&body); err != nil {
			return nil, err
		}
		notice, entity := commands.TakeNotice{Peer: c.peer, ID: body.IntentID, Constraint: constraint}, body.Intent
		if constraint {
			notice.ID, entity = body.ConstraintID, body.Constraint
		}
		if uuid.Validate(notice.ID) != nil {
			return nil, malformed(errors.New("a notice needs the UUID of what it tells of"))
		} else if entity != nil {
			shown, err := entity.Stored(notice.ID, constraint)
			if notice.Shown = &shown; err != nil {
				return nil, malformed(err)
			}
		}
		_, err := give(u, c, notice)
		return nil, err
	}
}

func (u *Routes) takeReport(c call) (any, error) {
	var (
		body     struct{ Exchange json.RawMessage }
		exchange struct{ URL, Method, Problem string }
	)
	if err := c.read(&body); err != nil {
		return nil, err
	} else if err := json.Unmarshal(body.Exchange, &exchange); err != nil {
		return nil, malformed(fmt.Errorf("exchange: %w", err))
	}
	short := func(text string) string { return fmt.Sprintf("%.1000s", text) }
	report := commands.RecordReport{ReportID: uuid.NewString(), Peer: c.peer, Method: short(exchange.Method), URL: short(exchange.URL), Problem: short(exchange.Problem)}
	if !u.reports.Allow() {
		return nil, domain.Refuse(domain.Overloaded, "too_many_reports", "too many reports have come at once; send it again later")
	}
	_, err := give(u, c, report)
	return object{"report_id": report.ReportID, "exchange": body.Exchange}, err
}
