package mixes

import (
	"bytes"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/IBM/sarama"

	"github.com/skyledger/skyledger/test/servers"
)

func TestEventsTopicIsTheAuditTrailByStream(t *testing.T) {
	t.Parallel()
	k := newKafka(t)
	n := serve(t, k.flags()...)
	n.mainJob()
	trail, want := n.list("/events"), map[string][]object{}
	for _, event := range trail {
		stream := fmt.Sprint(event["stream"])
		want[stream] = append(want[stream], event)
	}
	same(t, "events", k.published("events", len(trail)), want)
}

func TestPointsTopicIsInOrderOfArrivalByDevice(t *testing.T) {
	t.Parallel()
	k := newKafka(t)
	n := serve(t, k.flags("--publish-points")...)
	want, at := map[string][]object{}, soon()
	for _, id := range []string{"d1", "d2", "d3"} {
		n.drone(id)
		// Each point is older than the one before, and has an event of its own.
		for i := range 2 {
			n.post("/telemetry", flying(id, at.Add(time.Duration(-i)*time.Second), home))
			point := n.list("/devices/" + id + "/track")[0]
			recorded := slices.DeleteFunc(n.list("/devices/"+id+"/telemetry/events"), func(e object) bool { return e["type"] != "PointsRecorded" })
			point["id"], point["tenantId"] = fmt.Sprint(recorded[i]["id"], "/0"), "default"
			want["default/"+id] = append(want["default/"+id], point)
		}
	}

	got := k.published("points", 6)
	for _, points := range got {
		if slices.Contains(column(points, "receivedAt"), nil) {
			t.Errorf("got %v; want receivedAt in each", points)
		}
		drop(points, "receivedAt")
	}
	same(t, "points", got, want)
}

func TestNoTopicHoldsASecret(t *testing.T) {
	t.Parallel()
	k := newKafka(t)
	n := serve(t, k.flags("--publish-points")...)
	var secrets []string
	for _, token := range append(n.mainJob(), n.Admin.Token) {
		hash := sha256.Sum256([]byte(token))
		secrets = append(secrets, token, string(hash[:]), hex.EncodeToString(hash[:]), base64.RawStdEncoding.EncodeToString(hash[:]))
	}
	k.published("events", len(n.list("/events")))
	k.published("points", 2)
	k.awaitOnBus(n)

	for _, topic := range []string{"intake", "log", "events", "points"} {
		for _, m := range k.messages(topic) {
			if slices.ContainsFunc(secrets, func(secret string) bool { return bytes.Contains(m.Value, []byte(secret)) }) {
				t.Errorf("topic %s holds a token or its hash: %q", topic, m.Value)
			}
		}
	}
}

func TestHugeMessagesStopNothing(t *testing.T) {
	t.Parallel()
	k := newKafka(t)
	n := serve(t, k.flags("--publish-points", "--mysql", servers.MySQL(t, "MYSQL"))...)
	n.post("/fences", object{"id": "coast", "kind": "no_fly", "geometry": hugePolygon()})
	n.drone("d1")
	huge, metrics := flying("d1", soon(), home), object{}
	for i := range 256 {
		metrics[fmt.Sprint("m", i)] = strings.Repeat("\x01", 1024) // six bytes each in JSON
	}
	huge["metrics"] = metrics
	points := []object{huge, flying("d1", soon().Add(time.Second), home)}
	n.post("/telemetry", points)

	k.awaitOnBus(n)
	same(t, "fences", column(n.list("/fences"), "id"), []any{"coast"})
	events := k.published("events", len(n.list("/events")))
	same(t, "the fence's data", column(events["fence-default/coast"], "data"), []any{nil})
	published := k.published("points", len(points))["default/d1"]
	same(t, "points", column(published, "ts"), column(points, "ts"))
	same(t, "metrics", column(published, "metrics"), []any{nil, nil})
}

// awaitOnBus waits until the bus has carried an event that follows all that went before.
func (k kafka) awaitOnBus(n *node) {
	k.t.Helper()
	id := servers.Name()
	n.drone(id)
	eventually(k.t, "the bus carries a new event", func() bool {
		return slices.ContainsFunc(k.messages("log"), func(m *sarama.ConsumerMessage) bool { return bytes.Contains(m.Value, []byte(id)) })
	})
}

// hugePolygon takes over 1 MB, and lies far from home.
func hugePolygon() object {
	ring := make([]place, 49_000)
	for i := range ring {
		sin, cos := math.Sincos(2 * math.Pi * float64(i) / float64(len(ring)))
		ring[i] = place{120 + cos, 30 + sin}
	}
	return object{"type": "Polygon", "coordinates": [][]place{append(ring, ring[0])}}
}
