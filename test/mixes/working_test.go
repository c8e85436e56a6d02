package mixes

import (
	"crypto/rand"
	"testing"
	"time"

	"github.com/skyledger/skyledger/test/servers"
)

// logs make an empty external log of each kind, and return its URL.
var logs = map[string]func(servers.T) string{
	"mysql": func(t servers.T) string { return servers.MySQL(t, "MYSQL") },
	"esdb":  servers.ESDB,
}

func onEachLog(t *testing.T, test func(t *testing.T, emptyLog func() string)) {
	for name, create := range logs {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, func() string { return create(t) })
		})
	}
}

func TestOneExternalPart(t *testing.T) {
	t.Parallel()
	for flag, part := range map[string]func(t *testing.T, prefix string) string{
		"--kafka": func(t *testing.T, prefix string) string { return servers.Kafka(t, prefix) },
		"--redis": func(t *testing.T, prefix string) string { return servers.Redis(t, "REDIS", prefix) },
		"--mongo": func(t *testing.T, _ string) string { return servers.Mongo(t) },
		"--mysql": func(t *testing.T, _ string) string { return servers.MySQL(t, "MYSQL") },
	} {
		t.Run(flag, func(t *testing.T) {
			t.Parallel()
			prefix := servers.Name()
			serve(t, "--prefix", prefix, flag, part(t, prefix)).mainJob()
		})
	}
}

func TestExternalLogWithoutKafkaIsForOneNode(t *testing.T) {
	t.Parallel()
	onEachLog(t, func(t *testing.T, emptyLog func() string) {
		log := emptyLog()
		first := serve(t, "--log", log)
		refusedToServe(t, "several nodes need --kafka", "--log", log)
		first.mainJob()
	})
}

func TestEachNodeKeepsItsOwnEmbeddedViews(t *testing.T) {
	t.Parallel()
	onEachLog(t, func(t *testing.T, emptyLog func() string) {
		flags := newKafka(t).flags("--log", emptyLog())
		first, second := serve(t, flags...), serve(t, flags...)
		first.mainJob()
		second.position = first.position
		for _, path := range []string{"/devices", "/fences", "/plans", "/alerts", "/latest", "/devices/d1/track"} {
			same(t, path, second.list(path), first.list(path))
		}
	})
}

// EventStoreDB takes 1 MiB in an append, and these points hold more.
func TestLargestBatchIsRecordedWholeOnESDB(t *testing.T) {
	t.Parallel()
	points, start := make([]object, 50_000), soon()
	for i := range points {
		points[i] = flying("d1", start.Add(time.Duration(i)*time.Millisecond), home)
		points[i]["eventId"] = rand.Text()
	}
	for name, flags := range map[string]func(*testing.T) []string{
		"in process":    func(*testing.T) []string { return nil },
		"through Kafka": func(t *testing.T) []string { return newKafka(t).flags() },
	} {
		t.Run(name, func(t *testing.T) {
			n := serve(t, append(flags(t), "--log", servers.ESDB(t))...)
			n.drone("d1")
			same(t, "accepted", n.post("/telemetry", points)["accepted"], any(float64(len(points))))
			must(t, n.Admin.WaitCaughtUp(patiently(t)))
			same(t, "track", column(n.list("/devices/d1/track"), "eventId"), column(points, "eventId"))
		})
	}
}
