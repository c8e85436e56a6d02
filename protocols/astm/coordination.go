package astm

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"slices"

	"github.com/skyledger/skyledger/events"
)

const (
	intentRefs     = "/dss/v1/operational_intent_references/"
	constraintRefs = "/dss/v1/constraint_references/"
)

// Search lists the intents and constraints that the DSS has in an area. Each has only its reference.
func (c *Client) Search(ctx context.Context, area Volume) ([]events.PeerAirspace, error) {
	var found struct {
		Intents     []Reference `json:"operational_intent_references"`
		Constraints []Reference `json:"constraint_references"`
	}
	query := map[string]Volume{"area_of_interest": area}
	if err := c.callDSS(ctx, http.MethodPost, intentRefs+"query", ScopeCoordination, query, &found); err != nil {
		return nil, err
	}
	err := c.callDSS(ctx, http.MethodPost, constraintRefs+"query", ScopeReadConstraints, query, &found)
	return listed(found.Intents, found.Constraints), err
}

// Find returns the DSS's reference to an intent or a constraint, or nil if it has none.
func (c *Client) Find(ctx context.Context, id string, constraint bool) (*events.Reference, error) {
	var found struct {
		Intent     Reference `json:"operational_intent_reference"`
		Constraint Reference `json:"constraint_reference"`
	}
	path, scope, reference := intentRefs, ScopeCoordination, &found.Intent
	if constraint {
		path, scope, reference = constraintRefs, ScopeReadConstraints, &found.Constraint
	}
	switch err := c.callDSS(ctx, http.MethodGet, path+url.PathEscape(id), scope, nil, &found); {
	case NotFound(err):
		return nil, nil
	case err != nil:
		return nil, err
	case reference.ID != id:
		return nil, errors.New("its answer has no reference")
	}
	return new(reference.stored()), nil
}

// Publish creates an intent in the DSS, replaces the version that has an OVN, or removes that version if the intent has ended.
// The key has the OVNs of all that the intent was checked against.
func (c *Client) Publish(ctx context.Context, id, ovn string, details events.IntentDetails, key []string) (events.Reference, []events.Subscriber, error) {
	method, path, scopes := http.MethodPut, intentRefs+id, ScopeCoordination+" "+ScopeReadConstraints
	if ovn != "" {
		path += "/" + url.PathEscape(ovn)
	}
	var body any = map[string]any{
		"extents": VolumesOf(slices.Concat(details.Volumes, details.OffNominal)), "key": append([]string{}, key...), "state": details.State,
		"uss_base_url": c.URL, "new_subscription": map[string]any{"uss_base_url": c.URL, "notify_for_constraints": true},
	}
	if details.State == events.IntentEnded {
		method, body = http.MethodDelete, nil
	} else if details.State.OffNominal() {
		scopes += " " + ScopeConformance
	}
	var answer struct {
		Reference   Reference `json:"operational_intent_reference"`
		Subscribers []struct {
			URL           string         `json:"uss_base_url"`
			Subscriptions []subscription `json:"subscriptions"`
		} `json:"subscribers"`
	}
	err := c.callDSS(ctx, method, path, scopes, body, &answer)
	if err == nil && (answer.Reference.ID != id || answer.Reference.OVN == "") {
		err = errors.New("its answer has no reference")
	}
	var subscribers []events.Subscriber
	for _, s := range answer.Subscribers {
		if s.URL == c.URL {
			continue
		}
		subscriber := events.Subscriber{URL: s.URL, Subscriptions: map[string]int64{}}
		for _, one := range s.Subscriptions {
			subscriber.Subscriptions[one.ID] = one.Index
		}
		subscribers = append(subscribers, subscriber)
	}
	return answer.Reference.stored(), subscribers, err
}

// ErrOutdated says that a peer shows an older version than the DSS has.
var ErrOutdated = errors.New("it shows an older version than the DSS has")

// Fetch gets from its manager the details of something that the DSS lists.
func (c *Client) Fetch(ctx context.Context, listed events.PeerAirspace) (events.PeerAirspace, error) {
	var answer Notice
	r, path, scope, entity := listed.Reference, "/uss/v1/operational_intents/", ScopeCoordination, &answer.Intent
	if listed.Constraint {
		path, scope, entity = "/uss/v1/constraints/", ScopeReadConstraints, &answer.Constraint
	}
	if err := c.callPeer(ctx, http.MethodGet, r.URL, path+url.PathEscape(r.ID), scope, nil, &answer); err != nil {
		return listed, err
	}
	fetched, err := (*entity).Stored(r.ID, listed.Constraint)
	// Whose it is, is for the DSS to say.
	fetched.Reference.Manager, fetched.Reference.URL = r.Manager, r.URL
	if err == nil && fetched.Reference.Version < r.Version {
		err = ErrOutdated
	}
	return fetched, err
}

// Notify tells a subscriber of one of our intents, which is nil if it has ended.
func (c *Client) Notify(ctx context.Context, to events.Subscriber, id string, intent *Entity) error {
	notice := Notice{IntentID: id, Intent: intent, Subscriptions: subscriptionsOf(to)}
	return c.callPeer(ctx, http.MethodPost, to.URL, "/uss/v1/operational_intents", ScopeCoordination, notice, nil)
}
