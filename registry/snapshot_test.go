package registry

import (
	"bytes"
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/skyledger/skyledger/domain"
	"github.com/skyledger/skyledger/events"
	"github.com/skyledger/skyledger/events/store"
	"github.com/skyledger/skyledger/events/store/esdb"
	"github.com/skyledger/skyledger/internal/testkit"
	"github.com/skyledger/skyledger/test/servers"
)

func TestAStartFromASnapshotEqualsAReplay(t *testing.T) {
	r := newRig(t)
	r.age(300, 3)
	pass, serial := NewPass("north", "duty"), events.Identifiers{DJI: "SN1"}
	r.write(events.UserKind, "duty", &events.UserCreated{Roles: []events.Role{events.Pilot}, TokenID: "kept"}).Secret = HashToken("kept")
	r.write(events.UserKind, "duty", &events.TokenIssued{TokenID: "revoked"}).Secret = HashToken("revoked")
	r.write(events.UserKind, "duty", &events.TokenRevoked{TokenID: "revoked"})
	r.write(events.UserKind, "duty", &events.PasswordSet{}).Secret = []byte("password")
	r.write(events.UserKind, "duty", &events.SignedIn{SessionID: "desk", ExpiresAt: time.Now().Add(time.Hour)}).Secret = pass.Hash()
	r.write(events.TenantKind, "north", &events.IdentityProviderSet{IdentityProvider: events.IdentityProvider{Issuer: "id"}}).Secret = []byte{0xfe}
	r.write(events.TenantKind, "north", &events.DJIAppSet{DJIApp: events.DJIApp{AppID: "7"}}).Secret = []byte{0xfd}
	r.write(events.DeviceKind, "drone-0", &events.DeviceSigningKeySet{}).Secret = []byte{0xff, 0}
	r.write(events.DeviceKind, "drone-1", &events.DeviceSuspended{})
	for _, id := range []string{"drone-2", "drone-0"} {
		r.write(events.DeviceKind, id, &events.DeviceChanged{DeviceProfile: events.DeviceProfile{Identifiers: serial}})
		r.catchUp(New(r, ""))
	}
	r.write(events.WebhookKind, "hook", &events.WebhookCreated{}).Secret = []byte("sealed")
	rule, err := new(domain.Rule).Create(events.RuleTerms{RuleCondition: events.RuleCondition{Type: events.Overspeed, Above: new(9.0)}, DeviceIDs: []string{"drone-0"}})
	testkit.Must(t, err)
	r.write(events.RuleKind, "rule", rule)
	r.approve("live", "drone-0", 116)
	replayed := r.start()
	testkit.Must(t, replayed.Save(t.Context()))

	r.write(events.PlanKind, "live", &events.PlanStarted{})
	r.catchUp(replayed)
	restored := r.start()
	if r.visited != 1 {
		t.Errorf("the start read %d events; want only the one after the snapshot", r.visited)
	}
	want, _ := replayed.State("north").Snapshot()
	if got, err := restored.State("north").Snapshot(); err != nil || !bytes.Equal(got, want) {
		t.Errorf("the states differ, %v", err)
	}
	_, errKept := restored.Authenticate(t.Context(), "kept")
	_, errSession := restored.Resume(t.Context(), pass)
	testkit.Must(t, errors.Join(errKept, errSession))
	if _, held := restored.tokens.Load(tokenHash(HashToken("revoked"))); held {
		t.Error("the snapshot has a revoked token")
	}
	if got := restored.State("north").Tenant.SealedDJISecret; string(got) != "\xfd" {
		t.Errorf("the DJI app's secret is %q", got)
	}
	device, _ := r.device(restored, "drone-0")
	user, hook := restored.User("north", "duty"), events.WebhookKind.Stream("north", "hook")
	if diff := cmp.Diff(
		[]any{"password", "\xff\x00", "drone-2", 1, 1, replayed.Webhook(hook), replayed.SignInSettings("north")},
		[]any{
			string(user.PasswordHash()), device.SealedKey, restored.Identify(events.DJISerial.Identifier("SN1")).ID,
			len(device.RulesAt(minute(r.now), minute(r.now), nil)), len(device.Tenant.ToRecheck(0)), restored.Webhook(hook), restored.SignInSettings("north"),
		}); diff != "" {
		t.Error(diff)
	}
}

func TestOnlyAWholeSnapshotOfThisLogAndReleaseIsUsed(t *testing.T) {
	r := newRig(t)
	reg := r.restart(r.start())
	r.register("second")
	r.catchUp(reg)
	if r.restart(reg); r.visited != 0 {
		t.Errorf("a start read %d events after the newest snapshot", r.visited)
	}

	other := newRig(t) // as after a restore: the same positions, and other events
	other.register("third")
	for _, key := range []string{headerKey(0), headerKey(1), chunkKey(0, 0), chunkKey(1, 0)} {
		value, err := r.Get(t.Context(), key)
		testkit.Must(t, errors.Join(err, other.Put(t.Context(), store.Entry{Key: key, Value: value})))
	}
	if a := other.start().State("north"); a.DeviceState("second") != nil || a.DeviceState("third") == nil {
		t.Error("another log's snapshot was used")
	}

	newer := New(r, "")
	newer.Release = "next"
	if r.catchUp(newer); r.visited != 2 {
		t.Errorf("another release read %d events; want all", r.visited)
	}

	headers, err := reg.headers(t.Context())
	testkit.Must(t, errors.Join(err, r.Put(t.Context(), store.Entry{Key: chunkKey(headers[0].slot, 0), Value: []byte("torn")})))
	if a := r.start().State("north"); r.visited != 1 || a.DeviceState("second") == nil {
		t.Errorf("after a torn snapshot a start read %d events; want the one after the older snapshot", r.visited)
	}
}

// EventStoreDB has no index for a filter, so a read from an old position would scan all telemetry since.
func TestAStartOnEventStoreDBReadsFromTheHead(t *testing.T) {
	log, err := esdb.Open(t.Context(), servers.ESDB(t))
	testkit.Must(t, err)
	r := rigOn(t, log)
	r.age(260, 1)
	r.write(events.TelemetryKind, "drone-0", &events.IncidentChanged{})
	reg := r.restart(r.start())
	head, err := r.Head(t.Context())
	if err != nil || !slices.Equal(r.readFrom, []events.Position{head.Position}) {
		t.Errorf("the start read from %v, %v; want only from %v", r.readFrom, err, head.Position)
	}
	if device, past := r.device(reg, "drone-0"); len(device.ReservationsAt(minute(5), 0, nil)) != 1 || past.Err != nil {
		t.Errorf("the first plan is not found: %v", past.Err)
	}
}

func TestASnapshotMovesPastEventsOfOtherKinds(t *testing.T) {
	r := newRig(t)
	reg := r.restart(r.start())
	r.write(events.TelemetryKind, "drone", &events.IncidentChanged{})
	r.catchUp(reg)
	testkit.Must(t, reg.Save(t.Context()))
	head, errHead := r.Head(t.Context())
	headers, err := reg.headers(t.Context())
	if testkit.Must(t, errors.Join(errHead, err)); headers[0].Mark != head || headers[1].Chunks != 0 {
		t.Errorf("got %+v; want one snapshot, at %v", headers, head)
	}
}
