package e2e

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"
	"time"
)

func TestRulesAreLimited(t *testing.T) {
	t.Parallel()
	w := common.tenant(t)
	w.create("/rules", merge(speedLimit(30), object{"id": "first"}))
	w.post("/rules", slices.Repeat(list{speedLimit(30)}, 1000)).refused(http.StatusConflict, "too_many_rules")
	w.command("/rules/first/retire", nil)
	w.create("/rules", slices.Repeat(list{speedLimit(30)}, 1000))
	w.post("/rules", speedLimit(30)).refused(http.StatusConflict, "too_many_rules")
}

func TestWebhooksAndAUsersStreamsAreLimited(t *testing.T) {
	t.Parallel()
	w := deploy(t, settings{embedded: true, flags: []string{allowLoopback}}).tenant(t)
	webhook := object{"url": newReceiver(t).url}
	for range 100 {
		w.create("/webhooks", webhook)
		w.stream("")
	}
	w.post("/webhooks", webhook).refused(http.StatusConflict, "too_many_webhooks")
	w.do(http.MethodGet, "/stream", nil).refused(http.StatusTooManyRequests, "too_many_streams")
	w.user("watcher", "dispatcher").stream("")
}

func TestMetricColumnsOfATrackAreLimited(t *testing.T) {
	t.Parallel()
	w := common.tenant(t, planless)
	w.drones("d1")
	for second := range 9 {
		metrics := object{}
		for i := range 250 {
			metrics[fmt.Sprint("m", second, ".", i)] = i
		}
		w.send(merge(w.flying("d1", second, home), object{"metrics": metrics}))
		if got := w.get(trackOfD1 + "?format=csv"); second < 8 {
			same(t, "status", got.Status, http.StatusOK)
		} else {
			got.refused(http.StatusUnprocessableEntity, "too_many_metrics")
		}
	}
}

func TestRatesAndConnectionsAreLimited(t *testing.T) {
	t.Parallel()
	const connections = 8
	w := deploy(t, settings{embedded: true, flags: []string{"--sender-rate=1", "--max-connections=8"}}).tenant(t, planless)
	w.drones("d1")

	// Faulty points count too, and cost the test least. The third batch would have room after 14 hours.
	gateway, batch := w.user("relay", "gateway"), []byte(strings.Repeat(`{"ts":"x"}`, 50_000))
	for range 2 {
		same(t, "a batch within the burst", gateway.post("/telemetry", batch).Status, http.StatusUnprocessableEntity)
	}
	gateway.post("/telemetry", batch).refused(http.StatusTooManyRequests, "rate_limited")
	w.send(w.flying("d1", 0, home))

	var held []net.Conn
	served := func() bool {
		conn, err := new(net.Dialer).DialContext(patiently(t), "tcp", strings.TrimPrefix(w.client.BaseURL, "http://"))
		must(t, err)
		must(t, conn.SetDeadline(time.Now().Add(patience)))
		if _, err = io.WriteString(conn, "GET /healthz HTTP/1.1\r\nHost: here\r\n\r\n"); err == nil {
			_, err = bufio.NewReader(conn).ReadString('\n')
		}
		if errors.Is(err, os.ErrDeadlineExceeded) {
			t.Fatal("a connection was left hanging")
		}
		held = append(held, conn)
		return err == nil
	}
	hangUp := func() {
		for _, conn := range held {
			must(t, conn.Close())
		}
		held = nil
	}
	defer hangUp()
	for served() {
		if len(held) > connections {
			t.Fatalf("%d connections are served", len(held))
		}
	}
	hangUp()
	eventually(t, "room for a connection", served)
}

func TestNumberedIdentifiersMayBeNumbers(t *testing.T) {
	t.Parallel()
	// Such identifiers are unique across tenants, and there are only 255 systems.
	w := deploy(t, settings{embedded: true}).tenant(t)
	numbered := func(jt808, mavlink any) object {
		return object{"identifiers": object{"jt808": jt808, "mavlink": mavlink}}
	}
	same(t, "registered", w.create("/devices", merge(drone("d1"), numbered(13800138000, 7)))["identifiers"], numbered("13800138000", "7")["identifiers"])
	same(t, "changed", w.patch("/devices/d1", numbered("42", 255))["identifiers"], numbered("42", "255")["identifiers"])
	w.post("/devices", merge(drone("d2"), numbered(42, 1))).refused(http.StatusConflict, "identifier_taken")
	for _, system := range []any{0, 256, 1.5, -1, true} {
		w.post("/devices", merge(drone("d2"), numbered(1, system))).blames("identifiers.mavlink")
	}
	w.post("/devices", merge(drone("d2"), numbered(1<<53+1, 1))).blames("identifiers.jt808")
}
