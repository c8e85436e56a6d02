package dji

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/skyledger/skyledger/events"
	"github.com/skyledger/skyledger/internal/testkit"
	"github.com/skyledger/skyledger/test/wiretest"
)

var north = Organization{
	ID: "organization_id", App: App{events.DJIApp{AppID: "7"}, Secret{"k", "l"}},
	Callsign: func(serial string) (string, bool) { return "", serial == "dock-sn" },
}

// sample reads one of DJI's examples, some of which leave the method out.
func sample(t *testing.T, name, method string) (message object, text []byte) {
	dir := os.Getenv("SKYLEDGER_TEST_SAMPLES")
	if dir == "" {
		t.Skip("SKYLEDGER_TEST_SAMPLES is not set")
	}
	text, err := os.ReadFile(filepath.Join(dir, "wire/dji", name+".json"))
	testkit.Must(t, err)
	testkit.Must(t, json.Unmarshal(text, &message))
	message["method"] = method
	text, err = json.Marshal(message)
	testkit.Must(t, err)
	return message, text
}

// shapeOf replaces each value by its type.
func shapeOf(value any) any {
	switch value := value.(type) {
	case object:
		for name := range value {
			value[name] = shapeOf(value[name])
		}
	case []any:
		for i := range value {
			value[i] = shapeOf(value[i])
		}
	default:
		return fmt.Sprintf("%T", value)
	}
	return value
}

func TestRepliesHaveTheShapeOfDJIsExamples(t *testing.T) {
	for name, method := range map[string]string{
		"config": "config", "bind-status": "airport_bind_status",
		"organization-get": "airport_organization_get", "organization-bind": "airport_organization_bind",
	} {
		_, request := sample(t, name+"-request", method)
		want, _ := sample(t, name+"-reply", method)
		if method == "config" {
			want["data"].(object)["app_id"] = "text, as in DJI's table of fields and its own server"
		}
		reply, err := north.Answer(request, now)
		testkit.Must(t, err)
		var got object
		testkit.Must(t, json.Unmarshal(reply, &got))
		if diff := cmp.Diff(shapeOf(want), shapeOf(got)); diff != "" {
			t.Errorf("%s:\n%s", method, diff)
		}
	}
	_, health := sample(t, "hms-event", "hms")
	check(t, "thing/product/G/events", health, object{"eventType": "HMS_AIRCRAFT_0x16100083", "ts": 1654070968655.0})
}

const health = `{"method":"hms","timestamp":5,"data":{"list":[{"code":"0x0a","level":1,"device_type":"3-2-0"},{"code":"0x1","level":0},` +
	`{"code":"0x0A","level":2.0,"device_type":"0-91-0"},{"code":"0x0a","level":1,"device_type":"3-2-0"},{"code":"a b","level":1}]}}`

func TestEachFaultIsAnAlarm(t *testing.T) {
	const topic, all = "thing/product/G/events", "HMS_AIRCRAFT_0x0A HMS_DOCK_0x0A HMS_DEVICE_UNKNOWN"
	m := check(t, topic, []byte(health), object{"ts": float64(now.UnixMilli()), "metrics": object{"hms": all, "hms_notices": "HMS_DEVICE_0x1"}})
	alarms := []string{m.Point.EventType}
	for _, p := range m.More {
		alarms = append(alarms, p.EventType)
	}
	if strings.Join(alarms, " ") != all || m.Point.Frame != health || m.Reply != nil {
		t.Errorf("got the alarms %v, the frame %s and the reply %s", alarms, m.Point.Frame, m.Reply)
	}
	check(t, topic, []byte(`{"method":"hms","data":{"list":[]}}`), object{"eventType": nil, "metrics.hms": ""})
	// Taken as an empty list, this would clear every alarm.
	if _, err := Decode(Topic{"G", Events}, []byte(`{"method":"hms","data":{}}`), now); err == nil {
		t.Error("a message without a list was taken")
	}

	var many []string
	for i := range 2 * maxFaults {
		many = append(many, fmt.Sprintf(`{"code":"0x%016x","level":%d,"device_type":"0"}`, i, 1+i/(2*maxFaults-1)))
	}
	m = check(t, topic, []byte(`{"method":"hms","data":{"list":[`+strings.Join(many, ",")+`]}}`), object{"eventType": "HMS_AIRCRAFT_0x000000000000003F"})
	wiretest.Sound(t, &m.Point)
}

func FuzzAnswer(f *testing.F) {
	f.Add([]byte(`{"method":"config","data":{}}`))
	f.Add([]byte(`{"tid":"t","method":"airport_organization_bind","data":{"bind_devices":[{"sn":"dock-sn","organization_id":"x"}]}}`))
	f.Fuzz(func(t *testing.T, request []byte) {
		if reply, err := north.Answer(request, now); (err == nil || reply != nil) && !json.Valid(reply) {
			t.Errorf("the reply is %q", reply)
		}
	})
}
