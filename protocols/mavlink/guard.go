package mavlink

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"time"

	"github.com/skyledger/skyledger/events"
	"github.com/skyledger/skyledger/events/store"
	"github.com/skyledger/skyledger/internal/seal"
)

const (
	// logPatience is how long signed frames wait for a log that may be down, and logRest how long they then do without it.
	logPatience = time.Second
	logRest     = 10 * time.Second
)

// guard admits the frames of a device that has a signing key.
type guard struct {
	key     *Key // nil if it cannot be opened
	kvKey   string
	stamps  stamps
	heardAt int64
}

// openKey returns nil for a key that this node cannot open.
func openKey(secrets *seal.Key, device events.Stream, sealed string) *Key {
	opened, err := secrets.Open([]byte(sealed), string(device))
	if err != nil {
		slog.Error("a device's MAVLink is refused until its signing key is set again", "device", device, "error", err)
		return nil
	}
	return (*Key)(opened)
}

func newGuard(secrets *seal.Key, device events.Stream, sealed string) *guard {
	key := openKey(secrets, device, sealed)
	if key == nil {
		return &guard{}
	}
	// Stamps belong to a key, even if it is removed and set again.
	return &guard{key: key, kvKey: fmt.Sprintf("mavlink/stamps/%s/%x", device, key.digest([]byte("stamps")))}
}

func (g *guard) admit(ctx context.Context, kv store.KV, f *Frame, now int64) error {
	if g.key == nil {
		return errKeyLost
	}
	if err := g.key.verify(f); err != nil {
		return err
	}
	// While this node heard nothing from the device, another node may have accepted newer frames.
	if now-g.heardAt > trustFor {
		g.load(ctx, kv, now)
	}
	g.heardAt = now
	return g.stamps.admit(f, now)
}

func (g *guard) load(ctx context.Context, kv store.KV, now int64) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), logPatience)
	defer cancel()
	var kept stamps
	value, err := kv.Get(ctx, g.kvKey)
	if err != nil || value != nil && json.Unmarshal(value, &kept) != nil {
		kept.Floor = stampAt(now) // anything signed before now may have been heard
	}
	g.stamps.Floor = max(g.stamps.Floor, kept.Floor)
	for stream, stamp := range kept.Last {
		g.stamps.raise(stream, stamp)
	}
}

// markUnsaved is called with the system locked.
func (r *Receiver) markUnsaved(s *system) {
	if !s.unsaved {
		r.mu.Lock()
		defer r.mu.Unlock()
		s.unsaved, r.unsaved = true, append(r.unsaved, s)
	}
}

// saveStamps runs before points are submitted, so no frame whose point is stored can be replayed after a crash.
// While the log is down the stamps stay in memory, so that points can still go to Kafka.
func (r *Receiver) saveStamps(ctx context.Context) {
	r.saving.Lock()
	defer r.saving.Unlock()
	if time.Now().Before(r.logRestsUntil) {
		return
	}
	r.mu.Lock()
	systems := r.unsaved
	r.unsaved = nil
	r.mu.Unlock()

	var entries []store.Entry
	for _, s := range systems {
		s.mu.Lock()
		if s.unsaved = false; s.guard != nil && s.guard.key != nil {
			value, _ := json.Marshal(s.guard.stamps) // numbers always encode
			entries = append(entries, store.Entry{Key: s.guard.kvKey, Value: value})
		}
		s.mu.Unlock()
	}
	if len(entries) == 0 {
		return
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), logPatience)
	defer cancel()
	if err := r.log.Put(ctx, entries...); err != nil {
		slog.Warn("could not save the timestamps of signed MAVLink frames", "error", err)
		r.logRestsUntil = time.Now().Add(logRest)
		for _, s := range systems {
			s.mu.Lock()
			r.markUnsaved(s)
			s.mu.Unlock()
		}
	}
}
