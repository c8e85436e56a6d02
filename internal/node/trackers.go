package node

import (
	"context"
	"crypto/tls"
	"errors"
	"net"
	"net/url"
	"strconv"
	"strings"

	"github.com/skyledger/skyledger/admin/gateways"
	"github.com/skyledger/skyledger/protocols/gt06"
	"github.com/skyledger/skyledger/protocols/phone"
	"github.com/skyledger/skyledger/protocols/teltonika"
)

// trackerFlags is the flags of tracking boxes and phone apps.
type trackerFlags struct {
	GT06      string `group:"Device protocols" name:"gt06" env:"SKYLEDGER_GT06" placeholder:"HOST:PORT" help:"Take GT06 over TCP here."`
	Teltonika string `group:"Device protocols" placeholder:"HOST:PORT" help:"Take Teltonika's codec 8 and 8E over TCP here."`
	OsmAnd    string `group:"Device protocols" name:"osmand" placeholder:"HOST:PORT" help:"Take OsmAnd (Traccar Client, GPSLogger) and OwnTracks over HTTP here."`
	OsmAndURL string `group:"Device protocols" name:"osmand-url" placeholder:"URL" help:"Where phones reach --osmand, if that is through a proxy or another port."`
}

func (f *trackerFlags) checkTrackers() error {
	if f.OsmAndURL == "" {
		return nil
	}
	if u, err := url.Parse(f.OsmAndURL); err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "" || u.User != nil ||
		strings.ContainsAny(f.OsmAndURL, "?#") {
		return errors.New("--osmand-url must be a URL with no login or query, such as https://sky.example.com:5055")
	}
	return nil
}

func (n *node) openBoxes(ctx context.Context) (err error) {
	if n.GT06 != "" {
		err = n.listenTCP(ctx, n.GT06, gt06.NewService())
	}
	if n.Teltonika != "" && err == nil {
		err = n.listenTCP(ctx, n.Teltonika, teltonika.NewService())
	}
	return err
}

func (n *node) openPhones(ctx context.Context) error {
	phoneURL := func(string) string { return n.OsmAndURL }
	if n.OsmAnd != "" {
		listener, scheme, err := n.bindPhones(ctx)
		if err != nil {
			return err
		}
		n.run(func(ctx context.Context) { n.gateway.Serve(ctx, listener, phone.NewService(n.registry)) })
		if n.OsmAndURL == "" {
			phoneURL = func(apiHost string) string { return scheme + n.reachedAt(listener.Addr().(*net.TCPAddr), apiHost) }
		}
	}
	if n.HasRole(RoleAPI) {
		gateways.RoutePhoneSetup(n.api, phoneURL)
	}
	return nil
}

// PhonesUseTLS reports whether --osmand has the API's certificate. It goes without where the phones are set to plain HTTP.
func (c *Config) PhonesUseTLS() bool {
	return c.TLSCert != "" && !strings.HasPrefix(c.OsmAndURL, "http:")
}

func (n *node) bindPhones(ctx context.Context) (listener net.Listener, scheme string, err error) {
	secure, err := n.TLSConfig()
	if err != nil {
		return nil, "", err
	}
	listener, err = n.bindTCP(ctx, Setting{"osmand", n.OsmAnd})
	if err != nil || !n.PhonesUseTLS() {
		return listener, "http://", err
	}
	return tls.NewListener(listener, secure), "https://", nil
}

// reachedAt is a listener's port on the API's host, or its own address if it is bound to one.
func (n *node) reachedAt(address *net.TCPAddr, apiHost string) string {
	if !address.IP.IsUnspecified() {
		return address.String()
	}
	api := &url.URL{Host: apiHost}
	if n.PublicURL != "" {
		api, _ = url.Parse(n.PublicURL) // checked at the start
	}
	return net.JoinHostPort(api.Hostname(), strconv.Itoa(address.Port))
}
