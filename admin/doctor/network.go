package doctor

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/skyledger/skyledger/internal/node"
	"github.com/skyledger/skyledger/internal/rest"
)

// renewWithin is well inside the month in which certificates are usually renewed by themselves.
const renewWithin = 14 * 24 * time.Hour

func (d *doctor) portChecks() (checks []check) {
	ports := append([]node.Setting{{Flag: "listen", Value: d.Listen}}, d.DeviceListeners()...)
	if d.Pprof != "" {
		ports = append(ports, node.Setting{Flag: "pprof", Value: d.Pprof})
	}
	for i, port := range ports {
		checks = append(checks, check{port.Flag, func(ctx context.Context) Finding {
			first := slices.IndexFunc(ports, func(other node.Setting) bool { return other.Value == port.Value })
			if first != i && !strings.HasSuffix(port.Value, ":0") {
				return failed(fmt.Errorf("--%s has %s too", ports[first].Flag, port.Value), "Give each a port of its own.")
			}
			return d.checkPort(ctx, port)
		}})
	}
	return checks
}

func (d *doctor) checkPort(ctx context.Context, port node.Setting) Finding {
	address, err := tryToBind(ctx, port)
	switch {
	case errors.Is(err, errAddressInUse) && d.isServing(ctx):
		return passed("%s is taken, and Skyledger is running at --listen", port.Value)
	case errors.Is(err, errAddressInUse):
		return failed(err, fmt.Sprintf("Stop the program that has the port, or give --%s another.", port.Flag))
	case err != nil:
		return failed(err, fmt.Sprintf("Give --%s a HOST:PORT of this machine. A port below 1024 may need privileges.", port.Flag))
	case port.Flag == "pprof" && !address.IP.IsLoopback():
		return warned("anyone who reaches "+port.Value+" can profile the process", "Bind --pprof to 127.0.0.1.")
	case port.Flag == "listen" && !address.IP.IsLoopback() && d.TLSCert == "":
		return warned(port.Value+" is free, but tokens would cross the network in the clear", "Set --tls-cert and --tls-key, unless a proxy ends TLS in front of it.")
	case port.Flag == "osmand" && !address.IP.IsLoopback() && !d.PhonesUseTLS():
		return warned(port.Value+" is free, but phones' ids would cross the network in the clear", "Set --tls-cert and --tls-key, unless a proxy ends TLS in front of it.")
	case port.Flag == "mqtt-listen" && !address.IP.IsLoopback():
		return warned(port.Value+" is free, but tokens would cross the network in the clear", "Use --mqtts-listen, unless the network is private or a proxy ends TLS in front of it.")
	}
	return passed("%s is free", port.Value)
}

func tryToBind(ctx context.Context, port node.Setting) (*net.TCPAddr, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", port.Value)
	if err != nil {
		return nil, err
	}
	address := listener.Addr().(*net.TCPAddr)
	if err := listener.Close(); err != nil || port.Flag != "mavlink" {
		return address, err
	}
	socket, err := net.ListenUDP("udp", net.UDPAddrFromAddrPort(address.AddrPort()))
	if err != nil {
		return nil, err
	}
	return address, socket.Close()
}

// isServing reports whether it is Skyledger that answers at --listen.
func (d *doctor) isServing(ctx context.Context) bool {
	scheme := "http://"
	if d.TLSCert != "" {
		scheme = "https://"
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodHead, scheme+d.Listen+"/healthz", nil)
	if err != nil {
		return false
	}
	// The certificate need not name a bound address, and nothing secret is sent.
	transport := &http.Transport{TLSClientConfig: &tls.Config{InsecureSkipVerify: true}, DisableKeepAlives: true}
	response, err := transport.RoundTrip(request)
	return err == nil && response.Body.Close() == nil && response.StatusCode == http.StatusOK && response.Header.Get(rest.CorrelationHeader) != ""
}

func (d *doctor) certificateChecks() (checks []check) {
	if d.TLSCert != "" || d.TLSKey != "" {
		checks = append(checks, check{"tls-cert", func(context.Context) Finding {
			if _, err := d.TLSConfig(); err != nil {
				return failed(err, "Give a PEM certificate chain and its own private key, in files that the server's user can read.")
			}
			return checkExpiry(d.TLSCert, false)
		}})
	}
	for _, file := range []node.Setting{{Flag: "mqtt-cert", Value: d.MQTTCert}, {Flag: "mqtt-ca", Value: d.MQTTCA}, {Flag: "kafka-ca", Value: d.KafkaCA}} {
		if file.Value != "" {
			checks = append(checks, check{file.Flag, func(context.Context) Finding { return checkExpiry(file.Value, strings.HasSuffix(file.Flag, "-ca")) }})
		}
	}
	return checks
}

// checkExpiry judges a chain by its first certificate, and a list of authorities by the one that lasts longest.
func checkExpiry(path string, authorities bool) Finding {
	const mend = "Renew the certificate."
	all, err := readCertificates(path)
	if err != nil {
		return failed(err, "Give a PEM file that the server's user can read.")
	}
	judged := all[0]
	if authorities {
		judged = slices.MaxFunc(all, func(a, b *x509.Certificate) int { return a.NotAfter.Compare(b.NotAfter) })
	}
	until := judged.NotAfter.Format(time.RFC3339)
	switch left := time.Until(judged.NotAfter); {
	case left < 0:
		return failed(fmt.Errorf("%s expired at %s", path, until), mend)
	case time.Until(judged.NotBefore) > 0:
		return failed(fmt.Errorf("%s is not valid before %s", path, judged.NotBefore.Format(time.RFC3339)), mendClock)
	case left < renewWithin:
		return warned(path+" expires at "+until, mend)
	}
	return passed("%s is valid until %s", path, until)
}

func readCertificates(path string) (all []*x509.Certificate, err error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	for block, more := pem.Decode(text); block != nil; block, more = pem.Decode(more) {
		if certificate, err := x509.ParseCertificate(block.Bytes); err == nil { // a key may share the file
			all = append(all, certificate)
		}
	}
	if len(all) == 0 {
		return nil, fmt.Errorf("%s holds no PEM certificate", path)
	}
	return all, nil
}
