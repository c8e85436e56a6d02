package e2e

import (
	"crypto/rand"
	"net/http"
	"regexp"
	"testing"
)

// shutOut waits until the token is refused. Telemetry does not ask the log first, so another node may lag.
func (a actor) shutOut() {
	a.t.Helper()
	a.get("/me").refused(http.StatusUnauthorized, "invalid_token")
	eventually(a.t, "telemetry refuses the token", func() bool { return a.post("/telemetry", nil).Status == http.StatusUnauthorized })
}

func TestTenantLifeCycle(t *testing.T) {
	t.Parallel()
	host, id := common.host(t), rand.Text()
	path := "/tenants/" + id
	admin := host.holding(host.create("/tenants", object{"id": id, "timeZone": "Asia/Shanghai"}))
	want := object{"id": id, "version": 1, "status": "active", "timeZone": "Asia/Shanghai", "requirePlan": true, "ceilingM": 120,
		"proximity": true, "separationM": 50, "verticalSeparationM": 15, "crewedSeparationM": 600, "crewedVerticalSeparationM": 150}
	same(t, "tenant", admin.read(path), want)
	same(t, "its admin", admin.read("/me"), object{"tenantId": id, "userId": "admin", "roles": list{"admin"}})
	host.post("/tenants", object{"id": id}).refused(http.StatusConflict, "tenant_exists")

	want = merge(want, object{"version": 2, "ceilingM": 90})
	same(t, "changed", admin.patch(path, object{"ceilingM": 90}), want)

	admin.post("/tenants", object{"id": rand.Text()}).refused(http.StatusForbidden, "role_required")
	admin.post("/tenants/default/revoke", nil).refused(http.StatusForbidden, "role_required")
	host.post("/tenants/default/revoke", nil).refused(http.StatusConflict, "tenant_protected")

	pilot := admin.user("airman", "pilot")
	pilot.drones("d1")
	device := pilot.holding(pilot.create("/devices/d1/tokens", nil))
	same(t, "revoked", host.command(path+"/revoke", nil), merge(want, object{"version": 3, "status": "revoked"}))
	for _, member := range []actor{admin, pilot, device} {
		member.shutOut()
	}
}

func TestUserLifeCycle(t *testing.T) {
	t.Parallel()
	w := common.tenant(t)
	grant := w.create("/users", object{"id": "airman", "roles": list{"pilot"}})
	first, firstID := w.holding(grant), field[string](t, grant, "tokenId")
	same(t, "user", w.read("/users/airman"),
		object{"id": "airman", "version": 1, "status": "active", "roles": list{"pilot"}, "tokens": list{object{"id": firstID}}})

	first.get("/events").refused(http.StatusForbidden, "role_required")
	w.patch("/users/airman", object{"roles": list{"pilot", "auditor"}})
	first.lists("/users", "admin", "airman")

	named := w.create("/users/airman/tokens", object{"name": "Ground station"})
	second := w.holding(named)
	w.command("/users/airman/tokens/"+firstID+"/revoke", nil)
	same(t, "the token left", w.read("/users/airman")["tokens"], list{object{"id": named["tokenId"], "name": "Ground station"}})
	first.shutOut()
	same(t, "the other token", second.read("/me"), object{"tenantId": w.id, "userId": "airman", "roles": list{"pilot", "auditor"}})

	same(t, "revoked", w.command("/users/airman/revoke", nil), object{"id": "airman", "version": 5, "status": "revoked", "roles": list{"pilot", "auditor"}})
	second.shutOut()
	w.post("/users/airman/tokens", nil).refused(http.StatusConflict, "user_revoked")
	w.post("/users", object{"id": "airman", "roles": list{"pilot"}}).refused(http.StatusConflict, "user_exists")
	w.post("/users/admin/revoke", nil).refused(http.StatusConflict, "user_protected")
}

func TestDeviceTokenPostsOnlyItsOwnPoints(t *testing.T) {
	t.Parallel()
	w := common.tenant(t, planless)
	w.drones("mine", "other")
	grant := w.create("/devices/mine/tokens", nil)
	device := w.holding(grant)
	same(t, "caller", device.read("/me"), object{"tenantId": w.id, "deviceId": "mine"})

	point := w.flying("mine", 0, home)
	device.send(merge(point, object{"deviceId": nil}))
	device.post("/telemetry", w.flying("other", 0, home)).refused(http.StatusForbidden, "other_device")
	same(t, "latest", w.list("/latest"), list{online(point)})

	w.command("/devices/mine/tokens/"+field[string](t, grant, "tokenId")+"/revoke", nil)
	device.shutOut()
}

func TestSetupLinkWorksOnce(t *testing.T) {
	t.Parallel()
	d := deploy(t, settings{noAdminToken: true})
	linkPattern := regexp.MustCompile(`(http://\S+)/setup#(\S+)`)
	var link []string
	eventually(t, "the link is printed", func() bool {
		link = linkPattern.FindStringSubmatch(d.output())
		return link != nil
	})
	visitor, code := d.host(t).as(""), object{"code": link[2]}
	visitor.client.BaseURL = link[1]

	visitor.get("/me").refused(http.StatusUnauthorized, "missing_token")
	visitor.post("/setup", object{"code": "wrong"}).refused(http.StatusForbidden, "setup_closed")
	admin := visitor.holding(visitor.create("/setup", code))
	visitor.post("/setup", code).refused(http.StatusForbidden, "setup_closed")

	d.crash(t)
	same(t, "caller", admin.read("/me"), object{"tenantId": "default", "userId": "admin", "roles": list{"admin"}})
	for _, tried := range []object{code, {"code": ""}} {
		visitor.post("/setup", tried).refused(http.StatusForbidden, "setup_closed")
	}
	same(t, "link after the set-up", linkPattern.FindString(d.output()), "")
}
