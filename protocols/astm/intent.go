package astm

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/google/uuid"

	"github.com/skyledger/skyledger/events"
)

// Reference is the DSS's entry for an operational intent or a constraint.
type Reference struct {
	ID             string             `json:"id"`
	Manager        string             `json:"manager"`
	URL            string             `json:"uss_base_url"`
	Version        int64              `json:"version"`
	OVN            string             `json:"ovn,omitempty"`
	State          events.IntentState `json:"state,omitempty"`
	Availability   string             `json:"uss_availability"`
	SubscriptionID string             `json:"subscription_id,omitempty"`
	Start          Time               `json:"time_start"`
	End            Time               `json:"time_end"`
}

// Down is the availability of a provider that the authority has declared to be out of service.
const Down = "Down"

func (r Reference) stored() events.Reference {
	return events.Reference{
		ID: r.ID, Manager: r.Manager, URL: r.URL, Version: r.Version, OVN: r.OVN, State: r.State,
		Availability: r.Availability, SubscriptionID: r.SubscriptionID, Start: r.Start.Value.UTC(), End: r.End.Value.UTC(),
	}
}

func listed(intents, constraints []Reference) (all []events.PeerAirspace) {
	for i, r := range slices.Concat(intents, constraints) {
		all = append(all, events.PeerAirspace{Reference: r.stored(), Constraint: i >= len(intents)})
	}
	return all
}

// Entity is an operational intent or a constraint, as its manager shows it.
type Entity struct {
	Reference Reference `json:"reference"`
	Details   struct {
		Volumes    []Volume `json:"volumes"`
		OffNominal []Volume `json:"off_nominal_volumes"`
		Priority   int      `json:"priority"`
		Type       string   `json:"type,omitempty"`
	} `json:"details"`
}

// IntentOf shows one of our intents.
func IntentOf(r events.Reference, details events.IntentDetails) *Entity {
	e := &Entity{Reference: Reference{r.ID, r.Manager, r.URL, r.Version, r.OVN, r.State, cmp.Or(r.Availability, "Unknown"), r.SubscriptionID, TimeOf(r.Start), TimeOf(r.End)}}
	e.Details.Volumes, e.Details.OffNominal, e.Details.Priority = VolumesOf(details.Volumes), VolumesOf(details.OffNominal), details.Priority
	return e
}

// The standard's bound on the vertices of an entity, and ours on any of its texts.
const (
	maxVertices  = 10_000
	maxTextBytes = 1000
)

// Stored checks what a peer has sent as the entity with some id.
func (e *Entity) Stored(id string, constraint bool) (p events.PeerAirspace, err error) {
	if e == nil {
		return p, errors.New("it has no details")
	}
	r, vertices := e.Reference, 0
	for _, v := range slices.Concat(e.Details.Volumes, e.Details.OffNominal) {
		if vertices++; v.Space.Polygon != nil {
			vertices += len(v.Space.Polygon.Vertices) - 1
		}
	}
	switch {
	case r.ID != id || uuid.Validate(id) != nil:
		return p, fmt.Errorf("its id, %.40q, is not the expected UUID", r.ID)
	case r.OVN == "" || r.Manager == "" || r.URL == "":
		return p, errors.New("its reference needs an ovn, a manager and a uss_base_url")
	case max(len(r.OVN), len(r.Manager), len(r.URL), len(r.Availability), len(r.SubscriptionID), len(e.Details.Type)) > maxTextBytes:
		return p, fmt.Errorf("one of its texts is longer than %d bytes", maxTextBytes)
	case !constraint && r.State != events.IntentAccepted && r.State != events.IntentActivated && !r.State.OffNominal():
		return p, fmt.Errorf("%.40q is not the state of an operational intent", r.State)
	case vertices < 1 || vertices > maxVertices:
		return p, fmt.Errorf("it needs volumes, with at most %d vertices in all", maxVertices)
	case constraint:
		r.State = ""
	}
	p = events.PeerAirspace{Reference: r.stored(), Constraint: constraint, Type: e.Details.Type, IntentDetails: events.IntentDetails{State: r.State, Priority: e.Details.Priority}}
	if p.Volumes, err = StoredVolumes(e.Details.Volumes); err == nil {
		p.OffNominal, err = StoredVolumes(e.Details.OffNominal)
	}
	return p, err
}

// Notice tells a subscriber of an intent or a constraint. Without the entity itself, it says that it is gone.
type Notice struct {
	IntentID      string         `json:"operational_intent_id,omitempty"`
	Intent        *Entity        `json:"operational_intent,omitempty"`
	ConstraintID  string         `json:"constraint_id,omitempty"`
	Constraint    *Entity        `json:"constraint,omitempty"`
	Subscriptions []subscription `json:"subscriptions"`
}

type subscription struct {
	ID    string `json:"subscription_id"`
	Index int64  `json:"notification_index"`
}

func subscriptionsOf(s events.Subscriber) (all []subscription) {
	for _, id := range slices.Sorted(maps.Keys(s.Subscriptions)) {
		all = append(all, subscription{id, s.Subscriptions[id]})
	}
	return all
}
