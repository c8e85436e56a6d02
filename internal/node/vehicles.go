package node

import (
	"context"

	"github.com/skyledger/skyledger/protocols/gb32960"
	"github.com/skyledger/skyledger/protocols/jt808"
)

// vehicleFlags is the flags of the road vehicles' protocols. They are named by hand, since kong would write jt-808.
type vehicleFlags struct {
	JT808            string            `group:"Device protocols" name:"jt808" env:"SKYLEDGER_JT808" placeholder:"HOST:PORT" help:"Take JT/T 808 over TCP here."`
	GB32960          string            `group:"Device protocols" name:"gb32960" env:"SKYLEDGER_GB32960" placeholder:"HOST:PORT" help:"Take GB/T 32960 over TCP here."`
	GB32960Platforms gb32960.Platforms `group:"Device protocols" name:"gb32960-platforms" env:"SKYLEDGER_GB32960_PLATFORMS" placeholder:"USER=PASSWORD;..." help:"Take GB/T 32960 only from these platforms. Set it by its variable."`
}

func (n *node) openJT808(ctx context.Context) error {
	if n.JT808 == "" {
		return nil
	}
	service, err := jt808.NewService(ctx, n.log)
	if err == nil {
		err = n.listenTCP(ctx, n.JT808, service)
	}
	return err
}

func (n *node) openGB32960(ctx context.Context) error {
	if n.GB32960 == "" {
		return nil
	}
	return n.listenTCP(ctx, n.GB32960, gb32960.NewService(n.GB32960Platforms))
}
