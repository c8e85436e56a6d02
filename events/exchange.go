package events

import "time"

// These events record the exchange with other providers. They go in the tenant's airspace stream,
// so an approval's expected revision also covers what is known of the DSS and of peers.
func init() {
	register(IntentProposed{}, IntentPublished{}, IntentRefused{}, IntentFound{}, IntentDisclosed{}, PeerNotified{}, ConformanceChanged{})
	register(PeerAirspaceChanged{}, PeerAirspaceRemoved{}, PeerReported{})
}

// IntentState is the state of an operational intent, as ASTM F3548 names it.
type IntentState string

// The states. An intent that has ended is no longer in the DSS.
const (
	IntentAccepted      IntentState = "Accepted"
	IntentActivated     IntentState = "Activated"
	IntentNonconforming IntentState = "Nonconforming"
	IntentContingent    IntentState = "Contingent"
	IntentEnded         IntentState = "Ended"
)

// OffNominal reports whether the aircraft is not keeping to its plan.
func (s IntentState) OffNominal() bool { return s == IntentNonconforming || s == IntentContingent }

// IntentDetails is what providers tell each other of a flight. Each volume is a circle, or a polygon without holes,
// and its heights are above the ellipsoid.
type IntentDetails struct {
	State      IntentState `json:"state,omitempty"`
	Priority   int         `json:"priority"`
	Volumes    []Volume    `json:"volumes,omitempty"`
	OffNominal []Volume    `json:"offNominal,omitempty"`
}

// Reference is what the DSS holds of an operational intent or a constraint.
type Reference struct {
	ID      string `json:"id"`
	Manager string `json:"manager"`
	URL     string `json:"url"`
	Version int64  `json:"version"`
	// OVN proves to the DSS that a provider has seen this version.
	OVN            string      `json:"ovn"`
	State          IntentState `json:"state,omitempty"`
	Availability   string      `json:"availability,omitempty"`
	SubscriptionID string      `json:"subscriptionId,omitempty"`
	Start          time.Time   `json:"start"`
	End            time.Time   `json:"end"`
}

// Subscriber is a provider that must be told of a change, with the index of each of its subscriptions.
type Subscriber struct {
	URL           string           `json:"url"`
	Subscriptions map[string]int64 `json:"subscriptions"`
}

// OfPlan names the plan that an event concerns, and the operational intent. A plan that is approved again gets a new one.
type OfPlan struct {
	PlanID   string `json:"planId"`
	IntentID string `json:"intentId,omitempty"`
}

// Subject returns both ids.
func (e OfPlan) Subject() OfPlan { return e }

// IntentEvent is any event that has an OfPlan.
type IntentEvent interface{ Subject() OfPlan }

// IntentProposed is written before a change is sent to the DSS, so that a crash cannot hide the change.
type IntentProposed struct {
	OfPlan
	// Source says what the details were made from. It is empty if they hold both a flight's old route and its new one.
	Source string `json:"source,omitempty"`
	// Tentative means that an approval is waiting for the DSS.
	Tentative bool `json:"tentative,omitempty"`
	IntentDetails
}

// IntentPublished says that the DSS has taken the last proposal.
type IntentPublished struct {
	OfPlan
	Reference   Reference    `json:"reference"`
	Subscribers []Subscriber `json:"subscribers,omitempty"`
}

// IntentRefused says that the DSS has not.
type IntentRefused struct {
	OfPlan
	Grounds
}

// IntentFound is what the DSS held when it was asked after a lost answer. Without a reference, it held nothing.
type IntentFound struct {
	OfPlan
	Reference *Reference `json:"reference,omitempty"`
}

// IntentDisclosed says that a peer has fetched a version of an intent for the first time.
type IntentDisclosed struct {
	OfPlan
	Version int64  `json:"version"`
	Peer    string `json:"peer"`
}

// PeerNotified says that a subscriber has been told of a change, or else why the attempts were given up.
type PeerNotified struct {
	OfPlan
	// Change is the revision of the IntentPublished.
	Change  int64  `json:"change"`
	URL     string `json:"url"`
	Failure string `json:"failure,omitempty"`
}

// ConformanceChanged gives the airspace that a flight off its plan may be in. Without volumes, the flight is back on its plan.
type ConformanceChanged struct {
	OfPlan
	Volumes []Volume `json:"volumes,omitempty"`
}

// PeerAirspace is another provider's operational intent or constraint.
type PeerAirspace struct {
	Reference  Reference `json:"reference"`
	Constraint bool      `json:"constraint,omitempty"`
	Type       string    `json:"type,omitempty"` // of a constraint, in its manager's words
	IntentDetails
}

// PeerAirspaceChanged records what a peer has sent, or what was fetched from it.
type PeerAirspaceChanged struct{ PeerAirspace }

// PeerAirspaceRemoved says that a peer's intent or constraint has left the DSS, or has passed.
type PeerAirspaceRemoved struct {
	ID string `json:"id"`
}

// PeerReported is a peer's complaint about an exchange with us.
type PeerReported struct {
	ReportID string `json:"reportId"`
	Peer     string `json:"peer"`
	Method   string `json:"method,omitempty"`
	URL      string `json:"url,omitempty"`
	Problem  string `json:"problem,omitempty"`
}
