// Package mqttconn connects Paho to a broker.
package mqttconn

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/url"

	"github.com/eclipse/paho.golang/paho"

	"github.com/skyledger/skyledger/internal/pemfile"
)

const keepAliveSeconds = 30

// Broker is where and how to connect.
type Broker struct {
	address string
	user    *url.Userinfo
	secure  *tls.Config // nil without TLS
}

// Files are PEM files for TLS. All are optional.
type Files struct{ CA, Cert, Key string }

// Parse reads a URL that starts with mqtt:// or mqtts://. No error repeats it, since it may hold a password.
func Parse(text string, files Files) (*Broker, error) {
	u, err := url.Parse(text)
	if err != nil || u.Hostname() == "" {
		return nil, errors.New("the URL must be like mqtt://USER:PASSWORD@HOST:PORT")
	}
	b, port := &Broker{user: u.User}, "1883"
	switch u.Scheme {
	case "mqtt", "tcp":
		if files != (Files{}) {
			return nil, errors.New("certificates need a URL that starts with mqtts://")
		}
	case "mqtts", "ssl":
		if b.secure, err = files.config(); err != nil {
			return nil, err
		}
		port = "8883"
	default:
		return nil, errors.New("the URL must start with mqtt:// or mqtts://")
	}
	if u.Port() != "" {
		port = u.Port()
	}
	b.address = net.JoinHostPort(u.Hostname(), port)
	return b, nil
}

func (f Files) config() (config *tls.Config, err error) {
	config = new(tls.Config)
	if f.CA != "" {
		if config.RootCAs, err = pemfile.Authorities(f.CA); err != nil {
			return nil, err
		}
	}
	if f.Cert == "" && f.Key == "" {
		return config, nil
	}
	pair, err := tls.LoadX509KeyPair(f.Cert, f.Key)
	config.Certificates = []tls.Certificate{pair}
	return config, err
}

// Dial opens a bare connection, and puts the credentials into the packet that is to be sent first.
func (b *Broker) Dial(ctx context.Context, hello *paho.Connect) (net.Conn, error) {
	password, hasPassword := b.user.Password()
	hello.Username, hello.UsernameFlag = b.user.Username(), b.user != nil
	hello.Password, hello.PasswordFlag = []byte(password), hasPassword
	if b.secure != nil {
		return (&tls.Dialer{Config: b.secure}).DialContext(ctx, "tcp", b.address)
	}
	return new(net.Dialer).DialContext(ctx, "tcp", b.address)
}

// Refusal words the reason with which a broker has turned a connection away.
func (b *Broker) Refusal(reason byte) error {
	return fmt.Errorf("%s refused the connection with MQTT 5 reason 0x%02x; check the user and the password", b.address, reason)
}

// Connect starts an MQTT 5 session. It fills in the connection and the credentials.
func (b *Broker) Connect(ctx context.Context, config paho.ClientConfig, hello paho.Connect) (*paho.Client, error) {
	socket, err := b.Dial(ctx, &hello)
	if err != nil {
		return nil, err
	}
	config.Conn, hello.KeepAlive = newBuffered(socket), keepAliveSeconds
	client := paho.NewClient(config)
	answer, err := client.Connect(ctx, &hello)
	if err != nil && answer != nil {
		return nil, b.Refusal(answer.ReasonCode)
	}
	return client, err
}
