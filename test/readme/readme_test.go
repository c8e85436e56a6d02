// Package readme runs the bash blocks of the README and the manual, and the OpenAPI's examples,
// as written, against a real server.
package readme_test

import (
	"bytes"
	"context"
	"encoding/json"
	"os"
	"reflect"
	"regexp"
	"slices"
	"testing"
	"time"

	"github.com/skyledger/skyledger/test/rig"
)

var bashBlock = regexp.MustCompile("(?s)```bash\n(.*?)```")

// answer has the fields that the checks need, of anything that the API sends.
type answer struct {
	Code              string // of a problem
	Status            any
	Type, Actor, Name string
	FenceID           string
	TS, Occurrences   int64
	Items             []answer
}

func TestExamples(t *testing.T) {
	ctx, server := serve(t)
	checkWalkThrough(t, run(ctx, t, "../../README.md", server))
	run(ctx, t, "../../docs/api.md", server)
	run(ctx, t, "../../docs/airspace.md", server)
	run(ctx, t, "../../docs/traffic.md", server)
	run(ctx, t, "../../docs/emergencies.md", server)
	run(ctx, t, "../../docs/groups.md", server)
	postOpenAPIExamples(ctx, t, server.Admin)
}

// serve starts a server for one test, and returns a context that gives the test a minute.
func serve(t *testing.T, flags ...string) (context.Context, *rig.Server) {
	binary, err := rig.Binary()
	must(t, err)
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	t.Cleanup(cancel)
	server, err := rig.Start(ctx, rig.Config{Binary: binary, DataDir: t.TempDir(), Args: flags})
	must(t, err)
	t.Cleanup(func() {
		if err := server.Stop(); err != nil {
			t.Error(err)
		}
	})
	return ctx, server
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func read(t *testing.T, page string) string {
	text, err := os.ReadFile(page)
	must(t, err)
	return string(text)
}

// run returns the answers that a page's examples print, and fails if one is a problem.
func run(ctx context.Context, t *testing.T, page string, server *rig.Server) (answers []answer) {
	var script string
	for _, block := range bashBlock.FindAllStringSubmatch(read(t, page), -1) {
		script += block[1]
	}
	output, err := bash(ctx, server, "-euc", script).CombinedOutput()
	if err != nil || len(output) == 0 {
		t.Fatalf("%s: %v\n%s", page, err, output)
	}
	for in := json.NewDecoder(bytes.NewReader(output)); in.More(); {
		var a answer
		if err := in.Decode(&a); err != nil || a.Code != "" {
			t.Fatalf("%s: answer %d failed (%v):\n%s", page, len(answers)+1, err, output)
		}
		answers = append(answers, a)
	}
	return answers
}

func checkWalkThrough(t *testing.T, answers []answer) {
	statuses := []string{"pending", "active", "active", "pending", "approved", "active"}
	if len(answers) != len(statuses)+6 {
		t.Fatalf("got %d answers; want %d commands and 6 more", len(answers), len(statuses))
	}
	for i, want := range statuses {
		if answers[i].Status != want {
			t.Errorf("command %d: got status %v; want %s", i+1, answers[i].Status, want)
		}
	}

	rest := answers[len(statuses):]
	alerts, latest, track, history, rebuild, rebuilt := rest[0].Items, rest[1], rest[2].Items, rest[3].Items, rest[4], rest[5].Items
	if len(alerts) != 1 || alerts[0].Type != "FENCE_BREACH" || alerts[0].FenceID != "campus" || alerts[0].Occurrences != 7 {
		t.Errorf("got alerts %+v; want one FENCE_BREACH of campus, with 7 occurrences", alerts)
	}
	inOrder := slices.IsSortedFunc(track, func(a, b answer) int { return int(a.TS - b.TS) })
	if len(track) != 17 || !inOrder || track[16].TS != latest.TS {
		t.Errorf("got track %+v and latest %+v; want 17 points in order, the last as latest", track, latest)
	}
	var deeds []string
	for _, e := range history {
		deeds = append(deeds, e.Type+" by "+e.Actor)
	}
	if want := []string{"PlanSubmitted by pilot-1", "PlanApproved by admin", "PlanStarted by pilot-1"}; !slices.Equal(deeds, want) {
		t.Errorf("got events %q; want %q", deeds, want)
	}
	if rebuild.Name != "tracks" || !reflect.DeepEqual(rebuilt, track) {
		t.Errorf("got %+v after rebuilding %q; want the same track", rebuilt, rebuild.Name)
	}
}
