package events

import (
	"slices"

	"github.com/skyledger/skyledger/internal/wire"
)

func init() { enrol(PointsRecorded{}) }

// The names of the two events in a telemetry stream.
const (
	PointsRecordedType  = "PointsRecorded"
	IncidentChangedType = "IncidentChanged"
)

// PointsRecorded holds points of one device that arrived together, none of them a duplicate.
type PointsRecorded struct {
	Received int64 `json:"receivedAt"`
	// Basis counts the tenant's device, fence, plan and policy events when the points were checked.
	// It fixes the version of each of them, on any backend.
	Basis    int64      `json:"basis"`
	Points   []Point    `json:"points"`
	Progress []Progress `json:"progress,omitempty"` // of the open incidents that they touched
}

// PointsRecord makes a new record of what PointsRecorded.AppendTo wrote.
func PointsRecord(data []byte, origin *Origin) Record {
	return Record{ID: NewID(), Origin: origin, Type: PointsRecordedType, Version: schemaVersion, Data: data}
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
	buf = wire.AppendUint(buf, len(e.Points))
	trail := Trail{Time: e.Received}
	for i := range e.Points {
		buf = trail.Append(buf, &e.Points[i])
	}
	return buf
}

// Decode overwrites the event with the one in r, reusing its slices.
func (e *PointsRecorded) Decode(r *Record) error { return e.decode(r, Trail{}) }

// DecodeReadings is Decode for those who do not need the frames that the points came in.
func (e *PointsRecorded) DecodeReadings(r *Record) error { return e.decode(r, Trail{dropFrames: true}) }

func (e *PointsRecorded) decode(r *Record, trail Trail) error {
	in, err := e.decodeProgress(r)
	if err != nil {
		return err
	}
	count := in.Count()
	e.Points = slices.Grow(e.Points[:0], count)[:count]
	trail.Time = e.Received
	for i := range e.Points {
		trail.Read(&in, &e.Points[i])
		e.Points[i].Received = e.Received
	}
	if err := in.Err(); err != nil {
		return r.unreadable(err)
	}
	return nil
}

// DecodeProgress is Decode for those who do not need the points.
func (e *PointsRecorded) DecodeProgress(r *Record) error {
	_, err := e.decodeProgress(r)
	return err
}

// EachTime visits the device time of each point in r, with e as scratch. A lone point is not decoded any further.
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
	for i := range e.Points {
		visit(e.Points[i].Time)
	}
	return nil
}

func (e *PointsRecorded) decodeProgress(r *Record) (wire.Reader, error) {
	in := wire.NewReader(r.Data)
	if r.Version != schemaVersion {
		return in, r.unreadable(errNewerRelease)
	}
	e.Received, e.Basis = int64(in.Uint()), int64(in.Uint())
	e.Progress = e.Progress[:0]
	for range in.Count() {
		p := Progress{Number: int64(in.Uint()), Fixes: int64(in.Uint()), Last: e.Received + in.Int(), CalmFixes: int64(in.Uint())}
		if p.CalmFixes > 0 {
			p.CalmSince = p.Last + in.Int()
		}
		e.Progress = append(e.Progress, p)
	}
	if err := in.Err(); err != nil {
		return in, r.unreadable(err)
	}
	return in, nil
}
