package rig

import (
	"fmt"
	"net"
	"time"
)

// FreeAddr returns a loopback HOST:PORT that nothing listens on.
func FreeAddr() (string, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", fmt.Errorf("find a free port: %w", err)
	}
	return listener.Addr().String(), listener.Close()
}

// Listening returns a readiness check, for StartProcess, that passes once addr takes connections.
func Listening(addr string) func() bool {
	return func() bool {
		conn, err := net.DialTimeout("tcp", addr, time.Second)
		return err == nil && conn.Close() == nil
	}
}
