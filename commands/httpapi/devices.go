package httpapi

import (
	"encoding/json"
	"reflect"

	"github.com/danielgtaylor/huma/v2"

	"github.com/skyledger/skyledger/commands"
	"github.com/skyledger/skyledger/domain"
	"github.com/skyledger/skyledger/events"
	"github.com/skyledger/skyledger/internal/rest/resource"
)

type newDevice struct {
	ChosenID
	Kind events.DeviceClass `json:"kind" enum:"drone,vehicle,equipment"`
	resource.DeviceProfile
}

func (d newDevice) item() commands.NewDevice {
	return commands.NewDevice{ID: d.ID, Kind: d.Kind, Profile: d.Stored()}
}

type deviceChange struct {
	Name        *string               `json:"name,omitempty" maxLength:"200"`
	WeightKg    *float64              `json:"weightKg,omitempty" minimum:"0" maximum:"1000000"`
	Class       *string               `json:"class,omitempty" maxLength:"32"`
	GroupID     *string               `json:"groupId,omitempty" maxLength:"64" doc:"Empty for your own group, or none."`
	Model       *string               `json:"model,omitempty" maxLength:"200"`
	OwnerID     *string               `json:"ownerId,omitempty" minLength:"1" maxLength:"64"`
	PilotIDs    *[]string             `json:"pilotIds,omitempty" maxItems:"1000" uniqueItems:"true"`
	GatewayIDs  *[]string             `json:"gatewayIds,omitempty" maxItems:"100" uniqueItems:"true"`
	Identifiers *resource.Identifiers `json:"identifiers,omitempty"`
	AltRef      *events.Datum         `json:"altRef,omitempty" enum:"agl,amsl,wgs84,takeoff"`
	Ground      groundChange          `json:"ground,omitzero" required:"false" doc:"null removes it."`
	JT808       *resource.Terminal    `json:"jt808,omitempty"`
	GT06        *resource.Terminal    `json:"gt06,omitempty"`
	From        *resource.Moment      `json:"from,omitempty" doc:"Since when the stated groupId, ownerId, pilotIds and identifiers hold. Now, by default. For admins."`
}

func (body *deviceChange) command(id string) commands.ChangeDevice {
	c := commands.ChangeDevice{
		DeviceID: id, Name: body.Name, Model: body.Model, WeightKg: body.WeightKg, Class: body.Class, GroupID: body.GroupID,
		OwnerID: body.OwnerID, PilotIDs: body.PilotIDs, AltRef: body.AltRef, Ground: body.Ground.height,
		JT808: (*events.Terminal)(body.JT808), GT06: (*events.Terminal)(body.GT06), GatewayIDs: body.GatewayIDs,
	}
	if body.Identifiers != nil {
		c.Identifiers = new(body.Identifiers.Stored())
	}
	if body.From != nil {
		c.From = events.Instant(int64(*body.From))
	}
	return c
}

type blockOrder struct {
	resource.Grounds
	Source *string `json:"source,omitempty" maxLength:"256" doc:"Only the points of this source. Empty stands for those that name none."`
}

// groundChange tells null from a field that was left out, for which height is nil.
type groundChange struct{ height **events.Height }

// UnmarshalJSON implements json.Unmarshaler.
func (g *groundChange) UnmarshalJSON(text []byte) error {
	var height *resource.Height
	err := json.Unmarshal(text, &height)
	g.height = new((*events.Height)(height))
	return err
}

// Schema implements huma.SchemaProvider.
func (groundChange) Schema(schemas huma.Registry) *huma.Schema {
	height := *schemas.Schema(reflect.TypeFor[resource.Height](), false, "")
	height.Nullable = true
	return &height
}

type newSigningKey struct {
	Key        string `json:"key,omitempty" doc:"32 bytes in hex."`
	Passphrase string `json:"passphrase,omitempty" doc:"In place of key. The key is its SHA-256, as in Mission Planner and MAVProxy."`
}

type deviceWithToken struct {
	resource.Device
	Grant
}

func (r routes) devices() {
	device := showing(resource.DeviceOf)
	withToken := func(d commands.Result[domain.Device]) deviceWithToken {
		return deviceWithToken{device(d), Grant{d.Secret, d.TokenID}}
	}

	createMany[commands.RegisterDevices](r, post("registerDevices", "/devices", "Register a device, or an array of them", events.Pilot),
		resource.DeviceOf, newDevice.item)
	command(r, patch("changeDevice", "/devices/{id}", "Change a device that you own", events.Pilot), device,
		func(c *Call, body deviceChange) commands.ChangeDevice { return body.command(c.id) })
	command(r, post("approveDevice", "/devices/{id}/approve", "Approve a device", events.Approver), device,
		func(c *Call, body resource.Grounds) commands.ApproveDevice {
			return commands.ApproveDevice{DeviceID: c.id, Reason: body.Reason}
		})
	command(r, post("suspendDevice", "/devices/{id}/suspend", "Suspend a device", events.Approver), device,
		func(c *Call, body resource.Grounds) commands.SuspendDevice {
			return commands.SuspendDevice{DeviceID: c.id, Reason: body.Reason}
		})
	command(r, post("retireDevice", "/devices/{id}/retire", "Take a device that you own out of service for good", events.Pilot), device,
		func(c *Call, body resource.Grounds) commands.RetireDevice {
			return commands.RetireDevice{DeviceID: c.id, Reason: body.Reason}
		})
	blocking := func(blocked bool) func(*Call, blockOrder) commands.BlockDevice {
		return func(c *Call, body blockOrder) commands.BlockDevice {
			return commands.BlockDevice{DeviceID: c.id, Reason: body.Reason, Blocked: blocked, Source: body.Source}
		}
	}
	command(r, post("blockDevice", "/devices/{id}/block", "Refuse a device's points", events.Admin), device, blocking(true))
	command(r, post("unblockDevice", "/devices/{id}/unblock", "Take a device's points again", events.Admin), device, blocking(false))
	command(r, created(post("issueDeviceToken", "/devices/{id}/tokens", "Give a device that you own a token", events.Pilot)), withToken,
		func(c *Call, body newToken) commands.IssueDeviceToken {
			return commands.IssueDeviceToken{DeviceID: c.id, Name: body.Name}
		})
	command(r, post("revokeDeviceToken", "/devices/{id}/tokens/{tokenId}/revoke", "Revoke a token of a device that you own", events.Pilot), device,
		func(c *Call, body resource.Grounds) commands.RevokeDeviceToken {
			return commands.RevokeDeviceToken{DeviceID: c.id, TokenID: c.tokenID, Reason: body.Reason}
		})
	command(r, put("setSigningKey", "/devices/{id}/signing-key", "Accept only signed MAVLink from a device that you own", events.Pilot), device,
		func(c *Call, body newSigningKey) commands.SetSigningKey {
			return commands.SetSigningKey{DeviceID: c.id, Key: body.Key, Passphrase: body.Passphrase}
		})
	command(r, post("removeSigningKey", "/devices/{id}/signing-key/remove", "Accept unsigned MAVLink again from a device that you own", events.Pilot), device,
		func(c *Call, body resource.Grounds) commands.RemoveSigningKey {
			return commands.RemoveSigningKey{DeviceID: c.id, Reason: body.Reason}
		})
}
