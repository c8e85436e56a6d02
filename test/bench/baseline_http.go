package main

import (
	"context"
	"encoding/json"
	"errors"
	"log"
	"net/http"
	"strconv"

	"github.com/redis/go-redis/v9"
)

// baselineServe is the hidden command that puts direct writes behind Skyledger's routes.
type baselineServe struct {
	Listen string `required:""`
	Redis  string `required:""`
	Mongo  string `required:""`
}

// Run serves until ctx ends.
func (c *baselineServe) Run(ctx context.Context) (err error) {
	tracks, err := openMongoTracks(ctx, c.Mongo)
	if err != nil {
		return err
	}
	defer cleanUp(&err, tracks.close)
	latest := redis.NewClient(&redis.Options{Addr: c.Redis, PoolSize: singleTraffic.connections})
	defer cleanUp(&err, latest.Close)

	baseline := directWrites{redis: latest, tracks: tracks}
	routes := http.NewServeMux()
	routes.HandleFunc("POST /api/v1/telemetry", baseline.postTelemetry)
	routes.HandleFunc("GET /api/v1/devices/{id}/track", baseline.getTrack)
	return serve(ctx, c.Listen, routes)
}

func (d directWrites) postTelemetry(w http.ResponseWriter, r *http.Request) {
	var p apiPoint
	if err := json.NewDecoder(r.Body).Decode(&p); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	switch err := d.record(r.Context(), p); {
	case errors.Is(err, errDeviceLocked):
		http.Error(w, err.Error(), http.StatusTooManyRequests)
	case err != nil:
		http.Error(w, err.Error(), http.StatusServiceUnavailable)
	default:
		writeJSON(w, http.StatusAccepted, json.RawMessage(`{"accepted":1}`))
	}
}

func (d directWrites) getTrack(w http.ResponseWriter, r *http.Request) {
	limit, err := strconv.ParseInt(r.FormValue("limit"), 10, 32)
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	points, err := d.tracks.track(r.Context(), r.PathValue("id"), int32(limit))
	if err != nil {
		http.Error(w, err.Error(), http.StatusServiceUnavailable)
		return
	}
	writeJSON(w, http.StatusOK, trackPage{Items: points})
}

func writeJSON(w http.ResponseWriter, status int, body any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	if err := json.NewEncoder(w).Encode(body); err != nil {
		log.Print(err)
	}
}
