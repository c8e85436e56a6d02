package main

import (
	"encoding/json"
	"fmt"
	"os"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"
)

// output is the flag of a command that answers either people or programs.
type output struct {
	JSON bool `name:"json" help:"Print JSON, one value a line."`
}

// print writes value as a line of JSON under --json, and otherwise the text.
func (o *output) print(value any, format string, args ...any) (err error) {
	if o.JSON {
		return json.NewEncoder(os.Stdout).Encode(value)
	}
	_, err = fmt.Printf(format+"\n", args...)
	return err
}

// newBar returns a bar with the rate and the time left, or a spinner for a total of -1. The unit "bytes" is scaled.
// It is drawn on standard error if that is a terminal, so pipes and logs stay clean.
func newBar(label string, total int64, unit string) *progressbar.ProgressBar {
	rate := progressbar.OptionShowBytes(true)
	if unit != "bytes" {
		rate = progressbar.OptionShowIts()
	}
	return drawBar(label, total, rate, progressbar.OptionSetItsString(unit), progressbar.OptionShowCount())
}

func drawBar(label string, total int64, options ...progressbar.Option) *progressbar.ProgressBar {
	return progressbar.NewOptions64(total, append(options,
		progressbar.OptionSetDescription(label),
		progressbar.OptionSetWriter(os.Stderr),
		progressbar.OptionSetVisibility(term.IsTerminal(int(os.Stderr.Fd()))),
		progressbar.OptionSetWidth(24),
		progressbar.OptionThrottle(100*time.Millisecond),
		progressbar.OptionOnCompletion(func() { fmt.Fprintln(os.Stderr) }),
	)...)
}

// meter feeds a bar, which must not fail the copy when its total is a little short.
type meter struct{ bar *progressbar.ProgressBar }

func (m meter) Write(p []byte) (int, error) {
	_ = m.bar.Add64(min(int64(len(p)), m.bar.GetMax64()-m.bar.State().CurrentNum))
	return len(p), nil
}
