package main

import (
	"context"
	"time"
)

const (
	// sustained is how long a load must last for its rate to count. A burst fits every cache, and leaves out sealing and compaction.
	sustained = time.Minute
	quickLoad = 10 * time.Second
)

// scenario is one measurement. It adds its figures to b.report.
type scenario struct {
	name string
	run  func(*bench, context.Context) error
	// load is the longest timed load that its figures rest on, or 0 for none. The scenario passes it through b.shortened.
	load time.Duration
}

// scenarios run in this order. One that needs another's figure measures it on demand.
var scenarios = []scenario{
	{"ceiling", (*bench).ceiling, 0},
	{"direct", (*bench).direct, directRun},
	{"single", (*bench).single, sustained},
	{"batched", (*bench).batched, sustained},
	{"wide", (*bench).wide, sustained},
	{"areas", (*bench).areas, sustained},
	{"terrain", (*bench).terrain, sustained},
	{"proximity", (*bench).proximity, sustained},
	{"watchers", (*bench).watchers, sustained},
	{"protocols", (*bench).protocols, sustained},
	{"terminals", (*bench).terminals, sustained},
	{"imports", (*bench).imports, sustained},
	{"backfill", (*bench).backfill, sustained},
	{"disk", (*bench).disk, 0},
	{"track", (*bench).track, 0},
	{"archive", (*bench).archive, sustained},
	{"archive-frames", (*bench).archiveFrames, 0},
	{"reports", (*bench).reports, 0},
	{"large-reports", (*bench).largeReports, 0},
	{"approval", (*bench).approval, 0},
	{"audit", (*bench).audit, 0},
	{"rebuild-business", (*bench).rebuildBusiness, 0},
	{"rebuild-telemetry", (*bench).rebuildTelemetry, sustained},
	{"restart", (*bench).restart, 0},
	{"proof", (*bench).proof, 0},
	{"webhook-priority", (*bench).webhookPriority, 0},
	{"storm", (*bench).storm, sustained},
	{"routes", (*bench).routes, 0},
	{"commands", (*bench).commands, 0},
	{"stack-single", (*bench).stackSingle, sustained},
	{"stack-batched", (*bench).stackBatched, sustained},
	{"small-cache-single", (*bench).smallCacheSingle, sustained},
	{"small-cache-batched", (*bench).smallCacheBatched, sustained},
	{"stack-storm", (*bench).stackStorm, sustained},
	{"split", (*bench).split, sustained},
	{"split-wide", (*bench).splitWide, sustained},
	{"old", (*bench).old, 0},
	{"old-mysql", (*bench).oldMySQL, 0},
	{"wide-memory", (*bench).wideMemory, wideMemoryLength},
	{"soak", (*bench).soak, soakLength},
}

// quickScenarios run, with loads of quickLoad, when none is named.
var quickScenarios = []string{"direct", "single", "batched", "wide", "approval", "stack-single", "stack-batched"}

func scenarioNames() []string {
	var names []string
	for _, s := range scenarios {
		names = append(names, s.name)
	}
	return names
}
