package registry

import (
	"bytes"
	"context"
	"encoding/gob"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"

	"github.com/klauspost/compress/s2"

	"github.com/skyledger/skyledger/domain"
	"github.com/skyledger/skyledger/domain/airspace"
	"github.com/skyledger/skyledger/domain/journal"
	"github.com/skyledger/skyledger/events"
	"github.com/skyledger/skyledger/events/store"
)

const (
	// snapshotFormat is raised whenever a snapshot, or a page that it names, would be written differently.
	snapshotFormat = 5
	// chunkBytes is well within what every backend takes as one value.
	chunkBytes = 512 << 10
)

// snapshot is the whole registry at one mark. It holds hashes of tokens and passwords, and sealed keys,
// so it is stored only beside the log, which has them too.
type snapshot struct {
	Tenants  map[string][]byte
	Tokens   []savedToken
	Rivals   []savedBearer
	Requests []byte
	Webhooks map[events.Stream]domain.Webhook
	Parked   []store.ParkedStream
}

type savedToken struct {
	Hash       tokenHash
	Credential credential
}

// savedBearer is one of several devices that took the same identifier.
type savedBearer struct {
	Key    identifierKey
	Sender Sender
	Since  events.Position
}

// header describes the snapshot in one of two slots. They are written in turn, so that a crash leaves one whole.
type header struct {
	Format  int
	Release string
	Mark    events.Mark
	Digest  string
	Chunks  int

	slot int
}

func headerKey(slot int) string       { return fmt.Sprintf("registry/snapshot/%d", slot) }
func chunkKey(slot, chunk int) string { return fmt.Sprintf("registry/snapshot/%d/%d", slot, chunk) }

// headers returns both headers, the newer first. One that is not of this release and this log has no chunks.
func (r *Registry) headers(ctx context.Context) (headers [2]header, err error) {
	for slot := range headers {
		var h header
		stored, err := r.log.Get(ctx, headerKey(slot))
		usable := err == nil && json.Unmarshal(stored, &h) == nil && h.Format == snapshotFormat && h.Release == r.Release
		if usable {
			// A start must not depend on the archive, and it can do without the snapshot.
			if usable, err = r.log.Holds(store.RecentOnly(ctx), h.Mark); errors.Is(err, store.ErrTrimmed) {
				err = nil
			}
		}
		if err != nil {
			return headers, err
		} else if usable {
			headers[slot] = h
		}
		headers[slot].slot = slot
	}
	if headers[0].Mark.Position.Before(headers[1].Mark.Position) {
		slices.Reverse(headers[:])
	}
	return headers, nil
}

// capture takes the registry as it is when no tenant has a backlog. Encoding it, which takes longer, is left to the function that it returns.
func (r *Registry) capture() (encode func() ([]byte, error)) {
	states := map[string]*airspace.State{}
	for id, t := range r.tenants.Load().All() {
		states[id] = t.state.Load()
	}
	r.mu.RLock()
	defer r.mu.RUnlock()
	s, requests := snapshot{Tenants: map[string][]byte{}, Webhooks: maps.Clone(r.webhooks), Parked: r.parking.List()}, r.requests
	for key, bearers := range r.bearers {
		for i := 0; len(bearers) > 1 && i < len(bearers); i++ {
			s.Rivals = append(s.Rivals, savedBearer{key, Sender{bearers[i].device.TenantID, bearers[i].device.ID}, bearers[i].since})
		}
	}
	return func() (data []byte, err error) {
		for id, a := range states {
			if s.Tenants[id], err = a.Snapshot(); err != nil {
				return nil, err
			}
		}
		s.Tokens = r.tokensInForce(states)
		if s.Requests, err = json.Marshal(requests); err != nil {
			return nil, err
		}
		var buf bytes.Buffer
		err = gob.NewEncoder(&buf).Encode(s)
		return buf.Bytes(), err
	}
}

// loadSnapshot fills an empty registry from the newest snapshot that is whole and of this log, if there is one.
func (r *Registry) loadSnapshot(ctx context.Context) error {
	headers, err := r.headers(ctx)
	for i := 0; err == nil && i < len(headers) && headers[i].Chunks > 0; i++ {
		var data []byte
		for chunk := range headers[i].Chunks {
			part, err := r.log.Get(ctx, chunkKey(headers[i].slot, chunk))
			if err != nil {
				return err
			}
			data = append(data, part...)
		}
		var s snapshot
		if journal.NameOf(data) != headers[i].Digest {
			continue
		} else if data, err = s2.Decode(nil, data); err != nil || gob.NewDecoder(bytes.NewReader(data)).Decode(&s) != nil {
			return nil
		}
		if mended, err := r.anyMended(ctx, s.Parked); mended || err != nil {
			return err
		}
		if err := r.restore(&s); err != nil {
			slog.Warn("could not use the registry's snapshot; reading the log instead", "error", err)
			return nil
		}
		r.reached, r.saved = headers[i].Mark, saved{mark: headers[i].Mark, digest: headers[i].Digest, size: len(data)}
		return nil
	}
	return err
}

// anyMended reports whether an event that parked its stream can be decoded now. Other streams depend on
// what it says, so the log must then be read from its beginning.
func (r *Registry) anyMended(ctx context.Context, parked []store.ParkedStream) (bool, error) {
	for _, p := range parked {
		records, err := r.log.ReadStream(ctx, p.Stream, p.Revision, 1)
		if err != nil || len(records) == 0 {
			return true, err
		} else if _, err := events.Decode(&records[0]); err == nil {
			return true, nil
		}
	}
	return false, nil
}

// restore changes nothing if it fails.
func (r *Registry) restore(s *snapshot) (err error) {
	var keyed requests
	if err := json.Unmarshal(s.Requests, &keyed); err != nil {
		return err
	}
	states := map[string]*airspace.State{}
	for id, data := range s.Tenants {
		if states[id], err = airspace.Restore(id, data); err != nil {
			return fmt.Errorf("tenant %s: %w", id, err)
		}
	}

	for id, a := range states {
		a.Terrain = r.Terrain
		r.tenant(id).state.Store(a)
	}
	r.mu.Lock()
	r.requests = keyed
	maps.Copy(r.webhooks, s.Webhooks)
	for _, b := range s.Rivals {
		r.bearers[b.Key] = append(r.bearers[b.Key], bearer{states[b.Sender.Tenant].DeviceState(b.Sender.DeviceID).Ref, b.Since})
	}
	r.mu.Unlock()
	for _, a := range states {
		for device := range a.Fleet.Values() {
			r.moveIdentifiers(device.Ref, events.Identifiers{}, device.Identifiers, events.Position{})
			r.noteFormerIdentifiers(device)
		}
	}
	for _, token := range s.Tokens {
		r.tokens.Store(token.Hash, token.Credential)
	}
	r.parking.Restore(s.Parked)
	r.webhookEvents.Update(func(count *int) { *count++ })
	return nil
}
