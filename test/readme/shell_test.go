package readme_test

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/skyledger/skyledger/test/rig"
)

// shell is a reader's terminal: a bash in an empty folder, which keeps its variables from one paste to the next.
type shell struct {
	t   *testing.T
	in  io.Writer
	out *bufio.Reader
}

func openShell(ctx context.Context, t *testing.T, server *rig.Server) shell {
	cmd := bash(ctx, server, "-u")
	cmd.Dir = t.TempDir()
	in, err := cmd.StdinPipe()
	must(t, err)
	out, err := cmd.StdoutPipe()
	must(t, err)
	cmd.Stderr = cmd.Stdout
	must(t, cmd.Start())
	t.Cleanup(func() {
		_ = in.Close()
		_ = cmd.Wait() // its status is only that of the last command
	})
	return shell{t, in, bufio.NewReader(out)}
}

// paste returns what the commands print, errors included.
func (s shell) paste(commands string) string {
	_, err := fmt.Fprintf(s.in, "{\n%s} </dev/null; printf '\\0'\n", commands)
	must(s.t, err)
	printed, err := s.out.ReadString(0)
	if err != nil {
		s.t.Fatalf("the shell ended in\n%s\nafter printing\n%s", commands, printed)
	}
	return strings.TrimSuffix(printed, "\x00")
}

// bash has the server's address and its admin's token in its variables, and its binary on the path.
func bash(ctx context.Context, server *rig.Server, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "bash", args...)
	cmd.Env = []string{
		"PATH=" + filepath.Dir(server.Config.Binary) + string(os.PathListSeparator) + os.Getenv("PATH"),
		"SKYLEDGER_URL=" + server.Admin.BaseURL, "SKYLEDGER_TOKEN=" + server.Admin.Token,
	}
	return cmd
}
