package domain

import (
	"cmp"
	"fmt"
	"slices"
	"time"
	"unicode/utf8"

	"github.com/skyledger/skyledger/domain/timetable"
	"github.com/skyledger/skyledger/events"
)

// Fence is airspace that devices must keep out of, or in.
type Fence struct {
	Meta
	Status Status `json:"status"`
	events.FenceTerms
	Retirement *Decision `json:"retirement,omitempty"`
}

// Create adds the fence. Its terms are recorded with every default filled in.
func (f *Fence) Create(terms events.FenceTerms, policy events.Policy, now time.Time) (events.Event, error) {
	terms, err := settleFence(terms, policy, usualStart(terms.Kind, now))
	return unless(&events.FenceCreated{FenceTerms: terms}, err, checkNew("fence", f.Meta))
}

// Change replaces the terms from now on. Earlier flights stay judged by the earlier terms.
func (f *Fence) Change(terms events.FenceTerms, policy events.Policy) (events.Event, error) {
	terms, err := settleFence(f.withoutStaleDefaults(terms), policy, cmp.Or(f.Start, usualStart(terms.Kind, f.CreatedAt)))
	return unless(&events.FenceChanged{FenceTerms: terms}, err, checkStatus("fence", f.Meta, f.Status, "changed", Active))
}

// Retire ends the fence.
func (f *Fence) Retire(grounds events.Grounds) (events.Event, error) {
	return unless(&events.FenceRetired{Grounds: grounds}, checkStatus("fence", f.Meta, f.Status, "retired", Active))
}

// Evolve implements Aggregate.
func (f *Fence) Evolve(e events.Event, r *events.Record) {
	f.advance(r)
	switch e := e.(type) {
	case *events.FenceCreated:
		f.Status, f.FenceTerms = Active, e.FenceTerms
	case *events.FenceChanged:
		f.FenceTerms = e.FenceTerms
	case *events.FenceRetired:
		f.Status, f.Retirement = Retired, decisionIn(r, e.Grounds)
	}
}

func settleFence(terms events.FenceTerms, policy events.Policy, start time.Time) (events.FenceTerms, error) {
	if terms.Start.IsZero() {
		terms.Start = start
	}
	terms.Start, terms.End = asStored(terms.Start), asStored(terms.End)
	if terms.MarginM == nil {
		terms.MarginM = new(usualMarginM(terms.Kind))
	}
	if len(terms.DeviceKinds) == 0 && (len(terms.DeviceIDs) == 0 || len(terms.Groups) > 0) {
		terms.DeviceKinds = usualDeviceKinds(terms.Kind)
	}
	for i, id := range terms.DeviceIDs {
		if err := CheckID(fmt.Sprintf("deviceIds[%d]", i), id); err != nil {
			return terms, err
		}
	}
	terms.Schedule = slices.Clone(terms.Schedule)
	for i := range terms.Schedule {
		p := &terms.Schedule[i]
		p.Start, p.End, p.TimeZone = asStored(p.Start), asStored(p.End), cmp.Or(p.TimeZone, policy.TimeZone)
	}
	if _, err := timetable.Of(terms.Schedule); err != nil {
		return terms, InvalidField(err.Field, "%s", err.Detail)
	}
	window := checkWindow(cmp.Or(terms.Start, events.Instant(0)), terms.End)
	return terms, cmp.Or(checkFootprint(terms.Footprint), checkBand(terms.Band), window, checkLayers(&terms), checkNotes(&terms.ZoneNotes))
}

func checkNotes(notes *events.ZoneNotes) error {
	tooLong := func(text string) bool { return utf8.RuneCountInString(text) > events.MaxNoteRunes }
	switch {
	case slices.ContainsFunc(notes.Reasons, tooLong):
		return InvalidField("reasons", "each may have %d characters", events.MaxNoteRunes)
	case slices.ContainsFunc(notes.Conditions, tooLong):
		return InvalidField("conditions", "each may have %d characters", events.MaxNoteRunes)
	}
	return nil
}

// maxClosureBytes bounds the shape that each pilot's notification carries.
const maxClosureBytes = 16 << 10

func checkLayers(terms *events.FenceTerms) error {
	switch {
	case terms.Kind == events.Advisory && terms.DwellS > 0:
		return InvalidField("dwellS", "an advisory fence is only shown, so it has no dwell time")
	case terms.Closure && (terms.Kind != events.NoFly || len(terms.Layers) > 0 || terms.DwellS > 0 || len(terms.Geometry.Coordinates) > maxClosureBytes):
		return InvalidField("closure", "is for a no_fly fence with no layers or dwell time, and up to %d KiB of coordinates", maxClosureBytes>>10)
	case terms.Kind == events.KeepIn && len(terms.Layers) > 0:
		return InvalidField("layers", "a keep_in fence has one band of heights; use a MultiPolygon for several areas")
	}
	for i, layer := range terms.Layers {
		if err := cmp.Or(checkFootprint(layer.Footprint), checkBand(layer.Band)); err != nil {
			return Within(fmt.Sprintf("layers[%d]", i), err)
		}
	}
	return nil
}
