package gateway

import (
	"context"
	"errors"
	"net"
	"slices"
	"strings"
	"time"

	"github.com/skyledger/skyledger/events"
	"github.com/skyledger/skyledger/internal/await"
)

const (
	maxBadFrames       = 200
	maxUnknownSenders  = 1000
	maxSampleBytes     = 512
	maxReasonBytes     = 128
	maxIdentifierBytes = 64

	shareEvery = 2 * time.Second
)

// Sighting says when, how often and from where something came.
type Sighting struct {
	Protocol  string    `json:"protocol"`
	Remote    string    `json:"remote" doc:"The last address or topic."`
	Count     int64     `json:"count"`
	FirstSeen time.Time `json:"firstSeen"`
	LastSeen  time.Time `json:"lastSeen"`
}

func (s Sighting) seen() Sighting { return s }

func (s Sighting) following(earlier Sighting) Sighting {
	s.Count += earlier.Count
	if earlier.FirstSeen.Before(s.FirstSeen) {
		s.FirstSeen = earlier.FirstSeen
	}
	return s
}

// BadFrame is the last frame that one host had refused for one reason. So a noisy host does not crowd out the rest.
type BadFrame struct {
	Reason string `json:"reason"`
	Size   int    `json:"size" doc:"In bytes."`
	Hex    string `json:"hex,omitempty" doc:"Its first 512 bytes. Absent where they may hold a secret."`
	Sighting
}

func (f BadFrame) with(s Sighting) BadFrame {
	f.Sighting = s
	return f
}

func (f BadFrame) key() string {
	host, _, err := net.SplitHostPort(f.Remote)
	if err != nil {
		host = f.Remote
	}
	return f.Protocol + " " + host + " " + f.Reason
}

// UnknownSender is an identifier that frames carried and no device has.
type UnknownSender struct {
	Scheme     events.Scheme `json:"scheme" doc:"Its name among a device's identifiers."`
	Identifier string        `json:"identifier"`
	Sighting
}

func (u UnknownSender) with(s Sighting) UnknownSender {
	u.Sighting = s
	return u
}

func senderKey(id events.Identifier) string { return string(id.Scheme) + " " + id.Value }

// BadFrames lists a sample of what every node has refused, the latest first.
func (g *Gateway) BadFrames(ctx context.Context) ([]BadFrame, error) { return g.bad.list(ctx, g.log) }

// UnknownSenders lists those that any node has heard and that are still unknown, the latest first.
func (g *Gateway) UnknownSenders(ctx context.Context) ([]UnknownSender, error) {
	senders, err := g.unknown.list(ctx, g.log)
	return slices.DeleteFunc(senders, func(u UnknownSender) bool {
		_, known := g.registry.Identify(u.Scheme, u.Identifier)
		return known
	}), err
}

// Run shares this node's sightings with the others until ctx ends.
func (g *Gateway) Run(ctx context.Context) {
	await.Forever(ctx, "share the gateway's sightings", func(ctx context.Context) error {
		await.Sleep(ctx, shareEvery)
		return errors.Join(g.bad.share(ctx, g.log), g.unknown.share(ctx, g.log))
	})
}

// clip makes a sender's text fit to be kept.
func clip(text string, size int) string { return strings.ToValidUTF8(text[:min(len(text), size)], "?") }
