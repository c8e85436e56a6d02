package webhooks

import (
	"encoding/json"
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/skyledger/skyledger/domain"
	"github.com/skyledger/skyledger/events"
	"github.com/skyledger/skyledger/internal/testkit"
	"github.com/skyledger/skyledger/outbox/notify"
)

func finding(device string, alert events.AlertType) events.Finding {
	return events.Finding{DeviceID: device, Incident: events.Incident{Breach: events.Breach{Type: alert}}, Urgent: alert == events.LinkLost}
}

func (r *rig) raise(device string, alert events.AlertType) {
	r.add(device+".1", &events.AlertRaised{Finding: finding(device, alert)})
}

// hears answers the next message to WeCom, and returns its text.
func (r *rig) hears(status int) string {
	r.t.Helper()
	select {
	case a := <-r.arrivals:
		var body struct{ Text struct{ Content string } }
		testkit.Must(r.t, json.Unmarshal(a.body, &body))
		a.status <- status
		return body.Text.Content
	case <-time.After(time.Minute):
		r.t.Fatal("the receiver got no message")
		return ""
	}
}

func (r *rig) hearsOf(status int, want string) {
	r.t.Helper()
	if got := r.hears(status); !strings.Contains(got, want) {
		r.t.Fatalf("got %q; want %q in it", got, want)
	}
}

func TestAStormIsAFewDigestsThatOutlastARestart(t *testing.T) {
	t.Parallel()
	r := newRigFor(t, events.Subscription{Format: events.WeCom})
	var want []string
	for n := range 300 {
		want = append(want, fmt.Sprint("drone-", n))
		r.raise(fmt.Sprint("van-", n), events.LowBattery)
		r.raise(want[n], events.LinkLost)
	}
	stop := r.start(r.log)
	told := r.hears(http.StatusOK)
	<-r.arrivals // it gets no answer, and so comes again
	stop()
	before, err := r.dispatcher.load(t.Context(), testWebhook)
	testkit.Must(t, err)

	r.start(r.log)
	told += r.hears(http.StatusOK)
	testkit.Equal(t, "the critical alerts", regexp.MustCompile(`drone-\d+`).FindAllString(told, -1), want)
	r.hearsOf(http.StatusOK, "Warning: low battery (300): van-0, ")
	r.awaitSettled(0)
	after, err := r.dispatcher.load(t.Context(), testWebhook)
	testkit.Must(t, err)
	kept := !before.Pace.Rested.IsZero() && after.Pace.Rested.Sub(before.Pace.Rested) >= 2*chatRate.every
	testkit.Equal(t, "both messages were added to the stored pace", kept, true)
}

func TestWhatJoinsAFailingDigestIsNotGivenUpWithIt(t *testing.T) {
	t.Parallel()
	r := newRigFor(t, events.Subscription{Format: events.WeCom})
	r.retries = []time.Duration{time.Millisecond}
	r.raise("a", events.LinkLost)
	r.raise("b", events.LinkLost)
	r.start(r.log)
	first := <-r.arrivals
	r.raise("c", events.LinkLost)
	r.awaitFeed()
	first.status <- http.StatusInternalServerError
	r.hearsOf(http.StatusInternalServerError, "3 alert updates")
	r.hearsOf(http.StatusOK, "[Skyledger] Critical: c has lost its link.")

	webhook := r.dispatcher.Registry.Webhook(testWebhook)
	r.lengths[testWebhook] = webhook.Version
	testkit.Equal(t, "dead letters", len(webhook.DeadLetters), 2)
	r.addTo(testWebhook, &events.RedeliveryRequested{EventID: webhook.DeadLetters[0].EventID}, &events.RedeliveryRequested{EventID: webhook.DeadLetters[1].EventID})
	r.hearsOf(http.StatusOK, "2 alert updates")
	r.awaitProgress(func(*progress) bool { return r.delivery().DeadLetters == 0 })
}

func TestPeopleHearOnlyOfACorrectionThatMakesAnAlertWorse(t *testing.T) {
	t.Parallel()
	r := newRigFor(t, events.Subscription{Format: events.WeCom, Types: []string{"AlertRaised"}})
	claimed := finding("a", events.DeviceAlarm)
	claimed.Urgent = true
	r.add("a.1", &events.AlertRaised{Finding: claimed}, &events.AlertCorrected{Finding: claimed})
	r.start(r.log)
	r.hearsOf(http.StatusOK, "[Skyledger] Warning: a reports the alarm")
	seen := &events.AlertCorrected{Finding: finding("a", events.LinkLost)}
	r.add("a.1", seen, seen)
	r.hearsOf(http.StatusOK, "[Skyledger] Critical: a has lost its link.")
	r.awaitSettled(0)
}

func TestSeveritiesChooseAlertsAndTheRestIsNoLag(t *testing.T) {
	r := newRigFor(t, events.Subscription{Severities: []string{"critical"}})
	r.raise("van", events.LowBattery)
	r.add("van.1", &events.AlertAcknowledged{})
	r.add("plan", &events.PlanSubmitted{})
	testkit.Equal(t, "with nothing to send", r.delivery(), Delivery{State: "live", CaughtUp: true})
	r.raise("drone", events.LinkLost)
	r.add("drone.1", &events.AlertAcknowledged{})
	r.start(r.log)
	r.gets("drone.1#1", "drone.1#2")
	r.awaitSettled(0)
}

func TestAHiddenPlanIsLeftOutOfTheAlertToo(t *testing.T) {
	r := newRig(t)
	found := finding("drone", events.RouteDeviation)
	found.Incident.PlanID = "rival"
	r.add("drone.1", &events.AlertRaised{Finding: found}, &events.AlertAcknowledged{})
	n, err := notify.Find(t.Context(), r.log, events.Letter{Stream: events.AlertKind.Stream("t", "drone.1"), Revision: 2})
	testkit.Must(t, err)
	n, err = n.WithAlert(t.Context(), r.log)
	testkit.Must(t, err)
	shown, err := n.Without(domain.Hidden{Plan: func(string) bool { return true }})
	testkit.Must(t, err)
	testkit.Equal(t, "the plan is named", []bool{n.Alert.PlanID == "rival", strings.Contains(string(shown.JSON), "rival")}, []bool{true, false})
}
