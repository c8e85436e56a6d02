package node

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/url"
	"slices"

	"github.com/skyledger/skyledger/commands/httpapi"
	"github.com/skyledger/skyledger/domain"
	"github.com/skyledger/skyledger/internal/mqttconn"
	"github.com/skyledger/skyledger/protocols/mqtt"
)

// mqttFlags is the flags of our own broker, and of the user's.
type mqttFlags struct {
	MQTTListen     string `group:"Device protocols" name:"mqtt-listen" placeholder:"HOST:PORT" help:"Be the MQTT broker here. A device's password is its token."`
	MQTTSListen    string `group:"Device protocols" name:"mqtts-listen" placeholder:"HOST:PORT" help:"The same over TLS, with --tls-cert."`
	MQTTPublicURL  string `group:"Device protocols" name:"mqtt-public-url" placeholder:"URL" help:"Where DJI Pilot 2 reaches this broker through a proxy or NAT, such as tcp://sky.example.com:1883."`
	MQTT           string `group:"Device protocols" name:"mqtt" placeholder:"URL" help:"Take JSON points and DJI's messages from this MQTT 5 broker: mqtt://… or mqtts://…, with any user and password."`
	MQTTSubscriber string `group:"Device protocols" name:"mqtt-subscriber" default:"1" placeholder:"NAME" help:"Nodes with different names share the messages. Those with one name stand in for each other."`
	MQTTCA         string `group:"Device protocols" name:"mqtt-ca" placeholder:"FILE" help:"Trust the certificates in this PEM file."`
	MQTTCert       string `group:"Device protocols" name:"mqtt-cert" placeholder:"FILE" help:"Show the broker this PEM certificate."`
	MQTTKey        string `group:"Device protocols" name:"mqtt-key" placeholder:"FILE" help:"That certificate's private key."`
}

// Broker returns the MQTT broker that the flags name.
func (f *mqttFlags) Broker() (*mqttconn.Broker, error) {
	broker, err := mqttconn.Parse(f.MQTT, mqttconn.Files{CA: f.MQTTCA, Cert: f.MQTTCert, Key: f.MQTTKey})
	if err != nil {
		return nil, fmt.Errorf("--mqtt: %w", err)
	}
	return broker, domain.CheckID("--mqtt-subscriber", f.MQTTSubscriber)
}

func (n *node) openMQTT(ctx context.Context) error {
	reader := &mqtt.Reader{Gateway: n.gateway, Registry: n.registry, Secrets: n.secretKey(), Prefix: n.Prefix}
	if err := n.openBroker(ctx, reader); err != nil || n.MQTT == "" {
		return err
	}
	broker, err := n.Broker()
	if err != nil {
		return err
	}
	subscriber := &mqtt.Subscriber{Reader: reader, Broker: broker, Name: n.MQTTSubscriber}
	// A session outlives its node, so whoever takes the lease gets the messages that waited.
	n.runOnce("mqtt/"+n.MQTTSubscriber, subscriber.Run)
	return nil
}

func (n *node) openBroker(ctx context.Context, reader *mqtt.Reader) error {
	if !n.HasRole(RoleAPI) {
		return nil
	}
	var listeners []net.Listener
	httpapi.RouteDJI(n.api, n.write, func(host string) string { return n.brokerURL(host, listeners) })
	if n.MQTTListen != "" {
		listener, err := n.bindTCP(ctx, Setting{"mqtt-listen", n.MQTTListen})
		if err != nil {
			return err
		}
		listeners = append(listeners, listener)
	}
	if n.MQTTSListen != "" {
		secure, err := n.TLSConfig()
		if err != nil {
			return err
		}
		listener, err := n.bindTCP(ctx, Setting{"mqtts-listen", n.MQTTSListen})
		if err != nil {
			return err
		}
		listeners = append(listeners, tls.NewListener(listener, secure))
	}
	if len(listeners) > 0 {
		n.run(func(ctx context.Context) { mqtt.NewBroker(reader, n.DeviceIdle).Run(ctx, listeners...) })
	}
	return nil
}

// brokerURL names the first listener, which is the plain one if there is one, since DJI documents only that for Pilot 2.
func (f *mqttFlags) brokerURL(host string, listeners []net.Listener) string {
	if f.MQTTPublicURL != "" || len(listeners) == 0 {
		return f.MQTTPublicURL
	}
	scheme := "tcp://"
	if f.MQTTListen == "" {
		scheme = "ssl://"
	}
	_, port, _ := net.SplitHostPort(listeners[0].Addr().String())
	return scheme + net.JoinHostPort(host, port)
}

func (c *Config) checkBroker() error {
	if c.MQTTSListen != "" && c.TLSCert == "" {
		return errors.New("--mqtts-listen needs --tls-cert and --tls-key")
	}
	u, err := url.Parse(c.MQTTPublicURL)
	if c.MQTTPublicURL != "" && (err != nil || !slices.Contains([]string{"tcp", "ssl"}, u.Scheme) || u.Port() == "" || u.User != nil) {
		return errors.New("--mqtt-public-url must be tcp://HOST:PORT or ssl://HOST:PORT")
	}
	return nil
}
