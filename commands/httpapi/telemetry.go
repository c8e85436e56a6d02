package httpapi

import (
	"context"
	"encoding/json"
	"net/http"
	"strconv"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/skyledger/skyledger/commands/telemetry/intake"
	"github.com/skyledger/skyledger/domain"
	"github.com/skyledger/skyledger/events"
	"github.com/skyledger/skyledger/formats/pointjson"
	"github.com/skyledger/skyledger/internal/rest"
)

// newPoint documents what package pointjson reads.
type newPoint struct {
	_         struct{} `additionalProperties:"true"`
	DeviceID  string   `json:"deviceId,omitempty" doc:"Required, unless the device's own token posts it. Beside another vehicleId it names the box that reports, and becomes the source."`
	VehicleID string   `json:"vehicleId,omitempty" doc:"The device, in place of deviceId."`
	TenantID  string   `json:"tenantId,omitempty" doc:"If given, it must be the caller's."`
	TS        any      `json:"ts" doc:"Epoch milliseconds, or RFC 3339."`
	CRS       string   `json:"crs,omitempty" enum:"wgs84,gcj02,bd09"`
	Fix       bool     `json:"fix,omitempty" doc:"False says that the position is not to be used."`
	rest.Readings
}

type receipt struct {
	Accepted int              `json:"accepted" doc:"Copies of points already recorded count too."`
	Rejected []rest.Rejection `json:"rejected" nullable:"false"`
}

type telemetryAnswer struct {
	Position    string `header:"Log-Position" doc:"Pass it as ?after= to read these points and their alerts."`
	Correlation string `header:"Correlation-Id" doc:"Recorded with the points' events."`
	Body        receipt
}

// newSighting documents what package pointjson reads of an aircraft that is not the tenant's.
type newSighting struct {
	_          struct{} `additionalProperties:"true"`
	AircraftID string   `json:"aircraftId" maxLength:"64" doc:"Such as its Remote ID or its ICAO address. A registered drone's remoteId makes it a point of that drone."`
	Crewed     bool     `json:"crewed,omitempty" doc:"It has people on board. Its alt is then above sea level, unless altRef says otherwise."`
	TS         any      `json:"ts" doc:"Epoch milliseconds, or RFC 3339."`
	CRS        string   `json:"crs,omitempty" enum:"wgs84,gcj02,bd09"`
	rest.Readings
}

// RouteTelemetry adds POST /telemetry and POST /traffic.
func RouteTelemetry(api *rest.API, in *intake.Intake, rates *intake.Rates) {
	take := func(r *http.Request, caller *domain.Caller, correlation events.ID, traffic bool, answer func(*intake.Receipt) error) error {
		body, err := api.ReadBody(r)
		if err != nil {
			return err
		}
		defer body.Release()
		if err := body.ChargeValues(); err != nil {
			return err
		}
		batch := intake.NewBatch()
		defer batch.Release()

		if _, err := pointjson.Read(body.Bytes(), pointjson.Options{Tenant: caller.Tenant, Traffic: traffic}, batch); err != nil {
			return err
		}
		now := time.Now()
		if err := rates.Spend(caller, batch, now); err != nil {
			return err
		}
		origin, submit := &events.Origin{RecordedAt: events.Instant(now.UnixMilli()), Actor: caller.Actor(), Correlation: correlation}, in.Submit
		if traffic {
			submit = in.SubmitTraffic
		}
		taken, err := submit(r.Context(), caller, origin, batch)
		if err != nil {
			return err
		}
		return answer(&taken)
	}
	lines := &huma.MediaType{Schema: &huma.Schema{Type: huma.TypeString}}

	route := post("postTelemetry", "/telemetry", "Post a point, an array of them, or NDJSON", events.Gateway)
	route.Status, route.Devices, route.Body = http.StatusAccepted, true, rest.FormOf[newPoint](api).DocOfMany(pointjson.MaxPoints)
	route.Body.Content["application/x-ndjson"] = lines
	rest.RegisterDirect[telemetryAnswer](api, route, func(w http.ResponseWriter, r *http.Request, caller *domain.Caller, correlation events.ID) error {
		return take(r, caller, correlation, false, func(taken *intake.Receipt) error { return answerTelemetry(w, taken) })
	})
	api.SetExample(route.Path, pointExample)

	route = post("postTraffic", "/traffic", "Post points of aircraft that are not yours", events.Gateway).WholeTenant()
	route.Status, route.Body = http.StatusAccepted, rest.FormOf[newSighting](api).DocOfMany(pointjson.MaxPoints)
	route.Body.Content["application/x-ndjson"] = lines
	rest.Register(api, route, func(ctx context.Context, caller *domain.Caller, query *trafficCall) (*telemetryAnswer, error) {
		answer := &telemetryAnswer{Correlation: events.Correlation(ctx).String()}
		return answer, take(rest.Request(query.http), caller, events.Correlation(ctx), true, func(taken *intake.Receipt) error {
			rejected, err := listRejections(taken.Accepted, taken.Rejected)
			answer.Position, answer.Body = taken.Horizon.String(), receipt{taken.Accepted, append([]rest.Rejection{}, rejected...)}
			return err
		})
	})
}

type trafficCall struct{ http huma.Context }

// Resolve implements huma.Resolver.
func (c *trafficCall) Resolve(ctx huma.Context) []error {
	c.http = ctx
	return nil
}

// listRejections is an error when no point was accepted.
func listRejections(accepted int, rejections []intake.Rejection) (list []rest.Rejection, err error) {
	for _, r := range rejections {
		list = append(list, rest.Rejection{Index: r.Index, Code: r.Code, Detail: r.Error()})
	}
	if accepted == 0 {
		problem := rest.ProblemOf(rejections[0].Refusal)
		problem.Rejected = list
		return nil, problem
	}
	return list, nil
}

func answerTelemetry(w http.ResponseWriter, taken *intake.Receipt) error {
	rejected, err := listRejections(taken.Accepted, taken.Rejected)
	if err != nil {
		return err
	}

	var body []byte
	if rejected == nil {
		// The usual answer is too frequent for reflection.
		body = append(strconv.AppendInt(append(make([]byte, 0, 48), `{"accepted":`...), int64(taken.Accepted), 10), `,"rejected":[]}`...)
	} else {
		body, _ = json.Marshal(receipt{taken.Accepted, rejected}) // text and numbers always encode
	}
	w.Header()["Log-Position"] = []string{taken.Horizon.String()}
	rest.Write(w, http.StatusAccepted, "application/json", body)
	return nil
}
