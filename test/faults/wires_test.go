package faults

import (
	"bytes"
	"encoding/json"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/IBM/sarama"
	"github.com/Shopify/toxiproxy/v2"
	"github.com/rs/zerolog"

	"github.com/skyledger/skyledger/test/rig"
	"github.com/skyledger/skyledger/test/stack"
)

var proxyHost = toxiproxy.NewServer(toxiproxy.NewMetricsContainer(nil), zerolog.Nop())

// wire is the proxy through which every node reaches one server.
type wire struct{ *toxiproxy.Proxy }

// layWires comes before the servers, since Kafka must know its wire's address.
func layWires(t *testing.T, servers ...stack.Name) map[stack.Name]*wire {
	wires := map[stack.Name]*wire{}
	for _, server := range servers {
		w := &wire{toxiproxy.NewProxy(proxyHost, string(server), "127.0.0.1:0", "")}
		must(t, w.Start())
		t.Cleanup(func() { w.Stop() })
		wires[server] = w
	}
	return wires
}

// throughWires connects the wires, and puts their addresses in the place of the servers'.
func (d *deployment) throughWires(t *testing.T, env []string) []string {
	for server, w := range d.wires {
		w.relay(t, d.addrOf(t, server))
		for i := range env {
			env[i] = strings.ReplaceAll(env[i], w.Upstream, w.Listen)
		}
	}
	return env
}

// relay cuts every connection, and carries new ones soundly.
func (w *wire) relay(t *testing.T, to string) {
	w.Stop()
	w.Proxy = toxiproxy.NewProxy(proxyHost, w.Name, w.Listen, to)
	eventually(t, "the wire listens", w.Start)
}

func (w *wire) cut(t *testing.T) { w.relay(t, w.Upstream) }

// spoil works on what the server sends, until the next cut.
func (w *wire) spoil(t *testing.T, toxic string, attributes object) {
	text, err := json.Marshal(object{"type": toxic, "attributes": attributes})
	must(t, err)
	_, err = w.Toxics.AddToxicJson(bytes.NewReader(text))
	must(t, err)
}

// slowConnections asks nothing of the nodes meanwhile: on a slow machine, every request may time out.
func slowConnections(t *testing.T, w world) {
	for _, wire := range w.wires {
		wire.spoil(t, "latency", object{"latency": 60, "jitter": 60})
		defer wire.cut(t)
	}
	must(t, rig.Sleep(t.Context(), byLength(2*time.Second, 2*silenceLimit)))
}

func cutConnections(t *testing.T, w world) {
	draw := dice(t)
	for range byLength(5, 50) {
		dawdle(t, draw, 600*time.Millisecond)
		for _, wire := range w.wires {
			wire.cut(t)
		}
	}
}

// loseAnswers lets a server do all that it is asked, and leaves the nodes in doubt whether it has.
func loseAnswers(server stack.Name, meanwhile fault) fault {
	return func(t *testing.T, w world) {
		w.wires[server].spoil(t, "timeout", object{"timeout": 0})
		defer w.wires[server].cut(t)
		must(t, rig.Sleep(t.Context(), byLength(time.Second, silenceLimit)))
		meanwhile(t, w)
	}
}

func (d *deployment) intakeIsShared(t *testing.T, owners int) error {
	return withKafka(d.addrOf(t, stack.Kafka), func(_ sarama.Client, admin sarama.ClusterAdmin) error {
		groups, err := admin.DescribeConsumerGroups([]string{"skyledger.intake"})
		if err != nil || len(groups) == 0 {
			return errors.Join(err, errors.New("the group is not known"))
		}
		group := groups[0]
		return expect(group.State == "Stable" && len(group.Members) == owners, "the group is %s, with %d members", group.State, len(group.Members))
	})
}
