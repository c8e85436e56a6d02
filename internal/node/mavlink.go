package node

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"strconv"
	"strings"

	"github.com/skyledger/skyledger/protocols/mavlink"
)

// maxOwnPorts bounds the open files, of which each port takes two.
const maxOwnPorts = 10_000

type mavlinkFlags struct {
	MAVLink      string `name:"mavlink" group:"Device protocols" placeholder:"HOST:PORT" help:"Take MAVLink 1 and 2 here, over both UDP and TCP."`
	MAVLinkPorts string `name:"mavlink-ports" group:"Device protocols" placeholder:"HOST:FIRST-LAST" help:"Also on each of these ports, from the one device that has it as its mavlinkPort."`
}

// ownPorts lists the addresses of --mavlink-ports.
func (f *mavlinkFlags) ownPorts() (addresses []string, _ error) {
	if f.MAVLinkPorts == "" {
		return nil, nil
	}
	host, span, errAddress := net.SplitHostPort(f.MAVLinkPorts)
	from, to, _ := strings.Cut(span, "-")
	first, errFirst := strconv.ParseUint(from, 10, 16)
	last, errLast := strconv.ParseUint(cmp.Or(to, from), 10, 16)
	if errors.Join(errAddress, errFirst, errLast) != nil || last < first || last-first >= maxOwnPorts {
		return nil, fmt.Errorf("--mavlink-ports must be like 10.8.0.1:14601-14700, with up to %d ports", maxOwnPorts)
	}
	for port := first; port <= last; port++ {
		addresses = append(addresses, net.JoinHostPort(host, strconv.FormatUint(port, 10)))
	}
	return addresses, nil
}

func (n *node) openMAVLink(ctx context.Context) error {
	own, err := n.ownPorts()
	if err != nil || n.MAVLink == "" && own == nil {
		return err
	}
	receiver, sockets := mavlink.NewReceiver(n.gateway, n.registry, n.log, n.secretKey()), map[*net.UDPConn]mavlink.Port{}
	open := func(flag string, addresses ...string) error {
		for i, address := range addresses {
			listener, socket, err := n.bindBoth(ctx, address)
			if err != nil {
				return fmt.Errorf("--%s: %w", flag, err)
			} else if i == 0 {
				slog.Info("listening for devices", "protocol", flag, "address", listener.Addr().String(), "ports", len(addresses))
			}
			port := mavlink.SharedPort
			if flag != "mavlink" {
				port = mavlink.Port(strconv.Itoa(listener.Addr().(*net.TCPAddr).Port))
			}
			sockets[socket] = port
			n.run(func(ctx context.Context) { n.gateway.Serve(ctx, listener, receiver.Service(port)) })
		}
		return nil
	}
	n.run(func(ctx context.Context) { receiver.Run(ctx, sockets) })
	if n.MAVLink != "" {
		err = open("mavlink", n.MAVLink)
	}
	return errors.Join(err, open("mavlink-ports", own...))
}

// bindBoth binds one port for TCP and for UDP.
func (n *node) bindBoth(ctx context.Context, address string) (net.Listener, *net.UDPConn, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", address)
	if err != nil {
		return nil, nil, err
	}
	// Both are closed already, unless the start failed.
	n.own(closerFunc(func() { _ = listener.Close() }))
	socket, err := net.ListenUDP("udp", net.UDPAddrFromAddrPort(listener.Addr().(*net.TCPAddr).AddrPort()))
	if err == nil {
		n.own(closerFunc(func() { _ = socket.Close() }))
	}
	return listener, socket, err
}
