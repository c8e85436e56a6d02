package alerting

import (
	"slices"

	"github.com/skyledger/skyledger/domain"
	"github.com/skyledger/skyledger/domain/airspace"
	"github.com/skyledger/skyledger/events"
	"github.com/skyledger/skyledger/events/point"
)

// allRules lists every alert rule. Each is in a file named rule_*.go, and rule_altitude.go is the shortest example.
// Add a new rule at the end: a point's incidents are numbered in this order.
var allRules = []rule{
	fenceRule{}, routeRule{}, lostAirspaceRule{}, altitudeRule{}, unauthorizedRule{},
	batteryRule{}, linkLostRule{}, thresholdRule{}, deviceAlarmRule{}, visitRule{},
	heightUnknownRule{}, emergencyRule{}, closureRule{}, encounterRule{},
}

// rule is one reason for an alert. It embeds ruleDefaults, and implements only the methods that it needs.
//
// A rule keeps no state, and its answers depend on its arguments alone. That is what lets the
// decider replay it over late points. Fixes are the device's recent positions before p.
type rule interface {
	spec() ruleSpec
	// owns reports whether an incident is this rule's. The first rule in allRules that says so has it.
	owns(incident *events.Incident) bool

	// check calls c.report for each way in which p breaks the rule.
	check(c *checker, fixes recentFixes, p *point.Point)
	// confirms reports whether p gives an alert to an incident that has none yet. Found is p's own violation, or nil.
	confirms(c *checker, incident *events.Incident, found *violation, fixes recentFixes, p *point.Point) bool
	// verdict is what a point that does not break the rule says about an open incident.
	verdict(c *checker, incident *events.Incident, fixes recentFixes, p *point.Point) verdict
	// endedOnTheWay reports whether an incident was over before p, even if p breaks the rule again.
	endedOnTheWay(c *checker, incident *events.Incident, fixes recentFixes, p *point.Point) bool
	// expire ends an incident whose fence, plan or terms have ceased to apply. By is in the device's
	// time, and judged is the time whose tenant rules count. Both points and the timer call it.
	expire(c *checker, incident *events.Incident, by, judged int64)

	// needsTimer reports whether tick could open an incident for a device as it stands.
	needsTimer(device *airspace.Device, state *State) bool
	// tick opens and ends incidents as the server's time passes.
	tick(d *Decider, limits SilenceLimits, clock Clock)
	// heard is told of a device's new points, in the order of the track, once they have been checked.
	heard(d *Decider, points []*point.Point)
}

// ruleSpec is what the decider and the API need to know about a rule.
type ruleSpec struct {
	types    []events.AlertType
	severity domain.Severity // a tenant's own rule states its severity itself
	// timed means that the server's clock decides the rule, through needsTimer, tick and heard.
	// Points are not checked against it, and late ones do not correct its incidents.
	timed bool
	// endsAtOnce means that the verdict is never calm, which lets a correction read less of the track.
	endsAtOnce bool
}

// ruleDefaults is a rule that does nothing.
type ruleDefaults struct{}

func (ruleDefaults) spec() ruleSpec                                  { return ruleSpec{} }
func (ruleDefaults) owns(*events.Incident) bool                      { return false }
func (ruleDefaults) check(*checker, recentFixes, *point.Point)       {}
func (ruleDefaults) expire(*checker, *events.Incident, int64, int64) {}
func (ruleDefaults) needsTimer(*airspace.Device, *State) bool        { return false }
func (ruleDefaults) tick(*Decider, SilenceLimits, Clock)             {}
func (ruleDefaults) heard(*Decider, []*point.Point)                  {}

func (ruleDefaults) confirms(*checker, *events.Incident, *violation, recentFixes, *point.Point) bool {
	return false
}

func (ruleDefaults) verdict(*checker, *events.Incident, recentFixes, *point.Point) verdict {
	return noEvidence
}

func (ruleDefaults) endedOnTheWay(*checker, *events.Incident, recentFixes, *point.Point) bool {
	return false
}

var (
	pointRules = slices.DeleteFunc(slices.Clone(allRules), func(r rule) bool { return r.spec().timed })
	timedRules = slices.DeleteFunc(slices.Clone(allRules), func(r rule) bool { return !r.spec().timed })
)

// Types returns every type of alert.
func Types() (types []events.AlertType) {
	for _, r := range allRules {
		for _, t := range r.spec().types {
			if !slices.Contains(types, t) {
				types = append(types, t)
			}
		}
	}
	return types
}

// ruleOf returns an incident's rule. An incident that a newer version opened has none, and is left as it is.
func ruleOf(incident *events.Incident) rule {
	for _, r := range allRules {
		if r.owns(incident) {
			return r
		}
	}
	return ruleDefaults{}
}

// ofPoints reports whether an incident follows from the track, so that late points may correct it.
func ofPoints(incident *events.Incident) bool {
	return !slices.ContainsFunc(timedRules, func(r rule) bool { return r.owns(incident) })
}

// recordSeverity writes a rule's severity into its new incident, since an alert is built from events alone.
func recordSeverity(incident *events.Incident) {
	if incident.RuleID == "" && domain.SeverityOf(incident) != domain.Critical && ruleOf(incident).spec().severity == domain.Critical {
		incident.Critical = true
	}
}

// verdict is what a point that does not break an incident's rule says about that incident.
type verdict int

const (
	noEvidence verdict = iota // the point lacks the readings to tell
	weaklyCalm                // it is calm, but noise could have made it so
	calm                      // it counts towards the end of the incident
	ended                     // the incident is over at once
)

// An incident ends after this many calm points, spanning this long, so that jitter on an edge is one incident.
const (
	exitFixes = 3
	exitSpan  = 10 * second
)

// ends reports whether this verdict ends an incident, as the last of a run of points out of breach.
func (v verdict) ends(fixes, span int64) bool {
	return v == ended || v == calm && fixes >= exitFixes && span >= exitSpan || fixes >= steadyFixes && span >= steadyExitSpan
}

// The reasons for which an incident clears.
const (
	clearedEnded       = "ended"
	clearedFenceLifted = "fence_lifted"
	clearedPlanClosed  = "plan_closed"
	clearedHeard       = "heard_again"
	clearedRuleChanged = "rule_changed"
)

func end(incident *events.Incident, at int64, reason string) {
	noteDeparture(incident)
	incident.ClearedAt, incident.ClearReason = at, reason
	incident.CalmFixes, incident.CalmSince = 0, 0
}
