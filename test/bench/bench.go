package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"math/rand/v2"
	"os"
	"slices"
	"time"
)

// scenarios run in this order. One that needs another's figure measures it on demand.
var scenarios = []struct {
	name string
	run  func(*bench, context.Context) error
}{
	{"ceiling", (*bench).ceiling},
	{"direct", (*bench).direct},
	{"single", (*bench).single},
	{"batched", (*bench).batched},
	{"areas", (*bench).areas},
	{"protocols", (*bench).protocols},
	{"terminals", (*bench).terminals},
	{"imports", (*bench).imports},
	{"backfill", (*bench).backfill},
	{"disk", (*bench).disk},
	{"track", (*bench).track},
	{"reports", (*bench).reports},
	{"approval", (*bench).approval},
	{"audit", (*bench).audit},
	{"rebuild-business", (*bench).rebuildBusiness},
	{"rebuild-telemetry", (*bench).rebuildTelemetry},
	{"restart", (*bench).restart},
	{"proof", (*bench).proof},
	{"routes", (*bench).routes},
	{"commands", (*bench).commands},
	{"stack-single", (*bench).stackSingle},
	{"stack-batched", (*bench).stackBatched},
	{"soak", (*bench).soak},
}

func scenarioNames() []string {
	var names []string
	for _, s := range scenarios {
		names = append(names, s.name)
	}
	return names
}

func defaultScenarioNames() []string {
	return slices.DeleteFunc(scenarioNames(), func(name string) bool { return name == "soak" })
}

// bench is one run of the benchmark: its flags, and what its scenarios share.
type bench struct {
	Binary   string        `default:"bin/skyledger" type:"path" help:"The skyledger program."`
	Tools    string        `default:".tools" type:"path" help:"Folder that scripts/install-servers.sh filled."`
	Only     []string      `default:"${defaultScenarios}" enum:"${scenarios}" placeholder:"NAME" help:"Scenarios to run, of ${scenarios}. All but soak by default."`
	Seed     uint64        `help:"Seed of the workload. Fresh by default."`
	Runs     int           `default:"3" help:"Runs to take each median of."`
	Duration time.Duration `default:"5s" help:"Length of one ingest run."`
	Points   int           `default:"1000000" help:"Points in the small history. The large one holds ten times as many."`
	Soak     time.Duration `default:"10m" help:"Length of the soak."`
	Timeout  time.Duration `default:"15m" help:"Time limit of each scenario."`
	Profile  string        `type:"path" placeholder:"DIR" help:"Save the server's CPU profiles of the single and batched runs."`

	Protocols []string `default:"${protocols}" enum:"${protocols}" placeholder:"NAME" help:"Device protocols to measure, of ${protocols}."`
	Terminals int      `default:"10000" help:"JT/T 808 connections to hold at once."`

	ReportDevices  int `default:"1000" help:"Drones in the small fleet that reports are timed on. The large one has ten times as many."`
	RouteDevices   int `default:"200000" help:"Drones in the largest world that routes are timed in."`
	CommandDevices int `default:"10000" help:"Likewise for the program's commands."`

	Areas []string `default:"block,continent" enum:"block,continent" placeholder:"NAME" help:"Other areas to measure ingest over, of block and continent."`

	scratch string
	report  report

	directRate, singleRate, batchedRate memo[float64]
	smallHistory, largeHistory          memo[*history]
	baselineHistory                     memo[baselineFigures]
}

// Validate refuses flags that would make a figure meaningless.
func (b *bench) Validate() error {
	switch {
	case b.Runs < 1:
		return errors.New("--runs must be at least 1")
	case b.Terminals < 1 || b.Terminals > fleetSize:
		return fmt.Errorf("--terminals must be from 1 to %d", fleetSize)
	case b.Duration < time.Second:
		return errors.New("--duration must be at least 1s")
	case b.Points < minHistoryPoints:
		return fmt.Errorf("--points must be at least %d, to hold a two-hour track", minHistoryPoints)
	case b.ReportDevices < 1:
		return errors.New("--report-devices must be at least 1")
	case min(b.RouteDevices, b.CommandDevices) < minLargestWorld:
		return fmt.Errorf("--route-devices and --command-devices must be at least %d", minLargestWorld)
	case b.Soak < soakInterval || b.Soak >= b.Timeout:
		return fmt.Errorf("--soak must be at least %s, and shorter than --timeout", soakInterval)
	}
	return nil
}

// Run goes on after a scenario fails, so that the table holds all that could be measured.
func (b *bench) Run(ctx context.Context) (err error) {
	if b.Seed == 0 {
		b.Seed = rand.Uint64()
	}
	log.Printf("seed %d", b.Seed)
	if b.scratch, err = os.MkdirTemp("", "skyledger-bench-"); err != nil {
		return err
	}
	defer cleanUp(&err, func() error { return os.RemoveAll(b.scratch) })

	var failures []error
	for _, scenario := range scenarios {
		if !slices.Contains(b.Only, scenario.name) || ctx.Err() != nil {
			continue
		}
		log.Printf("scenario %s", scenario.name)
		limited, cancel := context.WithTimeout(ctx, b.Timeout)
		if err := scenario.run(b, limited); err != nil {
			log.Printf("scenario %s failed", scenario.name)
			failures = append(failures, fmt.Errorf("%s: %w", scenario.name, err))
		}
		cancel()
	}
	return errors.Join(errors.Join(failures...), b.report.print(os.Stdout), b.report.verdict())
}

// cleanUp is deferred to run a step whose failure must not be lost.
func cleanUp(err *error, step func() error) {
	*err = errors.Join(*err, step())
}
