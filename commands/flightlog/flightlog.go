// Package flightlog reads one device's points from a file: .tlog, GPX, Airdata CSV, or our own fields as CSV or JSON.
package flightlog

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"path"
	"strings"
	"time"

	"github.com/skyledger/skyledger/commands/intake"
	"github.com/skyledger/skyledger/commands/mavlink"
	"github.com/skyledger/skyledger/commands/pointjson"
	"github.com/skyledger/skyledger/domain"
	"github.com/skyledger/skyledger/events"
	"github.com/skyledger/skyledger/internal/document"
	"github.com/skyledger/skyledger/internal/wire"
)

const (
	// maxListed is how many rejections are told one by one.
	maxListed = 1000
	// maxRejected ends the reading of a file that is mostly not a log.
	maxRejected = 100_000

	chunkPoints = 4096
	chunkBytes  = 256 << 10
	maxBytes    = 128 << 20
)

// Options is what is known of a file besides its bytes.
type Options struct {
	Device   *domain.Device
	Filename string
	Now      time.Time

	System    byte           // which of a .tlog's vehicles, or 0
	TimeZone  *time.Location // of times that state none, or nil
	DateOrder string         // dmy, mdy, ymd or empty
}

// Log is a file that has been read to its end. Its points are packed, as they would otherwise take many times the file's size.
type Log struct {
	Format          string
	Points          int
	From, To        int64 // the earliest and the latest time
	Rejected        []intake.Rejection
	RejectedInTotal int
	Warnings        []string
	Chunks          []Chunk
}

// Chunk is as many points as go to the intake at once.
type Chunk struct {
	packed []byte
	count  int
}

// Unpack overwrites each point that next returns.
func (c Chunk) Unpack(next func() *events.Point) {
	var trail events.Trail
	in := wire.NewReader(c.packed)
	for range c.count {
		trail.Read(&in, next())
	}
}

// reader fills a Log.
type reader struct {
	Log
	Options
	parser pointjson.Parser
	trail  events.Trail
	size   int
}

// Read reads a whole file. A bad point becomes a rejection. An error means that the file cannot be read, or can be read in two ways.
func Read(file []byte, options Options) (*Log, error) {
	r := &reader{Options: options}
	if err := r.read(file); err != nil {
		return nil, err
	}
	if r.Points+r.RejectedInTotal == 0 {
		return nil, domain.Refuse(domain.Malformed, "no_points", "the file, read as %s, holds no point", r.Format)
	}
	return &r.Log, nil
}

func (r *reader) read(file []byte) error {
	if mavlink.IsTlog(file) || strings.EqualFold(path.Ext(r.Filename), ".tlog") {
		return r.readTlog(file)
	}
	text, err := document.Text(file)
	switch {
	case err != nil:
		return err
	case len(text) == 0:
		return errors.New("the file is empty")
	case text[0] == '<':
		return r.readGPX(text)
	case text[0] == '{' || text[0] == '[' && bytes.HasSuffix(text, []byte("]")):
		return r.readJSON(text)
	}
	return r.readCSV(file)
}

// take adds a point that is given as JSON, or else returns what is wrong with it.
func (r *reader) take(text []byte) *domain.Refusal {
	p, claim, fault := r.parser.Parse(text)
	if fault != nil {
		return fault
	}
	if id := string(claim.DeviceID); id != "" && id != r.Device.ID {
		return &domain.Refusal{Objection: domain.Invalid, Code: "other_device", Field: "deviceId", Detail: fmt.Sprintf("is %q, but the import is for %q", id, r.Device.ID)}
	}
	if claim.HasAlt {
		p.Alt, _ = r.Device.AltRef.Reading()
		p.Set(p.Alt, claim.Alt)
	}
	r.add(p)
	return nil
}

func (r *reader) add(p *events.Point) {
	p.Time, p.Protocol, p.Flags = p.Stated, events.File, events.Imported
	p.ChooseAlt(r.Device.AltRef)
	if last := len(r.Chunks) - 1; last < 0 || r.Chunks[last].count == chunkPoints || len(r.Chunks[last].packed) > chunkBytes {
		r.Chunks, r.trail = append(r.Chunks, Chunk{}), events.Trail{}
	}
	chunk := &r.Chunks[len(r.Chunks)-1]
	before := len(chunk.packed)
	chunk.packed, chunk.count = r.trail.Append(chunk.packed, p), chunk.count+1
	r.size += len(chunk.packed) - before
	r.Points, r.From, r.To = r.Points+1, min(cmp.Or(r.From, p.Time), p.Time), max(r.To, p.Time)
}

// reject sets a point aside. Its place in the file stands in for the field at fault.
func (r *reader) reject(place string, why *domain.Refusal) {
	if len(r.Rejected) < maxListed {
		placed := *why
		placed.Field = place
		r.Rejected = append(r.Rejected, intake.Rejection{Index: r.Points + r.RejectedInTotal, Refusal: &placed})
	}
	r.RejectedInTotal++
}

// checkLimits is asked after each point.
func (r *reader) checkLimits() error {
	switch {
	case r.size > maxBytes:
		return fmt.Errorf("%w: its points may take %d MiB; split it", document.ErrTooLarge, maxBytes>>20)
	case r.RejectedInTotal > maxRejected:
		return domain.Refuse(domain.Invalid, "too_many_faults", "over %d points are faulty, the first at %v", maxRejected, r.Rejected[0].Refusal)
	}
	return nil
}

// placeOf adds a field, if one is at fault, to a place in the file.
func placeOf(noun string, number int, field string) string {
	return strings.TrimSuffix(fmt.Sprintf("%s %d, %s", noun, number, field), ", ")
}
