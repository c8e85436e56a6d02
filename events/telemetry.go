package events

import (
	"slices"

	"github.com/skyledger/skyledger/events/point"
	"github.com/skyledger/skyledger/internal/wire"
)

func init() {
	register(PointsRecorded{})
	addVersion(PointsRecorded{}, func(data []byte) ([]byte, error) { return data, nil })
}

// The names of the two events in a telemetry stream.
const (
	PointsRecordedType  = "PointsRecorded"
	IncidentChangedType = "IncidentChanged"
)

// Version 2 of PointsRecorded adds packed metrics, and more readings, flags and protocols. An event that has none stays at version 1, which every node can read.
const (
	plainPointsVersion  = 1
	packedPointsVersion = 2
)

// PointsRecorded holds points of one device that arrived together, none of them a duplicate.
type PointsRecorded struct {
	Received int64 `json:"receivedAt"`
	// Basis counts the tenant's device, fence, plan and policy events when the points were checked.
	// It fixes the version of each of them, on any backend.
	Basis    int64         `json:"basis"`
	Points   []point.Point `json:"points"`
	Progress []Progress    `json:"progress,omitempty"` // of the open incidents that they touched
	// Copies repeat what another sender delivered first. The rules need each sender's whole track; views do not.
	// An event has points or copies, never both.
	Copies []point.Point `json:"copies,omitempty"`
	// ListsMetrics marks an event of release 0.1.0 that has metrics, so that it encodes to the same bytes again.
	ListsMetrics bool `json:"-"`
}

// Sent returns the event's points or copies.
func (e *PointsRecorded) Sent() []point.Point {
	if len(e.Copies) > 0 {
		return e.Copies
	}
	return e.Points
}

// Attribute gives each point and copy its sender. The event was decoded from r.
func (e *PointsRecorded) Attribute(r *Record) {
	sent := e.Sent()
	for i := range sent {
		sent[i].Attribute(r.Actor)
	}
}

// PointsRecord makes a new record, at version 1, of what PointsRecorded.AppendTo wrote.
func PointsRecord(data []byte, origin *Origin) Record {
	return Record{ID: NewID(), Origin: origin, Type: PointsRecordedType, Version: plainPointsVersion, Data: data}
}

// Record makes a new record of what e.AppendTo wrote, at the version that it needs.
func (e *PointsRecorded) Record(data []byte, origin *Origin) Record {
	r, sent := PointsRecord(data, origin), e.Sent()
	for i := range sent {
		if sent[i].Metrics.Len() > 0 && !e.ListsMetrics || !sent[i].Original() {
			r.Version = packedPointsVersion
		}
	}
	return r
}

// AppendTo appends the event's compact form. Progress comes first, so that it can be read alone.
func (e *PointsRecorded) AppendTo(buf []byte) []byte {
	buf = wire.AppendUint(wire.AppendUint(buf, e.Received), e.Basis)
	buf = wire.AppendUint(buf, len(e.Progress))
	for _, p := range e.Progress {
		buf = wire.AppendUint(wire.AppendUint(buf, p.Number), p.Fixes)
		buf = wire.AppendUint(wire.AppendInt(buf, p.Last-e.Received), p.CalmFixes)
		if p.CalmFixes > 0 {
			buf = wire.AppendInt(buf, p.CalmSince-p.Last)
		}
	}
	buf = e.appendPoints(buf, e.Points)
	// The rest is only for a device with several senders, and is left out otherwise.
	if len(e.Copies) > 0 || slices.ContainsFunc(e.Progress, func(p Progress) bool { return p.Witnesses != "" }) {
		buf = e.appendPoints(buf, e.Copies)
		for _, p := range e.Progress {
			buf = wire.AppendField(buf, p.Witnesses)
		}
	}
	return buf
}

func (e *PointsRecorded) appendPoints(buf []byte, points []point.Point) []byte {
	buf = wire.AppendUint(buf, len(points))
	codec := point.Codec{Time: e.Received, ListsMetrics: e.ListsMetrics}
	for i := range points {
		buf = codec.Append(buf, &points[i])
	}
	return buf
}

// Decode overwrites the event with the one in r, reusing its slices.
func (e *PointsRecorded) Decode(r *Record) error { return e.decode(r, point.Codec{}) }

// DecodeReadings is Decode for those who do not need the frames that the points came in.
func (e *PointsRecorded) DecodeReadings(r *Record) error {
	return e.decode(r, point.Codec{DropFrames: true})
}

func (e *PointsRecorded) decode(r *Record, codec point.Codec) error {
	in, err := e.decodeProgress(r)
	if err != nil {
		return err
	}
	e.Points, e.Copies = e.readPoints(&in, codec, e.Points), e.Copies[:0]
	if in.More() {
		e.Copies = e.readPoints(&in, codec, e.Copies)
		for i := range e.Progress {
			e.Progress[i].Witnesses = in.Text()
		}
	}
	if e.Points == nil {
		e.Points = []point.Point{} // so that JSON shows a list
	}
	if err := in.Err(); err != nil {
		return r.Unreadable(err)
	}
	return nil
}

func (e *PointsRecorded) readPoints(in *wire.Reader, codec point.Codec, room []point.Point) []point.Point {
	count := in.Count()
	points := slices.Grow(room[:0], count)[:count]
	codec.Time = e.Received
	for i := range points {
		codec.Read(in, &points[i])
		points[i].Received = e.Received
	}
	e.ListsMetrics = e.ListsMetrics || codec.ListsMetrics
	return points
}

// DecodeProgress is Decode for those who do not need the points, or the witnesses.
func (e *PointsRecorded) DecodeProgress(r *Record) error {
	_, err := e.decodeProgress(r)
	return err
}

// EachTime visits the device time of each point or copy in r, with e as scratch. A lone point is not decoded any further.
func (e *PointsRecorded) EachTime(r *Record, visit func(time int64)) error {
	in, err := e.decodeProgress(r)
	if err == nil && in.Count() == 1 {
		in.Uint() // the point's header
		if time := e.Received + in.Int(); in.Err() == nil {
			visit(time)
			return nil
		}
	}
	if err := e.Decode(r); err != nil {
		return err
	}
	sent := e.Sent()
	for i := range sent {
		visit(sent[i].Time)
	}
	return nil
}

// MayFly reports whether any point in r may say that its device flies or has landed, with e as scratch. It spares decoding a vehicle's lone point.
func (e *PointsRecorded) MayFly(r *Record) bool {
	in, err := e.decodeProgress(r)
	return err == nil && (in.Count() != 1 || point.FlagsIn(in.Uint())&(point.InAir|point.OnGround) != 0)
}

func (e *PointsRecorded) decodeProgress(r *Record) (wire.Reader, error) {
	in := wire.NewReader(r.Data)
	if r.Version != plainPointsVersion && r.Version != packedPointsVersion {
		return in, r.Unreadable(wire.ErrNewer)
	}
	e.Received, e.Basis = int64(in.Uint()), int64(in.Uint())
	e.Progress, e.ListsMetrics = e.Progress[:0], false
	for range in.Count() {
		p := Progress{Number: int64(in.Uint()), Fixes: int64(in.Uint()), Last: e.Received + in.Int(), CalmFixes: int64(in.Uint())}
		if p.CalmFixes > 0 {
			p.CalmSince = p.Last + in.Int()
		}
		e.Progress = append(e.Progress, p)
	}
	if err := in.Err(); err != nil {
		return in, r.Unreadable(err)
	}
	return in, nil
}
