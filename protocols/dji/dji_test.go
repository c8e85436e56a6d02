package dji

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/skyledger/skyledger/events/point"
	"github.com/skyledger/skyledger/internal/wire"
)

var now = time.UnixMilli(1_800_000_000_000)

// check compares some fields of a message's point. Nil stands for one that must be absent.
func check(t *testing.T, topicName string, payload []byte, want object) Message {
	t.Helper()
	topic, _ := ParseTopic(topicName)
	m, err := Decode(topic, payload, now)
	if err != nil {
		t.Fatal(err)
	}
	m.Point.Time = m.Point.Stated
	var fields object
	if err := json.Unmarshal(append(m.Point.AppendFields([]byte("{")), '}'), &fields); err != nil {
		t.Fatal(err)
	}
	for _, metric := range m.Point.Metrics.List() {
		fields["metrics."+metric.Name] = metric.Value
	}
	if m.Point.Has(point.SaysAirborne) {
		fields["airborne"] = m.Point.Values[point.SaysAirborne] == 1
	}
	for name, value := range want {
		if diff := cmp.Diff(value, fields[name]); diff != "" {
			t.Errorf("%s:\n%s", name, diff)
		}
	}
	return m
}

const aircraft, dock = "thing/product/A1/osd", "thing/product/dock_sn/osd"

func TestSamples(t *testing.T) {
	dir := os.Getenv("SKYLEDGER_TEST_SAMPLES")
	if dir == "" {
		t.Skip("SKYLEDGER_TEST_SAMPLES is not set")
	}
	for name, c := range map[string]struct {
		topic string
		want  object
	}{
		"dock-osd-power": {dock, object{"ts": 1667220873846.0, "metrics.working_voltage": 25440.0, "lat": nil, "battery": nil}},
		"dock-osd-link":  {dock, object{"ts": 1667220881576.0, "metrics.flighttask_step_code": 255.0}},
		"dock-osd-position": {dock, object{
			"lat": 22.90781, "lng": 113.7034821, "alt": 34.17, "altRef": "wgs84", "airborne": nil,
			"metrics.mode_code": 1.0, "metrics.wind_speed": 0.0, "metrics.drone_in_dock": 1.0,
		}},
		"status-topo-online":  {"sys/product/G/status", object{"ts": 1234567890123.0, "metrics.sub_devices": "drone001"}},
		"status-topo-offline": {"sys/product/G/status", object{"metrics.sub_devices": ""}},
		"aircraft-osd-standby-nofix": {aircraft, object{
			"lat": nil, "heights": nil, "alt": 0.0, "airborne": false, "heading": 287.4, "battery": 24.0,
		}},
		"aircraft-osd-flying": {aircraft, object{
			"ts": 1751447061235.0, "lat": 22.3517369, "lng": 113.5763865, "alt": 14.9, "heights": object{"takeoff": 14.9, "wgs84": 50.5},
			"airborne": true, "heading": 191.4, "metrics.wind_speed": 2.3, "battery": 47.0,
		}},
		"aircraft-osd-landing": {aircraft, object{"lat": 22.3518128, "alt": 0.2, "airborne": true, "metrics.mode_code": 11.0, "battery": 46.0}},
	} {
		t.Run(name, func(t *testing.T) {
			payload, err := os.ReadFile(filepath.Join(dir, "wire/dji", name+".json"))
			if err != nil {
				t.Fatal(err)
			}
			check(t, c.topic, payload, c.want)
		})
	}
}

const (
	flying = `{"timestamp":1700000000000,"gateway":"G","data":{"longitude":8.5,"latitude":47.5,"elevation":20,"height":470.5,` +
		`"attitude_head":-90,"mode_code":5.0,"wind_speed":31,"battery":{"capacity_percent":80,"batteries":[{"voltage":1}]}}}`
	topology = `{"tid":"t\"","bid":"b","method":"update_topo","timestamp":1700000000000,"data":{"device_secret":"hush","sub_devices":[{"sn":"A1"}]}}`
)

func TestMessages(t *testing.T) {
	m := check(t, aircraft, []byte(flying), object{
		"lng": 8.5, "alt": 20.0, "altRef": "takeoff", "heading": 270.0, "airborne": true, "battery": 80.0,
		"metrics": object{"mode_code": 5.0, "wind_speed": 3.1},
	})
	if m.Reply != nil || m.Point.Frame != flying {
		t.Errorf("an osd got the reply %s and the frame %s", m.Reply, m.Point.Frame)
	}
	check(t, "thing/product/G/osd", []byte(flying), object{"airborne": nil, "metrics.wind_speed": 31.0})
	check(t, aircraft, []byte(`{"timestamp":1700000000000,"data":{"longitude":0,"latitude":0,"height":87,"mode_code":99}}`),
		object{"lng": nil, "alt": nil, "airborne": nil, "metrics.height": 87.0})
	check(t, aircraft, []byte(`{"timestamp":1700000000000,"data":{"longitude":0,"latitude":0,"elevation":200,"horizontal_speed":9}}`),
		object{"lng": nil, "alt": 200.0, "altRef": "takeoff", "speed": 9.0})
	check(t, aircraft, []byte(`{"timestamp":1700000000000,"data":{"height":650,"drone_charge_state":{"capacity_percent":32767}}}`),
		object{"alt": 650.0, "altRef": "wgs84", "metrics": nil})

	m = check(t, "sys/product/G/status", []byte(topology), object{"metrics": object{"sub_devices": "A1"}})
	if want := `{"tid":"t\"","bid":"b","method":"update_topo","timestamp":1800000000000,"data":{"result":0}}`; string(m.Reply) != want || m.Point.Frame != "" {
		t.Errorf("a topology got the reply %s and the frame %s", m.Reply, m.Point.Frame)
	}
	for flag, answered := range map[string]bool{"1": true, "true": true, "0": false, "false": false} {
		m = check(t, "thing/product/A1/state", []byte(`{"need_reply":`+flag+`,"timestamp":1700000000000,"data":{}}`), nil)
		if (m.Reply != nil) != answered {
			t.Errorf("need_reply %s got the reply %s", flag, m.Reply)
		}
	}
	for _, bad := range []string{"", "[]", `{"timestamp":1700000000000}`, strings.Replace(flying, "000,", ",", 1), flying[:80]} {
		if _, err := Decode(Topic{"A1", "osd"}, []byte(bad), now); err == nil {
			t.Errorf("%q was taken", bad)
		}
	}
}

func FuzzDecode(f *testing.F) {
	f.Add("osd", []byte(flying))
	f.Add("events", []byte(health))
	f.Add("status", []byte(topology))
	f.Fuzz(func(t *testing.T, subject string, payload []byte) {
		m, err := Decode(Topic{"A1", subject}, payload, now)
		if err != nil {
			return
		}
		var stored point.Point
		in := wire.NewReader(new(point.Codec).Append(nil, &m.Point))
		new(point.Codec).Read(&in, &stored)
		if shown, _ := stored.MarshalJSON(); in.Err() != nil || !json.Valid(shown) {
			t.Errorf("it cannot be stored and shown: %v, %s", in.Err(), shown)
		}
	})
}
