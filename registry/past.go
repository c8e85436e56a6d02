package registry

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"

	lru "github.com/hashicorp/golang-lru/v2"
	"github.com/klauspost/compress/s2"

	"github.com/skyledger/skyledger/domain"
	"github.com/skyledger/skyledger/domain/airspace"
	"github.com/skyledger/skyledger/domain/journal"
	"github.com/skyledger/skyledger/events"
	"github.com/skyledger/skyledger/events/store"
)

const (
	cachedPages    = 256
	cachedVersions = 2048
	cachedPilots   = 8192
	pagesPerPut    = 64
)

// pastStore holds the journals' pages until they are stored, and caches what has been read of the past.
type pastStore struct {
	unstored sync.Map    // from a page's name to its compressed data
	damaged  atomic.Bool // a stored page is missing

	pages    *lru.Cache[string, any]
	versions *lru.Cache[version, any]
	pilots   *lru.Cache[events.Stream, *domain.Plan] // closed plans, with only what tells who may see them
}

// version names a plan or a fence as it once was.
type version struct {
	stream   events.Stream
	revision int64
}

func newPastStore() *pastStore {
	p := new(pastStore)
	// These fail only for a size that is not positive.
	p.pages, _ = lru.New[string, any](cachedPages)
	p.versions, _ = lru.New[version, any](cachedVersions)
	p.pilots, _ = lru.New[events.Stream, *domain.Plan](cachedPilots)
	return p
}

func pageKey(name string) string { return "registry/page/" + name }

func (p *pastStore) keep(pages []journal.Page) {
	for _, page := range pages {
		p.unstored.Store(page.Name, slices.Clone(s2.Encode(nil, page.Data)))
	}
}

// flush stores the pages that are held.
func (p *pastStore) flush(ctx context.Context, kv store.KV) error {
	var names []string
	for name := range p.unstored.Range {
		names = append(names, name.(string))
	}
	for part := range slices.Chunk(names, pagesPerPut) {
		entries := make([]store.Entry, len(part))
		for i, name := range part {
			data, _ := p.unstored.Load(name)
			entries[i] = store.Entry{Key: pageKey(name), Value: data.([]byte)}
		}
		if err := kv.Put(ctx, entries...); err != nil {
			return err
		}
		for _, name := range part {
			p.unstored.Delete(name)
		}
	}
	return nil
}

func (p *pastStore) read(ctx context.Context, kv store.KV, name string) (data []byte, err error) {
	if held, ok := p.unstored.Load(name); ok {
		data = held.([]byte)
	} else if data, err = kv.Get(ctx, pageKey(name)); err != nil {
		return nil, err
	}
	if data, err = s2.Decode(nil, data); err != nil || journal.NameOf(data) != name {
		p.damaged.Store(true)
		return nil, domain.Refuse(domain.Unavailable, "unavailable", "a part of the index of the past is lost, and is being made again from the log; try again shortly")
	}
	return data, nil
}

// remakePages reads the whole log into a registry of its own, which fills the same pages, and stores them.
func (r *Registry) remakePages(ctx context.Context) error {
	slog.Warn("a page of the registry's index is lost; reading the log to make it again")
	scratch := New(r.log, "")
	scratch.started = true
	defer scratch.parking.Restore(nil)
	if err := scratch.CatchUp(ctx); err != nil {
		return err
	}
	return scratch.past.flush(ctx, r.log)
}

// Past implements airspace.Past for one goroutine.
type Past struct {
	// Err is the first failure. What was decided with the Past must then be thrown away.
	Err error

	registry *Registry
	ctx      context.Context
	tenant   string
}

// Past returns a reader of a tenant's past.
func (r *Registry) Past(ctx context.Context, tenant string) *Past {
	return &Past{registry: r, ctx: ctx, tenant: tenant}
}

// Page implements journal.Reader.
func (p *Past) Page(name string, decode func([]byte) (any, error)) any {
	return cached(p, p.registry.past.pages, name, func() (any, error) {
		data, err := p.registry.past.read(p.ctx, p.registry.log, name)
		if err != nil {
			return nil, err
		}
		return decode(data)
	})
}

// Volumes implements airspace.Past.
func (p *Past) Volumes(plan events.Versioned) []*airspace.Volume {
	key := version{events.PlanKind.Stream(p.tenant, plan.ID), plan.Version}
	volumes, _ := cached(p, p.registry.past.versions, key, func() (any, error) {
		then, err := readVersion[domain.Plan](p, key, 1)
		if err != nil {
			return nil, err
		}
		return airspace.VolumesOf(then.Requested().Volumes)
	}).([]*airspace.Volume)
	return volumes
}

// Layers implements airspace.Past.
func (p *Past) Layers(fence events.Versioned, basis, until int64) []*airspace.FenceLayer {
	key := version{events.FenceKind.Stream(p.tenant, fence.ID), fence.Version}
	layers, _ := cached(p, p.registry.past.versions, key, func() (any, error) {
		then, err := readVersion[domain.Fence](p, key, key.revision) // each event has all of the terms
		if err != nil {
			return nil, err
		}
		return airspace.LayersOf(&then, basis, until)
	}).([]*airspace.FenceLayer)
	return layers
}

func readVersion[A any, P domain.Aggregate[A]](p *Past, v version, from int64) (none A, err error) {
	wanted := int(v.revision - from + 1)
	records, err := p.registry.log.ReadStream(p.ctx, v.stream, from, wanted)
	if err != nil {
		return none, err
	} else if len(records) < wanted {
		return none, fmt.Errorf("the log lacks revision %d of %s", v.revision, v.stream)
	}
	return domain.Fold[A, P](records)
}

func cached[K comparable](p *Past, cache *lru.Cache[K, any], key K, read func() (any, error)) any {
	value, known := cache.Get(key)
	if known || p.Err != nil {
		return value
	}
	if value, p.Err = read(); p.Err != nil {
		return nil
	}
	cache.Add(key, value)
	return value
}
