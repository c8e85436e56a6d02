package e2e

import (
	"bytes"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"math"
	"net/http"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/skyledger/skyledger/protocols/gateway"
	"github.com/skyledger/skyledger/protocols/gb32960"
	"github.com/skyledger/skyledger/protocols/jt808"
	"github.com/skyledger/skyledger/test/rig"
	"github.com/skyledger/skyledger/test/wiretest"
)

var vehicleListeners = []string{"--jt808=127.0.0.1:0", "--gb32960=127.0.0.1:0"}

// listeners returns where each API node takes a protocol, as it logged at its start.
func (d *deployment) listeners(t *testing.T, protocol string) (addresses []string) {
	t.Helper()
	for _, p := range d.processes {
		if !slices.Contains(p.Config.Args, "--"+protocol+"=127.0.0.1:0") {
			continue
		}
		eventually(t, "a node names its listener", func() bool {
			for line := range strings.Lines(p.Output()) {
				var entry struct{ Protocol, Address string }
				if json.Unmarshal([]byte(line), &entry) == nil && entry.Protocol == protocol && entry.Address != "" {
					addresses = append(addresses, entry.Address)
					return true
				}
			}
			return false
		})
	}
	return addresses
}

// trackOfLength waits for a track, since a device protocol gives no position to read after.
func (a actor) trackOfLength(deviceID string, n int) (track []object) {
	a.t.Helper()
	eventually(a.t, fmt.Sprint(deviceID, " has points: ", n), func() bool {
		track = a.list("/devices/" + deviceID + "/track")
		return len(track) >= n
	})
	return track
}

func vehicle(id, scheme, identifier string) object {
	return object{"id": id, "kind": "vehicle", "identifiers": object{scheme: identifier}}
}

// terminal speaks JT/T 808 in frames whose bodies are given in hex.
type terminal struct {
	*wiretest.Peer
	t      *testing.T
	header jt808.Message
}

func dialTerminal(t *testing.T, address, number string) *terminal {
	t.Helper()
	header := jt808.Message{Number: wiretest.Hex(t, number)}
	if len(number) == 20 {
		header.Versioned, header.Version = true, 1
	}
	return &terminal{wiretest.Dial(t, address, jt808.Split), t, header}
}

func (c *terminal) frame(id, serial uint16, body string, partOf ...uint16) []byte {
	m := c.header
	if m.ID, m.Serial, m.Body = id, serial, wiretest.Hex(c.t, body); partOf != nil {
		m.Part, m.Parts = partOf[0], partOf[1]
	}
	return m.Append(nil)
}

// gets checks the next replies, each as its id and body.
func (c *terminal) gets(replies ...string) {
	c.t.Helper()
	for _, want := range replies {
		m, err := jt808.Parse(c.Next())
		must(c.t, err)
		same(c.t, "reply", fmt.Sprintf("%x %v %04x%x", m.Number, m.Versioned, m.ID, m.Body),
			fmt.Sprintf("%x %v %x", c.header.Number, c.header.Versioned, wiretest.Hex(c.t, want)))
	}
}

// register returns the body of an authentication.
func (c *terminal) register() string {
	c.t.Helper()
	c.Send(c.frame(jt808.Register, 1, strings.Repeat("00", 76)))
	m, err := jt808.Parse(c.Next())
	code, granted := bytes.CutPrefix(m.Body, []byte{0, 1, 0})
	if err != nil || m.ID != jt808.RegisterReply || !granted {
		c.t.Fatalf("registering got %+v, %v", m, err)
	}
	if c.header.Versioned {
		return fmt.Sprintf("%02x%x%070d", len(code), code, 0)
	}
	return hex.EncodeToString(code)
}

// locationAt is at 114°, 22.5°, and at a second after noon in Beijing on 1 May 2020.
func locationAt(second int) string {
	return fmt.Sprintf("00000000 00000003 015752a0 06cb8080 0005 0168 005a 2005011200%02d", second)
}

const beijingNoon = 1588305600000

func TestVehicleProtocols(t *testing.T) {
	t.Parallel()
	d := deploy(t, settings{nodeFlags: vehicleListeners})
	var authentication string
	var w tenant
	t.Run("before a crash", func(t *testing.T) {
		w = d.tenant(t)
		w.create("/devices", []object{vehicle("van", "jt808", "13800138000"), vehicle("bus", "vin", "LTEST000000000001")})
		authentication = testJT808(t, w, d.listeners(t, "jt808")[0])
		testGB32960(t, w, d.listeners(t, "gb32960")[0])
		testStrangers(t, d, w)
	})
	t.Run("other senders", func(t *testing.T) {
		t.Run("JT/T 808 samples", func(t *testing.T) { testJT808Samples(t, d) })
		t.Run("GB/T 32960 samples", func(t *testing.T) { testGB32960Samples(t, d) })
		for _, protocol := range []string{"jt808", "gb32960"} {
			t.Run("simulate "+protocol, func(t *testing.T) { testSimulatedVehicles(t, d, protocol, protocol) })
		}
	})
	if t.Failed() {
		return
	}

	d.kill(t)
	d.start(t, "--gb32960-platforms=maker=open-sesame", "--device-rate=1")
	w.actor = w.in(t)
	for _, address := range d.listeners(t, "jt808") {
		c := dialTerminal(t, address, "013800138000")
		c.Send(c.frame(jt808.Authenticate, 1, authentication))
		c.gets("8001 0001 0102 00")
	}
	same(t, "points that were acknowledged", len(w.trackOfLength("van", 4)), 4)
	testPlatforms(t, w, d.listeners(t, "gb32960")[0])
}

func testJT808(t *testing.T, w tenant, address string) (authentication string) {
	c := dialTerminal(t, address, "013800138000")
	authentication = c.register()
	c.Send(c.frame(jt808.Location, 2, locationAt(50)), c.frame(jt808.Authenticate, 3, "3132"), c.frame(jt808.Location, 4, locationAt(51)))
	c.gets("8001 0002 0200 01", "8001 0003 0102 01", "8001 0004 0200 01")

	first := c.frame(jt808.Location, 0x7e7d, locationAt(1))
	c.Trickle(c.frame(jt808.Authenticate, 5, authentication), first)
	c.gets("8001 0005 0102 00", "8001 7e7d 0200 00")
	c.Send([]byte("noise"), c.frame(0x0001, 6, "0000800100"), c.frame(jt808.Heartbeat, 7, ""), c.frame(0x0801, 8, "00"),
		c.frame(jt808.Location, 9, "00"), c.frame(jt808.Location, 10, locationAt(1)))
	c.gets("8001 0007 0002 00", "8001 0008 0801 03", "8001 0009 0200 02", "8001 000a 0200 00")

	// The middle part is lost, and the serials wrap.
	c.Send(c.frame(jt808.LocationBatch, 0xffff, "0002 01 001c", 1, 3), c.frame(jt808.LocationBatch, 1, "001c"+locationAt(3), 3, 3))
	c.gets("8001 ffff 0704 00", "8001 0001 0704 00", "8003 ffff 01 0002")
	c.Send(c.frame(jt808.LocationBatch, 0, locationAt(2), 2, 3), c.frame(jt808.Unregister, 2, ""), c.frame(jt808.Location, 3, locationAt(52)))
	c.gets("8001 0000 0704 00", "8001 0002 0003 00", "8001 0003 0200 01")

	c = dialTerminal(t, address, "00000000013800138000")
	w.patch("/devices/van", object{"jt808": object{"utcOffset": "+07:00", "crs": "gcj02"}})
	c.Send(c.frame(jt808.Authenticate, 2, c.register()), c.frame(jt808.Location, 3, locationAt(0)))
	c.gets("8001 0002 0102 00", "8001 0003 0200 00")

	track := w.trackOfLength("van", 4)
	same(t, "times", column[float64](t, track, "ts"), []int64{beijingNoon + 1000, beijingNoon + 2000, beijingNoon + 3000, beijingNoon + 3600_000})
	same(t, "first point", pick(track[:1], "lng", "lat", "alt", "speed", "protocol", "source", "frame"),
		[]object{{"lng": 114, "lat": 22.5, "alt": 5, "speed": 10, "protocol": "jt808", "source": "jt808"}})
	if lng := field[float64](t, track[3], "lng"); lng < 113.994 || lng > 113.996 {
		t.Errorf("114° in GCJ-02 became %v", lng)
	}
	w.keptFrame("van", first)
	return authentication
}

func vehicleRequest(t *testing.T, command byte, vin, body string) []byte {
	return (&gb32960.Message{Command: command, Flag: gb32960.Request, VIN: vin, Body: wiretest.Hex(t, body)}).Append(nil)
}

// replied checks the next replies, each as its command, flag and body.
func replied(t *testing.T, c *wiretest.Peer, replies ...string) {
	t.Helper()
	for _, want := range replies {
		m, err := gb32960.Parse(c.Next())
		must(t, err)
		same(t, "reply", fmt.Sprintf("%02x %02x %x", m.Command, m.Flag, m.Body), want)
	}
}

const (
	busVIN        = "LTEST000000000001"
	atNoon        = "1405010c0000"
	busReport     = "01 010301 0168 0000000a 0ed8 26ac 50 01 0e 1388 00 00  05 00 06cb8080 015752a0"
	loginOfBus    = atNoon + "0001 3839383630303030303030303030303030303030 0000"
	loginOfMaker  = atNoon + "0001 6d616b657200000000000000"
	makerPassword = "6f70656e2d736573616d65000000000000000000"
)

func testGB32960(t *testing.T, w tenant, address string) {
	c := wiretest.Dial(t, address, gb32960.Split)
	c.Trickle(vehicleRequest(t, gb32960.Login, busVIN, loginOfBus), vehicleRequest(t, gb32960.Realtime, busVIN, "1405010c0001"+busReport))
	replied(t, c, "01 01 "+atNoon, "02 01 1405010c0001")
	c.Send([]byte("noise"), vehicleRequest(t, gb32960.Reissue, busVIN, atNoon+busReport), vehicleRequest(t, gb32960.Realtime, busVIN, atNoon+"00"),
		vehicleRequest(t, gb32960.Heartbeat, busVIN, ""), vehicleRequest(t, gb32960.Logout, busVIN, atNoon+"0001"),
		vehicleRequest(t, gb32960.PlatformLogin, "ANY", loginOfMaker+makerPassword+"01"), vehicleRequest(t, gb32960.PlatformLogout, "ANY", atNoon+"0001"),
		vehicleRequest(t, gb32960.TimeSync, busVIN, ""))
	replied(t, c, "03 01 "+atNoon, "02 02 "+atNoon, "07 01 ", "04 01 "+atNoon, "05 01 "+atNoon, "06 01 "+atNoon)
	clock, err := gb32960.Parse(c.Next())
	must(t, err)
	if told, _ := gateway.Timestamp([6]byte(clock.Body), gateway.Beijing); told < w.now.UnixMilli() || told > time.Now().UnixMilli() {
		t.Errorf("the time is said to be %x", clock.Body)
	}

	point := object{"lng": 114, "lat": 22.5, "battery": 80, "odometerM": 1000, "protocol": "gb32960", "source": "gb32960"}
	same(t, "track", pick(w.trackOfLength("bus", 2), "ts", "lng", "lat", "battery", "odometerM", "protocol", "source"),
		[]object{merge(point, object{"ts": beijingNoon}), merge(point, object{"ts": beijingNoon + 1000})})
}

func testPlatforms(t *testing.T, w tenant, address string) {
	report := vehicleRequest(t, gb32960.Realtime, busVIN, "1405010c0002"+busReport)
	c := wiretest.Dial(t, address, gb32960.Split)
	c.Send(report, vehicleRequest(t, gb32960.PlatformLogin, "MAKER", loginOfMaker+strings.Repeat("41", 21)))
	replied(t, c, "02 02 1405010c0002", "05 02 "+atNoon)
	c.Ended()

	c = wiretest.Dial(t, address, gb32960.Split)
	c.Send(vehicleRequest(t, gb32960.PlatformLogin, "MAKER", loginOfMaker+makerPassword+"01"), vehicleRequest(t, gb32960.Heartbeat, "MAKER", ""), report)
	replied(t, c, "05 01 "+atNoon, "07 01 ", "02 01 1405010c0002")
	same(t, "source", w.trackOfLength("bus", 3)[2]["source"], "maker")

	const flood = 200
	c.Send(bytes.Repeat(report, flood))
	var flags []byte
	for range flood {
		flags = append(flags, c.Next()[3])
	}
	if flags[0] != gb32960.Success || !slices.Contains(flags, gb32960.Failure) {
		t.Errorf("a flood got the flags %x; want it taken at first, and then refused", flags)
	}
}

func testStrangers(t *testing.T, d *deployment, w tenant) {
	operator := d.host(t).user("operator", "operator")
	c := dialTerminal(t, d.listeners(t, "jt808")[0], "000000000042")
	c.Send(c.frame(jt808.Register, 1, "002c012c 4143"+strings.Repeat("00", 30)+"01 d4c14231"))
	c.gets("8100 0001 04")
	torn := vehicleRequest(t, gb32960.PlatformLogin, "MAKER", loginOfMaker+makerPassword+"01")
	torn[len(torn)-1]++
	platform := wiretest.Dial(t, d.listeners(t, "gb32960")[0], gb32960.Split)
	platform.Send(torn, vehicleRequest(t, gb32960.Login, "STRANGER", loginOfBus))
	replied(t, platform, "01 02 "+atNoon)

	var strangers, bad []object
	eventually(t, "any node lists them", func() bool {
		strangers, bad = operator.list("/gateways/unknown-senders"), operator.list("/gateways/bad-frames?limit=2")
		return len(strangers) == 2 && slices.Contains(column[string](t, bad, "reason"), "a wrong checksum") &&
			bytes.Contains(encode(t, bad), hex.AppendEncode(nil, []byte("noise")))
	})
	slices.SortFunc(strangers, func(a, b object) int { return strings.Compare(a["scheme"].(string), b["scheme"].(string)) })
	same(t, "strangers", pick(strangers, "scheme", "identifier", "about"), []object{
		{"scheme": "jt808", "identifier": "42", "about": "plate 粤B1 (colour 1), region 440300, terminal AC  "},
		{"scheme": "vin", "identifier": "STRANGER", "about": "login 1, ICCID 89860000000000000000, packs "},
	})
	if sampled := encode(t, bad); bytes.Contains(sampled, []byte(makerPassword)) {
		t.Errorf("sampled %s; want no password", sampled)
	}

	const register = "/gateways/unknown-senders/register"
	newcomer := object{"scheme": "jt808", "identifier": "42", "kind": "vehicle", "id": "newcomer", "tenantId": w.id}
	operator.post(register, merge(newcomer, object{"tenantId": "nobody"})).refused(http.StatusNotFound, "tenant_not_found")
	operator.post(register, merge(newcomer, object{"identifier": "4x"})).blames("identifiers.jt808")
	same(t, "newcomer", pick([]object{operator.create(register, newcomer)}, "status", "ownerId", "identifiers"),
		[]object{{"status": "pending", "ownerId": "admin", "identifiers": object{"jt808": "42"}}})
	operator.post(register, merge(newcomer, object{"id": "twin"})).refused(http.StatusConflict, "identifier_taken")
	same(t, "strangers left", column[string](t, operator.list("/gateways/unknown-senders"), "identifier"), list{"STRANGER"})
	w.command("/devices/newcomer/approve", nil)
}

// testJT808Samples compares replies but for their serials and codes, which are the server's own.
func testJT808Samples(t *testing.T, d *deployment) {
	w, registered := d.tenant(t), map[string]bool{}
	for _, s := range wiretest.Samples(t, "jt808.tsv") {
		m, err := jt808.Parse(s.Frame)
		if err != nil || m.ID >= 0x8000 {
			continue
		}
		if number := strings.TrimLeft(m.Terminal(), "0"); !registered[number] {
			registered[number] = true
			w.create("/devices", vehicle(number, "jt808", number))
		}
		c := dialTerminal(t, d.listeners(t, "jt808")[0], m.Terminal())
		c.Send(c.frame(jt808.Authenticate, 2, c.register()), s.Frame)
		c.gets("8001 0002 0102 00")
		want := fmt.Sprintf("8001 %04x %04x %02x", m.Serial, m.ID, map[uint16]int{jt808.Authenticate: 1, 0x0801: 3}[m.ID])
		if stated, err := jt808.Parse(s.Reply); err == nil && m.ID != jt808.Authenticate {
			want = fmt.Sprintf("%04x %x", stated.ID, stated.Body)
		}
		if m.ID != jt808.Register {
			c.gets(want)
		} else if reply, _ := jt808.Parse(c.Next()); reply.ID != jt808.RegisterReply || !bytes.HasPrefix(reply.Body, []byte{0, byte(m.Serial), 0}) {
			t.Errorf("%s: got the reply %+v", s.Name, reply)
		}
	}
}

func testGB32960Samples(t *testing.T, d *deployment) {
	w, registered := d.tenant(t), map[string]bool{}
	c := wiretest.Dial(t, d.listeners(t, "gb32960")[0], gb32960.Split)
	for _, s := range wiretest.Samples(t, "gbt32960.tsv") {
		m, err := gb32960.Parse(s.Frame)
		must(t, err)
		if !registered[m.VIN] {
			registered[m.VIN] = true
			w.create("/devices", vehicle(m.VIN, "vin", m.VIN))
		}
		if c.Send(s.Frame); m.Flag != gb32960.Request {
			continue
		}
		reply := c.Next()
		if len(s.Reply) > 0 && !bytes.Equal(reply, s.Reply) || reply[2] != m.Command || (reply[3] == gb32960.Failure) != m.Encrypted {
			t.Errorf("%s: got the reply %x; its source has %x", s.Name, reply, s.Reply)
		}
	}
}

func testSimulatedVehicles(t *testing.T, d *deployment, protocol, listener string) {
	w := d.tenant(t)
	binary, err := rig.Binary()
	must(t, err)
	cmd := exec.Command(binary, "simulate", "--drones=2", "--interval=50ms", "--centre=-58.4,-34.6", "--protocol", protocol, "--address", d.listeners(t, listener)[0])
	cmd.Env = []string{"SKYLEDGER_URL=" + w.client.BaseURL, "SKYLEDGER_TOKEN=" + w.client.Token}
	var latest []object
	simulator, err := rig.StartProcess(patiently(t), cmd, func() bool {
		latest = w.list("/latest")
		return len(latest) == 2
	})
	must(t, err)
	must(t, simulator.Stop())
	for _, state := range latest {
		if off := math.Hypot(field[float64](t, state, "lng")+58.4, field[float64](t, state, "lat")+34.6); off > 0.1 {
			t.Errorf("got %v; want it near the centre", state)
		}
	}
}
