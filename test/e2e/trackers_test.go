package e2e

import (
	"bytes"
	"encoding/hex"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/skyledger/skyledger/protocols/gb32960"
	"github.com/skyledger/skyledger/protocols/gt06"
	"github.com/skyledger/skyledger/protocols/teltonika"
	"github.com/skyledger/skyledger/test/wiretest"
)

var trackerListeners = []string{
	"--gt06=127.0.0.1:0", "--teltonika=127.0.0.1:0", "--osmand=127.0.0.1:0", "--gb32960=127.0.0.1:0", "--mqtt-listen=127.0.0.1:0",
}

// utcNoon is on 1 May 2020.
const utcNoon = beijingNoon + 8*3600_000

func TestTrackerProtocols(t *testing.T) {
	t.Parallel()
	d := deploy(t, settings{nodeFlags: trackerListeners})
	var w tenant
	t.Run("before a crash", func(t *testing.T) {
		w = d.tenant(t)
		w.create("/devices", list{
			vehicle("scooter", "imei", "350000000000006"), vehicle("lorry", "imei", "350000000000022"),
			vehicle("courier", "osmand", "k7Qx2"), vehicle("bus", "vin", busVIN),
		})
		testGT06(t, w, d.listeners(t, "gt06")[0])
		testTeltonika(t, w, d.listeners(t, "teltonika")[0])
		testPhones(t, w, "http://"+d.listeners(t, "osmand")[0])
		testGB32960Of2025(t, d.listeners(t, "gb32960")[0])
		testStrangeTrackers(t, d, w)
	})
	for protocol, flag := range map[string]string{
		"gt06": "gt06", "teltonika": "teltonika", "osmand": "osmand", "owntracks": "osmand", "owntracks-mqtt": "mqtt-listen", "gb32960-2025": "gb32960",
	} {
		t.Run("simulate "+protocol, func(t *testing.T) { testSimulatedVehicles(t, d, protocol, flag) })
	}
	if t.Failed() {
		return
	}

	d.kill(t)
	d.start(t, "--device-rate=1", "--osmand-url=https://sky.example.com/phones")
	w.actor = w.in(t)
	for id, points := range map[string]int{"scooter": 3, "lorry": 3, "courier": 6, "bus": 1} {
		same(t, "acknowledged points of "+id, len(w.trackOfLength(id, points)), points)
	}
	same(t, "set-up", w.read("/phone-setup"), object{"url": "https://sky.example.com/phones"})
	app := phone{t, "http://" + d.listeners(t, "osmand")[0]}
	eventually(t, "a flood is refused", func() bool {
		status, _ := app.ask(http.MethodGet, "/?id=k7Qx2&batt=50", "")
		return status == http.StatusTooManyRequests
	})
}

func gt06Frame(t *testing.T, kind byte, serial uint16, body string) []byte {
	return gt06.Message{Type: kind, Serial: serial, Body: wiretest.Hex(t, body)}.Append(nil)
}

func testGT06(t *testing.T, w tenant, address string) {
	fixAt := func(second int) string { return fmt.Sprintf("1405010c00%02x c9 0269fb20 0c3b1a80 24 145a", second) }
	const cell = "01cc 00 287d 001f71"
	c := wiretest.Dial(t, address, gt06.Split)
	c.Send(gt06Frame(t, gt06.Location, 1, fixAt(50)+cell))
	c.Ended()

	c = wiretest.Dial(t, address, gt06.Split)
	gets := func(kind byte, serial uint16) { same(t, "reply", c.Next(), gt06Frame(t, kind, serial, "")) }
	first, torn := gt06Frame(t, gt06.IgnitionLocation, 2, fixAt(1)+cell+"010000 000003e8"), gt06Frame(t, gt06.Location, 3, fixAt(51)+cell)
	torn[10]++
	c.Trickle(gt06Frame(t, gt06.Login, 1, "0350000000000006"), first)
	gets(gt06.Login, 1)
	gets(gt06.IgnitionLocation, 2)
	c.Send(torn, gt06Frame(t, 0x15, 4, "00"), gt06Frame(t, gt06.Information, 5, "00 04d2"), gt06Frame(t, gt06.Alarm, 6, fixAt(2)+"09"+cell+"20 06 04 01 02"))
	gets(gt06.Alarm, 6)
	w.patch("/devices/scooter", object{"gt06": object{"utcOffset": "+08:00"}})
	c = wiretest.Dial(t, address, gt06.Split)
	c.Send(gt06Frame(t, gt06.Login, 1, "0350000000000006"), gt06Frame(t, gt06.Location, 7, fixAt(0)+cell), gt06Frame(t, gt06.TimeRequest, 8, ""))
	gets(gt06.Login, 1)
	gets(gt06.Location, 7)
	if clock, err := gt06.Parse(c.Next()); err != nil || clock.Type != gt06.TimeRequest || len(clock.Body) != 6 {
		t.Errorf("the time is said to be %+v, %v", clock, err)
	}

	track := w.trackOfLength("scooter", 3)
	same(t, "times", column[float64](t, track, "ts"), []int64{beijingNoon, utcNoon + 1000, utcNoon + 2000})
	same(t, "a point", pick(track[1:2], "lng", "lat", "speed", "odometerM", "protocol", "source", "metrics"), []object{{
		"lng": 114, "lat": 22.5, "speed": 10, "odometerM": 1000, "protocol": "gt06", "source": "gt06", "metrics": object{"ignition": true, "satellites": 9},
	}})
	w.keptFrame("scooter", first)
	w.awaitAlarm("scooter", "SOS")
}

func (a actor) keptFrame(deviceID string, frame []byte) {
	a.t.Helper()
	if log := a.get("/devices/" + deviceID + "/telemetry/events"); !bytes.Contains(log.Body, hex.AppendEncode(nil, frame)) {
		a.t.Errorf("%s; want the frame %x", log, frame)
	}
}

func (a actor) awaitAlarm(deviceID, alarm string) {
	a.t.Helper()
	eventually(a.t, deviceID+" raises "+alarm, func() bool {
		return slices.ContainsFunc(a.list("/alerts?deviceId="+deviceID), func(alert object) bool { return alert["alarm"] == alarm })
	})
}

// teltonikaRecord is of codec 8, with the ignition, an odometer and one more element of a byte.
func teltonikaRecord(t *testing.T, ts int64, odometerM int, element string) []byte {
	return wiretest.Hex(t, fmt.Sprintf("%016x 00 43f30500 0d693a40 0005 005a 09 0024 0003 02 ef01 %s 00 01 10%08x 00", ts, element, odometerM))
}

func dialTeltonika(t *testing.T, address, imei string) *wiretest.Peer {
	c := wiretest.Dial(t, address, teltonika.SplitReplies)
	c.Trickle(teltonika.AppendLogin(nil, imei))
	same(t, "reply to the login", c.Next(), []byte{1})
	return c
}

func testTeltonika(t *testing.T, w tenant, address string) {
	backlog := teltonika.AppendPacket(nil, teltonika.Codec8,
		teltonikaRecord(t, utcNoon+2000, 1020, "f701"), teltonikaRecord(t, utcNoon+1000, 1010, "0100"), teltonikaRecord(t, utcNoon, 1000, "0100"))
	c := wiretest.Dial(t, address, teltonika.SplitReplies)
	c.Send(backlog)
	c.Ended()

	torn := teltonika.AppendPacket(nil, teltonika.Codec8, teltonikaRecord(t, utcNoon+9000, 0, "0100"))
	torn[20]++
	c = dialTeltonika(t, address, "350000000000022")
	c.Send(torn, []byte{0xff}, backlog, backlog)
	same(t, "replies", [][]byte{c.Next(), c.Next()}, [][]byte{{0, 0, 0, 3}, {0, 0, 0, 3}})
	track := w.trackOfLength("lorry", 3)
	same(t, "odometer", column[float64](t, track, "odometerM"), []int{1000, 1010, 1020})
	same(t, "a point", pick(track[:1], "ts", "lng", "lat", "alt", "protocol", "source"),
		[]object{{"ts": utcNoon, "lng": 114, "lat": 22.5, "alt": 5, "protocol": "teltonika", "source": "teltonika"}})
	w.keptFrame("lorry", backlog)
	w.awaitAlarm("lorry", "COLLISION")
}

// phone is a tracking app, whose URL may hold a login.
type phone struct {
	t   *testing.T
	url string
}

func (p phone) ask(method, target, body string) (status int, answer string) {
	p.t.Helper()
	request, err := http.NewRequestWithContext(patiently(p.t), method, p.url+target, strings.NewReader(body))
	must(p.t, err)
	response, err := http.DefaultClient.Do(request)
	must(p.t, err)
	text, err := io.ReadAll(response.Body)
	must(p.t, err)
	must(p.t, response.Body.Close())
	return response.StatusCode, string(text)
}

func (p phone) posts(target, body string, status int, answer string) {
	p.t.Helper()
	if gotStatus, got := p.ask(http.MethodPost, target, body); gotStatus != status || !strings.Contains(got, answer) {
		p.t.Errorf("%s %.100s: got %d %q; want %d %q", target, body, gotStatus, got, status, answer)
	}
}

func (p phone) withPassword(password string) phone {
	return phone{p.t, strings.Replace(p.url, "//", "//any:"+password+"@", 1)}
}

func testPhones(t *testing.T, w tenant, url string) {
	form := func(second int64) string {
		return fmt.Sprintf("id=k7qx2&timestamp=%d&lat=22.5&lon=114&speed=19.43844", utcNoon/1000+second)
	}
	ownTracks := func(second int64) string {
		return fmt.Sprintf(`{"_type":"location","tst":%d,"lat":22.5,"lon":114,"vel":36}`, utcNoon/1000+second)
	}
	if shown := field[string](t, w.user("driver", "pilot").read("/phone-setup"), "url"); !strings.HasPrefix(shown, "http://127.0.0.1:") {
		t.Errorf("phones are sent to %q", shown)
	}
	app := phone{t, url}
	app.posts("/?"+form(0)+"&alarm=sos", "", http.StatusOK, "")
	app.posts("/", form(1), http.StatusOK, "")
	app.posts("/", `{"device_id":"k7Qx2","location":{"timestamp":"2020-05-01T12:00:02Z","coords":{"latitude":22.5,"longitude":114,"speed":10}}}`, http.StatusOK, "")
	app.posts("/", form(3)+"&batt=120", http.StatusOK, "")
	app.posts("/pub?id=k7Qx2", ownTracks(4), http.StatusOK, "[]")
	app.withPassword(field[string](t, w.create("/devices/courier/tokens", object{}), "token")).posts("/", ownTracks(5), http.StatusOK, "[]")

	app.posts("/", `{"_type":"lwt"}`, http.StatusOK, "[]")
	app.posts("/", ownTracks(50), http.StatusBadRequest, "no id")
	app.posts("/", "id=k7Qx2&lat=95&lon=114", http.StatusBadRequest, "lat: 95")
	app.withPassword("wrong").posts("/", form(51), http.StatusUnauthorized, "device's token")
	app.withPassword(w.client.Token).posts("/", form(52), http.StatusUnauthorized, "device's token")
	w.command("/devices/courier/block", why)
	eventually(t, "a blocked phone is refused", func() bool {
		status, _ := app.ask(http.MethodGet, "/?"+form(0)+"&alarm=sos", "")
		return status == http.StatusForbidden
	})
	w.command("/devices/courier/unblock", why)

	fix := func(second int64, protocol string) object {
		return object{"ts": utcNoon + 1000*second, "lng": 114, "lat": 22.5, "speed": 10, "protocol": protocol, "source": protocol}
	}
	same(t, "track", pick(w.trackOfLength("courier", 6), "ts", "lng", "lat", "speed", "battery", "protocol", "source"),
		[]object{fix(0, "osmand"), fix(1, "osmand"), fix(2, "osmand"), fix(3, "osmand"), fix(4, "owntracks"), fix(5, "owntracks")})
	w.keptFrame("courier", []byte(strings.Replace(form(1), "k7qx2", "***", 1)))
	w.awaitAlarm("courier", "SOS")

	for _, path := range []string{"", "/events", "/assignments", "/telemetry/events"} {
		shown := strings.ToLower(string(w.get("/devices/courier" + path).Body))
		for _, id := range []string{"k7qx2", hex.EncodeToString([]byte("k7qx2")), hex.EncodeToString([]byte("k7Qx2"))} {
			if strings.Contains(shown, id) {
				t.Errorf("%s shows the phone's id: %s", path, shown)
			}
		}
	}
	identifiers := field[object](t, w.read("/devices/courier"), "identifiers")
	app.posts("/", "batt=1&id="+field[string](t, identifiers, "osmand"), http.StatusNotFound, "")
	same(t, "identifiers that are sent back", w.patch("/devices/courier", object{"identifiers": identifiers})["identifiers"], identifiers)
}

func testGB32960Of2025(t *testing.T, address string) {
	frame := func(command, flag byte, body string) []byte {
		return (&gb32960.Message{Edition: gb32960.Of2025, Command: command, Flag: flag, VIN: busVIN, Body: wiretest.Hex(t, body)}).Append(nil)
	}
	const activation = 0x09
	c := wiretest.Dial(t, address, gb32960.Split)
	c.Send(frame(gb32960.Login, gb32960.Request, atNoon+"0001"+strings.Repeat("30", 20)+"01 01"+strings.Repeat("41", 24)),
		frame(gb32960.Realtime, gb32960.Request, atNoon+"05 00 01 06cb8080 015752a0 ff 01 0001 aa 0001 bb"), frame(activation, gb32960.Request, atNoon))
	same(t, "replies", [][]byte{c.Next(), c.Next(), c.Next()},
		[][]byte{frame(gb32960.Login, gb32960.Success, atNoon), frame(gb32960.Realtime, gb32960.Success, atNoon), frame(activation, gb32960.Failure, atNoon)})
}

func testStrangeTrackers(t *testing.T, d *deployment, w tenant) {
	wiretest.Dial(t, d.listeners(t, "gt06")[0], gt06.Split).Send(gt06Frame(t, gt06.Login, 1, "0350000000000014 100f 190a"))
	c := wiretest.Dial(t, d.listeners(t, "teltonika")[0], teltonika.SplitReplies)
	c.Send(teltonika.AppendLogin(nil, "350000000000030"))
	refusal, err := io.ReadAll(c)
	must(t, err)
	same(t, "reply to a stranger", refusal, []byte{0})
	app := phone{t, "http://" + d.listeners(t, "osmand")[0]}
	const moved = `{"_type":"location","tst":1588334400,"lat":1,"lon":1,"topic":"owntracks/jane/phone"}`
	app.posts("/", moved, http.StatusNotFound, "no device has this id")

	operator := d.host(t).user("operator", "operator")
	var strangers, bad []object
	eventually(t, "any node lists them", func() bool {
		strangers, bad = operator.list("/gateways/unknown-senders"), operator.list("/gateways/bad-frames")
		strangers = slices.DeleteFunc(strangers, func(s object) bool { return strings.HasPrefix(s["identifier"].(string), "SHA256:") })
		return len(strangers) == 3 && bytes.Contains(encode(t, bad), []byte("kept without a reading"))
	})
	slices.SortFunc(strangers, func(a, b object) int { return strings.Compare(a["protocol"].(string), b["protocol"].(string)) })
	same(t, "strangers", pick(strangers, "protocol", "scheme", "identifier", "about"), []object{
		{"protocol": "gt06", "scheme": "imei", "identifier": "350000000000014", "about": "model 100f"},
		{"protocol": "owntracks", "scheme": "osmand", "identifier": "OWNTRACKS/JANE/PHONE"},
		{"protocol": "teltonika", "scheme": "imei", "identifier": "350000000000030"},
	})
	if sampled := encode(t, bad); bytes.Contains(sampled, hex.AppendEncode(nil, []byte("id=k7"))) {
		t.Errorf("sampled %s; want no phone's id", sampled)
	}
	for _, stranger := range strangers {
		operator.create("/gateways/unknown-senders/register", object{"scheme": stranger["scheme"], "identifier": stranger["identifier"], "kind": "vehicle", "tenantId": w.id})
	}
	app.posts("/", moved, http.StatusOK, "[]")
}

func TestEachBoxOfAVehicleBringsItsOwnOdometer(t *testing.T) {
	t.Parallel()
	d := deploy(t, settings{nodeFlags: trackerListeners})
	w, changed := d.tenant(t), int64(utcNoon+30*60_000)
	boxes := func(jt808, imei string) object {
		return object{"jt808": jt808, "imei": imei, "others": list{object{"scheme": "platformId", "value": "P" + jt808[:1]}}}
	}
	w.create("/devices", list{object{"id": "van", "kind": "vehicle", "identifiers": boxes("11", "12")}, object{"id": "bus", "kind": "vehicle", "identifiers": boxes("21", "22")}})
	w.patch("/devices/van", object{"identifiers": boxes("19", "12"), "from": changed})
	w.patch("/devices/bus", object{"identifiers": boxes("21", "29"), "from": changed})

	fix := func(id, source string, second int64) object {
		return object{"deviceId": id, "ts": changed + 1000*second, "lng": 114, "lat": 22.5, "odometerM": 1000, "source": source}
	}
	w.send(fix("van", "can:front", 1), fix("van", "platformId:P1", 2))
	for _, imei := range []string{"12", "29"} {
		c := dialTeltonika(t, d.listeners(t, "teltonika")[0], imei)
		c.Send(teltonika.AppendPacket(nil, teltonika.Codec8, teltonikaRecord(t, changed+3000, 1000, "0100")))
		c.Next()
	}
	got := object{}
	for _, p := range slices.Concat(w.trackOfLength("van", 3), w.trackOfLength("bus", 1)) {
		if metrics, _ := p["metrics"].(object); metrics["box"] != nil {
			got[fmt.Sprint(p["deviceId"], " ", p["source"])] = metrics["box"]
		}
	}
	same(t, "boxes", got, object{"van can:front": "19", "bus teltonika": "29"})
}
