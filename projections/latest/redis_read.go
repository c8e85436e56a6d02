package latest

import (
	"context"
	"fmt"
	"slices"
	"strconv"

	"github.com/redis/go-redis/v9"

	"github.com/skyledger/skyledger/events"
)

// statesPerRead keeps a search of a large fleet from holding the server up, and from having all its states in memory.
const statesPerRead = 2000

// listed is a device, and its place in a list of streams.
type listed struct {
	id    string
	index int
}

func byTenant(streams []events.Stream) map[string][]listed {
	devices := map[string][]listed{}
	for i, stream := range streams {
		tenant, id := stream.Split()
		if i == 0 { // one tenant often has them all
			devices[tenant] = make([]listed, 0, len(streams))
		}
		devices[tenant] = append(devices[tenant], listed{id, i})
	}
	return devices
}

func (s *redisStore) Get(ctx context.Context, streams ...events.Stream) (states []State, err error) {
	err = bounded(ctx, "read states", func(ctx context.Context) error {
		states, err = s.get(ctx, s.generations.client, streams)
		return err
	})
	return states, err
}

// get takes one round trip, however many tenants the streams have.
func (s *redisStore) get(ctx context.Context, server redis.Cmdable, streams []events.Stream) ([]State, error) {
	states := make([]State, len(streams))
	return states, s.fill(ctx, server, streams, states)
}

// fill is get into empty states, one for each stream.
func (s *redisStore) fill(ctx context.Context, server redis.Cmdable, streams []events.Stream, states []State) error {
	tenants, replies, reads := byTenant(streams), map[string]*redis.SliceCmd{}, server.Pipeline()
	for tenant, devices := range tenants {
		ids := make([]string, len(devices))
		for i, device := range devices {
			ids[i] = device.id
		}
		replies[tenant] = reads.HMGet(ctx, s.keys.states(tenant), ids...)
	}
	if _, err := reads.Exec(ctx); err != nil {
		return err
	}
	for tenant, reply := range replies {
		for i, value := range reply.Val() {
			if stored, found := value.(string); found {
				at := tenants[tenant][i].index
				if err := states[at].decode([]byte(stored)); err != nil {
					return fmt.Errorf("%s: %w", streams[at], err)
				}
			}
		}
	}
	return nil
}

func (s *redisStore) Find(ctx context.Context, tenant string, search Search) (found []Sighting, err error) {
	err = bounded(ctx, "find devices", func(ctx context.Context) error {
		ids, err := s.candidates(ctx, tenant, search)
		if err != nil {
			return err
		}
		step := len(ids)
		if search.First > 0 {
			// A page reads only its own states, which are far larger than the ids.
			ids, step = slices.DeleteFunc(ids, func(id string) bool { return id <= search.AfterID }), search.First
			slices.Sort(ids)
		}
		for some := range slices.Chunk(ids, min(max(step, 1), statesPerRead)) {
			streams := make([]events.Stream, len(some))
			for i, id := range some {
				streams[i] = events.TelemetryKind.Stream(tenant, id)
			}
			states, err := s.get(ctx, s.generations.client, streams)
			if err != nil {
				return err
			}
			for i := range states {
				// A state that has not been heard was flushed after the index was read.
				if at := states[i].Sighting(some[i]); at.Heard >= max(search.HeardSince, 1) && search.covers(at) {
					if found = append(found, at); len(found) == search.First {
						return nil
					}
				}
			}
		}
		return nil
	})
	return found, err
}

// candidates lists at least the devices that a search asks for, from an index if one is sure to have them all.
func (s *redisStore) candidates(ctx context.Context, tenant string, search Search) ([]string, error) {
	client := s.generations.client
	if circle := circleAround(search.Within); circle != nil {
		return client.GeoSearch(ctx, s.keys.places(tenant), circle).Result()
	}
	if search.HeardSince > 0 {
		since := &redis.ZRangeBy{Min: strconv.FormatInt(coarse(search.HeardSince), 10), Max: "+inf"}
		online, err := client.ZRangeByScore(ctx, s.keys.online(tenant), since).Result()
		if err != nil {
			return nil, err
		}
		// The horizon is read second, so that it accounts for every sweep that the set has had.
		var head redisHead
		if err := getJSON(ctx, client, s.keys.head(), &head); err != nil || search.HeardSince >= head.Horizon {
			return online, err
		}
	}
	return client.HKeys(ctx, s.keys.states(tenant)).Result()
}
