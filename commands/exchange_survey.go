package commands

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/skyledger/skyledger/domain"
	"github.com/skyledger/skyledger/domain/airspace"
	"github.com/skyledger/skyledger/domain/geo"
	"github.com/skyledger/skyledger/domain/timetable"
	"github.com/skyledger/skyledger/events"
	"github.com/skyledger/skyledger/protocols/astm"
)

const (
	// Neighbouring volumes share a search while their box spans no more degrees than this.
	searchSpanDeg = 0.05
	// concurrentCalls is how many calls to peers one command makes at once.
	concurrentCalls = 32
)

// area is one search of the DSS.
type area struct {
	geo.Box
	timetable.Span
	astm.Volume
}

func areasOf(volumes []events.Volume) (areas []area, err error) {
	parts, err := airspace.VolumesOf(volumes)
	for i, part := range parts {
		next := area{part.Shape.Box(), part.Span, astm.VolumesOf(volumes[i : i+1])[0]}
		if last := len(areas) - 1; last >= 0 {
			box, span := areas[last].Union(next.Box), timetable.Span{From: min(areas[last].From, next.From), Until: max(areas[last].Until, next.Until)}
			if max(box.East-box.West, box.North-box.South) <= searchSpanDeg {
				areas[last] = area{box, span, astm.AreaOf(box, events.Instant(span.From), events.Instant(span.Until))}
				continue
			}
		}
		areas = append(areas, next)
	}
	return areas, err
}

// survey brings what is known of others' intents and constraints in some volumes up to date. It fails only if the DSS does:
// a peer that does not answer matters only if the DSS then asks for its key. Unanswered is the first such peer's failure.
func (x *exchange) survey(ctx context.Context, volumes []events.Volume) (unanswered, err error) {
	areas, err := areasOf(volumes)
	if err != nil {
		return nil, err
	}
	found, known := map[string]events.PeerAirspace{}, map[string]*airspace.Peer{}
	for _, area := range areas {
		maps.Copy(known, x.state().PeersIn(area.Box, area.Span))
		listed, err := x.client.Search(ctx, area.Volume)
		if err != nil {
			return nil, dssFailure(err)
		}
		for _, one := range listed {
			found[one.Reference.ID] = one
		}
	}
	for id, peer := range known {
		if _, listed := found[id]; !listed {
			if err := x.forgetIfGone(ctx, peer); err != nil {
				return nil, err
			}
		}
	}
	maps.Copy(x.listed, found)
	return x.fetch(ctx, slices.DeleteFunc(slices.Collect(maps.Values(found)), func(listed events.PeerAirspace) bool {
		peer := x.state().Peers.Get(listed.Reference.ID)
		return peer != nil && peer.Reference.Version == listed.Reference.Version && peer.Reference.Manager == listed.Reference.Manager
	})), nil
}

// forgetIfGone drops a peer's intent or constraint if the DSS no longer has it. One that has moved away is dropped too.
func (x *exchange) forgetIfGone(ctx context.Context, peer *airspace.Peer) error {
	held, err := x.client.Find(ctx, peer.Reference.ID, peer.Constraint)
	if err != nil {
		return dssFailure(err)
	} else if held != nil && (held.Version == peer.Reference.Version || x.fetch(ctx, []events.PeerAirspace{{Reference: *held, Constraint: peer.Constraint}}) == nil) {
		return nil
	}
	return x.forget(ctx, peer)
}

func (x *exchange) forget(ctx context.Context, peer *airspace.Peer) error {
	_, err := x.record(ctx, func(a *airspace.State, _ time.Time) (events.Event, error) {
		if a.Peers.Get(peer.Reference.ID) != peer {
			return nil, nil
		}
		return &events.PeerAirspaceRemoved{ID: peer.Reference.ID}, nil
	})
	return err
}

// fetchMissing gets what the DSS has asked a key for, and reports whether another attempt could succeed. The error is for the case that none does.
func (x *exchange) fetchMissing(ctx context.Context, missing []events.PeerAirspace) (again bool, err error) {
	for _, one := range missing {
		x.listed[one.Reference.ID] = one
	}
	err = x.fetch(ctx, missing)
	return err == nil || refusedAs(err, domain.Overloaded), cmp.Or[error](err, errIntentOvertaken)
}

// fetch gets and records the details of what the DSS has listed, but for our own intents. It returns the first failure.
func (x *exchange) fetch(ctx context.Context, listed []events.PeerAirspace) error {
	a, err := x.registry.CatchUpTenant(ctx, x.req.tenant) // another node may have proposed one a moment ago
	if err != nil {
		return err
	}
	calling, cancel := context.WithTimeout(ctx, astm.PeerTimeout)
	defer cancel()
	var calls errgroup.Group
	calls.SetLimit(concurrentCalls)
	for _, one := range listed {
		if a.Intent(one.Reference.ID) != nil {
			continue
		}
		calls.Go(func() error {
			if !one.Constraint && one.Reference.URL == x.client.URL && x.removeOrphan(ctx, one.Reference) == nil {
				return nil
			}
			fetched, err := x.client.Fetch(calling, one)
			if err != nil {
				return peerFailure(one.Reference, err)
			}
			return x.learn(ctx, fetched, a.Peers.Get(one.Reference.ID), true)
		})
	}
	return calls.Wait()
}

// removeOrphan withdraws an intent of ours that the log does not know, as after a restore. Nobody could ever fetch it, so it would block its airspace.
func (x *exchange) removeOrphan(ctx context.Context, orphan events.Reference) error {
	if _, _, err := x.client.Publish(ctx, orphan.ID, orphan.OVN, events.IntentDetails{State: events.IntentEnded}, nil); err != nil {
		return err
	}
	_, err := x.record(ctx, func(*airspace.State, time.Time) (events.Event, error) {
		return &events.PeerAirspaceRemoved{ID: orphan.ID}, nil
	})
	return err
}

// learn records what a peer has shown. Current says that it was the latest version while before was the one that we knew.
func (x *exchange) learn(ctx context.Context, shown events.PeerAirspace, before *airspace.Peer, current bool) error {
	_, err := x.record(ctx, func(a *airspace.State, _ time.Time) (events.Event, error) {
		return a.LearnOfPeer(shown, current && a.Peers.Get(shown.Reference.ID) == before)
	})
	return err
}

func peerFailure(r events.Reference, err error) error {
	switch {
	case r.Availability == astm.Down:
		return domain.Refuse(domain.Conflict, "peer_down", "the provider %q is down, and has a flight or a constraint here that cannot be checked", r.Manager)
	case astm.NotFound(err) || errors.Is(err, astm.ErrOutdated):
		// It has yet to hear back from the DSS, or has just withdrawn it.
		return domain.Refuse(domain.Overloaded, "peer_unavailable", "the provider %q does not show %s as the DSS has it; try again", r.Manager, r.ID)
	}
	return domain.Refuse(domain.Unavailable, "peer_unavailable", "the provider %q did not show %s, which lies near the flight: %v", r.Manager, r.ID, err)
}

// surveyFor is survey for a flight that is only being checked, so a failure is a warning.
func (x *Executor) surveyFor(ctx context.Context, req Request, flight events.Flight) (warnings []string) {
	exchange := x.exchangeFor(req)
	if exchange == nil {
		return nil
	}
	a, now := exchange.state(), time.Now()
	flight.Volumes = slices.Clone(flight.Volumes)
	for i, v := range flight.Volumes {
		if v.Geometry.Type != "" {
			flight.Volumes[i].FenceID = "" // a plan has its own copy of the shape
		}
	}
	flight, _, err := prepareFlight(req.caller, a, flight, now)
	if err == nil {
		flight, err = domain.SettleFlight(flight, a.Tenant.Policy, now)
	}
	var check *airspace.Check
	if err == nil {
		check, err = a.NewCheck("", &flight, nil, now)
	}
	if err != nil {
		return nil // the check itself says what is wrong
	}
	unanswered, err := exchange.survey(ctx, check.Cover())
	if err = cmp.Or(err, unanswered); err != nil {
		return []string{"it could not be checked against all other providers: " + err.Error()}
	}
	return nil
}
