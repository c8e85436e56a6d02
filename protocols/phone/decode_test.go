package phone

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/skyledger/skyledger/events"
	"github.com/skyledger/skyledger/events/point"
	"github.com/skyledger/skyledger/internal/testkit"
	"github.com/skyledger/skyledger/protocols/gateway"
	"github.com/skyledger/skyledger/test/wiretest"
)

var now = time.UnixMilli(1_900_000_000_000)

const (
	here   = "id=k&timestamp=1903867200&lat=22.5&lon=114"
	placed = `k {"ts":1903867200000,"lng":114,"lat":22.5,`
	normal = `"eventType":"NORMAL","source":"osmand"`

	location = `{"_type":"location","tst":1903867200,"lat":22.5,"lon":114,"alt":5,"vel":36,"cog":90,"batt":80,`
)

// sampleMessages has what each becomes: the id and the point, with any flaw, or else the error.
var sampleMessages = map[string]struct{ query, body, want string }{
	"the old client": {query: here + "&speed=19.43844&bearing=90.0&altitude=5&accuracy=0.0&batt=80.0&charge=true&alarm=sos",
		want: placed + `"speed":10,"heading":90,"battery":80,"alt":5,"altRef":"amsl","eventType":"SOS","source":"osmand","metrics":{"charging":true}`},
	"client 10":           {body: here + "&accuracy=4.5", want: placed + normal + `,"metrics":{"accuracy":4.5}`},
	"client 10, no fix":   {body: "id=k&batt=64&notificationToken=t", want: `k {"ts":1900000000000,"battery":64,` + normal},
	"a template's blanks": {query: here + "&speedMs=10&altitude=&batt=&odometer=1000", want: placed + `"speed":10,"odometerM":1000,` + normal},
	"other names":         {query: "deviceid=k&timestamp=1903867200000&location=22.5,114&heading=-90", want: placed + `"heading":270,` + normal},
	"an unescaped zone":   {query: "id=k&timestamp=2030-05-01T20:00:00+08:00&Latitude=22.5&lng=114", want: placed + normal},
	"no zone":             {query: "id=k&timestamp=2030-05-01+12%3A00%3A00&lat=22.5&lon=114", want: placed + normal},
	"not valid":           {query: here + "&valid=0", want: `k {"ts":1903867200000,` + normal},
	"free fields": {query: here + "&ignition=true&rpm=933&card=007&note=50%&source=x&deviceId2=y&driverUniqueId=12",
		want: placed + normal + `,"metrics":{"card":"007","deviceId2":"y","driverId":"12","ignition":true,"note":"50%","rpm":933,"source":"x"}`},
	"a bad reading":   {query: here + "&batt=120&speed=NaN", want: placed + normal + " kept without a reading: battery: 120 is not between 0 and 100"},
	"an unset clock":  {query: "id=k&timestamp=60&lat=22.5&lon=114&speed=1&batt=9", want: `k {"ts":1900000000000,"battery":9,` + normal + " " + errClock.Error()},
	"a bad time":      {query: "id=k&timestamp=yesterday+noon", want: errTime.Error()},
	"a bad position":  {query: "id=k&lat=95&lon=1", want: "lat: 95 is not between -90 and 90"},
	"half a position": {query: "id=k&lat=5", want: "lng: is required with lat"},
	"client 9": {body: `{"location":{"timestamp":"2030-05-01T12:00:00.000Z","coords":{"latitude":22.5,"longitude":114,"speed":10,"heading":90,"altitude":5},` +
		`"battery":{"level":0.79,"is_charging":false},"odometer":7,"extras":{"alarm":"sos","orderId":"17"},"_":"&id=x"},"device_id":"k"}`,
		want: placed + `"speed":10,"heading":90,"battery":79,"alt":5,"altRef":"amsl","eventType":"SOS","source":"osmand","metrics":{"charging":false,"odometer":7,"orderId":"17"}`},
	"client 9's unknowns": {body: `{"device_id":"k","location":{"timestamp":"2030-05-01T12:00:00Z","battery":{"level":-1},` +
		`"coords":{"latitude":22.5,"longitude":114,"speed":-1,"heading":-1,"altitude":0,"altitude_accuracy":-1,"accuracy":-1,"floor":null}}}`, want: placed + normal},
	"a form in parts": {query: "id=k", body: "--x\r\nContent-Disposition: form-data; name=lat\r\n\r\n3", want: errBody.Error()},
	"XML":             {query: "id=k", body: `<trkpt lat="1" lon="1"/>`, want: errBody.Error()},
	"a zipped form":   {query: "id=k", body: "\x1f\x8b\x08=", want: errBody.Error()},
	"other JSON":      {body: `{"id":"k","lat":22.5,"lon":114}`, want: errNoLocation.Error()},
	"broken JSON":     {body: `{"device_id":"k"} {`, want: errJSON.Error()},
	"OwnTracks": {query: "id=k", body: location + `"bs":2,"acc":5,"tid":"zz","topic":"owntracks/a/b"}`,
		want: placed + `"speed":10,"heading":90,"battery":80,"alt":5,"altRef":"amsl","source":"owntracks","metrics":{"accuracy":5,"charging":true}`},
	"a ping, by its topic": {body: location + `"t":"p","topic":"owntracks/a/b"}`, want: `owntracks/a/b {"ts":1903867200000,"battery":80,"source":"owntracks"`},
	"a transition":         {body: `{"_type":"transition","lat":1,"lon":1,"tst":1903867200}`, want: gateway.ErrIgnored.Error()},
	"encrypted":            {body: `{"_type":"encrypted","data":"AA=="}`, want: errEncrypted.Error()},
}

func read(query, mediaType, body string) (message, error) {
	return readMessage(&http.Request{URL: &url.URL{RawQuery: query}, Header: http.Header{"Content-Type": {mediaType}}}, []byte(body), now)
}

func TestAFrameKeepsAllButTheID(t *testing.T) {
	for frame, want := range map[string]string{
		"id=1&valid=1&lat=1":           "id=***&valid=1&lat=1",
		"lat=1&Device%49d=a%2Fb\"=c&x": "lat=1&Device%49d=***&x",
		"note=a=b&id=k":                "note=a=b&id=***",
		`{"location":{"_":"&id=k&lat=1","x":"id=k"},"device_id": "k\"k"}`: `{"location":{"_":"&id=***&lat=1","x":"id=***"},"device_id": "***"}`,
		`{"device_id":17,"topic":"owntracks\/a\/b","tid":"zz"}`:           `{"device_id":"***","topic":"***","tid":"zz"}`,
	} {
		testkit.Equal(t, frame, withoutID(frame), want)
	}
}

func TestMessages(t *testing.T) {
	for name, tc := range sampleMessages {
		m, err := read(tc.query, "", tc.body)
		got := fmt.Sprint(err)
		if p := m.Point(events.Takeoff); err == nil {
			p.Time = p.Stated
			if got = m.id + " " + string(p.AppendFields([]byte{'{'})); m.Flaw != nil {
				got += " " + m.Flaw.Error()
			}
			if p.Frame != withoutID(cmp.Or(tc.body, tc.query)) {
				t.Errorf("%s: the frame is %q", name, p.Frame)
			}
		}
		if got != tc.want {
			t.Errorf("%s: got %s\nwant %s", name, got, tc.want)
		}
	}
	m, err := read(here+"&altitude=5", "application/json", "")
	if p := m.Point(events.WGS84); err != nil || p.Alt != point.HeightWGS84 {
		t.Errorf("a phone that gives heights above the ellipsoid got %+v, %v", p, err)
	}
	if _, err := read("id=k", "application/json", ""); !errors.Is(err, gateway.ErrIgnored) {
		t.Errorf("OwnTracks' empty message got %v", err)
	}
}

func TestRequestsAreCutWhereverTheyBreak(t *testing.T) {
	const post = "POST /pub HTTP/1.1\r\nHost: x\r\n"
	stream := "GET /?id=1 HTTP/1.0\n\n" + post + "Content-Length: 4\r\nExpect: 100-continue\r\n\r\nid=2" +
		post + "Transfer-Encoding: chunked\r\n\r\n2\r\nid\r\n2\r\n=3\r\n0\r\n\r\n" + post + "\r\n"
	for _, step := range []int{1, 7, len(stream)} {
		var got []string
		var held []byte
		asked := 0
		r := requests{proceed: func() { asked++ }}
		for at := 0; at < len(stream); at += step {
			for held = append(held, stream[at:min(at+step, len(stream))]...); len(held) > 0; {
				size, _, _ := r.split(held, false)
				if testkit.Must(t, r.fault); size == 0 {
					break
				}
				got, held = append(got, r.request.URL.RawQuery+r.body.String()), held[size:]
			}
		}
		testkit.Equal(t, fmt.Sprint("requests, in steps of ", step), got, []string{"id=1", "id=2", "id=3", ""})
		if step == 1 && asked != 1 {
			t.Errorf("gave leave to send %d times", asked)
		}
	}

	for request, want := range map[string]error{
		"\x16\x03\x01": errNotHTTP, "HELLO\r\n\r\n": errNotHTTP, "GET /" + strings.Repeat("a", maxHead): errTooLarge,
		post + "Content-Length: 65537\r\n\r\n":                                              errTooLarge,
		post + "Content-Length: 1\r\nContent-Length: 2\r\n\r\nab":                           errNotHTTP,
		post + "Transfer-Encoding: chunked\r\n\r\nzz\r\n":                                   errNotHTTP,
		post + "Transfer-Encoding: chunked\r\n\r\n20000\r\n" + strings.Repeat("a", maxBody): errTooLarge,
	} {
		var r requests
		if size, _, _ := r.split([]byte(request), false); size == 0 || !errors.Is(r.fault, want) {
			t.Errorf("%.80q: got %d, %v; want %v", request, size, r.fault, want)
		}
	}
}

func TestSamples(t *testing.T) {
	for _, cells := range wiretest.Rows(t, "osmand.tsv") {
		s := wiretest.Sample{Name: cells[0]}
		testkit.Must(t, json.Unmarshal([]byte(cells[5]), &s.Values))
		_, query, _ := strings.Cut(cells[2], "?")
		m, err := read(query, cells[3], cells[4])
		if len(s.Values) == 0 && errors.Is(err, gateway.ErrIgnored) {
			continue
		}
		testkit.Must(t, err)
		testkit.Must(t, m.Flaw)
		p := m.Point(events.AMSL)
		got := wiretest.Values{
			"id": m.id, "time": time.UnixMilli(p.Stated).UTC().Format("2006-01-02T15:04:05.000Z"), "alarm": strings.ToLower(p.EventType),
			"accuracy_m": wiretest.Metrics(p)["accuracy"],
		}
		except := map[string][]string{
			"client-old-post": {"accuracy_m"}, "client-9-unknowns": {"alt_m"}, // zeros that stand for unknown
			"owntracks-minimal": {"id"}, "owntracks-moving": {"id"}, // a tid is no id
		}[s.Name]
		for name, reading := range map[string]point.Reading{
			"lon": point.Lng, "lat": point.Lat, "alt_m": point.HeightAMSL, "speed_ms": point.Speed, "course": point.Heading, "battery": point.Battery,
		} {
			want, stated := s.Values[name].(float64)
			var rounded point.Point
			if rounded.Set(reading, want); p.Has(reading) && stated && p.Values[reading] == rounded.Values[reading] {
				got[name] = want
			} else if p.Has(reading) {
				t.Errorf("%s: %s is %v; want %v", s.Name, name, p.Get(reading), s.Values[name])
			}
		}
		s.Check(t, got, except...)
	}
}

// FuzzDecode takes its input as a query and a body, and the body also as a stream of requests and as an MQTT message.
func FuzzDecode(f *testing.F) {
	for _, tc := range sampleMessages {
		f.Add(tc.query, []byte(tc.body))
	}
	f.Add("", []byte("POST /?id=k HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n6\r\nbatt=1\r\n0\r\n\r\nPUT / HTTP/1.1\r\nContent-Length: 4\r\n\r\nid=k"))
	f.Fuzz(func(t *testing.T, query string, data []byte) {
		check := func(r Report, err error) {
			if err != nil && strings.Contains(err.Error(), "not valid JSON") {
				t.Fatalf("the translation is broken: %v", err)
			} else if p := r.Point(events.AMSL); err == nil {
				if wiretest.Sound(t, p); math.Abs(p.Get(point.HeightAMSL)) > point.MaxHeightM {
					t.Fatalf("decoded %+v", p)
				}
			}
		}
		m, err := read(query, "", string(data))
		check(m.Report, err)
		check(ReadOwnTracks(data, now))
		for r := (&requests{proceed: func() {}}); len(data) > 0; {
			size, frame, _ := r.split(data, false)
			if size == 0 || r.fault != nil {
				break
			} else if !bytes.HasPrefix(data, frame) {
				t.Fatalf("cut %q", frame)
			}
			data = data[size:]
			m, err := readMessage(r.request, r.body.Bytes(), now)
			check(m.Report, err)
		}
	})
}
