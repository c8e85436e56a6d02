package webhooks

import (
	"errors"
	"net/netip"
	"strings"
	"testing"
	"time"

	"github.com/skyledger/skyledger/internal/seal"
)

// The guard is tested as a function of addresses. Nothing here dials.
func TestGuardPermits(t *testing.T) {
	office := Guard{netip.MustParsePrefix("10.1.0.0/16"), netip.MustParsePrefix("fe80::/64")}
	for name, tc := range map[string]struct {
		guard     Guard
		addresses string
		want      bool
	}{
		"public":      {nil, "203.0.113.7 100.63.255.255 100.128.0.0 172.32.0.1 2001:db8::1", true},
		"loopback":    {nil, "127.0.0.1 127.9.9.9 ::1", false},
		"private":     {nil, "10.1.0.1 172.16.0.1 192.168.1.1 fd00::1 fec0::1", false},
		"link-local":  {nil, "169.254.1.1 fe80::1 fe80::1%eth0", false},
		"unspecified": {nil, "0.0.0.0 0.1.2.3 ::", false},
		"multicast":   {nil, "224.0.0.1 255.255.255.255 ff02::1", false},
		"carrier NAT": {nil, "100.64.0.0 100.127.255.255", false},
		"wrapped":     {nil, "::ffff:127.0.0.1 ::ffff:203.0.113.7 ::10.0.0.1 64:ff9b::a00:1 64:ff9b:1::1 2002:a00:1:: 2002:a00:1::%eth0 2001::1", false},
		"allowed":     {office, "10.1.2.3 ::ffff:10.1.2.3 fe80::1%eth0 203.0.113.7", true},
		"next door":   {office, "10.2.0.1 127.0.0.1 64:ff9b::a01:1", false},
	} {
		for address := range strings.FieldsSeq(tc.addresses) {
			if got := tc.guard.Permits(netip.MustParseAddr(address)); got != tc.want {
				t.Errorf("%s: %s: got %v, want %v", name, address, got, tc.want)
			}
		}
	}
}

func TestReceiverIsOnlySchemeAndHost(t *testing.T) {
	for url, want := range map[string]string{
		"https://airman:hush@ops.example:8443/hush?key=hush": "https://ops.example:8443",
		"http://localhost/":          "http://localhost", // refused when it is dialled
		"http://10.0.0.1/":           "",
		"http://[::ffff:127.0.0.1]/": "",
		"ftp://ops.example/":         "",
		"https:///hush":              "",
		"https://airman:hush@%/":     "",
	} {
		got, err := Guard{}.Receiver(url)
		if got != want || (err == nil) != (want != "") || err != nil && strings.Contains(err.Error(), "hush") {
			t.Errorf("%s: got %q, %v; want %q", url, got, err, want)
		}
	}
}

func TestRetryAfter(t *testing.T) {
	noon := time.Date(2030, 5, 1, 12, 0, 0, 0, time.UTC)
	for header, want := range map[string]time.Duration{
		"": 0, "soon": 0, "-1": 0, "90": 90 * time.Second, "4000000000": maxRetryAfter,
		"Wed, 01 May 2030 12:02:00 GMT": 2 * time.Minute, "Wed, 01 May 2030 11:00:00 GMT": 0,
	} {
		if got := retryAfter(header, noon); got != want {
			t.Errorf("%q: got %v, want %v", header, got, want)
		}
	}
}

func TestNothingIsSealedWithoutAKey(t *testing.T) {
	if _, err := (Vault{seal.FromText("")}).Seal("webhook-t/w", Credentials{}); !errors.Is(err, errKeyRequired) {
		t.Errorf("got %v, want %v", err, errKeyRequired)
	}
}
