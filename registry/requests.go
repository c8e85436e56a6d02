package registry

import (
	"maps"
	"time"

	"github.com/skyledger/skyledger/events"
)

// keyLifetime is how long an Idempotency-Key is remembered. It runs on the log's times, so all nodes forget alike.
const keyLifetime = 7 * 24 * time.Hour

// Request is what a request with an Idempotency-Key has written.
type Request struct {
	Hash    string
	Written map[events.Stream]int64 // the last revision in each stream
}

type requestKey struct{ actor, key string }

type keyUse struct {
	requestKey
	at time.Time
}

// Request returns what an actor's key has written, which is zero when that is nothing.
// Keys are recorded behind their tenant's id, since actors are not unique across tenants.
func (r *Registry) Request(actor, key string) Request {
	r.mu.RLock()
	defer r.mu.RUnlock()
	if request := r.requests[requestKey{actor, key}]; request != nil {
		return Request{request.Hash, maps.Clone(request.Written)}
	}
	return Request{}
}

func (r *Registry) noteRequest(record *events.Record) {
	for len(r.keyed) > 0 && record.RecordedAt.Sub(r.keyed[0].at) > keyLifetime {
		delete(r.requests, r.keyed[0].requestKey)
		r.keyed = r.keyed[1:]
	}
	if record.IdempotencyKey == "" {
		return
	}
	key := requestKey{record.Actor, record.IdempotencyKey}
	if r.requests[key] == nil {
		r.requests[key] = &Request{Hash: record.RequestHash, Written: map[events.Stream]int64{}}
		r.keyed = append(r.keyed, keyUse{key, record.RecordedAt})
	}
	r.requests[key].Written[record.Stream] = record.Revision
}
