package airspace

import (
	"fmt"
	"slices"
	"time"

	"github.com/skyledger/skyledger/domain"
	"github.com/skyledger/skyledger/domain/geo"
	"github.com/skyledger/skyledger/domain/timetable"
	"github.com/skyledger/skyledger/events"
)

// The kinds of conflict with what other providers have in the DSS.
const (
	WithIntent     = "intent"
	WithConstraint = "constraint"
)

const (
	// MaxPeers bounds the intents and constraints of others that a tenant knows at once.
	MaxPeers = 10_000
	// coverSlackM is how far from a flight a peer's change has it checked again.
	coverSlackM = 1000
)

// Peer is another provider's operational intent or constraint.
type Peer struct {
	events.PeerAirspace
	End time.Time

	volumes []*peerVolume
}

type peerVolume struct {
	*Volume
	peer *Peer
}

func (p *Peer) kind() string {
	if p.Constraint {
		return WithConstraint
	}
	return WithIntent
}

// LearnOfPeer returns the event for what a peer has shown, or nil if that is no news. Current says that the DSS has no later version.
func (a *State) LearnOfPeer(shown events.PeerAirspace, current bool) (events.Event, error) {
	r := shown.Reference
	switch known := a.Peers.Get(r.ID); {
	case a.Intent(r.ID) != nil:
		return nil, nil
	case known == nil && a.Peers.Len() >= MaxPeers:
		return nil, domain.Refuse(domain.Overloaded, "too_many_intents", "this tenant already knows %d intents and constraints of other providers", MaxPeers)
	case known == nil:
	case known.Reference.OVN == r.OVN && known.Reference.Version == r.Version && known.Reference.Manager == r.Manager:
		return nil, nil
	case !current && (known.Reference.Version >= r.Version || known.Reference.Manager != r.Manager):
		return nil, nil
	}
	return &events.PeerAirspaceChanged{PeerAirspace: shown}, nil
}

func (a *State) putPeer(shown events.PeerAirspace) error {
	stored := slices.Concat(shown.Volumes, shown.OffNominal)
	volumes, err := VolumesOf(stored)
	if err != nil {
		return err
	}
	a.removePeer(shown.Reference.ID)
	peer := &Peer{PeerAirspace: shown}
	for i, volume := range volumes {
		if stored[i].End.After(peer.End) {
			peer.End = stored[i].End
		}
		peer.volumes = append(peer.volumes, &peerVolume{volume, peer})
		a.peerVolumes.Add(a.owner, volume.Shape.Box(), peer.volumes[i])
		for _, ours := range a.reserved.Search(volume.Shape.Box().Widen(coverSlackM), nil) {
			if b := a.Reservations.Get(ours.reservation.Plan.ID); b != nil && !ours.Intersect(volume.Span).Empty() {
				a.doubt(b)
			}
		}
	}
	a.Peers.Set(a.owner, shown.Reference.ID, peer)
	return nil
}

func (a *State) removePeer(id string) {
	if peer := a.Peers.Get(id); peer != nil {
		for _, volume := range peer.volumes {
			a.peerVolumes.Remove(a.owner, volume.Shape.Box(), volume)
		}
		a.Peers.Delete(a.owner, id)
	}
}

// PeersIn lists, by id, the intents and constraints that may lie in a box at some time of a span.
func (a *State) PeersIn(box geo.Box, during timetable.Span) map[string]*Peer {
	found := map[string]*Peer{}
	for _, volume := range a.peerVolumes.Search(box, nil) {
		if !volume.Intersect(during).Empty() {
			found[volume.peer.Reference.ID] = volume.peer
		}
	}
	return found
}

// checkPeers adds the conflicts with other providers' intents and constraints.
func (f *Check) checkPeers(found *Findings) {
	if f.tenant.Peers.Len() == 0 {
		return
	}
	// A flight under way may change its route within a conflict that it is in already.
	var present map[*Peer]Conflict
	if b := f.tenant.Reservations.Get(f.planID); f.reservation == nil && b != nil && b.UnderWay() {
		present = f.tenant.Recheck(b, nil, events.Instant(f.now)).peersMet()
	}
	met := f.peersMet()
	if f.ownGround != nil && f.reservation == nil {
		vetted := *f
		vetted.ownGround = nil
		for peer := range vetted.peersMet() {
			if _, known := met[peer]; !known {
				found.warn("%s", domain.ClearByOwnGround("provider's airspace", "", true))
			}
		}
	}
	for peer, c := range met {
		outranked := !peer.Constraint && f.priority > peer.Priority && peer.State != events.IntentContingent
		c.Waivable = outranked || peer.Constraint
		if _, already := present[peer]; already && !c.Waivable {
			found.warn("it stays in conflict with a flight of another provider")
			continue
		} else if f.reservation != nil && (outranked || peer.Constraint && slices.Contains(f.reservation.Overridden, events.Versioned{ID: c.ID, Version: c.Version})) {
			continue
		}
		if !peer.Constraint && f.reader != nil && !f.reader.Oversees() {
			c = f.concealed(c)
			c.Detail = fmt.Sprintf("volume %d meets a flight of another provider", c.Volume)
		}
		if !slices.Contains(found.Conflicts, c) {
			found.Conflicts = append(found.Conflicts, c)
		}
	}
}

// peersMet compares peers' volumes with the flight's cover. That is what they compare theirs with, so both sides find the same conflicts.
func (f *Check) peersMet() map[*Peer]Conflict {
	met := map[*Peer]Conflict{}
	for i, volume := range f.volumes {
		for _, piece := range f.coverOf(volume, flightCorners) {
			shape, err := geo.ShapeOf(piece.Footprint, 0)
			if err != nil {
				shape = volume.Shape
			}
			for _, theirs := range f.tenant.peerVolumes.Search(shape.Box(), nil) {
				when := timetable.Span{From: max(volume.From, f.now), Until: volume.Until}.Intersect(theirs.Span)
				floorM, ceilingM := max(piece.Floor.M, theirs.Floor.M), min(piece.Ceiling.M, theirs.Ceiling.M)
				touching := piece.Floor.M >= theirs.Ceiling.M || theirs.Floor.M >= piece.Ceiling.M
				if _, known := met[theirs.peer]; known || when.Empty() || touching {
					continue
				}
				if place, meets := shape.Meets(theirs.Shape); meets {
					met[theirs.peer] = theirs.peer.conflict(i, geo.LngLat(place), when, floorM, ceilingM)
				}
			}
		}
	}
	return met
}

func (p *Peer) conflict(volume int, place [2]float64, when timetable.Span, floorM, ceilingM float64) Conflict {
	c := Conflict{
		Kind: p.kind(), ID: p.Reference.ID, Version: p.Reference.Version, Reason: "same_airspace", Volume: volume, Place: &place,
		Start: events.Instant(when.From), End: events.Instant(when.Until),
		Band: events.Band{Floor: &events.Height{M: floorM, Ref: events.WGS84}, Ceiling: &events.Height{M: ceilingM, Ref: events.WGS84}},
	}
	if p.Constraint {
		c.Reason = "no_fly"
	}
	c.Detail = fmt.Sprintf("volume %d meets %s %s of the provider %q at [%.5f, %.5f], from %v m wgs84 up to %v m wgs84, from %s to %s",
		volume, c.Kind, c.ID, p.Reference.Manager, place[0], place[1], floorM, ceilingM, c.Start.Format(time.RFC3339), c.End.Format(time.RFC3339))
	return c
}
