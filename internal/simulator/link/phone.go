package link

import (
	"bytes"
	"context"
	"fmt"
	"math"
	"strconv"

	"github.com/skyledger/skyledger/protocols/phone"
)

func init() {
	id := func(run, device int) string { return fmt.Sprintf("sim-%06d-%05d", run, device) }
	Protocols["osmand"] = Protocol{Vehicles: true, Scheme: "osmand", Dial: posting(osmAndForm, "application/x-www-form-urlencoded"), Identifier: id}
	Protocols["owntracks"] = Protocol{Vehicles: true, Scheme: "osmand", Dial: posting(ownTracksJSON, "application/json"), Identifier: id}
	Protocols["owntracks-mqtt"] = Protocol{Vehicles: true, SignsIn: true, Dial: publishing(func(_ string, d Device, r Report) (string, []byte) {
		return phone.Topic(d.Tenant, d.ID), ownTracksJSON(make([]byte, 0, 128), r)
	})}
}

// phones speak just enough plain HTTP to report, since a full client would take as much of the cores as the server does.
type phones struct {
	*socket
	devices []Device
	head    string // of a request, from after the id up to the value of its Content-Length
	compose func([]byte, Report) []byte
	body    []byte
}

func posting(compose func([]byte, Report) []byte, mediaType string) func(context.Context, Server, []Device) (Link, error) {
	return func(ctx context.Context, to Server, devices []Device) (Link, error) {
		s, err := dial(ctx, to.Address, splitAnswers)
		head := " HTTP/1.1\r\nHost: " + to.Address + "\r\nContent-Type: " + mediaType + "\r\nContent-Length: "
		return &phones{socket: s, devices: devices, head: head, compose: compose}, err
	}
}

func splitAnswers(data []byte, _ bool) (int, []byte, error) {
	head, _, complete := bytes.Cut(data, []byte("\r\n\r\n"))
	if !complete {
		return 0, nil, nil
	}
	_, length, _ := bytes.Cut(head, []byte("Content-Length: "))
	length, _, _ = bytes.Cut(length, []byte("\r\n"))
	size, err := strconv.Atoi(string(length))
	if size += len(head) + len("\r\n\r\n"); err != nil || size > len(data) {
		return 0, nil, err
	}
	return size, data[:size], nil
}

// Send implements Link.
func (p *phones) Send(device int, r Report) error {
	p.body = p.compose(p.body[:0], r)
	request := append(append(append(p.frame, "POST /?id="...), p.devices[device].Identifier...), p.head...)
	request = append(strconv.AppendInt(request, int64(len(p.body)), 10), "\r\n\r\n"...)
	answer, err := p.exchange(append(request, p.body...))
	if err == nil && !bytes.HasPrefix(answer, []byte("HTTP/1.1 200 ")) {
		return fmt.Errorf("a report of %s got the answer %q", p.devices[device].ID, answer)
	}
	return err
}

func osmAndForm(buf []byte, r Report) []byte {
	const knot = 1852.0 / 3600
	buf = strconv.AppendInt(append(buf, "timestamp="...), r.Time.UnixMilli(), 10)
	buf = appendReading(appendReading(buf, "&lat=", r.Lat, 1e7), "&lon=", r.Lng, 1e7)
	buf = appendReading(appendReading(buf, "&altitude=", r.HeightM, 10), "&speed=", r.Speed/knot, 100)
	return appendReading(appendReading(buf, "&bearing=", r.Heading, 1), "&batt=", r.Battery, 1)
}

// ownTracksJSON adds a fraction to the app's whole seconds, since a simulated phone may report many times in one.
func ownTracksJSON(buf []byte, r Report) []byte {
	buf = appendReading(buf, `{"_type":"location","tst":`, float64(r.Time.UnixMilli())/1000, 1000)
	buf = appendReading(appendReading(buf, `,"lat":`, r.Lat, 1e7), `,"lon":`, r.Lng, 1e7)
	buf = appendReading(appendReading(buf, `,"alt":`, r.HeightM, 1), `,"vel":`, r.Speed*3.6, 1)
	return append(appendReading(appendReading(buf, `,"cog":`, r.Heading, 1), `,"batt":`, r.Battery, 1), '}')
}

func appendReading(buf []byte, label string, value, stepsPerUnit float64) []byte {
	return strconv.AppendFloat(append(buf, label...), math.Round(value*stepsPerUnit)/stepsPerUnit, 'f', -1, 64)
}
