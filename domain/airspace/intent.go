package airspace

import (
	"maps"
	"slices"
	"time"

	"github.com/skyledger/skyledger/domain/cow"
	"github.com/skyledger/skyledger/domain/geo"
	"github.com/skyledger/skyledger/events"
)

// lateArrival is how long after it was sent an unanswered request may still reach the DSS.
const lateArrival = time.Minute

// exchange is what a tenant knows of the DSS and of other providers.
type exchange struct {
	// Peers are by their ids in the DSS, and Intents and Deviations by plan.
	Peers      cow.Map[*Peer]
	Intents    cow.Map[[]*Intent]
	Deviations cow.Map[*Deviation]
	// Exchanged means that the tenant has ever taken part.
	Exchanged bool

	peerVolumes geo.Index[*peerVolume]
	intentPlans cow.Map[string] // by intent
}

// Intent is one of our operational intents, for as long as the DSS may hold it or a subscriber has yet to hear of it.
type Intent struct {
	events.OfPlan
	// Revision is that of the last event that told of the DSS.
	Revision int64

	// Reference is nil while the DSS is not known to hold the intent. Details and Source belong to that version.
	Reference *events.Reference
	Details   events.IntentDetails
	Source    string
	// Ended means that it has left the DSS. Its id is not used again.
	Ended bool

	// Proposal is the last one. Sent is the details of the last that had any.
	Proposal     int64
	ProposedAt   time.Time
	Sent         events.IntentDetails
	SentSource   string
	Withdrawing  bool
	Tentative    bool
	Unanswered   bool
	DoubtedUntil time.Time

	// Untold are the subscribers that have yet to hear of Change, the revision of the last publication.
	Untold  []events.Subscriber
	Change  int64
	Readers []string // the peers that have fetched this version
}

// Deviation is where a flight that is off its plan may be.
type Deviation struct {
	Volumes  []events.Volume
	Revision int64
	// Declared means that a person reported it, so that telemetry does not end it.
	Declared bool
}

// Doubtful reports whether the DSS may hold something other than the reference.
func (i *Intent) Doubtful() bool { return i.Unanswered || !i.DoubtedUntil.IsZero() }

// OVN is that of the reference, if there is one.
func (i *Intent) OVN() string {
	if i == nil || i.Reference == nil {
		return ""
	}
	return i.Reference.OVN
}

// Found returns the event for what the DSS has just shown, or nil if that changes nothing.
func (i *Intent) Found(held *events.Reference, asked time.Time) events.Event {
	same := (&Intent{Reference: held}).OVN() == i.OVN()
	if same && !i.Unanswered && (i.DoubtedUntil.IsZero() || asked.Before(i.DoubtedUntil)) {
		return nil
	}
	return &events.IntentFound{OfPlan: i.OfPlan, Reference: held}
}

// Intent returns one of our intents by its id in the DSS, or nil.
func (a *State) Intent(id string) *Intent {
	return firstOf(a.Intents.Get(a.intentPlans.Get(id)), func(i *Intent) bool { return i.IntentID == id })
}

// IntentOf returns the intent of a plan that has not ended, or nil.
func (a *State) IntentOf(planID string) *Intent {
	return firstOf(a.Intents.Get(planID), func(i *Intent) bool { return !i.Ended })
}

func firstOf(intents []*Intent, wanted func(*Intent) bool) *Intent {
	if at := slices.IndexFunc(intents, wanted); at >= 0 {
		return intents[at]
	}
	return nil
}

func (a *State) evolveExchange(e events.Event, r *events.Record) error {
	switch e := e.(type) {
	case *events.PeerAirspaceChanged:
		if err := a.putPeer(e.PeerAirspace); err != nil {
			return err
		}
	case *events.PeerAirspaceRemoved:
		a.removePeer(e.ID)
	case *events.ConformanceChanged:
		if a.Deviations.Delete(a.owner, e.PlanID); e.Volumes != nil && a.Reservations.Get(e.PlanID) != nil {
			a.Deviations.Set(a.owner, e.PlanID, &Deviation{e.Volumes, r.Revision, r.Actor != events.SystemActor})
		}
	case events.IntentEvent:
		intent := Intent{OfPlan: e.Subject()}
		if known := a.Intent(intent.IntentID); known != nil {
			intent = *known
		}
		intent.evolve(e, r)
		a.putIntent(&intent)
	}
	a.Exchanged = true
	a.Airspace.Evolve(e, r)
	return nil
}

func (i *Intent) evolve(e events.Event, r *events.Record) {
	if _, found := e.(*events.IntentFound); found && !r.RecordedAt.Before(i.DoubtedUntil) {
		i.DoubtedUntil = time.Time{}
	}
	lose := func() {
		if i.Unanswered {
			i.DoubtedUntil = i.ProposedAt.Add(lateArrival)
		}
	}
	switch e := e.(type) {
	case *events.IntentProposed:
		lose()
		i.Revision, i.Proposal, i.ProposedAt, i.Tentative, i.Unanswered = r.Revision, r.Revision, r.RecordedAt, e.Tentative, true
		if i.Withdrawing = e.State == events.IntentEnded; !i.Withdrawing {
			i.Sent, i.SentSource = e.IntentDetails, e.Source
		}
	case *events.IntentPublished:
		i.Revision, i.Change, i.Unanswered = r.Revision, r.Revision, false
		if i.hold(&e.Reference, i.SentSource); i.Withdrawing {
			i.hold(nil, "")
		}
		i.Untold = slices.DeleteFunc(slices.Clone(i.Untold), func(old events.Subscriber) bool {
			return slices.ContainsFunc(e.Subscribers, func(s events.Subscriber) bool { return s.URL == old.URL })
		})
		i.Untold = append(i.Untold, e.Subscribers...)
	case *events.IntentRefused:
		i.Revision, i.Unanswered, i.Tentative = r.Revision, false, false
	case *events.IntentFound:
		lose()
		i.Revision, i.Unanswered, i.Tentative = r.Revision, false, false
		// Whichever proposal the DSS took, the last one covers all that is approved. With no source, it is published again.
		if (&Intent{Reference: e.Reference}).OVN() != i.OVN() {
			i.hold(e.Reference, "")
		}
	case *events.IntentDisclosed:
		i.Readers = append(slices.Clip(i.Readers), e.Peer)
	case *events.PeerNotified:
		i.Untold = slices.DeleteFunc(slices.Clone(i.Untold), func(s events.Subscriber) bool { return s.URL == e.URL && e.Change == i.Change })
	}
}

func (i *Intent) hold(reference *events.Reference, source string) {
	i.Reference, i.Source, i.Details, i.Readers, i.Ended = reference, source, i.Sent, nil, i.Ended || reference == nil
	if reference != nil && !reference.State.OffNominal() {
		i.Details.Volumes, i.Details.OffNominal = slices.Concat(i.Sent.Volumes, i.Sent.OffNominal), nil
	}
}

func (a *State) putIntent(intent *Intent) {
	all := slices.DeleteFunc(slices.Clone(a.Intents.Get(intent.PlanID)), func(i *Intent) bool { return i.IntentID == intent.IntentID })
	if a.intentPlans.Delete(a.owner, intent.IntentID); intent.Reference != nil || intent.Doubtful() || len(intent.Untold) > 0 {
		all = append(all, intent)
		a.intentPlans.Set(a.owner, intent.IntentID, intent.PlanID)
	}
	if a.Intents.Delete(a.owner, intent.PlanID); len(all) > 0 {
		a.Intents.Set(a.owner, intent.PlanID, all)
	}
}

// confirmIntent notes that the approval which a plan's intent waited for has been given.
func (a *State) confirmIntent(planID string) {
	if intent := a.IntentOf(planID); intent != nil && intent.Tentative {
		confirmed := *intent
		confirmed.Tentative = false
		a.putIntent(&confirmed)
	}
}

type savedExchange struct {
	Peers      []events.PeerAirspace `json:",omitempty"`
	Intents    []*Intent             `json:",omitempty"`
	Deviations map[string]*Deviation `json:",omitempty"`
	Exchanged  bool                  `json:",omitempty"`
}

func (a *State) saveExchange() savedExchange {
	s := savedExchange{Intents: slices.Concat(byID(&a.Intents)...), Deviations: maps.Collect(a.Deviations.All()), Exchanged: a.Exchanged}
	for _, peer := range byID(&a.Peers) {
		s.Peers = append(s.Peers, peer.PeerAirspace)
	}
	return s
}

func (a *State) restoreExchange(s savedExchange) error {
	a.Exchanged = s.Exchanged
	for _, intent := range s.Intents {
		a.putIntent(intent)
	}
	for id, deviation := range s.Deviations {
		a.Deviations.Set(a.owner, id, deviation)
	}
	for _, peer := range s.Peers {
		if err := a.putPeer(peer); err != nil {
			return err
		}
	}
	return nil
}
