package httpapi

import (
	"context"
	"net/url"

	"github.com/danielgtaylor/huma/v2"
	"github.com/google/uuid"

	"github.com/skyledger/skyledger/commands"
	"github.com/skyledger/skyledger/domain"
	"github.com/skyledger/skyledger/events"
	"github.com/skyledger/skyledger/internal/rest"
	"github.com/skyledger/skyledger/internal/rest/resource"
	"github.com/skyledger/skyledger/protocols/dji"
)

type djiAppChange struct {
	resource.DJIApp
	AppKey  string `json:"appKey,omitempty" maxLength:"200" doc:"Leave it and license out to keep those of the same app."`
	License string `json:"license,omitempty" maxLength:"2000"`
}

// pilotSettings is what the page in DJI Pilot 2 hands to the controller.
type pilotSettings struct {
	AppID       string `json:"appId"`
	AppKey      string `json:"appKey"`
	License     string `json:"license"`
	WorkspaceID string `json:"workspaceId" doc:"The tenant, as the UUID that Pilot 2 asks for."`
	BrokerURL   string `json:"brokerUrl,omitempty" doc:"Of the built-in MQTT broker. Absent while that is off."`
}

type pilotAnswer struct {
	CacheControl string `header:"Cache-Control"`
	Body         pilotSettings
}

type pilotQuery struct {
	After string `query:"after" doc:"Makes no difference here."`
	host  string // the name by which the caller has reached the server
}

// Resolve implements huma.Resolver.
func (q *pilotQuery) Resolve(ctx huma.Context) []error {
	q.host = (&url.URL{Host: ctx.Host()}).Hostname()
	return nil
}

// RouteDJI adds the routes of a tenant's DJI app. BrokerURL says where a controller that knows the server by a host name finds the broker.
func RouteDJI(api *rest.API, x *commands.Executor, brokerURL func(host string) string) {
	r, tenant := routes{api, x}, showing(resource.TenantOf)
	command(r, put("setDJIApp", "/tenants/{id}/dji", "Set your own tenant's DJI app", events.Admin).WholeTenant(), tenant,
		func(c *Call, body djiAppChange) commands.SetDJIApp {
			return commands.SetDJIApp{TenantID: c.id, App: events.DJIApp(body.DJIApp), Secret: dji.Secret{AppKey: body.AppKey, License: body.License}}
		})
	command(r, post("removeDJIApp", "/tenants/{id}/dji/remove", "Remove your own tenant's DJI app", events.Admin).WholeTenant(), tenant,
		func(c *Call, body resource.Grounds) commands.RemoveDJIApp {
			return commands.RemoveDJIApp{TenantID: c.id, Reason: body.Reason}
		})
	rest.Register(api, get("getPilotSettings", "/dji/pilot", "Get the licence and the broker for DJI Pilot 2", events.Pilot),
		func(_ context.Context, caller *domain.Caller, q *pilotQuery) (*pilotAnswer, error) {
			app, err := x.DJIApp(caller.Tenant)
			workspace := uuid.NewSHA1(uuid.Nil, []byte(caller.Tenant)).String()
			return &pilotAnswer{"no-store", pilotSettings{app.AppID, app.AppKey, app.License, workspace, brokerURL(q.host)}}, err
		})
}
