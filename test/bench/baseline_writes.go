package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/redis/go-redis/v9"
)

const (
	lockTTL   = 10 * time.Second
	latestTTL = 24 * time.Hour
)

var errDeviceLocked = errors.New("another point of this device is being written")

// directWrites is the usual way to build this product: each point goes straight to Redis and MongoDB,
// under a lock on its device. It checks no token and no fence, which only flatters it.
type directWrites struct {
	redis  *redis.Client
	tracks *mongoTracks
}

func (d directWrites) record(ctx context.Context, p apiPoint) (err error) {
	lock := "lock:" + p.DeviceID
	locked, err := d.redis.SetNX(ctx, lock, 1, lockTTL).Result()
	if err != nil {
		return fmt.Errorf("take lock: %w", err)
	}
	if !locked {
		return errDeviceLocked
	}
	defer cleanUp(&err, func() error { return d.redis.Del(ctx, lock).Err() })

	if err := d.advanceLatest(ctx, p); err != nil {
		return err
	}
	return d.tracks.insert(ctx, p)
}

func (d directWrites) advanceLatest(ctx context.Context, p apiPoint) error {
	lastTime, latest := "last-time:"+p.DeviceID, "latest:"+p.DeviceID
	newest, err := d.redis.Get(ctx, lastTime).Int64()
	if err != nil && !errors.Is(err, redis.Nil) {
		return fmt.Errorf("read last time: %w", err)
	}
	if p.TS <= newest {
		return nil
	}
	pipe := d.redis.Pipeline()
	pipe.Set(ctx, lastTime, p.TS, latestTTL)
	pipe.HSet(ctx, latest, "ts", p.TS, "lng", p.Lng, "lat", p.Lat, "alt", p.Alt,
		"speed", p.Speed, "heading", p.Heading, "battery", p.Battery, "seq", p.Seq)
	pipe.Expire(ctx, latest, latestTTL)
	pipe.ZAdd(ctx, "online", redis.Z{Member: p.DeviceID, Score: float64(time.Now().UnixMilli())})
	pipe.GeoAdd(ctx, "positions", &redis.GeoLocation{Name: p.DeviceID, Longitude: p.Lng, Latitude: p.Lat})
	if _, err := pipe.Exec(ctx); err != nil {
		return fmt.Errorf("write latest state: %w", err)
	}
	return nil
}
