package registry

import (
	"maps"

	"github.com/skyledger/skyledger/events"
)

// Request is what a request with an Idempotency-Key has written.
type Request struct {
	Hash    string
	Written map[events.Stream]int64 // the last revision in each stream
}

type requestKey struct{ actor, key string }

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
	if record.IdempotencyKey == "" {
		return
	}
	key := requestKey{record.Actor, record.IdempotencyKey}
	if r.requests[key] == nil {
		r.requests[key] = &Request{Hash: record.RequestHash, Written: map[events.Stream]int64{}}
	}
	r.requests[key].Written[record.Stream] = record.Revision
}
