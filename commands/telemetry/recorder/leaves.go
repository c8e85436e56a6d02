package recorder

import (
	"context"
	"fmt"
	"math"
	"slices"
	"sync"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"github.com/skyledger/skyledger/events"
	"github.com/skyledger/skyledger/events/point"
	"github.com/skyledger/skyledger/events/store"
	"github.com/skyledger/skyledger/events/timeindex"
)

const (
	// cachedBytes bounds the leaves in memory.
	cachedBytes = 50 << 20
	// entryBytes is about what a leaf, a point or an incident takes, besides its metrics and its frame.
	entryBytes = 280
)

// leaf is the content of one run of a stream's events.
type leaf struct {
	events    int64
	bytes     int            // of the points' metrics and frames
	points    []*point.Point // in the order of the track
	incidents []events.IncidentChanged
}

func (l *leaf) weight() int { return entryBytes*(1+len(l.points)+len(l.incidents)) + l.bytes }

type leafKey struct {
	stream events.Stream
	number int64
}

// leafCache keeps the leaves that late points asked for, since more such points tend to follow.
// Recorders may share it, provided that they share no stream.
type leafCache struct {
	log   store.Store
	mu    sync.Mutex
	lru   *simplelru.LRU[leafKey, *leaf]
	bytes int
}

func newLeafCache(log store.Store) *leafCache {
	c := &leafCache{log: log}
	// The only error is for a size below 1.
	c.lru, _ = simplelru.NewLRU(math.MaxInt, func(_ leafKey, l *leaf) { c.bytes -= l.weight() })
	return c
}

// get returns a leaf of a stream that has the given length.
func (c *leafCache) get(ctx context.Context, key leafKey, length int64) (*leaf, error) {
	first := key.number*timeindex.EventsPerLeaf + 1
	wanted := min(timeindex.EventsPerLeaf, length-first+1)
	c.mu.Lock()
	l, cached := c.lru.Get(key)
	if cached && l.events == wanted {
		c.mu.Unlock()
		return l, nil
	}
	c.lru.Remove(key)
	c.mu.Unlock()
	if !cached || l.events > wanted {
		l = &leaf{}
	}

	records, err := c.log.ReadStream(store.ContentOnly(ctx, nil), key.stream, first+l.events, int(wanted-l.events))
	if err != nil {
		return nil, err
	}
	if err := l.add(records); err != nil {
		return nil, err
	}
	if l.events != wanted {
		return nil, fmt.Errorf("%s ends before revision %d", key.stream, first+wanted-1)
	}
	c.add(key, l)
	return l, nil
}

func (c *leafCache) add(key leafKey, l *leaf) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.lru.Remove(key)
	for c.bytes > cachedBytes {
		c.lru.RemoveOldest()
	}
	c.lru.Add(key, l)
	c.bytes += l.weight()
}

// adopt takes over the leaves of a cache that nobody else uses.
func (c *leafCache) adopt(other *leafCache) {
	for _, key := range other.lru.Keys() {
		l, _ := other.lru.Peek(key)
		c.add(key, l)
	}
}

func (c *leafCache) drop(streams []events.Stream) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, key := range c.lru.Keys() {
		if slices.Contains(streams, key.stream) {
			c.lru.Remove(key)
		}
	}
}

func (l *leaf) add(records []events.Record) error {
	for i := range records {
		e, err := events.Decode(&records[i])
		if err != nil {
			return err
		}
		switch e := e.(type) {
		case *events.PointsRecorded:
			e.Attribute(&records[i])
			sent := e.Sent()
			for i := range sent {
				l.points = append(l.points, &sent[i])
				l.bytes += sent[i].Metrics.Memory() + len(sent[i].Frame)
			}
		case *events.IncidentChanged:
			l.incidents = append(l.incidents, *e)
		}
		l.events++
	}
	slices.SortFunc(l.points, point.Compare)
	return nil
}
