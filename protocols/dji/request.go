package dji

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"
)

const (
	defaultNTPServer, ntpPort = "pool.ntp.org", 123

	// The results that DJI's documentation gives for binding, and the one for any other failure.
	noSuchOrganization = 210230
	bindingFailed      = 210231
	failed             = 1
)

// ErrOtherRequest is for a request that is about neither the licence nor the binding, such as one for media storage.
var ErrOtherRequest = errors.New("no service here answers this request")

// Organization is a tenant as a dock sees it. Its devices are bound by being registered, so no request changes anything.
type Organization struct {
	ID  string
	App App
	// Callsign returns the name of the device with a serial number, unless the dock may not report for it.
	Callsign func(serial string) (name string, bound bool)
}

type object = map[string]any

type requestedDevice struct {
	SN             string `json:"sn"`
	OrganizationID string `json:"organization_id"`
}

// Answer returns the reply to a message on the requests topic. With ErrOtherRequest, it is a reply that says no.
// The request's time is not read, since a dock asks for its time server here.
func (o *Organization) Answer(payload []byte, now time.Time) (reply []byte, err error) {
	e, err := readEnvelope(payload)
	if err != nil {
		return nil, err
	}
	if e.Method == "config" {
		return e.reply(now, object{
			"app_id": o.App.AppID, "app_key": o.App.AppKey, "app_license": o.App.License,
			"ntp_server_host": cmp.Or(o.App.NTPServer, defaultNTPServer), "ntp_server_port": ntpPort,
		}), nil
	}
	answer := map[string]func(*binding) object{
		"airport_bind_status": o.bindStatus, "airport_organization_get": o.lookUp, "airport_organization_bind": o.bind,
	}[e.Method]
	if answer == nil {
		return e.reply(now, object{"result": failed}), ErrOtherRequest
	}
	var b binding
	if json.Unmarshal(e.data, &b) != nil || len(b.Devices)+len(b.BindDevices) > maxSubDevices {
		return nil, fmt.Errorf("not an %s of up to %d devices", e.Method, maxSubDevices)
	}
	return e.reply(now, answer(&b)), nil
}

// binding is the data of any of the three requests. The binding code is not read, since the dock has proved who it is by signing in.
type binding struct {
	OrganizationID string            `json:"organization_id"`
	Devices        []requestedDevice `json:"devices"`
	BindDevices    []requestedDevice `json:"bind_devices"`
}

func output(name string, value any) object { return object{"result": 0, "output": object{name: value}} }

func (o *Organization) is(id string) bool { return strings.EqualFold(strings.TrimSpace(id), o.ID) }

func (o *Organization) bindStatus(b *binding) object {
	statuses := []object{}
	for _, device := range b.Devices {
		callsign, bound := o.Callsign(device.SN)
		var id string
		if bound {
			id = o.ID
		}
		statuses = append(statuses, object{
			"sn": device.SN, "is_device_bind_organization": bound, "organization_id": id, "organization_name": id, "device_callsign": callsign,
		})
	}
	return output("bind_status", statuses)
}

func (o *Organization) lookUp(b *binding) object {
	if !o.is(b.OrganizationID) {
		return object{"result": noSuchOrganization}
	}
	return output("organization_name", o.ID)
}

func (o *Organization) bind(b *binding) object {
	outcomes := []object{}
	for _, device := range b.BindDevices {
		code := 0
		if _, bound := o.Callsign(device.SN); !o.is(device.OrganizationID) {
			code = noSuchOrganization
		} else if !bound {
			code = bindingFailed
		}
		outcomes = append(outcomes, object{"sn": device.SN, "err_code": code})
	}
	return output("err_infos", outcomes)
}
