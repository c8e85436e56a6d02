// Package dji reads the messages of DJI's Cloud API, and answers them.
package dji

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/go-faster/jx"

	"github.com/skyledger/skyledger/events/point"
)

// Filters are the topics that are read. DJI's pages show status under both roots.
var Filters = []string{
	"thing/product/+/osd", "thing/product/+/state", "thing/product/+/events", "thing/product/+/requests", "thing/product/+/status", "sys/product/+/status",
}

// The subjects that are read.
const (
	OSD      = "osd"
	State    = "state"
	Status   = "status"
	Events   = "events"
	Requests = "requests"
)

const (
	maxSubDevices = 16
	// A time before 2000 is in seconds, or that of a clock that was never set.
	earliest, latest = 946_684_800_000, 1 << 47
)

// Topic is a topic's serial number and its last level.
type Topic struct{ Serial, Subject string }

// ParseTopic reports false for a topic that is not DJI's.
func ParseTopic(topic string) (Topic, bool) {
	root, rest, _ := strings.Cut(topic, "/product/")
	serial, subject, _ := strings.Cut(rest, "/")
	return Topic{serial, subject}, root == "thing" || root == "sys"
}

// HoldsSecret reports whether the topic's messages carry the devices' keys, or a binding code.
func (t Topic) HoldsSecret() bool { return t.Subject == Status || t.Subject == Requests }

// Message is what one message says of the device in its topic.
type Message struct {
	Point point.Point
	// More has a point for each alarm after the first.
	More []point.Point
	// SubDevices are the serial numbers of the aircraft that a gateway now relays.
	SubDevices []string
	// Reply, unless nil, belongs on the message's topic with _reply added.
	Reply []byte
}

type envelope struct {
	TID       string `json:"tid"`
	BID       string `json:"bid"`
	Method    string `json:"method,omitempty"`
	Timestamp int64  `json:"timestamp"`
	Gateway   string `json:"gateway,omitempty"`
	Data      object `json:"data"` // of the reply

	data      jx.Raw
	needReply bool
}

func (e *envelope) readMember(in *jx.Decoder, name []byte) (err error) {
	if in.Next() == jx.Null {
		return in.Null()
	}
	switch string(name) {
	case "tid":
		e.TID, err = in.Str()
	case "bid":
		e.BID, err = in.Str()
	case "method":
		e.Method, err = in.Str()
	case "gateway":
		e.Gateway, err = in.Str()
	case "timestamp":
		var ms float64
		ms, err = in.Float64()
		e.Timestamp = int64(min(max(ms, 0), latest))
	case "need_reply":
		var flag jx.Raw
		flag, err = in.Raw()
		e.needReply = strings.ContainsAny(string(flag), "1t")
	case "data":
		e.data, err = in.Raw()
	default:
		err = in.Skip()
	}
	return err
}

var errNoTime = errors.New("timestamp is not in epoch milliseconds")

func readEnvelope(payload []byte) (e envelope, _ error) {
	if err := jx.DecodeBytes(payload).ObjBytes(e.readMember); err != nil || e.data.Type() != jx.Object {
		return e, errors.New("not a JSON envelope with data")
	}
	return e, nil
}

func (e *envelope) reply(now time.Time, data object) []byte {
	answer := *e
	answer.Timestamp, answer.Data = now.UnixMilli(), data
	text, _ := json.Marshal(answer) // text and whole numbers always encode
	return text
}

// Decode reads a message that is no request. A partial report has only the readings that it states.
func Decode(topic Topic, payload []byte, now time.Time) (m Message, err error) {
	e, err := readEnvelope(payload)
	if err != nil {
		return m, err
	}
	m.Point.Stated, m.Point.Source = e.Timestamp, point.DJI.String()
	if e.Timestamp < earliest || e.Timestamp == latest {
		// A dock that has not set its clock yet must still come online, and tell of its faults.
		if topic.Subject != Status && topic.Subject != Events {
			return m, errNoTime
		}
		m.Point.Stated = now.UnixMilli()
	}
	if !topic.HoldsSecret() {
		m.Point.Frame = string(payload)
	}
	switch topic.Subject {
	case Status:
		err = m.readTopology(&e)
	case Events:
		err = m.readEvent(&e)
	default:
		err = readProperties(&m.Point, e.data, e.Gateway != topic.Serial)
	}
	if err == nil && (e.needReply || topic.Subject == Status) {
		m.Reply = e.reply(now, object{"result": 0})
	}
	return m, err
}

func (m *Message) readEvent(e *envelope) error {
	if e.Method == "hms" {
		return m.readHealth(e)
	} else if e.Method == "" || len(e.Method) > maxNameBytes || !utf8.ValidString(e.Method) {
		return errors.New("an event needs a method")
	}
	m.Point.Metrics = point.MetricsOf(point.Metric{Name: "event", Value: e.Method})
	return nil
}

func (m *Message) readTopology(e *envelope) error {
	var topology struct {
		SubDevices []struct{ SN string } `json:"sub_devices"`
	}
	if e.Method != "update_topo" || json.Unmarshal(e.data, &topology) != nil || len(topology.SubDevices) > maxSubDevices {
		return fmt.Errorf("not an update_topo of up to %d devices", maxSubDevices)
	}
	for _, device := range topology.SubDevices {
		if len(device.SN) <= maxNameBytes {
			m.SubDevices = append(m.SubDevices, device.SN)
		}
	}
	m.Point.Metrics = point.MetricsOf(point.Metric{Name: "sub_devices", Value: strings.Join(m.SubDevices, " ")})
	return nil
}
