package latest

import (
	"context"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/skyledger/skyledger/events"
	"github.com/skyledger/skyledger/projections"
)

// onlineGrainMs is how exact the online sets are, which spares most reports a write. Like the GEO index, they only propose devices.
// It also spaces out the sweeps, each of which visits every tenant.
const onlineGrainMs = 10_000

// coarse returns the least score that the online set may have for a device that was heard at a time.
func coarse(heard int64) int64 { return heard - heard%onlineGrainMs }

// redisStore is one generation. It holds nothing in memory, and only Add writes.
type redisStore struct {
	generations redisGenerations
	keys        redisKeys
	generation  int
	silence     time.Duration
}

// redisHead says what a generation's other keys hold.
type redisHead struct {
	projections.Checkpoint
	// Horizon is the receipt time from which the online sets are complete.
	Horizon int64 `json:"horizon"`
}

func (s *redisStore) Checkpoint(ctx context.Context) (projections.Checkpoint, error) {
	var head redisHead
	err := bounded(ctx, "read the checkpoint", func(ctx context.Context) error {
		return getJSON(ctx, s.generations.client, s.keys.head(), &head)
	})
	return head.Checkpoint, err
}

// addRoom is the memory that one Add leaves to the next.
type addRoom struct {
	states []State
	before []Sighting
}

var rooms = sync.Pool{New: func() any { return new(addRoom) }}

// reset returns so many empty states, and as many sightings to be overwritten.
func (r *addRoom) reset(count int) ([]State, []Sighting) {
	r.states, r.before = slices.Grow(r.states[:0], count)[:count], slices.Grow(r.before[:0], count)[:count]
	for i := range r.states {
		r.states[i] = State{points: r.states[i].points[:0]}
	}
	return r.states, r.before
}

// Add reads, merges and writes under a watch on the head, so a writer that was overtaken writes nothing.
func (s *redisStore) Add(ctx context.Context, reports []projections.Report, from, to projections.Checkpoint) error {
	return s.generations.watch(ctx, "store states", s.keys.head(), func(ctx context.Context, tx *redis.Tx, writes redis.Pipeliner) error {
		head, err := s.headAt(ctx, tx, from)
		if err != nil {
			return err
		}
		streams, numbers := distinctStreams(reports)
		room := rooms.Get().(*addRoom)
		defer rooms.Put(room)
		states, before := room.reset(len(streams))
		if err := s.fill(ctx, tx, streams, states); err != nil {
			return err
		}
		for i := range states {
			before[i] = states[i].Sighting("")
		}
		var newest int64
		for i := range reports {
			states[numbers[i]].Merge(&reports[i].Point)
			newest = max(newest, reports[i].Received)
		}

		if horizon := newest - s.silence.Milliseconds(); horizon >= head.Horizon+onlineGrainMs {
			head.Horizon = horizon
			if err := s.sweep(ctx, tx, writes, horizon); err != nil {
				return err
			}
		}
		for tenant, devices := range byTenant(streams) {
			s.put(ctx, writes, tenant, devices, before, states, head.Horizon)
		}
		return setJSON(ctx, writes, s.keys.head(), redisHead{to, head.Horizon})
	})
}

func (s *redisStore) Close() error { return nil }

// headAt returns the head, or ErrMoved unless the generation may go on from a checkpoint.
func (s *redisStore) headAt(ctx context.Context, tx *redis.Tx, from projections.Checkpoint) (head redisHead, err error) {
	if err := getJSON(ctx, tx, s.keys.head(), &head); err != nil {
		return head, err
	} else if head.Mark != from.Mark {
		return head, projections.ErrMoved
	} else if from.Mark != (events.Mark{}) {
		return head, nil
	}
	// A generation that was dropped or lost looks like a new one. Only the catalog says whether it is wanted.
	if err := tx.Watch(ctx, s.generations.catalogKey()).Err(); err != nil {
		return head, err
	}
	var catalog projections.Catalog
	if err = getJSON(ctx, tx, s.generations.catalogKey(), &catalog); err == nil && s.generation != max(catalog.Live.Number, 1) && s.generation != catalog.Next.Number {
		err = projections.ErrMoved
	}
	return head, err
}

// distinctStreams lists each stream once, and gives each report's index in that list.
func distinctStreams(reports []projections.Report) (streams []events.Stream, numbers []int) {
	known := make(map[events.Stream]int, len(reports))
	streams, numbers = make([]events.Stream, 0, len(reports)), make([]int, len(reports))
	for i := range reports {
		stream := reports[i].Stream
		number, seen := known[stream]
		if !seen {
			number = len(streams)
			known[stream], streams = number, append(streams, stream)
		}
		numbers[i] = number
	}
	return streams, numbers
}

// sweep takes the silent off the online sets, since members of a set never expire by themselves.
func (s *redisStore) sweep(ctx context.Context, tx *redis.Tx, writes redis.Pipeliner, horizon int64) error {
	tenants, err := tx.SMembers(ctx, s.keys.tenants()).Result()
	for _, tenant := range tenants {
		writes.ZRemRangeByScore(ctx, s.keys.online(tenant), "-inf", "("+strconv.FormatInt(coarse(horizon), 10))
	}
	return err
}

// put queues the states of a tenant's devices, and the changes to its indexes, as one command a key.
func (s *redisStore) put(ctx context.Context, writes redis.Pipeliner, tenant string, devices []listed, before []Sighting, states []State, horizon int64) {
	rows := append(make([]any, 0, 2+2*len(devices)), "hset", s.keys.states(tenant))
	online := append(make([]any, 0, 2+2*len(devices)), "zadd", s.keys.online(tenant))
	places := []any{"geoadd", s.keys.places(tenant)}
	const usualBytes = 64
	packed := make([]byte, 0, usualBytes*len(devices))
	for _, device := range devices {
		state, id, start := &states[device.index], any(device.id), len(packed)
		packed = state.AppendTo(packed)
		rows = append(rows, id, packed[start:])
		was, now := before[device.index], state.Sighting(device.id)
		if now.Heard >= horizon && (was.Heard < max(horizon, 1) || coarse(was.Heard) != coarse(now.Heard)) {
			online = append(online, now.Heard, id)
		}
		if at := gridded(now); now.Positioned && (!was.Positioned || at != gridded(was)) {
			places = append(places, at.lng, at.lat, id)
		}
	}
	writes.SAdd(ctx, s.keys.tenants(), tenant)
	for _, command := range [...][]any{rows, online, places} {
		if len(command) > 2 {
			writes.Do(ctx, command...)
		}
	}
}
