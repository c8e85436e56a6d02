package httpapi

import (
	"context"
	"encoding/json"
	"strings"

	"github.com/skyledger/skyledger/commands"
	"github.com/skyledger/skyledger/domain"
	"github.com/skyledger/skyledger/events"
	"github.com/skyledger/skyledger/internal/rest"
	"github.com/skyledger/skyledger/internal/rest/resource"
	"github.com/skyledger/skyledger/protocols/gateway"
)

type senderRegistration struct {
	Scheme     events.Scheme      `json:"scheme" enum:"jt808,vin,mavlink,mavlinkPort,dji,imei,osmand,id"`
	Identifier string             `json:"identifier" minLength:"1" maxLength:"129" doc:"As it is listed. That of scheme id is TENANT/ID, and decides both."`
	Kind       events.DeviceClass `json:"kind" enum:"drone,vehicle,equipment"`
	ID         *string            `json:"id,omitempty" doc:"Of the new device."`
	TenantID   string             `json:"tenantId,omitempty" maxLength:"64" doc:"By default your own. In another, the device is its admin's, and pending."`
}

func (r routes) senders() {
	form := rest.FormOf[newDevice](r.api)
	handleJSON(r, created(post("registerSender", "/gateways/unknown-senders/register", "Register a sender as a device", events.Operator)),
		func(ctx context.Context, call *Call, body senderRegistration) (*answer[resource.Device], error) {
			c, err := body.command(form)
			if err != nil {
				return nil, err
			}
			return run(ctx, r, call.request, c, showing(resource.DeviceOf))
		})
}

func (s senderRegistration) command(form rest.Form[newDevice]) (c commands.RegisterSender, err error) {
	if s.Scheme != gateway.OwnName {
		// This goes through JSON, so that the identifier meets the same rules as in any other registration.
		stated, _ := json.Marshal(map[string]any{"kind": s.Kind, "identifiers": map[events.Scheme]string{s.Scheme: s.Identifier}}) // text always encodes
		device, err := form.Read(stated)
		device.ID = s.ID
		return commands.RegisterSender{TenantID: s.TenantID, Device: device.item()}, err
	}
	// An MQTT topic names its device. Under any other name the messages would not find it.
	tenant, id, _ := strings.Cut(s.Identifier, "/")
	switch {
	case tenant == "" || id == "":
		return c, domain.InvalidField("identifier", "must be TENANT/ID")
	case s.TenantID != "" && s.TenantID != tenant:
		return c, domain.InvalidField("tenantId", "must be %q, as in the sender's topic", tenant)
	case s.ID != nil && *s.ID != id:
		return c, domain.InvalidField("id", "must be %q, as in the sender's topic", id)
	}
	return commands.RegisterSender{TenantID: tenant, Device: commands.NewDevice{ID: &id, Kind: s.Kind}}, nil
}
