package utm

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"sync"
	"time"

	"github.com/google/uuid"

	"github.com/skyledger/skyledger/commands"
	"github.com/skyledger/skyledger/commands/telemetry/intake"
	"github.com/skyledger/skyledger/domain"
	"github.com/skyledger/skyledger/domain/geo"
	"github.com/skyledger/skyledger/events"
	"github.com/skyledger/skyledger/events/point"
	"github.com/skyledger/skyledger/internal/await"
	"github.com/skyledger/skyledger/protocols/astm"
	"github.com/skyledger/skyledger/protocols/netrid"
)

// injectedFlight is a drone's reports, for the suite's pilot to fly.
type injectedFlight struct {
	AircraftType string `json:"aircraft_type"`
	Telemetry    []struct {
		Timestamp time.Time `json:"timestamp"`
		astm.Motion
	} `json:"telemetry"`
	Details []struct {
		From    time.Time       `json:"effective_after"`
		Details injectedDetails `json:"details"`
	} `json:"details_responses"`
}

type injectedDetails struct {
	astm.FlightDetails
	Serial   string       `json:"serial_number"`
	Place    *astm.LatLng `json:"operator_location"`
	Altitude struct {
		M    *float64 `json:"altitude"`
		Type string   `json:"altitude_type"`
	} `json:"operator_altitude"`
}

// detailsAt returns the details that hold at a time, or else the first.
func (f *injectedFlight) detailsAt(at time.Time) astm.FlightDetails {
	var d injectedDetails
	for i, one := range f.Details {
		if i == 0 || !one.From.After(at) {
			d = one.Details
		}
	}
	if d.UAS.Serial = cmp.Or(d.UAS.Serial, d.Serial); d.Place != nil {
		if d.Operator = (&astm.OperatorLocation{Position: *d.Place, AltitudeType: d.Altitude.Type}); d.Altitude.M != nil {
			d.Operator.Altitude = astm.AltitudeOf(*d.Altitude.M)
		}
	}
	return d.FlightDetails
}

// injection is one test's flights.
type injection struct {
	version string
	flights json.RawMessage
	drones  []string
	stop    context.CancelFunc
}

func (t Testing) routeInjection(ctx context.Context) {
	const root, scope = "/test/injection", "rid.inject_test_data"
	var tests sync.Map // of *injection, by id
	t.handle(http.MethodPut, root+"/tests/{id}", http.StatusOK, func(c call) (any, error) {
		if _, exists := tests.Load(c.PathValue("id")); exists {
			return nil, domain.Refuse(domain.Conflict, "test_exists", "there is such a test already")
		}
		test, err := t.inject(ctx, c)
		if err != nil {
			return nil, err
		}
		tests.Store(c.PathValue("id"), test)
		return object{"injected_flights": test.flights, "version": test.version}, nil
	}, scope)
	t.handle(http.MethodDelete, root+"/tests/{id}/{version}", http.StatusOK, func(c call) (any, error) {
		known, _ := tests.Load(c.PathValue("id"))
		test, _ := known.(*injection)
		if test == nil || test.version != c.PathValue("version") {
			return nil, domain.Missing("test", c.PathValue("id"))
		}
		tests.Delete(c.PathValue("id"))
		return object{"injected_flights": test.flights}, t.remove(c.Context(), test)
	}, scope)
	t.handle(http.MethodGet, root+"/user_notifications", http.StatusOK, t.notifications(events.AlertKind, func(e events.Event) object {
		if e, is := e.(*events.AlertRaised); is && e.Incident.Type == events.RemoteIDDegraded {
			return object{"message": fmt.Sprintf("drone %s: %s %s", e.DeviceID, e.Incident.Cause, e.Incident.Alarm)}
		}
		return nil
	}), scope)
}

func (t Testing) inject(ctx context.Context, c call) (*injection, error) {
	var (
		body struct {
			Flights json.RawMessage `json:"requested_flights"`
		}
		flights []injectedFlight
	)
	if err := c.read(&body); err != nil {
		return nil, err
	} else if err := json.Unmarshal(body.Flights, &flights); err != nil {
		return nil, malformed(err)
	}
	test := &injection{version: uuid.NewString(), flights: body.Flights}
	ctx, test.stop = context.WithCancel(ctx)
	for i := range flights {
		flight, id := &flights[i], "interuss-"+uuid.NewString()
		if err := t.addDrone(ctx, id, flight.detailsAt(time.Time{}).UAS.Serial); err != nil {
			return nil, errors.Join(err, t.remove(ctx, test))
		}
		test.drones = append(test.drones, id)
		if len(flight.Telemetry) > 0 {
			var first point.Point
			if netrid.SetReadings(&first, &flight.Telemetry[0].Motion); first.Positioned() {
				lng, lat := first.Get(point.Lng), first.Get(point.Lat)
				if err := t.RemoteID.Expect(ctx, geo.Box{West: lng, South: lat, East: lng, North: lat}); err != nil {
					return nil, errors.Join(domain.Refuse(domain.Unavailable, "dss_unavailable", "the DSS failed: %v", err), t.remove(ctx, test))
				}
			}
		}
		go t.play(ctx, id, flight)
	}
	return test, nil
}

// play hands each report to intake when its time has come.
func (t Testing) play(ctx context.Context, deviceID string, flight *injectedFlight) {
	batch := intake.NewBatch()
	defer batch.Release()
	for _, report := range flight.Telemetry {
		if report.Timestamp.UnixMilli() < point.EarliestTime {
			continue
		} else if !await.Sleep(ctx, time.Until(report.Timestamp)) {
			return
		}
		batch.Reset()
		p, claim := batch.Add()
		p.Stated, p.Metrics = report.Timestamp.UnixMilli(), netrid.MetricsOf(&report.Motion, flight.AircraftType, flight.detailsAt(report.Timestamp))
		netrid.SetReadings(p, &report.Motion)
		claim.DeviceID = []byte(deviceID)
		if _, err := t.Intake.Submit(ctx, t.caller(testPilot), events.NewOrigin(testPilot, time.Now()), batch); err != nil && ctx.Err() == nil {
			slog.Warn("could not record an injected point", "error", err)
		}
	}
}

// remove retires a test's drones, which takes them out of Remote ID and frees their serial numbers.
func (t Testing) remove(ctx context.Context, test *injection) (err error) {
	test.stop()
	for _, id := range test.drones {
		_, failure := as(context.WithoutCancel(ctx), t, testPilot, "", commands.RetireDevice{DeviceID: id, Reason: "The test has ended."})
		err = errors.Join(err, failure)
	}
	return err
}
