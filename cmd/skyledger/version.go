package main

import (
	"fmt"
	"runtime"
)

// version is set by the build.
var version = "dev"

type versionCommand struct{}

// Run is called by kong.
func (versionCommand) Run() error {
	_, err := fmt.Printf("skyledger %s %s/%s %s\n", version, runtime.GOOS, runtime.GOARCH, runtime.Version())
	return err
}
