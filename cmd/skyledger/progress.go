package main

import (
	"fmt"
	"os"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"
)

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
