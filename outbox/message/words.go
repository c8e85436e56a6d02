package message

import (
	"github.com/skyledger/skyledger/domain"
	"github.com/skyledger/skyledger/events"
)

// words is one language. The maps hold the placeholders of Writer.fill, and the other fields those of package fmt.
// The names of alerts and causes are those of the console.
type words struct {
	severities map[domain.Severity]string
	alerts     map[events.AlertType]string
	causes     map[string]string
	// breaches tell of a raised alert, by its type. Events tell of anything else, and headings stand above it in a digest.
	breaches, events, headings map[string]string
	otherEvent                 string

	aircraft                                   map[events.AircraftKind]string
	other, above, below, heightUnknown, wayOut string

	when, planned, where, rule, reason         string
	north, south, east, west                   string
	alertDigest, planDigest, visitDigest, more string
	open                                       string
	testSubject, test                          string
	invitationSubject, invitation              string

	space, stop, comma, colon, and, aside string
}

// These breaches have sentences of their own, besides that of their type.
const (
	outsideFence        = "outside"
	inRestrictedFence   = "restricted"
	unidentifiedInFence = "unidentified in a fence"
)
