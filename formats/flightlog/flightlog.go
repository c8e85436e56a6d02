// Package flightlog reads one device's points from a file: an autopilot's or a ground station's log, DJI's subtitles, NMEA,
// GPX, KML, GeoJSON, JSON, or a logger's sheet.
package flightlog

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"path"
	"strings"
	"time"

	"github.com/skyledger/skyledger/commands/telemetry/intake"
	"github.com/skyledger/skyledger/domain"
	"github.com/skyledger/skyledger/events"
	"github.com/skyledger/skyledger/events/point"
	"github.com/skyledger/skyledger/formats/foreign"
	"github.com/skyledger/skyledger/formats/pointjson"
	"github.com/skyledger/skyledger/internal/document"
	"github.com/skyledger/skyledger/protocols/mavlink"
)

const (
	// maxListed is how many rejections are told one by one.
	maxListed = 1000
	// maxRejected ends the reading of a file that is mostly not a log.
	maxRejected = 100_000

	chunkPoints = 4096
	chunkBytes  = 256 << 10
	maxBytes    = 128 << 20
	maxPoints   = 4_000_000
	// sniffBytes is how far into a text the mark of its format may lie.
	sniffBytes = 4096

	// maxAhead is how wrong a logger's clock may be. The intake would file a later point under the time of its receipt.
	maxAhead = 10 * time.Minute
	// suspectHeightM is a height above take-off that no whole log stays above.
	suspectHeightM = 150
)

// Options is what is known of a file besides its bytes.
type Options struct {
	Device   *domain.Device
	Tenant   string // the device's
	Filename string
	Now      time.Time

	System    byte           // which of a .tlog's vehicles, or 0
	TimeZone  *time.Location // of times that state none, or nil
	DateOrder string         // dmy, mdy, ymd or empty
	Start     time.Time      // of the first row, where times are only elapsed or have no date
	AltRef    events.Datum   // of an alt that states none, in place of the device's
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

// reader fills a Log.
type reader struct {
	Log
	Options
	parser pointjson.Parser
	codec  point.Codec
	size   int

	jsonTimes *times // for those that a posted point could not have

	remarks []remark
	seen    map[string]bool // the names that have been judged for a remark

	trackStarts  []int   // the index of the first point of each of the file's own tracks
	lastTime     int64   // of the point before
	tied         bool    // some point has the time of the one before
	placed       bool    // some point has a position
	absolute     bool    // some point has a height, but none above the ground
	lowestAlt    float64 // of those whose datum is the device's
	knowsTakeoff bool    // the log has an autopilot's own heights above take-off
}

// Read reads a whole file. A bad point becomes a rejection. An error means that the file cannot be read, or can be read in two ways.
func Read(file document.File, options Options) (*Log, error) {
	r := &reader{Options: options, seen: map[string]bool{}, lowestAlt: math.Inf(1)}
	r.parser.Tenant = options.Tenant
	var rest watched
	if file.Rest != nil {
		rest.Reader, file.Rest = file.Rest, &rest
	}
	// A file that stopped coming must not pass for one that is only cut short.
	if err := r.read(file); rest.err != nil || err != nil {
		return nil, cmp.Or(rest.err, err)
	}
	if r.Format != "tlog" {
		r.keepOrder()
		r.findTakeoffs()
	}
	r.finishWarnings()
	if r.Points+r.RejectedInTotal == 0 {
		return nil, domain.Refuse(domain.Malformed, "no_points", "%s", strings.Join(append([]string{"the file, read as " + r.Format + ", holds no point"}, r.Warnings...), "; "))
	}
	return &r.Log, r.checkLimits()
}

func (r *reader) finishWarnings() {
	for _, remark := range r.remarks {
		r.Warnings = append(r.Warnings, remark.String())
	}
	if r.Points > 0 && !r.placed && r.Device.Kind != events.Equipment {
		r.warn("no point has a position, so the track gains nothing")
	}
	if ref := r.Device.AltRef; r.AltRef == "" && (ref == events.Takeoff || ref == events.AGL) && r.lowestAlt > suspectHeightM && !math.IsInf(r.lowestAlt, 1) {
		r.warn("the heights state no datum and were read as %s, the device's altRef, though none is under %.0f m; for heights above the sea, give altRef=amsl", ref, r.lowestAlt)
	}
}

// watched remembers why a reader failed.
type watched struct {
	io.Reader
	err error
}

func (w *watched) Read(p []byte) (int, error) {
	n, err := w.Reader.Read(p)
	if err != nil && !errors.Is(err, io.EOF) {
		w.err = err
	}
	return n, err
}

// IsBinary reports whether a file is a log that has no character set.
func IsBinary(file []byte) bool { return mavlink.IsTlog(file) || isULog(file) || isDataFlash(file) }

var errReadWhole = fmt.Errorf("%w: a zip, a workbook, and JSON that is not a point to a line, may hold 32 MiB; send it as CSV, or unzip it", document.ErrTooLarge)

func (r *reader) read(file document.File) error {
	switch {
	case isULog(file.Head):
		return r.readULog(file.Reader())
	case isDataFlash(file.Head):
		return r.readDataFlash(file.Reader())
	case mavlink.IsTlog(file.Head) || strings.EqualFold(path.Ext(r.Filename), ".tlog"):
		return r.readTlog(file)
	}
	switch err := foreign.Refusal(file.Head); {
	case err != nil:
		return err
	case document.Zipped(file.Head) && file.Rest != nil:
		return errReadWhole
	case document.Zipped(file.Head):
		return r.readZipped(file.Head)
	}
	file, err := file.Text()
	text := bytes.TrimSpace(file.Head)
	switch start := text[:min(len(text), sniffBytes)]; {
	case err != nil:
		return err
	case len(text) == 0 && file.Rest != nil:
		return fmt.Errorf("%w: its first 32 MiB are blank", document.ErrTooLarge)
	case len(text) == 0:
		return errors.New("the file is empty")
	case text[0] == '<':
		return r.readXML(file.Reader())
	case text[0] == '{' || text[0] == '[' && (bytes.HasSuffix(text, []byte("]")) || file.Rest != nil && startsList.Match(start)):
		return r.readJSON(file)
	case firstCue.Match(start):
		return r.readSRT(file.Reader())
	case isNMEA(file.Head):
		return r.readNMEA(file.Reader())
	}
	return r.readSheet(file, "csv")
}

// readZipped reads a KMZ or a workbook.
func (r *reader) readZipped(file []byte) error {
	texts, err := document.Unzip(file, ".kml")
	if err == nil && len(texts) == 0 {
		if !bytes.Contains(file, []byte("[Content_Types].xml")) {
			return errors.New("the file is a zip, but no KMZ or workbook; give a zip of logs to skyledger import or the console, which send each in turn")
		}
		return r.readSheet(document.File{Head: file}, "xlsx")
	}
	for i := 0; i < len(texts) && err == nil; i++ {
		err = r.readXML(bytes.NewReader(texts[i]))
	}
	return err
}

// take adds a point that is given as JSON, or else returns what is wrong with it. The point lasts until the next call.
func (r *reader) take(text []byte) (*point.Point, *domain.Refusal) {
	p, claim, fault := r.parser.Parse(text)
	if fault != nil {
		return nil, fault
	}
	if id := string(claim.DeviceID); id != "" && id != r.Device.ID {
		return nil, &domain.Refusal{Objection: domain.Invalid, Code: "other_device", Field: "deviceId", Detail: fmt.Sprintf("is %q, but the import is for %q", id, r.Device.ID)}
	}
	if claim.HasAlt {
		r.setAlt(p, claim.Alt)
	}
	return p, r.add(p)
}

// setAlt sets a height that states no datum.
func (r *reader) setAlt(p *point.Point, metres float64) {
	p.Alt, _ = cmp.Or(r.AltRef, r.Device.AltRef).Reading()
	p.Set(p.Alt, metres)
	r.lowestAlt = min(r.lowestAlt, metres)
}

func (r *reader) add(p *point.Point) *domain.Refusal {
	if p.Stated > r.Now.Add(maxAhead).UnixMilli() {
		return domain.InvalidField("ts", "%s lies in the future; check the logger's clock, and the time zone", events.Instant(p.Stated).Format(time.RFC3339))
	}
	p.Time, p.Protocol, p.Flags = p.Stated, point.File, point.Imported
	r.Device.AltRef.ChooseAlt(p)
	r.pack(p)
	r.Points, r.From, r.To = r.Points+1, min(cmp.Or(r.From, p.Time), p.Time), max(r.To, p.Time)
	r.tied, r.lastTime = r.tied || p.Time == r.lastTime, p.Time
	r.placed, r.absolute = r.placed || hasPlace(p), r.absolute || r.lacksGround(p)
	return nil
}

// hasPlace is false at 0,0, which receivers report until they have a fix.
func hasPlace(p *point.Point) bool { return p.Values[point.Lng] != 0 || p.Values[point.Lat] != 0 }

func (r *reader) startTrack() {
	if n := len(r.trackStarts); n == 0 || r.trackStarts[n-1] != r.Points {
		r.trackStarts = append(r.trackStarts, r.Points)
	}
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
	case r.Points > maxPoints:
		return fmt.Errorf("%w: it may hold %d points; split it", document.ErrTooLarge, maxPoints)
	case r.RejectedInTotal > maxRejected:
		return domain.Refuse(domain.Invalid, "too_many_faults", "over %d points are faulty, the first at %v", maxRejected, r.Rejected[0].Refusal)
	}
	return nil
}

// placeOf adds a field, if one is at fault, to a place in the file.
func placeOf(noun string, number int, field string) string {
	return strings.TrimSuffix(fmt.Sprintf("%s %d, %s", noun, number, field), ", ")
}
