package utm

import (
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/skyledger/skyledger/commands"
	"github.com/skyledger/skyledger/commands/telemetry/intake"
	"github.com/skyledger/skyledger/domain"
	"github.com/skyledger/skyledger/events"
	"github.com/skyledger/skyledger/events/store"
	"github.com/skyledger/skyledger/protocols/astm"
)

// The suite flies as a user of its own, whose plans the approver decides on.
const testPilot, testApprover = "interuss", "@interuss"

// Testing is the interfaces by which InterUSS's suite plays a pilot and an observer. Each step is one of the ordinary commands.
type Testing struct {
	*Routes
	Version string
	Log     store.Log
	Intake  *intake.Intake
}

// Route adds them under /test. Injected flights end with ctx.
func (t Testing) Route(ctx context.Context) {
	t.handle(http.MethodGet, "/test/versioning/versions/{system}", http.StatusOK, func(c call) (any, error) {
		return object{"system_identity": c.PathValue("system"), "system_version": t.Version}, nil
	}, "interuss.versioning.read_system_versions")
	t.routePlanning()
	t.routeInjection(ctx)
	t.routeObservation()
}

func (t Testing) caller(user string) *domain.Caller {
	return &domain.Caller{Tenant: t.Tenant, UserID: user, Roles: []events.Role{events.Admin}}
}

// as gives a command in a user's name. Unless version is empty, it is an If-Match.
func as[T any](ctx context.Context, t Testing, user, version string, command commands.Command[T]) (T, error) {
	req := commands.NewRequest(t.caller(user), events.NewID())
	req.IfMatch = version
	result, err := command.Handle(ctx, t.Executor, req)
	return result.Value, err
}

// addDrone registers a drone for the suite's pilot, unless it exists.
func (t Testing) addDrone(ctx context.Context, id, serial string) error {
	a := t.Registry.State(t.Tenant)
	if a.Users.Get(testPilot) == nil {
		if _, err := as(ctx, t, testApprover, "", commands.CreateUser{ID: new(testPilot), Roles: []events.Role{events.Pilot}}); err != nil {
			return err
		}
	}
	if device := a.DeviceState(id); device != nil && device.OwnerID != testPilot {
		return domain.Refuse(domain.Conflict, "device_exists", "device %q is not one of the suite's", id)
	} else if device != nil {
		return nil
	}
	profile := events.DeviceProfile{Name: "InterUSS test flight", OwnerID: testPilot, Identifiers: events.Identifiers{RemoteID: serial}}
	_, err := as(ctx, t, testPilot, "", commands.RegisterDevices{Items: []commands.NewDevice{{ID: &id, Kind: events.Drone, Profile: profile}}})
	return err
}

// notifications lists what users have been told between the times of a request. Describe returns nil for any other event.
func (t Testing) notifications(kind events.Kind, describe func(events.Event) object) func(call) (any, error) {
	return func(c call) (any, error) {
		query, before := c.URL.Query(), time.Now()
		after, err := time.Parse(time.RFC3339, query.Get("after"))
		if err == nil && query.Has("before") {
			before, err = time.Parse(time.RFC3339, query.Get("before"))
		}
		if err != nil || before.Before(after) {
			return nil, malformed(errors.New("after, and before if it is given, must be times in order"))
		}
		found := []object{}
		_, err = t.Log.Read(c.Context(), events.Position{}, events.KindsOf(kind), store.NoLimit, func(r *events.Record) error {
			if tenant, _ := r.Stream.Split(); tenant != t.Tenant || r.RecordedAt.Before(after) || r.RecordedAt.After(before) {
				return nil
			}
			e, err := events.Decode(r)
			if told := describe(e); told != nil {
				told["observed_at"], found = astm.TimeOf(r.RecordedAt), append(found, told)
			}
			return err
		})
		return object{"user_notifications": found}, err
	}
}
