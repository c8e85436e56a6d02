// Package dssstandin is a DSS and its token server, for tests. It behaves as InterUSS's DSS does in what Skyledger relies on:
// versions, keys, implicit subscriptions and service areas. Like that one, it knows only roughly where a volume is.
package dssstandin

import (
	"crypto/rand"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/google/uuid"

	"github.com/skyledger/skyledger/domain/geo"
	"github.com/skyledger/skyledger/events"
	"github.com/skyledger/skyledger/protocols/astm"
)

// cellM is how near two volumes must be for the DSS to take them to meet.
const cellM = 600

type object = map[string]any

// Fault is what goes wrong with a request.
type Fault int

// The faults.
const (
	None        Fault = iota
	LoseRequest       // it is never carried out
	LoseAnswer        // it is, and the caller never learns
	Delay             // the caller gives up, and it is carried out at Release
)

// DSS is a running stand-in.
type DSS struct {
	*httptest.Server

	lock     sync.Mutex
	fault    func(provider string, r *http.Request) Fault
	delayed  []func()
	entities map[string]*entity
	areas    map[string]*serviceArea
}

// entity is an operational intent, with its implicit subscription, or else a constraint.
type entity struct {
	astm.Reference
	extent
	constraint bool
	notified   int
}

type extent struct {
	geo.Box
	lowM, highM float64
	from, until time.Time
}

func extentOf(volumes []astm.Volume) (e extent, valid bool) {
	stored, err := astm.StoredVolumes(volumes)
	for i, v := range stored {
		shape, _ := geo.ShapeOf(v.Footprint, 0) // it has been checked
		if i == 0 {
			e = extent{shape.Box(), v.Floor.M, v.Ceiling.M, v.Start, v.End}
		}
		e = extent{e.Union(shape.Box()), min(e.lowM, v.Floor.M), max(e.highM, v.Ceiling.M),
			slices.MinFunc([]time.Time{e.from, v.Start}, time.Time.Compare), slices.MaxFunc([]time.Time{e.until, v.End}, time.Time.Compare)}
	}
	return e, err == nil && len(stored) > 0 && e.until.After(time.Now())
}

func (e extent) meets(o extent) bool {
	return e.Widen(cellM).Overlaps(o.Box) && e.lowM <= o.highM && o.lowM <= e.highM && !e.from.After(o.until) && !o.from.After(e.until)
}

// Start serves on a loopback port until Close.
func Start() *DSS {
	d, mux := &DSS{entities: map[string]*entity{}, areas: map[string]*serviceArea{}}, http.NewServeMux()
	key() // making it can take longer than a caller waits for a token
	routeAuth(mux)
	const intents, constraints = "/dss/v1/operational_intent_references/", "/dss/v1/constraint_references/"
	for path, scope := range map[string]string{intents: astm.ScopeCoordination, constraints: astm.ScopeReadConstraints} {
		d.handle(mux, "POST "+path+"query", scope, d.query)
		d.handle(mux, "GET "+path+"{id}", scope, d.get)
	}
	d.handle(mux, "PUT "+intents+"{id}", astm.ScopeCoordination, d.put)
	d.handle(mux, "PUT "+intents+"{id}/{ovn}", astm.ScopeCoordination, d.put)
	d.handle(mux, "DELETE "+intents+"{id}/{ovn}", astm.ScopeCoordination, d.remove)
	d.routeAreas(mux)
	d.Server = httptest.NewServer(mux)
	return d
}

// Disturb has a function choose each request's fault. It runs with no lock held, so it may kill a process.
func (d *DSS) Disturb(fault func(provider string, r *http.Request) Fault) {
	d.lock.Lock()
	defer d.lock.Unlock()
	d.fault = fault
}

// Release carries out the requests that were delayed.
func (d *DSS) Release() {
	d.lock.Lock()
	defer d.lock.Unlock()
	for _, request := range d.delayed {
		request()
	}
	d.delayed = nil
}

// Intents lists the operational intents.
func (d *DSS) Intents() (all []astm.Reference) {
	d.lock.Lock()
	defer d.lock.Unlock()
	for _, e := range d.entities {
		if !e.constraint {
			all = append(all, e.Reference)
		}
	}
	return all
}

// Add lists what a made-up provider has, and gives its reference an id and an OVN. Without a state, it is a constraint.
func (d *DSS) Add(shown *astm.Entity) {
	d.lock.Lock()
	defer d.lock.Unlock()
	where, _ := extentOf(shown.Details.Volumes)
	r := &shown.Reference
	r.ID, r.OVN, r.Version, r.SubscriptionID, r.Start, r.End = uuid.NewString(), rand.Text(), 1, uuid.NewString(), astm.TimeOf(where.from), astm.TimeOf(where.until)
	d.entities[r.ID] = &entity{Reference: *r, extent: where, constraint: r.State == ""}
}

// Drop removes anybody's intent or constraint, and tells nobody.
func (d *DSS) Drop(id string) {
	d.lock.Lock()
	defer d.lock.Unlock()
	delete(d.entities, id)
}

type request struct {
	*http.Request
	provider string
	scopes   []string
	body     struct {
		Area         astm.Volume        `json:"area_of_interest"`
		Extents      json.RawMessage    `json:"extents"`
		Key          []string           `json:"key"`
		State        events.IntentState `json:"state"`
		URL          string             `json:"uss_base_url"`
		Subscription *struct{}          `json:"new_subscription"`
	}
}

func (r *request) constraints() bool { return strings.Contains(r.URL.Path, "constraint") }

func write(w http.ResponseWriter, status int, body any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // the caller may have been killed
}

func refuse(status int, message string) (int, object) { return status, object{"message": message} }

func (d *DSS) handle(mux *http.ServeMux, pattern, scope string, handler func(*request) (int, object)) {
	mux.HandleFunc(pattern, func(w http.ResponseWriter, raw *http.Request) {
		r := &request{Request: raw}
		if r.provider, r.scopes = callerOf(raw, scope); r.provider == "" {
			write(w, http.StatusForbidden, object{"message": "the token needs the scope " + scope})
			return
		}
		_ = json.NewDecoder(raw.Body).Decode(&r.body) // what is missing is refused later
		d.lock.Lock()
		choose, fault := d.fault, None
		d.lock.Unlock()
		if choose != nil {
			fault = choose(r.provider, raw)
		}
		d.lock.Lock()
		defer d.lock.Unlock()
		switch fault {
		case None:
			status, body := handler(r)
			write(w, status, body)
			return
		case LoseAnswer:
			handler(r)
		case Delay:
			d.delayed = append(d.delayed, func() { handler(r) })
		}
		write(w, http.StatusGatewayTimeout, object{"message": "no answer came"})
	})
}

// shownTo keeps an OVN from all but its manager.
func (e *entity) shownTo(provider string) astm.Reference {
	shown := e.Reference
	if provider != e.Manager {
		shown.OVN = "Available from USS"
	}
	return shown
}

func (d *DSS) query(r *request) (int, object) {
	area, valid := extentOf([]astm.Volume{r.body.Area})
	if !valid {
		return refuse(http.StatusBadRequest, "the area is not valid")
	}
	found := []astm.Reference{}
	for _, e := range d.entities {
		if e.constraint == r.constraints() && e.meets(area) {
			found = append(found, e.shownTo(r.provider))
		}
	}
	if r.constraints() {
		return http.StatusOK, object{"constraint_references": found}
	}
	return http.StatusOK, object{"operational_intent_references": found}
}

func (d *DSS) get(r *request) (int, object) {
	e := d.entities[r.PathValue("id")]
	if e == nil || e.constraint != r.constraints() {
		return refuse(http.StatusNotFound, "not found")
	} else if e.constraint {
		return http.StatusOK, object{"constraint_reference": e.shownTo(r.provider)}
	}
	return http.StatusOK, object{"operational_intent_reference": e.shownTo(r.provider)}
}

func (d *DSS) put(r *request) (int, object) {
	var volumes []astm.Volume
	_ = json.Unmarshal(r.body.Extents, &volumes) // none is not valid
	id, ovn, state := r.PathValue("id"), r.PathValue("ovn"), r.body.State
	where, valid := extentOf(volumes)
	old := d.entities[id]
	switch {
	case !valid || r.body.URL == "" || r.body.Subscription == nil || ovn == "" && state != events.IntentAccepted || ovn != "" && old == nil:
		return refuse(http.StatusBadRequest, "the parameters are not valid")
	case old != nil && old.Manager != r.provider || state.OffNominal() && !slices.Contains(r.scopes, astm.ScopeConformance):
		return refuse(http.StatusForbidden, "the caller may not do this")
	case old != nil && old.OVN != ovn:
		return refuse(http.StatusConflict, "it has another version")
	}
	missing := map[bool][]astm.Reference{}
	for _, e := range d.entities {
		ignored := e.Availability == astm.Down && e.State == events.IntentAccepted
		if e != old && !state.OffNominal() && !ignored && e.meets(where) && !slices.Contains(r.body.Key, e.OVN) {
			missing[e.constraint] = append(missing[e.constraint], e.shownTo(r.provider))
		}
	}
	if len(missing) > 0 {
		return http.StatusConflict, object{"message": "keys are missing", "missing_operational_intents": missing[false], "missing_constraints": missing[true]}
	}
	e := &entity{extent: where, Reference: astm.Reference{
		ID: id, Manager: r.provider, URL: r.body.URL, Version: 1, OVN: rand.Text(), State: state, Availability: "Unknown",
		SubscriptionID: uuid.NewString(), Start: astm.TimeOf(where.from), End: astm.TimeOf(where.until),
	}}
	if d.entities[id] = e; old == nil {
		return http.StatusCreated, d.changed(e, where)
	}
	e.Version = old.Version + 1
	return http.StatusOK, d.changed(e, where, old.extent)
}

func (d *DSS) remove(r *request) (int, object) {
	switch e := d.entities[r.PathValue("id")]; {
	case e == nil:
		return refuse(http.StatusNotFound, "not found")
	case e.Manager != r.provider:
		return refuse(http.StatusForbidden, "it is another's")
	case e.OVN != r.PathValue("ovn"):
		return refuse(http.StatusConflict, "it has another version")
	default:
		defer delete(d.entities, e.ID)
		return http.StatusOK, d.changed(e, e.extent)
	}
}

// changed is the answer to a change, with the subscribers whom the caller must tell. Its own subscription is among them.
func (d *DSS) changed(changed *entity, where ...extent) object {
	byURL, subscribers := map[string][]object{}, []object{}
	for _, e := range d.entities {
		if !e.constraint && slices.ContainsFunc(where, e.meets) {
			e.notified++
			byURL[e.URL] = append(byURL[e.URL], object{"subscription_id": e.SubscriptionID, "notification_index": e.notified})
		}
	}
	for url, subscriptions := range byURL {
		subscribers = append(subscribers, object{"uss_base_url": url, "subscriptions": subscriptions})
	}
	return object{"operational_intent_reference": changed.Reference, "subscribers": subscribers}
}
