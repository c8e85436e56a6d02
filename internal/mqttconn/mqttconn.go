// Package mqttconn connects Paho to a broker.
package mqttconn

import (
	"bufio"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"sync"
	"time"

	"github.com/eclipse/paho.golang/paho"
)

const (
	keepAliveSeconds = 30
	closePatience    = time.Second
)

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

func (f Files) config() (*tls.Config, error) {
	config := new(tls.Config)
	if f.CA != "" {
		pem, err := os.ReadFile(f.CA)
		if err != nil {
			return nil, err
		}
		if config.RootCAs = x509.NewCertPool(); !config.RootCAs.AppendCertsFromPEM(pem) {
			return nil, fmt.Errorf("%s holds no PEM certificate", f.CA)
		}
	}
	if f.Cert == "" && f.Key == "" {
		return config, nil
	}
	pair, err := tls.LoadX509KeyPair(f.Cert, f.Key)
	config.Certificates = []tls.Certificate{pair}
	return config, err
}

// Connect starts an MQTT 5 session. It fills in the connection and the credentials.
func (b *Broker) Connect(ctx context.Context, config paho.ClientConfig, hello paho.Connect) (*paho.Client, error) {
	dial := new(net.Dialer).DialContext
	if b.secure != nil {
		dial = (&tls.Dialer{Config: b.secure}).DialContext
	}
	socket, err := dial(ctx, "tcp", b.address)
	if err != nil {
		return nil, err
	}
	config.Conn = &buffered{Conn: socket, in: bufio.NewReaderSize(socket, 32<<10), out: bufio.NewWriter(socket)}
	password, hasPassword := b.user.Password()
	hello.Username, hello.UsernameFlag = b.user.Username(), b.user != nil
	hello.Password, hello.PasswordFlag, hello.KeepAlive = []byte(password), hasPassword, keepAliveSeconds

	client := paho.NewClient(config)
	answer, err := client.Connect(ctx, &hello)
	if err != nil && answer != nil {
		return nil, fmt.Errorf("%s refused the connection with MQTT 5 reason 0x%02x; check the user and the password", b.address, answer.ReasonCode)
	}
	return client, err
}

// buffered spares Paho several system calls for each packet. Paho locks it while it writes one.
type buffered struct {
	net.Conn
	in *bufio.Reader

	sync.Mutex
	out      *bufio.Writer
	flushing bool
}

func (c *buffered) Read(p []byte) (int, error) { return c.in.Read(p) }

func (c *buffered) Write(p []byte) (int, error) {
	if !c.flushing {
		c.flushing = true
		go c.flush()
	}
	return c.out.Write(p)
}

func (c *buffered) flush() {
	c.Lock()
	defer c.Unlock()
	c.flushing = false
	_ = c.out.Flush() // the writer keeps the error for the next packet
}

func (c *buffered) Close() error {
	_ = c.SetWriteDeadline(time.Now().Add(closePatience)) // it fails only once closed
	c.flush()
	return c.Conn.Close()
}
