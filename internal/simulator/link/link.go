// Package link is the device's end of each device protocol, for the simulator and the benchmark.
// A protocol is one file, which adds itself to Protocols.
package link

import (
	"context"
	"maps"
	"slices"
	"time"
)

// Protocol is how devices of one sort get their reports to a server.
type Protocol struct {
	// Vehicles says that it is for the road, and has no word for flight.
	Vehicles bool
	// MaxDevices is how many its identifiers can tell apart, or 0 for plenty.
	MaxDevices int
	// SignsIn says that a connection is one device's, and needs its token.
	SignsIn bool
	// Scheme is the device identifier that its frames carry, or empty when they carry the device's id.
	Scheme string
	// Identifier makes up that of a device, from 0 to 99,999. A run's number, below a million, keeps it apart from other runs'.
	Identifier func(run, device int) string
	// Dial connects, and logs the devices in.
	Dial func(ctx context.Context, to Server, devices []Device) (Link, error)
}

// Protocols has each protocol under the name of the server's flag for it.
var Protocols = map[string]Protocol{}

// Names lists the protocols.
func Names() []string { return slices.Sorted(maps.Keys(Protocols)) }

// Server is where devices report.
type Server struct {
	Address string // of its listener for the protocol, or of its broker
	Prefix  string // of its MQTT topics
}

// Device is a registered device.
type Device struct{ Tenant, ID, Identifier, Token string }

// Device returns the nth device of a run, and the identifiers to register it with.
func (p Protocol) Device(tenant, id string, run, n int) (Device, map[string]string) {
	if p.Scheme == "" {
		return Device{Tenant: tenant, ID: id}, map[string]string{}
	}
	identifier := p.Identifier(run, n)
	return Device{Tenant: tenant, ID: id, Identifier: identifier}, map[string]string{p.Scheme: identifier}
}

// Link is one connection. It is for one goroutine, and ends with the context that it was dialled with.
type Link interface {
	// Send reports for one of the link's devices, by its index. It waits for the acknowledgement, if the protocol has one.
	Send(device int, r Report) error
	Close() error
}

// Report is what a device measures at one moment, in no protocol's terms.
type Report struct {
	Time     time.Time
	Lng, Lat float64
	HeightM  float64 // above take-off, which is at sea level
	Speed    float64
	Heading  float64
	Battery  float64
	Airborne bool
}
