package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/alecthomas/kong"

	"github.com/skyledger/skyledger/events/merkle"
)

// checkPatience bounds the checks, which run side by side.
const checkPatience = 10 * time.Second

// serveFlags is serveCommand less its Validate, whose objections the doctor lists with the rest.
type serveFlags serveCommand

type doctorCommand struct {
	Flags serveFlags `embed:""`
	output
}

// finding is the result of one check.
type finding struct {
	Check  string `json:"check"`
	Status string `json:"status"` // ok, skip, warn or fail
	Detail string `json:"detail"`
	Mend   string `json:"mend,omitempty"`
}

func passed(format string, args ...any) finding {
	return finding{Status: "ok", Detail: fmt.Sprintf(format, args...)}
}

func skipped(why string) finding { return finding{Status: "skip", Detail: why} }

func warned(detail, mend string) finding { return finding{Status: "warn", Detail: detail, Mend: mend} }

func failed(err error, mend string) finding {
	return finding{Status: "fail", Detail: strings.ReplaceAll(err.Error(), "\n", "; "), Mend: mend}
}

type check struct {
	name string
	run  func(context.Context) finding
}

// doctor examines the settings of one process. It only reads, and takes no lock or lease that a server may hold.
type doctor struct {
	*serveCommand
	variables []string // that any command knows

	// What the checks of the stores learn for those that come after them.
	mu          sync.Mutex
	checkpoints []merkle.Checkpoint
	clockAhead  map[string]time.Duration // of a store's, by its name
}

// Run is called by kong.
func (c *doctorCommand) Run(ctx context.Context, command *kong.Context) error {
	d := &doctor{serveCommand: (*serveCommand)(&c.Flags), variables: variablesOf(command.Model.Node), clockAhead: map[string]time.Duration{}}
	findings := runChecks(ctx, slices.Concat(
		[]check{{"settings", d.checkSettings}, {"variables", d.checkVariables}, {"data folder", d.checkDataFolder}, {"disk", d.checkDisk}},
		d.storeChecks(), d.portChecks(), d.certificateChecks(), []check{{"open files", d.checkOpenFiles}},
	))
	findings = append(findings, runChecks(ctx, []check{{"secret key", d.checkSecretKey}, {"clock", d.checkClock}})...)

	var failures []string
	for _, f := range findings {
		text := fmt.Sprintf("%-4s  %-11s  %s", f.Status, f.Check, f.Detail)
		if f.Mend != "" {
			text += fmt.Sprintf("\n%19s%s", "", f.Mend)
		}
		if err := c.print(f, "%s", text); err != nil {
			return err
		}
		if f.Status == "fail" {
			failures = append(failures, f.Check)
		}
	}
	if len(failures) > 0 {
		return errors.New("these checks failed: " + strings.Join(failures, ", "))
	}
	return nil
}

func runChecks(ctx context.Context, checks []check) []finding {
	ctx, cancel := context.WithTimeout(ctx, checkPatience)
	defer cancel()
	findings := make([]finding, len(checks))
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

func (d *doctor) checkSettings(context.Context) finding {
	if err := d.Validate(); err != nil {
		return failed(err, "Change those flags or their variables. `skyledger serve --help` lists them.")
	}
	if d.AdminToken != "" && len(d.AdminToken) < shortestToken {
		return warned("the admin token is short enough to guess", "Set SKYLEDGER_ADMIN_TOKEN to the output of `openssl rand -hex 24`.")
	}
	return passed("roles %s", strings.Join(d.Roles, ", "))
}

// checkVariables finds a misspelt variable, which would leave its default in force without a word.
func (d *doctor) checkVariables(context.Context) finding {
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

func variablesOf(command *kong.Node) (names []string) {
	for _, flag := range command.Flags {
		names = append(names, flag.Envs...)
	}
	for _, child := range command.Children {
		names = append(names, variablesOf(child)...)
	}
	return names
}
