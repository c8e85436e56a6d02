package readme_test

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/skyledger/skyledger/test/rig"
)

var (
	// A step is a bash block, and the text block right after it, which is what it prints.
	step      = regexp.MustCompile(bashBlock.String() + "(?:\n\n```text\n(.*?)```)?")
	serveLine = regexp.MustCompile(`(?m)^skyledger serve --data \S+(.*)$`)
	writes    = regexp.MustCompile(` -d | -X |--data-binary|skyledger |\?id=`)
)

func TestGuides(t *testing.T) {
	for _, tool := range []string{"jq", "zip", "unzip"} {
		if _, err := exec.LookPath(tool); err != nil && os.Getenv("CI") != "true" {
			t.Skip("the guides need", tool)
		}
	}
	guides, _ := filepath.Glob("../../docs/guides/*.md")
	if len(guides) == 0 {
		t.Fatal("found no guides")
	}
	for _, guide := range guides {
		t.Run(filepath.Base(guide), func(t *testing.T) {
			t.Parallel()
			follow(t, read(t, guide))
		})
	}
}

// follow pastes each step of a guide, and compares all that it prints with what the guide shows.
func follow(t *testing.T, guide string) {
	ctx, server := serve(t, serveFlags(t, guide)...)
	terminal := openShell(ctx, t, server)
	steps := step.FindAllStringSubmatch(guide, -1)
	if len(steps) == 0 {
		t.Fatal("it has no steps")
	}
	for _, s := range steps {
		commands, want := s[1], s[2]
		// An ellipsis stands for what differs from run to run, within one line.
		shown := regexp.MustCompile("^" + strings.ReplaceAll(regexp.QuoteMeta(want), "…", ".+") + "$")
		var got string
		patience, cancel := context.WithTimeout(ctx, 20*time.Second)
		// Views and timers trail a write by less than a reader needs for a paragraph. So a step that only reads may be repeated.
		err := rig.Poll(patience, func() (bool, error) {
			got = terminal.paste(commands)
			return shown.MatchString(got) || writes.MatchString(commands), nil
		})
		cancel()
		if err != nil || !shown.MatchString(got) {
			t.Fatalf("the step\n%s\nprinted\n%s\nbut the guide shows\n%s", commands, got, want)
		}
	}
}

// serveFlags returns the flags with which the guide starts its server, with free ports in place of its own.
func serveFlags(t *testing.T, guide string) []string {
	line := serveLine.FindStringSubmatch(guide)
	if line == nil {
		t.Fatal("it starts no server")
	}
	flags := strings.Fields(line[1])
	for i, flag := range flags {
		if strings.HasPrefix(flag, "127.0.0.1:") {
			var err error
			flags[i], err = rig.FreeAddr()
			must(t, err)
		}
	}
	return flags
}
