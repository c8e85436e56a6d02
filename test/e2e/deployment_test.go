package e2e

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/skyledger/skyledger/test/rig"
)

// deployment is a running Skyledger. Only this file knows what one is made of.
type deployment struct{ server *rig.Server }

// settings are how a deployment differs from the shared one.
type settings struct {
	flags        []string
	noAdminToken bool
}

// common is shared by every test that neither stops the server nor needs settings.
var common *deployment

// deploy starts a deployment for one test alone.
func deploy(t *testing.T, s settings) *deployment {
	t.Helper()
	d, err := launch(t.Context(), s)
	must(t, err)
	t.Cleanup(func() {
		if t.Failed() {
			t.Logf("the deployment's last output:\n%s", d.output())
		}
		must(t, d.stop())
	})
	return d
}

func launch(ctx context.Context, s settings) (*deployment, error) {
	binary, err := rig.Binary()
	if err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp(scratch, "data-")
	if err != nil {
		return nil, err
	}
	// However slow the machine, no device falls silent unless a test's flags ask for it.
	env := []string{"SKYLEDGER_SILENCE_DRONE=1h", "SKYLEDGER_SILENCE_VEHICLE=1h", "SKYLEDGER_SILENCE_EQUIPMENT=1h"}
	env = append(env, "SKYLEDGER_SECRET_KEY="+secretKey)
	if s.noAdminToken {
		env = append(env, "SKYLEDGER_ADMIN_TOKEN=")
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	server, err := rig.Start(ctx, rig.Config{Binary: binary, DataDir: dir, Args: s.flags, Env: env})
	if err != nil {
		return nil, err
	}
	return &deployment{server}, nil
}

// host is the admin of tenant default.
func (d *deployment) host(t *testing.T) actor {
	t.Helper()
	_, err := rig.Binary() // for the test cache, which does not watch TestMain
	must(t, err)
	return actor{t: t, client: d.server.Admin, writes: new(journal)}
}

// kill is kill -9.
func (d *deployment) kill(t *testing.T) {
	t.Helper()
	must(t, errors.Join(d.server.Kill(), d.races()))
}

// stop shuts down cleanly, and fails if that or anything before it went wrong.
func (d *deployment) stop() error { return errors.Join(d.server.Stop(), d.races()) }

// start brings a killed or stopped deployment back, on the same stores, with any further flags.
func (d *deployment) start(t *testing.T, flags ...string) {
	t.Helper()
	d.server.Config.Args = append(d.server.Config.Args, flags...)
	must(t, d.server.Restart(patiently(t)))
}

// crash kills the deployment and starts it again.
func (d *deployment) crash(t *testing.T) {
	t.Helper()
	d.kill(t)
	d.start(t)
}

// output is the end of what was printed since the last start.
func (d *deployment) output() string { return d.server.LastOutput() }

// dataDir is where the embedded stores keep their files.
func (d *deployment) dataDir() string { return d.server.Config.DataDir }

func (d *deployment) races() error {
	if _, report, found := strings.Cut(d.server.Output(), "WARNING: DATA RACE"); found {
		return fmt.Errorf("the server has a data race:%s", report)
	}
	return nil
}
