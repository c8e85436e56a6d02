// Package mixes runs the real binary on mixes of embedded and external parts, and looks at what it leaves in them.
package mixes

import (
	"context"
	"errors"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/skyledger/skyledger/internal/testkit"
	"github.com/skyledger/skyledger/test/rig"
)

const (
	api = "/api/v1"
	// patience bounds every wait. Only a broken server uses it up.
	patience = time.Minute
)

type object = map[string]any

// node is a running server, called as the admin of tenant default.
type node struct {
	*rig.Server
	t        *testing.T
	position string // of the last write
}

// serve starts a node on an empty data folder. No drone falls silent there, unless the flags say so.
func serve(t *testing.T, flags ...string) *node {
	t.Helper()
	config := rig.Config{Binary: binary(t), DataDir: t.TempDir(), Args: flags, Env: []string{"SKYLEDGER_SILENCE_DRONE=1h"}}
	server, err := rig.Start(patiently(t), config)
	must(t, err)
	t.Cleanup(func() {
		if t.Failed() {
			t.Logf("the server's last output:\n%s", server.LastOutput())
		}
		must(t, server.Stop())
	})
	return &node{Server: server, t: t}
}

// post sends a request that must succeed.
func (n *node) post(path string, body any) object {
	n.t.Helper()
	return n.postAs(n.Admin.Token, path, body)
}

func (n *node) postAs(token, path string, body any) (answer object) {
	n.t.Helper()
	response, err := n.Admin.As(token).Do(patiently(n.t), "POST", api+path, body)
	must(n.t, err)
	if err := response.Decode(&answer); err != nil {
		n.t.Fatalf("POST %s: %v", path, err)
	}
	n.position = response.Header.Get("Log-Position")
	return answer
}

// list follows a list to its end, as it is after the node's last write.
func (n *node) list(path string) (items []object) {
	n.t.Helper()
	first := api + path + "?limit=10000"
	if n.position != "" {
		first += "&after=" + n.position
	}
	for next := first; ; {
		var page struct {
			Items []object
			Next  string
		}
		must(n.t, n.Admin.Get(patiently(n.t), next, &page))
		if items = append(items, page.Items...); page.Next == "" {
			return items
		}
		next = first + "&cursor=" + page.Next
	}
}

// run runs the binary to its end, with none of the developer's settings.
func run(t *testing.T, args ...string) (output string, err error) {
	t.Helper()
	cmd := exec.CommandContext(patiently(t), binary(t), args...)
	cmd.Env = []string{}
	said, err := cmd.CombinedOutput()
	return string(said), err
}

// refused checks that a command fails and gives the reason, and returns all that it said.
func refused(t *testing.T, reason string, args ...string) string {
	t.Helper()
	output, err := run(t, args...)
	if exit, ok := errors.AsType[*exec.ExitError](err); !ok || exit.ExitCode() <= 0 || !strings.Contains(output, reason) {
		t.Errorf("got %v and %q; want a failure that says %q", err, output, reason)
	}
	return output
}

func refusedToServe(t *testing.T, reason string, flags ...string) string {
	t.Helper()
	return refused(t, reason, append([]string{"serve", "--data", t.TempDir(), "--listen", "127.0.0.1:0"}, flags...)...)
}

func binary(t *testing.T) string {
	t.Helper()
	path, err := rig.Binary()
	must(t, err)
	return path
}

var must = testkit.Must

func same[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%.4000s", what, diff)
	}
}

func patiently(t *testing.T) context.Context { return testkit.Within(t, patience) }

func eventually(t *testing.T, what string, done func() bool) {
	t.Helper()
	if err := rig.Poll(patiently(t), func() (bool, error) { return done(), nil }); err != nil {
		t.Fatalf("wait until %s: %v", what, err)
	}
}

func column(items []object, name string) (values []any) {
	for _, item := range items {
		values = append(values, item[name])
	}
	return values
}

// drop takes fields out of each item.
func drop(items []object, names ...string) []object {
	for _, item := range items {
		for _, name := range names {
			delete(item, name)
		}
	}
	return items
}
