package phone

import (
	"errors"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/skyledger/skyledger/events/point"
)

var (
	errTime  = errors.New("the time is not in epoch seconds, epoch milliseconds or ISO 8601")
	errClock = errors.New("kept without its position: its time lies before 1973")
)

// timeLayouts end with the one that has no zone, and is taken as UTC.
var timeLayouts = []string{time.RFC3339, "2006-01-02T15:04:05Z0700", "2006-01-02T15:04:05"}

// readTime returns epoch milliseconds.
func readTime(text string, now time.Time) (int64, error) {
	const dateSize, latest = len(time.DateOnly), 1 << 47
	if text == "" {
		return now.UnixMilli(), nil
	} else if n, err := strconv.ParseFloat(text, 64); err == nil && math.Abs(n) < latest {
		if n < point.EarliestTime {
			n *= 1000
		}
		return int64(math.Round(n)), nil
	} else if len(text) <= dateSize {
		return 0, errTime
	}
	// A plus that the sender did not escape has become a space.
	text = text[:dateSize] + "T" + strings.ReplaceAll(text[dateSize+1:], " ", "+")
	for _, layout := range timeLayouts {
		if t, err := time.Parse(layout, text); err == nil {
			return t.UnixMilli(), nil
		}
	}
	return 0, errTime
}
