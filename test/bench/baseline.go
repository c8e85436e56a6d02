package main

import (
	"context"
	"net/netip"
	"os"
	"path/filepath"
	"strconv"

	"github.com/skyledger/skyledger/test/rig"
)

// baseline is a running direct-writes server.
type baseline struct {
	endpoint  endpoint
	client    rig.Client
	mongoAddr string
}

// withBaseline runs use against a baseline on empty stores. None of it outlives the call,
// so it never competes with Skyledger for the cores.
func (b *bench) withBaseline(ctx context.Context, use func(baseline) error) (err error) {
	dir, err := os.MkdirTemp(b.scratch, "baseline-")
	if err != nil {
		return err
	}
	redis, err := b.startStore(ctx, "redis-server", "--bind", "127.0.0.1", "--dir", dir, "--save", "")
	if err != nil {
		return err
	}
	defer cleanUp(&err, redis.Kill)

	mongo, err := b.startStore(ctx, "mongod", "--bind_ip", "127.0.0.1", "--dbpath", dir, "--nounixsocket", "--quiet")
	if err != nil {
		return err
	}
	defer cleanUp(&err, mongo.Kill)

	server, err := startSelf(ctx, "baseline", "--redis", redis.addr, "--mongo", mongo.addr)
	if err != nil {
		return err
	}
	defer cleanUp(&err, server.Kill)

	return use(baseline{
		endpoint:  endpoint{addr: server.addr},
		client:    rig.Client{BaseURL: "http://" + server.addr},
		mongoAddr: mongo.addr,
	})
}

func (b *bench) startStore(ctx context.Context, program string, args ...string) (child, error) {
	return startChild(ctx, filepath.Join(b.Servers, program), func(addr string) []string {
		return append(args, "--port", strconv.Itoa(int(netip.MustParseAddrPort(addr).Port())))
	})
}
