package rig

import (
	"fmt"
	"math/rand/v2"
	"net"
	"sync/atomic"
	"time"
)

// The system gives outgoing connections the ports from 32,768 up, and could take one of those before its server binds it.
const firstPort, ports = 10_000, 22_000

// Each process counts on from a place of its own.
var portOffset, portsGiven = rand.Int64N(ports), new(atomic.Int64)

// FreeAddr returns a loopback HOST:PORT that nothing listens on.
func FreeAddr() (addr string, err error) {
	for range 100 {
		addr = fmt.Sprint("127.0.0.1:", firstPort+(portOffset+portsGiven.Add(1))%ports)
		var listener net.Listener
		if listener, err = net.Listen("tcp", addr); err == nil {
			return addr, listener.Close()
		}
	}
	return "", fmt.Errorf("find a free port: %w", err)
}

// Listening returns a readiness check, for StartProcess, that passes once addr takes connections.
func Listening(addr string) func() bool {
	return func() bool {
		conn, err := net.DialTimeout("tcp", addr, time.Second)
		return err == nil && conn.Close() == nil
	}
}
