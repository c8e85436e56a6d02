//go:build !linux

package faults

import "testing"

func testFullDisk(t *testing.T) { t.Skip("a small disk needs Linux's tmpfs") }
