package faults

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/skyledger/skyledger/test/rig"
	"github.com/skyledger/skyledger/test/stack"
	"github.com/skyledger/skyledger/test/stack/stacktest"
)

// silenceLimit is short enough for an outage to outlast, and longer than any hiccup of a busy machine.
const silenceLimit = 10 * time.Second

// deployment is two processes of every role, on servers of their own.
type deployment struct {
	stack stack.Stack
	nodes []*node
}

type node struct {
	*rig.Server
	role, name string
}

type serverEnder func(stack.Stack, context.Context, stack.Name) error

func deploy(t *testing.T) *deployment {
	d := &deployment{stack: stacktest.Private(t, stack.MySQL, stack.Redis, stack.Mongo, stack.Kafka)}
	binary, err := rig.Binary()
	must(t, err)
	env, err := d.stack.ProductEnv()
	must(t, err)
	for _, role := range []string{"api", "intake", "relay", "projections"} {
		for i := range 2 {
			args := []string{"--roles", role, "--silence-drone", silenceLimit.String()}
			server, err := rig.Start(patiently(t), rig.Config{Binary: binary, DataDir: t.TempDir(), Args: args, Env: env})
			must(t, err)
			n := &node{server, role, fmt.Sprintf("%s-%d", role, i+1)}
			t.Cleanup(func() { n.retire(t) })
			d.nodes = append(d.nodes, n)
		}
	}
	return d
}

func (n *node) retire(t *testing.T) {
	if t.Failed() {
		t.Logf("the last output of %s:\n%s", n.name, n.LastOutput())
		must(t, n.Kill())
	} else {
		must(t, n.Stop())
	}
}

func (d *deployment) inRole(role string) []*node {
	return slices.DeleteFunc(slices.Clone(d.nodes), func(n *node) bool { return n.role != role })
}

// operator may see and rebuild the views.
func (d *deployment) operator() rig.Client { return d.inRole("api")[0].Admin }

func (d *deployment) addrOf(t *testing.T, server stack.Name) string {
	t.Helper()
	addr, err := d.stack.Addr(server)
	must(t, err)
	return addr
}

// holderOf returns the node that last logged taking a lease.
func (d *deployment) holderOf(t *testing.T, lease string) (holder *node) {
	t.Helper()
	eventually(t, "a node takes "+lease, func() error {
		var newest time.Time
		for _, n := range d.nodes {
			if at := n.took(lease); at.After(newest) {
				holder, newest = n, at
			}
		}
		return expect(holder != nil, "none has logged it")
	})
	return holder
}

func (n *node) took(lease string) (last time.Time) {
	for line := range strings.Lines(n.Output()) {
		var entry struct {
			Time      time.Time
			Msg, Name string
		}
		if json.Unmarshal([]byte(line), &entry) == nil && entry.Msg == "took a lease" && entry.Name == lease {
			last = entry.Time
		}
	}
	return last
}
