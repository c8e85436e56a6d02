package merkle

import (
	"fmt"

	"github.com/skyledger/skyledger/events"
)

// Edit is what was done to a log.
type Edit string

// The edits that Verify tells apart.
const (
	Changed     Edit = "changed"
	Removed     Edit = "removed"
	Inserted    Edit = "inserted"
	Reordered   Edit = "reordered"
	Unexplained Edit = "altered" // by more than one edit, or with no stored tree to compare with
)

// LogPlace names an event, as the log holds it now.
type LogPlace struct {
	Number   int64           `json:"number" doc:"Counts all events, from 1."`
	Position events.Position `json:"position"`
	Stream   events.Stream   `json:"stream"`
	Revision int64           `json:"revision"`
}

func (p LogPlace) String() string {
	if p.Number == 0 {
		return "the start of the log"
	}
	return fmt.Sprintf("event %d (revision %d of %s, at position %s)", p.Number, p.Revision, p.Stream, p.Position)
}

// LogFinding is the first place where a log is not what was sealed.
type LogFinding struct {
	Edit   Edit     `json:"edit" enum:"changed,removed,inserted,reordered,altered"`
	First  LogPlace `json:"first"`
	Last   LogPlace `json:"last"`
	Detail string   `json:"detail"`
}

func (f *LogFinding) Error() string { return "the log has been altered: " + f.Detail }

func findingOf(edit Edit, first, last LogPlace) *LogFinding {
	return &LogFinding{edit, first, last, map[Edit]string{
		Changed:     fmt.Sprintf("%s has been changed", first),
		Removed:     fmt.Sprintf("an event has been removed just before %s", first),
		Inserted:    fmt.Sprintf("%s has been inserted", first),
		Reordered:   fmt.Sprintf("the order has been changed from %s to %s", first, last),
		Unexplained: fmt.Sprintf("the first difference lies between %s and %s", first, last),
	}[edit]}
}
