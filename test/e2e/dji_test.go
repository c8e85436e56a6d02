package e2e

import (
	"net/http"
	"strings"
	"testing"
)

func init() {
	allow(map[string]string{
		"PUT /tenants/{id}/dji":         "admin",
		"POST /tenants/{id}/dji/remove": "admin",
		"GET /dji/pilot":                "admin pilot",
	})
	bodiesByRoute["PUT /tenants/{id}/dji"] = djiApp
	wholeTenant = append(wholeTenant, "PUT /tenants/{id}/dji", "POST /tenants/{id}/dji/remove")
}

var djiApp = object{"appId": "140001", "appKey": "the-app-key", "license": "the-licence"}

func deployBroker(t *testing.T) *deployment {
	return deploy(t, settings{flags: []string{"--secret-key=" + strings.Repeat("k", 32)}, nodeFlags: []string{"--mqtt-listen=127.0.0.1:0"}})
}

func TestADockComesOnline(t *testing.T) {
	t.Parallel()
	d := deployBroker(t)
	w := d.tenant(t, object{"requirePlan": false})
	w.create("/devices", object{"id": "roof", "kind": "equipment", "identifiers": object{"dji": "DOCK1"}})
	token := field[string](t, w.create("/devices/roof/tokens", nil), "token")
	dock := newDock(t, d.listeners(t, "mqtt-listen")[0], token, "DOCK1", "M3D1")

	askLicence := object{"config_type": "json", "config_scope": "product"}
	if err := dock.publish(dock.topic("requests"), dock.envelope("config", askLicence)); err == nil {
		t.Error("a request for a licence that the tenant lacks was taken")
	}
	w.do(http.MethodPut, "/tenants/"+w.id+"/dji", djiApp).is(http.StatusOK)
	licence := object{"app_id": "140001", "app_key": "the-app-key", "app_license": "the-licence", "ntp_server_host": "pool.ntp.org", "ntp_server_port": 123}
	same(t, "config", dock.ask("requests", "config", askLicence), licence)
	dock.clock = w.at(0)

	same(t, "another organization", dock.bind("elsewhere"), list{210230, 210230})
	same(t, "an unknown aircraft", dock.bind(w.id), list{0, 210231})
	eventually(t, "the aircraft is listed", func() bool {
		return strings.Contains(string(d.host(t).get("/gateways/unknown-senders").Body), `"M3D1"`)
	})
	w.create("/devices", merge(drone("m3d"), object{"identifiers": object{"dji": "M3D1"}}))
	same(t, "an aircraft that does not name the dock", dock.bind(w.id), list{0, 210231})
	flying := object{"longitude": 8.5, "latitude": 47.5, "elevation": 30, "mode_code": 1}
	if dock.osd("M3D1", flying) == nil {
		t.Error("the dock reported for it")
	}
	w.patch("/devices/m3d", object{"gatewayIds": list{"roof"}})
	same(t, "its own aircraft", dock.bind(w.id), list{0, 0})

	done := object{"result": 0}
	same(t, "topology", dock.ask("status", "update_topo", object{"sub_devices": list{object{"sn": "M3D1"}}}), done)
	same(t, "an event", dock.ask("events", "flighttask_progress", object{"result": 0}), done)
	same(t, "another service's request", dock.ask("requests", "storage_config_get", object{}), object{"result": 1})
	must(t, dock.osd("M3D1", flying))

	fault := func(code, model string, level int) object {
		return object{"code": code, "device_type": model, "level": level}
	}
	rain, motor, notice := fault("0x19110002", "3-2-0", 1), fault("0x16100083", "0-91-0", 2), fault("0x1", "3-2-0", 0)
	same(t, "health", dock.ask("events", "hms", object{"list": list{rain, motor, notice}}), done)

	// What was acknowledged outlasts a crash, and so do the licence and the faults.
	d.crash(t)
	clock := dock.clock
	dock = newDock(t, d.listeners(t, "mqtt-listen")[0], token, "DOCK1", "M3D1")
	same(t, "config", dock.ask("requests", "config", askLicence), licence)
	same(t, "heights", column[float64](t, w.trackOfLength("m3d", 1), "alt"), list{30})
	dock.clock = clock
	for range 4 {
		must(t, dock.osd("DOCK1", object{"drone_in_dock": 1}))
	}
	dock.ask("events", "hms", object{"list": list{motor}})
	statuses := object{}
	eventually(t, "the rain clears", func() bool {
		for _, a := range w.list("/alerts?type=DEVICE_ALARM") {
			statuses[field[string](t, a, "alarm")] = a["status"]
		}
		return statuses["HMS_DOCK_0x19110002"] == "cleared" && len(statuses) > 1
	})
	same(t, "alarms", statuses, object{"HMS_DOCK_0x19110002": "cleared", "HMS_AIRCRAFT_0x16100083": "open"})

	w.user("buyer", "pilot")
	same(t, "gateways after a sale", w.patch("/devices/m3d", object{"ownerId": "buyer"})["gatewayIds"], nil)
	w.command("/devices/roof/retire", why)
	select {
	case <-dock.Done():
	case <-patiently(t).Done():
		t.Error("the retired dock is still connected")
	}
}

func TestADJIAppIsKeptSecret(t *testing.T) {
	t.Parallel()
	d := deployBroker(t)
	w, other := d.tenant(t), d.tenant(t)
	path, pilot := "/tenants/"+w.id+"/dji", w.user("airman", "pilot")
	w.do(http.MethodPut, path, object{"appId": "140001"}).blames("appKey")
	w.do(http.MethodPut, path, object{"appId": "140001", "appKey": "alone"}).blames("appKey")
	w.do(http.MethodPut, path, djiApp).is(http.StatusOK)
	moved := object{"appId": "140001", "ntpServer": "time.example"}
	same(t, "the app", w.do(http.MethodPut, path, moved).is(http.StatusOK)["dji"], moved)
	w.do(http.MethodPut, path, object{"appId": "140002"}).blames("appKey")

	settings := pilot.read("/dji/pilot")
	same(t, "for Pilot 2", pick([]object{settings}, "appId", "appKey", "license"), list{djiApp})
	if url := field[string](t, settings, "brokerUrl"); !strings.Contains("tcp://"+strings.Join(d.listeners(t, "mqtt-listen"), " tcp://"), url) {
		t.Errorf("the broker is not at %s", url)
	}
	other.get("/dji/pilot").refused(http.StatusNotFound, "dji_app_not_found")
	for _, shown := range []string{w.get("/tenants/" + w.id).String(), string(w.get("/events").Body), d.output()} {
		if strings.Contains(shown, "the-app-key") || strings.Contains(shown, "the-licence") {
			t.Errorf("%s; want no secret in it", shown)
		}
	}
	w.command(path+"/remove", nil)
	pilot.get("/dji/pilot").refused(http.StatusNotFound, "dji_app_not_found")
}

func TestGatewaysAreEquipmentInSightAndInTheSameBranch(t *testing.T) {
	t.Parallel()
	w := common.tenant(t)
	w.drones("d1")
	for _, group := range []string{"east", "west"} {
		w.create("/groups", object{"id": group})
		w.create("/devices", object{"id": group, "kind": "equipment", "groupId": group})
	}
	relayed := func(gateway string) object { return merge(drone("new"), object{"gatewayIds": list{gateway}}) }
	for _, gateway := range []string{"none", "d1", "west"} {
		w.post("/devices", merge(relayed(gateway), object{"groupId": "east"})).blames("gatewayIds[0]")
	}
	w.user("airman", "pilot").post("/devices", relayed("east")).blames("gatewayIds[0]")
	same(t, "gateways", w.create("/devices", merge(relayed("east"), object{"groupId": "east"}))["gatewayIds"], list{"east"})
}
