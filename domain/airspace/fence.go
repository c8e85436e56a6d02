package airspace

import (
	"cmp"
	"errors"
	"slices"

	"github.com/skyledger/skyledger/domain"
	"github.com/skyledger/skyledger/domain/geo"
	"github.com/skyledger/skyledger/domain/timetable"
	"github.com/skyledger/skyledger/events"
)

// FenceLayer is one layer of one version of a fence, for the time in which that version held.
type FenceLayer struct {
	timetable.Span
	Shape *geo.Shape
	Rule  events.FenceRule
	events.Band
	Schedule timetable.Timetable
	FenceID  string
	Version  int64
	DwellS   int64
	MadeAt   int64

	basis   int64 // the tenant's, just before this version
	part    int
	classes classSet
	devices map[string]bool
	groups  events.Groups
}

// classSet has a bit for each of the classes, which keeps it in the layer's own memory.
type classSet uint8

var classes = [...]events.DeviceClass{events.Drone, events.Vehicle, events.Equipment}

func setOf(members ...events.DeviceClass) (set classSet) {
	for bit, class := range classes {
		if slices.Contains(members, class) {
			set |= 1 << bit
		}
	}
	return set
}

// FirstDuring returns the first stretch of a span in which the layer is in force, which is empty when there is none.
func (z *FenceLayer) FirstDuring(span timetable.Span) timetable.Span {
	return z.Schedule.First(span.Intersect(z.Span))
}

// HoldsAt reports whether the layer was in force at a moment.
func (z *FenceLayer) HoldsAt(at int64) bool {
	return !z.FirstDuring(timetable.Span{From: at, Until: at + 1}).Empty()
}

// Binds reports whether the layer applies to a device, by the group that it is in at a moment.
func (z *FenceLayer) Binds(c *DeviceState, at int64) bool {
	return z.classes&setOf(c.Kind) != 0 && (z.groups == nil || z.groups.Contain(c.GroupAt(at))) || z.devices[c.ID]
}

// LayersOf returns the layers of a version of a fence, which was made at a basis and holds until some time at the latest.
// Only a fence's first version reaches into the past.
func LayersOf(fence *domain.Fence, basis, until int64) (layers []*FenceLayer, err error) {
	if fence.Status == domain.Retired || fence.Kind == events.Advisory {
		return nil, nil
	}
	span, madeAt := timetable.Between(fence.Start, fence.End), fence.UpdatedAt.UnixMilli()
	if span.From, span.Until = max(span.From, 0), min(span.Until, until); fence.Version > 1 {
		span.From = max(span.From, madeAt)
	}
	schedule, invalid := timetable.Of(fence.Schedule)
	if invalid != nil {
		return nil, invalid
	} else if fence.MarginM == nil {
		return nil, errors.New("the fence has no margin")
	}
	var devices map[string]bool
	if len(fence.DeviceIDs) > 0 {
		devices = map[string]bool{}
		for _, id := range fence.DeviceIDs {
			devices[id] = true
		}
	}
	for i, part := range fence.Parts() {
		shape, err := geo.ShapeOf(part.Footprint, *fence.MarginM)
		if err != nil {
			return nil, err
		}
		layers = append(layers, &FenceLayer{
			Span: span, Shape: shape, Rule: fence.Kind, Band: geo.Grounded(part.Band), Schedule: schedule,
			FenceID: fence.ID, Version: fence.Version, DwellS: fence.DwellS, MadeAt: madeAt, basis: basis, part: i,
			classes: setOf(fence.DeviceKinds...), devices: devices, groups: fence.Groups,
		})
	}
	return layers, nil
}

func (a *State) evolveFence(id string, e events.Event, r *events.Record) error {
	fence := evolved(a.Fences.Get(id), e, r)
	layers, err := LayersOf(fence, a.Basis, never)
	if err != nil {
		return err
	}
	a.endLayers(a.layers.Get(id), fence.UpdatedAt.UnixMilli())
	if fence.Status == domain.Retired {
		a.Fences.Delete(a.owner, id)
		a.ended.AnyFenceRetired = true
	} else {
		a.addFence(fence, layers)
	}
	return nil
}

// addFence files each layer by its place. A keep-in layer is broken everywhere but in one place, so it is filed by whom it binds.
func (a *State) addFence(fence *domain.Fence, layers []*FenceLayer) {
	a.Fences.Set(a.owner, fence.ID, fence)
	a.layers.Set(a.owner, fence.ID, layers)
	if fence.Closure {
		a.editClosures(func(z *FenceLayer) bool { return z.Until <= fence.UpdatedAt.UnixMilli() }, layers...)
	}
	for _, layer := range layers {
		switch layer.Rule {
		case events.KeepIn:
			a.editKeepIn(layer, func(list []*FenceLayer) []*FenceLayer { return append(list, layer) })
		case events.Place:
			a.places.Add(a.owner, layer.Shape.Box(), layer)
		default:
			a.keepOut.Add(a.owner, layer.Shape.Box(), layer)
			for _, volume := range a.reserved.Search(layer.Shape.Box(), nil) {
				a.doubt(volume.reservation)
			}
		}
	}
}

// endLayers moves a version of a fence into the past.
func (a *State) endLayers(layers []*FenceLayer, at int64) {
	if len(layers) == 0 {
		return
	}
	first := layers[0]
	if slices.Contains(a.Closures, first) {
		a.editClosures(func(z *FenceLayer) bool { return z == first })
	}
	former := &formerFence{
		Versioned: events.Versioned{ID: first.FenceID, Version: first.Version}, Basis: first.basis,
		Span: timetable.Span{From: min(first.From, first.MadeAt, at-1), Until: at},
		Held: timetable.Span{From: first.From, Until: min(first.Until, at)},
		Box:  first.Shape.Box(), KeepIn: first.Rule == events.KeepIn, Classes: first.classes, Detailed: len(first.Schedule)+len(first.devices)+len(first.groups) > 0,
	}
	for _, layer := range layers {
		switch layer.Rule {
		case events.KeepIn:
			a.editKeepIn(layer, func(list []*FenceLayer) []*FenceLayer { return without(list, layer) })
		case events.Place:
			a.places.Remove(a.owner, layer.Shape.Box(), layer)
		default:
			a.keepOut.Remove(a.owner, layer.Shape.Box(), layer)
		}
		cut := *layer
		cut.Span = former.Held
		former.layers, former.Box = append(former.layers, &cut), former.Box.Union(layer.Shape.Box())
	}
	a.layers.Delete(a.owner, former.ID)
	a.ended.Fences.Add(former, &a.pages)
	a.ended.LastFenceEnd = max(a.ended.LastFenceEnd, at)
}

func (a *State) editClosures(drop func(*FenceLayer) bool, added ...*FenceLayer) {
	a.Closures, a.ClosureChanges = append(slices.DeleteFunc(slices.Clone(a.Closures), drop), added...), a.ClosureChanges+1
}

// editKeepIn replaces each list that a keep-in layer belongs in.
func (a *State) editKeepIn(layer *FenceLayer, edit func([]*FenceLayer) []*FenceLayer) {
	for i, class := range classes {
		if layer.classes&setOf(class) != 0 {
			a.keepInByClass[i] = edit(a.keepInByClass[i])
		}
	}
	for id := range layer.devices {
		if list := edit(a.keepInByID.Get(id)); len(list) > 0 {
			a.keepInByID.Set(a.owner, id, list)
		} else {
			a.keepInByID.Delete(a.owner, id)
		}
	}
}

// without returns a copy of a list that lacks an item.
func without[T comparable](list []T, item T) []T {
	return slices.DeleteFunc(slices.Clone(list), func(other T) bool { return other == item })
}

// FencesFor appends at least the layers that the device could break or visit within a box and a span of time.
// They come in the order of the log, so a point meets them alike whether it is live or late.
func (c *Device) FencesFor(box geo.Box, span timetable.Span, fences []*FenceLayer) []*FenceLayer {
	a := c.Tenant
	if span.From < a.ended.LastFenceEnd {
		fences = c.formerFencesFor(box, span, fences)
	}
	fences = a.places.Search(box, a.keepOut.Search(box, fences))
	for i, layers := range &a.keepInByClass {
		if len(layers) > 0 && classes[i] == c.Kind {
			fences = append(fences, layers...)
		}
	}
	if a.keepInByID.Len() > 0 {
		fences = append(fences, a.keepInByID.Get(c.ID)...)
	}
	if fences = slices.DeleteFunc(fences, func(z *FenceLayer) bool { return !z.Binds(c.DeviceState, span.Until-1) }); len(fences) > 1 {
		slices.SortFunc(fences, func(a, b *FenceLayer) int { return cmp.Or(cmp.Compare(a.basis, b.basis), a.part-b.part) })
	}
	return fences
}
