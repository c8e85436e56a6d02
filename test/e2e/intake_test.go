package e2e

import (
	"bytes"
	"compress/gzip"
	"net/http"
	"testing"
	"time"
)

func gzipped(t *testing.T, text []byte) []byte {
	t.Helper()
	var zipped bytes.Buffer
	zipper := gzip.NewWriter(&zipped)
	_, err := zipper.Write(text)
	must(t, err)
	must(t, zipper.Close())
	return zipped.Bytes()
}

func ndjson(t *testing.T, ending string, points ...object) (text []byte) {
	t.Helper()
	for _, point := range points {
		text = append(append(text, encode(t, point)...), ending...)
	}
	return text
}

func TestTelemetryForms(t *testing.T) {
	t.Parallel()
	const plain, lines = "application/json", "application/x-ndjson"
	w := common.tenant(t, planless)
	gateway := w.user("relay", "gateway")
	for _, form := range []struct {
		name, contentType string
		points            int
		write             func([]object) []byte
	}{
		{"single", plain, 1, func(p []object) []byte { return encode(t, p[0]) }},
		{"array", plain, 3, func(p []object) []byte { return encode(t, p) }},
		{"ndjson", lines, 3, func(p []object) []byte { return ndjson(t, "\n", p...) }},
		{"crlf-and-blank-lines", lines, 3, func(p []object) []byte { return ndjson(t, "\r\n\r\n", p...) }},
		{"bom", plain, 3, func(p []object) []byte { return append([]byte("\ufeff"), encode(t, p)...) }},
	} {
		for _, encoding := range []string{"identity", "gzip"} {
			id := form.name + "." + encoding
			w.drones(id)
			points := w.hover(id, 0, form.points)
			body := form.write(points)
			if encoding == "gzip" {
				body = gzipped(t, body)
			}
			gateway.with("Content-Type", form.contentType).with("Content-Encoding", encoding).post("/telemetry", body).accepts(form.points)
			same(t, id, w.list("/devices/"+id+"/track"), points)
		}
	}
}

func TestNamesOfExistingSenders(t *testing.T) {
	t.Parallel()
	w := common.tenant(t)
	w.create("/devices", object{"id": "van", "kind": "vehicle"})
	loc := object{"type": "Point", "coordinates": home}
	w.send(
		object{"vehicleId": "van", "eventTime": w.at(0).In(time.FixedZone("", 8*3600)), "loc": loc, "speedKph": 36, "direction": 90, "sequence": 7},
		object{"droneId": "van", "timestamp": w.at(1).UnixMilli(), "loc": loc, "messageId": "m1", "alt": 12, "fuel": 40.5, "shift": "night", "door": true},
	)
	same(t, "track", w.list("/devices/van/track"), list{
		w.report("van", 0, home.fields(), object{"speed": 10, "heading": 90, "seq": 7}),
		w.report("van", 1, home.fields(), object{
			"eventId": "m1", "alt": 12, "altRef": "amsl", "metrics": object{"fuel": 40.5, "shift": "night", "door": true},
		}),
	})
}

func TestOneBadPointDoesNotSinkItsBatch(t *testing.T) {
	t.Parallel()
	w := common.tenant(t, planless)
	w.drones("d1")
	good := w.hover("d1", 0, 4)

	batch := list{good[0], w.flying("d1", 8, place{113, 91}), w.flying("ghost", 9, home), good[1]}
	same(t, "array", w.post("/telemetry", batch).is(http.StatusAccepted), object{"accepted": 2, "rejected": list{
		object{"index": 1, "code": "invalid_field", "detail": "lat: 91 is not between -90 and 90"},
		object{"index": 2, "code": "device_not_found", "detail": `deviceId: there is no device "ghost"`},
	}})

	var receipt struct {
		Accepted int
		Rejected []object
	}
	torn := bytes.Join([][]byte{encode(t, good[2]), []byte(`{"deviceId":"d1","ts`), encode(t, good[3])}, []byte("\n"))
	w.post("/telemetry", torn).decode(http.StatusAccepted, &receipt)
	same(t, "NDJSON", list{receipt.Accepted, pick(receipt.Rejected, "index", "code")}, list{2, list{object{"index": 1, "code": "malformed_json"}}})

	same(t, "track", w.list("/devices/d1/track"), good)
}
