package message

import (
	"cmp"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/skyledger/skyledger/domain"
	"github.com/skyledger/skyledger/events"
)

// Notice is what there is to tell of one event. It has no place for the id of any plan but the event's own.
type Notice struct {
	Type                 string // of the event
	At                   time.Time
	Actor, Reason, Cause string
	DeviceID, DeviceName string
	// Fence and Rule are names, or ids where there are none.
	Fence, Rule string
	Lng, Lat    float64 // both 0 if unknown

	// A plan's event has these.
	PlanID string
	Start  time.Time

	// An alert's event has these.
	AlertType     events.AlertType
	Severity      domain.Severity
	Alarm, Metric string
	Value         *float64
	// These tell where another aircraft is, or the way out of a closed area.
	OtherKind                  events.AircraftKind
	BearingDeg, RangeM, AboveM *float64

	// Visit marks the event of a visit, whose Fence is the place.
	Visit bool
	// Minor lets a digest count it without naming it.
	Minor bool
}

// sentence tells the notice in full.
func (w Writer) sentence(n *Notice) string {
	say := w.say
	text := w.clause(n)
	if cause := say.causes[n.Cause]; cause != "" {
		text = fmt.Sprintf(say.aside, text, cause)
	}
	when, at := say.when, n.At
	if !n.Start.IsZero() {
		when, at = say.planned, n.Start
	}
	details := []string{text + say.stop, fmt.Sprintf(when, w.time(at))}
	if n.Type == "AlertRaised" && n.BearingDeg != nil && n.RangeM != nil {
		details = slices.Insert(details, 1, w.direction(n))
	}
	if place := w.place(n); place != "" {
		details = append(details, fmt.Sprintf(say.where, place))
	}
	if n.Rule != "" {
		details = append(details, fmt.Sprintf(say.rule, quote(n.Rule, nameBytes)))
	}
	if n.Reason != "" {
		details = append(details, fmt.Sprintf(say.reason, quote(n.Reason, reasonBytes)))
	}
	return strings.Join(details, say.space)
}

func (w Writer) direction(n *Notice) string {
	say := w.say
	if n.OtherKind == "" {
		return fmt.Sprintf(say.wayOut, *n.RangeM, *n.BearingDeg)
	}
	height := say.heightUnknown
	if n.AboveM != nil && *n.AboveM < 0 {
		height = fmt.Sprintf(say.below, -*n.AboveM)
	} else if n.AboveM != nil {
		height = fmt.Sprintf(say.above, *n.AboveM)
	}
	return fmt.Sprintf(say.other, say.aircraft[n.OtherKind], *n.RangeM, *n.BearingDeg, height)
}

// clause says what happened to which device.
func (w Writer) clause(n *Notice) string {
	say := w.say
	pattern := cmp.Or(say.events[n.Type], say.otherEvent)
	if n.Type == "AlertRaised" {
		pattern = cmp.Or(say.breaches[breachOf(n)], pattern)
	}
	return w.fill(pattern, n)
}

// breachOf names the entry of words.breaches that fits an alert.
func breachOf(n *Notice) string {
	switch {
	case n.Cause == "left_fence":
		return outsideFence
	case n.AlertType == events.UnidentifiedAircraft && n.Fence != "":
		return unidentifiedInFence
	case n.AlertType == events.UnauthorizedFlight && n.Fence != "":
		return inRestrictedFence
	}
	return string(n.AlertType)
}

// fill makes one pass, so a name that looks like a placeholder stays as it is.
func (w Writer) fill(pattern string, n *Notice) string {
	say, value := w.say, ""
	if n.Value != nil {
		value = strconv.FormatFloat(*n.Value, 'g', 7, 64)
	}
	return strings.NewReplacer(
		"{device}", w.device(n), "{plan}", quote(n.PlanID, nameBytes), "{actor}", quote(n.Actor, nameBytes), "{event}", n.Type,
		"{severity}", say.severities[n.Severity], "{alert}", cmp.Or(say.alerts[n.AlertType], string(n.AlertType)),
		"{fence}", quote(n.Fence, nameBytes), "{alarm}", quote(n.Alarm, nameBytes), "{metric}", quote(n.Metric, nameBytes), "{value}", value,
	).Replace(pattern)
}

func (w Writer) device(n *Notice) string {
	name, id := quote(n.DeviceName, nameBytes), quote(n.DeviceID, nameBytes)
	if name == "" || name == id {
		return id
	}
	return fmt.Sprintf(w.say.aside, name, id)
}

// place gives the position, and the fence unless the clause names it.
func (w Writer) place(n *Notice) string {
	var parts []string
	if fence := quote(n.Fence, nameBytes); fence != "" && n.Type != "AlertRaised" && !n.Visit {
		parts = append(parts, fence)
	}
	if say := w.say; n.Lng != 0 || n.Lat != 0 {
		parts = append(parts, degrees(n.Lat, say.north, say.south)+" "+degrees(n.Lng, say.east, say.west))
	}
	return strings.Join(parts, w.say.comma)
}

func degrees(value float64, positive, negative string) string {
	if value < 0 {
		return fmt.Sprintf(negative, -value)
	}
	return fmt.Sprintf(positive, value)
}

// path is the page of the console that shows the notice.
func (n *Notice) path() string {
	if n.PlanID != "" {
		return "/plans?plan=" + url.QueryEscape(n.PlanID)
	}
	return "/live?device=" + url.QueryEscape(n.DeviceID)
}
