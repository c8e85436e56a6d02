package main

import (
	"context"
	"net/http"
	"os"
	"os/exec"
	"time"

	"github.com/skyledger/skyledger/test/rig"
)

// child is a server other than Skyledger, in a process of its own.
type child struct {
	*rig.Process
	addr string
}

// startSelf runs one of this program's hidden commands, so that it shares no runtime with the generator.
func startSelf(ctx context.Context, command ...string) (child, error) {
	self, err := os.Executable()
	if err != nil {
		return child{}, err
	}
	addr, err := rig.FreeAddr()
	if err != nil {
		return child{}, err
	}
	process, err := rig.StartProcess(ctx, exec.Command(self, append(command, "--listen", addr)...), rig.Listening(addr))
	return child{process, addr}, err
}

// serve is the body of a hidden command: it answers HTTP until ctx ends.
func serve(ctx context.Context, addr string, handler http.Handler) error {
	server := &http.Server{Addr: addr, Handler: handler, ReadHeaderTimeout: time.Minute}
	failed := make(chan error, 1)
	go func() { failed <- server.ListenAndServe() }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
		return server.Close()
	}
}
