package mixes

import (
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/IBM/sarama"
	"github.com/Shopify/toxiproxy/v2"
	"github.com/rs/zerolog"

	"github.com/skyledger/skyledger/test/rig"
	"github.com/skyledger/skyledger/test/servers"
)

func TestTopicsHaveTheirStatedSettings(t *testing.T) {
	t.Parallel()
	const hour, week = "3600000", "604800000"
	k := newKafka(t)
	serve(t, k.flags("--publish-points", "--kafka-partitions=3", "--kafka-replicas=1")...)
	admin, err := sarama.NewClusterAdmin([]string{k.broker}, sarama.NewConfig())
	closeLater(t, admin, err)

	for topic, want := range map[string]struct {
		partitions int
		retention  string
	}{"intake": {3, week}, "log": {1, hour}, "events": {3, week}, "points": {3, week}} {
		same(t, topic+"'s partitions", len(k.partitions(topic)), want.partitions)
		described, err := admin.DescribeConfigs([]*sarama.ConfigResource{{Type: sarama.TopicResource, Name: k.fullName(topic)}}, sarama.DescribeConfigsOptions{})
		must(t, err)
		own := map[string]string{}
		for _, entry := range described[0].Configs {
			if entry.Source == sarama.SourceTopic {
				own[entry.Name] = entry.Value
			}
		}
		same(t, topic+"'s settings", own, map[string]string{"cleanup.policy": "delete", "min.insync.replicas": "1", "retention.ms": want.retention})
	}
}

func TestKafkaOverTLSWithSASL(t *testing.T) {
	t.Parallel()
	for _, mechanism := range []string{"plain", "scram-sha-256", "scram-sha-512"} {
		t.Run(mechanism, func(t *testing.T) {
			t.Parallel()
			const wrong = "not-the-password"
			password := servers.URL(t, "KAFKA_PASSWORD")
			flags := []string{
				"--kafka", servers.URL(t, "KAFKA_SASL"), "--prefix", newKafka(t).prefix, "--kafka-ca", servers.URL(t, "KAFKA_CA"),
				"--kafka-sasl", mechanism, "--kafka-user", servers.URL(t, "KAFKA_USER"), "--log-level=debug", "--kafka-password",
			}
			output := refusedToServe(t, "SASL Authentication failed", append(flags, wrong)...)
			n := serve(t, append(flags, password)...)
			n.mainJob()
			if output += n.Output(); strings.Contains(output, wrong) || strings.Contains(output, password) {
				t.Error("a password was printed")
			}
		})
	}
}

func TestGarbageInOwnTopicsIsSkipped(t *testing.T) {
	t.Parallel()
	k := newKafka(t)
	n := serve(t, k.flags("--mysql", servers.MySQL(t, "MYSQL"))...) // a view on a server reads the bus
	eventually(t, "a view meets garbage on the bus", func() bool {
		k.litter("log", "hello")
		return strings.Contains(n.Output(), "unknown batch format")
	})
	for _, garbage := range []string{"", "hello", `{"deviceId":"d1"}`, "\x00\x00\x00", "\x01\xff", "\xff\xff\xff"} {
		k.litter("intake", garbage)
		k.litter("log", garbage)
	}
	n.mainJob()
}

func TestLinkIsLostThroughKafka(t *testing.T) {
	t.Parallel()
	n := serve(t, newKafka(t).flags("--silence-drone=2s")...)
	n.drone("d1")
	n.post("/telemetry", flying("d1", soon(), home))
	eventually(t, "the link is lost", func() bool { return slices.Contains(column(n.list("/alerts"), "type"), "LINK_LOST") })
}

func TestNodeStartsWhileKafkaIsDown(t *testing.T) {
	t.Parallel()
	k := newKafka(t)
	address, err := rig.FreeAddr()
	must(t, err)
	address = strings.Replace(address, "127.0.0.1", "127.0.0.2", 1) // where no other test can take the port meanwhile
	n := serve(t, "--kafka", address, "--prefix", k.prefix, "--log", servers.MySQL(t, "MYSQL"), "--mysql", servers.MySQL(t, "MYSQL"))
	n.drone("d1")
	same(t, "devices", column(n.list("/devices"), "id"), []any{"d1"})
	point := flying("d1", soon(), home)
	send := func() rig.Response {
		answer, err := n.Admin.Do(patiently(t), http.MethodPost, api+"/telemetry", point)
		must(t, err)
		return answer
	}
	same(t, "a point without Kafka", send().Status, http.StatusServiceUnavailable)

	wire := toxiproxy.NewProxy(toxiproxy.NewServer(toxiproxy.NewMetricsContainer(nil), zerolog.Nop()), "kafka", address, k.broker)
	must(t, wire.Start())
	t.Cleanup(wire.Stop)
	eventually(t, "points are taken", func() bool { return send().Status == http.StatusAccepted })
	n.post("/telemetry", point)
	same(t, "track", column(n.list("/devices/d1/track"), "ts"), []any{point["ts"]})
}
