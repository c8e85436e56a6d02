package node

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"slices"
	"time"

	"github.com/skyledger/skyledger/admin/gateways"
	"github.com/skyledger/skyledger/commands/httpapi"
	"github.com/skyledger/skyledger/commands/telemetry/intake"
	"github.com/skyledger/skyledger/protocols/gateway"
)

// gatewayFlags is the flags that all device protocols share.
type gatewayFlags struct {
	DeviceRate        int           `group:"Device protocols" default:"1000" help:"Points a second that one device may send by a device protocol, or live with its own token. It can save up ten seconds' worth."`
	DeviceConnections int           `group:"Device protocols" default:"50000" help:"How many connections each device listener holds at once."`
	DeviceIdle        time.Duration `group:"Device protocols" default:"10m" help:"Close a device's connection after this long without a sound frame."`

	vehicleFlags `embed:""`
	trackerFlags `embed:""`
	mavlinkFlags `embed:""`
	mqttFlags    `embed:""`
}

func (c *Config) checkGateways() error {
	if c.DeviceRate < 1 || c.DeviceConnections < 1 || c.DeviceIdle <= 0 {
		return errors.New("--device-rate, --device-connections and --device-idle must be above 0")
	}
	if err := c.GB32960Platforms.Check(); err != nil {
		return fmt.Errorf("--gb32960-platforms: %w", err)
	}
	_, errPorts := c.ownPorts()
	if err := errors.Join(errPorts, c.checkBroker()); err != nil {
		return err
	}
	for _, listener := range append(c.DeviceListeners(), Setting{"mqtt", c.MQTT}, Setting{"mavlink-ports", c.MAVLinkPorts}) {
		if listener.Value != "" && !c.HasRole(RoleAPI) {
			return fmt.Errorf("--%s needs the role api", listener.Flag)
		}
	}
	return c.checkTrackers()
}

// Setting is a flag's name and value.
type Setting struct{ Flag, Value string }

// DeviceListeners lists the addresses that are set.
func (f *gatewayFlags) DeviceListeners() []Setting {
	all := []Setting{
		{"jt808", f.JT808}, {"gb32960", f.GB32960}, {"gt06", f.GT06}, {"teltonika", f.Teltonika}, {"osmand", f.OsmAnd},
		{"mavlink", f.MAVLink}, {"mqtt-listen", f.MQTTListen}, {"mqtts-listen", f.MQTTSListen},
	}
	return slices.DeleteFunc(all, func(s Setting) bool { return s.Value == "" })
}

// openGateways wires what the device protocols share, and then each of them.
func (n *node) openGateways(ctx context.Context) error {
	if n.HasRole(RoleAPI) {
		limits := gateway.Limits{PointsPerSecond: n.DeviceRate, Connections: n.DeviceConnections, Idle: n.DeviceIdle}
		n.gateway = gateway.New(n.log, n.registry, intake.New(n.registry, n.sink), limits)
		n.run(n.gateway.Run)
		gateways.Route(n.api, n.gateway)
		httpapi.RouteLogImport(n.api, n.write, intake.New(n.registry, n.sink))
	}
	for _, open := range []func(context.Context) error{n.openJT808, n.openGB32960, n.openBoxes, n.openPhones, n.openMAVLink, n.openMQTT} {
		if err := open(ctx); err != nil {
			return err
		}
	}
	return nil
}

// listenTCP binds an address, and serves it while the node works.
func (n *node) listenTCP(ctx context.Context, address string, service gateway.Service) error {
	listener, err := n.bindTCP(ctx, Setting{service.Protocol.String(), address})
	if err == nil {
		n.run(func(ctx context.Context) { n.gateway.Serve(ctx, listener, service) })
	}
	return err
}

// bindTCP binds a device listener's address now, so that a taken one stops the start.
func (n *node) bindTCP(ctx context.Context, address Setting) (net.Listener, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", address.Value)
	if err != nil {
		return nil, fmt.Errorf("--%s: %w", address.Flag, err)
	}
	n.own(closerFunc(func() { _ = listener.Close() })) // already closed, unless the start failed
	slog.Info("listening for devices", "protocol", address.Flag, "address", listener.Addr().String())
	return listener, nil
}
