// Package e2e drives the real binary over HTTP, as its users do.
//
// Most tests share one deployment, each in a tenant of its own. SKYLEDGER_TEST_BINARY names
// a ready binary to test; without it one is built, with the race detector if the tests have it.
package e2e

import (
	"context"
	"errors"
	"log"
	"os"
	"testing"
)

// scratch holds every deployment's data.
var scratch string

func TestMain(m *testing.M) {
	if err := run(m); err != nil {
		log.Fatal(err)
	}
}

func run(m *testing.M) (err error) {
	if scratch, err = os.MkdirTemp("", "skyledger-e2e-"); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(scratch)) }()

	if common, err = launch(context.Background(), settings{}); err != nil {
		return err
	}
	if m.Run() != 0 {
		log.Printf("the shared deployment's last output:\n%s", common.output())
	}
	return common.stop()
}
