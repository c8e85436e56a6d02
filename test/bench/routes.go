package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/skyledger/skyledger/test/oidctest"
	"github.com/skyledger/skyledger/test/rig"
)

const (
	maxItemsPerRequest = 10_000
	// One collection of a large fleet's garbage lasts about as long as a story, and would decide a median of few.
	storiesPerRun = 3
)

// routes times every operation of the API in each world.
func (b *bench) routes(ctx context.Context) error {
	samples, err := sampleSteps()
	if err != nil {
		return err
	}
	return b.acrossWorlds(ctx, "routes", b.RouteDevices, func(ctx context.Context, w *world) error {
		if err := checkCoverage(ctx, w.Admin); err != nil {
			return err
		}
		return w.tell(ctx, b.Runs, samples)
	})
}

// tell goes through routeSteps several times for each run, takes each of bulkSteps once for each, and then goes through last.
func (w *world) tell(ctx context.Context, runs int, last []step) (err error) {
	provider, err := oidctest.Start()
	if err != nil {
		return err
	}
	defer cleanUp(&err, provider.Shutdown)
	s := &story{world: w, provider: provider, delivered: make(chan struct{}, 1)}
	receiver := httptest.NewServer(http.HandlerFunc(s.receive))
	defer receiver.Close()
	for run := 1; run <= storiesPerRun*runs; run++ {
		s.values = valuesOfRun(run, receiver.URL)
		s.values["issuer"], s.values["clientId"], s.values["clientSecret"] = provider.Issuer(), provider.ClientID, provider.ClientSecret
		if err := s.follow(ctx, routeSteps); err != nil {
			return err
		}
	}
	// A step's runs follow each other, so that only the first meets the garbage of the step before.
	for _, bulk := range bulkSteps {
		for run := 1; run <= runs; run++ {
			s.values["run"] = fmt.Sprint(run)
			s.values["deviceArray"], s.values["deviceSheet"] = manyDevices(run, min(max(1, w.drones/dronesPerFence), maxItemsPerRequest))
			if err := s.follow(ctx, []step{bulk}); err != nil {
				return err
			}
		}
	}
	return s.follow(ctx, last)
}

// valuesOfRun gives each run a place of its own, south of the fleet.
func valuesOfRun(run int, receiver string) map[string]string {
	id, lng := fmt.Sprint("run-", run), 113+float64(run)/8
	spot := fmt.Sprintf(`{"type": "Point", "coordinates": [%v, 20]}`, lng)
	mission := "QGC WPL 110\n"
	for i := range 100 {
		mission += fmt.Sprintf("%d\t0\t%d\t16\t0\t0\t0\t0\t%.4f\t%.4f\t50\t1\n", i, 3*min(i, 1), 19+float64(i)/2000, lng+float64(i%2)/100)
	}
	return map[string]string{
		"run": fmt.Sprint(run), "new": id, "second": id + "b", "third": id + "c", "tenant": "bench", "drone": droneID(0), "view": "tracks",
		"now": hoursFromNow(0), "soon": hoursFromNow(1), "nextWeek": hoursFromNow(7 * 24)[:len("2006-01-02")], "lng": fmt.Sprint(lng), "spot": spot, "receiver": receiver, "mission": mission,
		"zone": fmt.Sprintf(`{"type": "Feature", "id": "zone-%d", "properties": {"kind": "advisory", "radiusM": 50}, "geometry": %s}`, run, spot),
	}
}

func manyDevices(run, count int) (array, sheet string) {
	items, rows := make([]string, count), make([]string, count)
	for i := range count {
		items[i] = fmt.Sprintf(`{"id": "listed-%d", "kind": "drone", "identifiers": {"remoteId": "L%[1]d"}}`, run*count+i)
		rows[i] = fmt.Sprintf("sheet-%d,S%[1]d\n", run*count+i)
	}
	return "[" + strings.Join(items, ",") + "]", "id,remoteId\n" + strings.Join(rows, "")
}

// sampleSteps imports each real zone file and mission, except those that are there to be refused.
func sampleSteps() (steps []step, err error) {
	dir := os.Getenv("SKYLEDGER_TEST_SAMPLES")
	if dir == "" {
		log.Print("  SKYLEDGER_TEST_SAMPLES is not set: the real zone files and missions are left out")
		return nil, nil
	}
	unsound := regexp.MustCompile(`invalid|bad-|\.yaml$|answers`)
	for _, kind := range [][2]string{{"zones", "POST /fences/import?kind=restricted"}, {"plans", "POST /plans/import?deviceId=$drone&start=$now&end=$soon"}} {
		files, err := os.ReadDir(filepath.Join(dir, kind[0]))
		if err != nil {
			return nil, err
		}
		for _, file := range files {
			if unsound.MatchString(file.Name()) {
				continue
			}
			content, err := os.ReadFile(filepath.Join(dir, kind[0], file.Name()))
			if err != nil {
				return nil, err
			}
			steps = append(steps, step{call: kind[1], of: file.Name(), file: content})
		}
	}
	return steps, nil
}

// checkCoverage fails unless the steps and timedElsewhere together name exactly the server's operations.
func checkCoverage(ctx context.Context, client rig.Client) error {
	var document struct {
		Paths map[string]map[string]json.RawMessage
	}
	if err := client.Get(ctx, "/openapi.json", &document); err != nil {
		return err
	}
	parameter := regexp.MustCompile(`\$\w+|\{\w+\}`)
	routeOf := func(call string) string {
		route, _, _ := strings.Cut(call, "?")
		return parameter.ReplaceAllString(route, "{}")
	}
	var faults []error
	timed := map[string]bool{}
	for _, s := range slices.Concat(routeSteps, bulkSteps) {
		timed[routeOf(s.call)] = true
	}
	for route := range timedElsewhere {
		timed[routeOf(route)] = true
	}
	for path, operations := range document.Paths {
		for method := range operations {
			route := strings.ToUpper(method) + " " + strings.TrimPrefix(path, "/api/v1")
			if !timed[routeOf(route)] {
				faults = append(faults, fmt.Errorf("no scenario times %s: add it to routeSteps or timedElsewhere", route))
			}
			delete(timed, routeOf(route))
		}
	}
	for route := range timed {
		faults = append(faults, fmt.Errorf("%s is timed, but the server has no such route", route))
	}
	return errors.Join(faults...)
}
