package e2e

import (
	"encoding/base64"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	standard "github.com/standard-webhooks/standard-webhooks/libraries/go"
)

const (
	secretKey     = "the key of every deployment under test"
	allowLoopback = "--webhook-allow=127.0.0.1/32"
	noSuchEvent   = "00000000-0000-0000-0000-000000000001"

	// confidential is in every receiver's URL and in its every answer.
	confidential = "hush-hush"
	// stall, as a receiver's status, is no answer at all.
	stall = -1
)

// receiver is a webhook's other end, on loopback.
type receiver struct {
	t           *testing.T
	url, secret string
	status      atomic.Int64
	deliveries  chan delivery
}

type delivery struct {
	header http.Header
	body   []byte
}

func newReceiver(t *testing.T) *receiver {
	r := &receiver{t: t, deliveries: make(chan delivery, 100)}
	r.status.Store(http.StatusOK)
	server := httptest.NewServer(r)
	t.Cleanup(server.Close)
	r.url = strings.Replace(server.URL, "127.0.0.1", "ops:"+confidential+"@localhost", 1) + "/in?key=" + confidential
	return r
}

func (r *receiver) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	body, _ := io.ReadAll(request.Body) // a short one fails its signature
	status := int(r.status.Load())
	r.deliveries <- delivery{request.Header, body}
	if status == stall {
		<-r.t.Context().Done()
		return
	}
	w.Header().Set("Location", "/elsewhere")
	if status == http.StatusTooManyRequests {
		w.Header().Set("Retry-After", "3600")
	}
	http.Error(w, confidential, status)
}

// next returns the next delivery's notification, once it has verified with the receiver's secret and any others.
func (r *receiver) next(secrets ...string) (notification object) {
	r.t.Helper()
	var got delivery
	select {
	case got = <-r.deliveries:
	case <-patiently(r.t).Done():
		r.t.Fatal("nothing was delivered")
	}
	for _, secret := range append(secrets, r.secret) {
		verifier, err := standard.NewWebhook(secret)
		must(r.t, err)
		must(r.t, verifier.Verify(got.body, got.header))
	}
	must(r.t, json.Unmarshal(got.body, &notification))
	same(r.t, "headers", list{got.header.Get("webhook-id"), got.header.Get("Authorization")},
		list{notification["id"], "Basic " + base64.StdEncoding.EncodeToString([]byte("ops:"+confidential))})
	return notification
}

func (r *receiver) gets(want ...string) {
	r.t.Helper()
	for _, one := range want {
		same(r.t, "delivery", gist(r.next()), one)
	}
}

// webhook starts a receiver, and subscribes it to some types, or to all.
func (w tenant) webhook(id string, types list) *receiver {
	w.t.Helper()
	r := newReceiver(w.t)
	r.secret = field[string](w.t, w.create("/webhooks", object{"id": id, "url": r.url, "types": append(list{}, types...)}), "secret")
	return r
}

// idleWebhook returns the id of one that is sent nothing.
func (w tenant) idleWebhook() string {
	w.t.Helper()
	w.webhook("idle", list{"PlanExpired"})
	return "idle"
}

// delivery waits until a field of a webhook's delivery has a value, and returns them all.
func (w tenant) delivery(id, name string, want any) (state object) {
	w.t.Helper()
	eventually(w.t, "webhook "+id+" has its "+name, func() bool {
		state = field[object](w.t, w.read("/webhooks/"+id), "delivery")
		return state[name] == want
	})
	return state
}

func deployWebhooks(t *testing.T) *deployment {
	t.Helper()
	return deploy(t, settings{flags: []string{allowLoopback, "--webhook-retries=10ms,10ms"}})
}

func TestWebhookLife(t *testing.T) {
	t.Parallel()
	d := deployWebhooks(t)
	w, stranger := d.tenant(t, planless), d.tenant(t)
	w.submit("before")
	all, alerts, live := w.webhook("all", nil), w.webhook("alerts", list{"AlertRaised"}), w.stream("")
	w.lists("/webhooks", "alerts", "all")

	stranger.submit("theirs")
	w.submit("p1")
	identical(t, "both channels", all.next(), live.next())
	w.send(w.flying("p1", 0, home, object{"battery": 5}))
	all.gets("AlertRaised p1.1")
	alerts.gets("AlertRaised p1.1")

	former, retrying := all.secret, w.with("Idempotency-Key", "rotation")
	all.secret = field[string](t, retrying.command("/webhooks/all/rotate-secret", nil), "secret")
	same(t, "a retry's secret", retrying.command("/webhooks/all/rotate-secret", nil)["secret"], nil)
	w.patch("/webhooks/alerts", object{"types": list{}})
	w.submit("p2")
	same(t, "signed with both", gist(all.next(former)), "PlanSubmitted p2")
	alerts.gets("PlanSubmitted p2")

	w.command("/webhooks/alerts/retire", nil)
	w.submit("p3")
	all.gets("PlanSubmitted p3")
	same(t, "deliveries after retirement", len(alerts.deliveries), 0)
	w.delivery("alerts", "state", "retired")
}

func TestDeadLetterAndRedelivery(t *testing.T) {
	t.Parallel()
	d := deployWebhooks(t)
	w := d.tenant(t)
	r := w.webhook("ops", nil)
	r.status.Store(http.StatusTemporaryRedirect)
	w.submit("p1")
	r.gets("PlanSubmitted p1", "PlanSubmitted p1", "PlanSubmitted p1")
	w.delivery("ops", "deadLetters", 1.0)
	again := object{"eventId": only(t, w.list("/plans/p1/events"))["id"]}
	letters := func() []object {
		return pick(w.list("/webhooks/ops/dead-letters"), "eventId", "attempts", "cause", "redelivering")
	}
	same(t, "dead letters", letters(), list{merge(again, object{"attempts": 3, "cause": "answered 307", "redelivering": false})})

	w.command("/webhooks/ops/redeliver", again)
	r.gets("PlanSubmitted p1")
	eventually(t, "it has failed again", func() bool { return only(t, letters())["attempts"] == 4.0 })

	r.status.Store(http.StatusOK)
	w.submit("p2")
	r.gets("PlanSubmitted p2")
	w.command("/webhooks/ops/redeliver", again)
	r.gets("PlanSubmitted p1")
	w.delivery("ops", "deadLetters", 0.0)
	w.post("/webhooks/ops/redeliver", again).refused(http.StatusNotFound, "dead_letter_not_found")

	auditor := w.user("aud", "auditor")
	same(t, "events", column[string](t, auditor.list("/webhooks/ops/events"), "type"), list{
		"WebhookCreated", "NotificationDeadLettered", "RedeliveryRequested", "NotificationDeadLettered", "RedeliveryRequested", "NotificationRedelivered",
	})
	told := string(encode(t, auditor.snapshot("/events", "/webhooks/ops/events"))) + d.output()
	for _, secret := range []string{strings.TrimPrefix(r.secret, "whsec_"), confidential} {
		same(t, "auditors or the log have "+secret, strings.Contains(told, secret), false)
	}
}

func TestSlowReceiversDelayNobodyElse(t *testing.T) {
	t.Parallel()
	w := deployWebhooks(t).tenant(t)
	slow, busy, prompt := w.webhook("slow", nil), w.webhook("busy", nil), w.webhook("prompt", nil)
	slow.status.Store(stall)
	busy.status.Store(http.StatusTooManyRequests)
	w.submit("p1", "p2")
	slow.gets("PlanSubmitted p1")
	busy.gets("PlanSubmitted p1")
	prompt.gets("PlanSubmitted p1", "PlanSubmitted p2")
	w.delivery("slow", "caughtUp", false)

	// Retry-After holds it back, until an admin steps in.
	waiting := w.delivery("busy", "state", "retrying")
	same(t, "its state", list{waiting["attempts"], waiting["lastError"]}, list{1, object{"cause": "answered 429"}})
	busy.status.Store(http.StatusOK)
	w.patch("/webhooks/busy", object{"url": busy.url})
	busy.gets("PlanSubmitted p1", "PlanSubmitted p2")
}

func TestWebhooksSurviveRestartsAndAWrongKey(t *testing.T) {
	t.Parallel()
	d := deployWebhooks(t)
	w := d.tenant(t)
	r := w.webhook("ops", nil)
	w.submit("p1")
	r.gets("PlanSubmitted p1")
	w.delivery("ops", "caughtUp", true)

	must(t, d.stop())
	d.start(t, "--secret-key=not "+secretKey)
	w.submit("p2")
	same(t, "caught up while locked", w.delivery("ops", "state", "locked")["caughtUp"], false)

	r.status.Store(stall)
	must(t, d.stop())
	d.start(t, "--secret-key="+secretKey)
	r.gets("PlanSubmitted p2")

	// An attempt that had no answer is made again.
	r.status.Store(http.StatusOK)
	d.crash(t)
	w.submit("p3")
	r.gets("PlanSubmitted p2", "PlanSubmitted p3")
}

func TestLoopbackIsRefusedUnlessAllowed(t *testing.T) {
	t.Parallel()
	w := common.tenant(t)
	r := w.webhook("ops", nil)
	w.post("/webhooks", object{"url": strings.Replace(r.url, "localhost", "127.0.0.1", 1)}).blames("url")

	w.submit("p1")
	same(t, "the error", w.delivery("ops", "state", "retrying")["lastError"],
		object{"cause": "the address is not public, and --webhook-allow does not list it"})
	same(t, "deliveries", len(r.deliveries), 0)
	w.command("/webhooks/ops/retire", nil)
}
