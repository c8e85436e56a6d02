// Package doctor checks the settings of a node and every connection that they name, without changing anything.
package doctor

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/skyledger/skyledger/events/merkle"
	"github.com/skyledger/skyledger/internal/node"
)

// checkTimeout bounds the checks, which run side by side.
const checkTimeout = 10 * time.Second

// Finding is the result of one check.
type Finding struct {
	Check  string `json:"check"`
	Status string `json:"status"` // ok, skip, warn or fail
	Detail string `json:"detail"`
	Mend   string `json:"mend,omitempty"`
}

func passed(format string, args ...any) Finding {
	return Finding{Status: "ok", Detail: fmt.Sprintf(format, args...)}
}

func skipped(why string) Finding { return Finding{Status: "skip", Detail: why} }

func warned(detail, mend string) Finding { return Finding{Status: "warn", Detail: detail, Mend: mend} }

func failed(err error, mend string) Finding {
	return Finding{Status: "fail", Detail: strings.ReplaceAll(err.Error(), "\n", "; "), Mend: mend}
}

type check struct {
	name string
	run  func(context.Context) Finding
}

// doctor examines the settings of one process. It only reads, and takes no lock or lease that a server may hold.
type doctor struct {
	*node.Config
	variables []string // that any command knows

	// What the checks of the stores learn for those that come after them.
	mu          sync.Mutex
	checkpoints []merkle.Checkpoint
	clockAhead  map[string]time.Duration // of a store's, by its name
}

// Examine runs every check on a node's settings. Variables names the environment variables that any command reads.
func Examine(ctx context.Context, config *node.Config, variables []string) []Finding {
	d := &doctor{Config: config, variables: variables, clockAhead: map[string]time.Duration{}}
	findings := runChecks(ctx, slices.Concat(
		[]check{{"settings", d.checkSettings}, {"variables", d.checkVariables}, {"data folder", d.checkDataFolder}, {"disk", d.checkDisk}, {"terrain", d.checkTerrain}},
		d.storeChecks(), d.portChecks(), d.certificateChecks(), []check{{"open files", d.checkOpenFiles}},
	))
	return append(findings, runChecks(ctx, []check{{"secret key", d.checkSecretKey}, {"clock", d.checkClock}})...)
}

func runChecks(ctx context.Context, checks []check) []Finding {
	ctx, cancel := context.WithTimeout(ctx, checkTimeout)
	defer cancel()
	findings := make([]Finding, len(checks))
	var group sync.WaitGroup
	for i, c := range checks {
		group.Go(func() {
			findings[i] = c.run(ctx)
			findings[i].Check = c.name
		})
	}
	group.Wait()
	return findings
}

func (d *doctor) checkSettings(context.Context) Finding {
	if err := d.Validate(); err != nil {
		return failed(err, "Change those flags or their variables. `skyledger serve --help` lists them.")
	}
	if d.AdminToken != "" && len(d.AdminToken) < node.ShortestToken {
		return warned("the admin token is short enough to guess", "Set SKYLEDGER_ADMIN_TOKEN to the output of `openssl rand -hex 24`.")
	}
	return passed("roles %s", strings.Join(d.Roles, ", "))
}

// checkVariables finds a misspelt variable, which would leave its default in force without a word.
func (d *doctor) checkVariables(context.Context) Finding {
	var unknown []string
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "SKYLEDGER_") && !slices.Contains(d.variables, name) {
			unknown = append(unknown, name)
		}
	}
	if len(unknown) > 0 {
		return warned("no command reads "+strings.Join(unknown, ", "), "Check the spelling against `skyledger serve --help`.")
	}
	return passed("every SKYLEDGER_ variable is known")
}
