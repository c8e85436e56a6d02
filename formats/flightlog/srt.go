package flightlog

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"math"
	"regexp"
	"strconv"
	"strings"

	"github.com/skyledger/skyledger/domain"
	"github.com/skyledger/skyledger/events/point"
	"github.com/skyledger/skyledger/formats/pointjson"
)

// maxCueBytes is ten times what any aircraft writes.
const maxCueBytes = 8 << 10

var (
	firstCue  = regexp.MustCompile(`^\d+\s+(?:\d+:\d\d:\d\d[,.]\d+ *-->|20\d\d[-.]\d\d?[-.]\d\d? \d\d?:\d\d:\d\d[,\d]*\s+\[)`)
	cueTiming = regexp.MustCompile(`^(\d{1,3}):(\d\d):(\d\d)[,.](\d{3}) *-->`)
	cueDate   = regexp.MustCompile(`^20\d\d[-./]\d\d?[-./]\d\d? \d\d?:\d\d:\d\d(?:[,.]\d{1,3})?`)
)

// subtitles reads what a DJI aircraft records beside a video. Each cue with a position makes a point.
type subtitles struct {
	clock
	times    *times
	unplaced int
}

func (r *reader) readSRT(file io.Reader) error {
	r.Format = "srt"
	s := &subtitles{clock: clock{reader: r, noun: "line"}, times: r.plainRows("", nil, nil).times}
	var text []byte
	start := 0
	flush := func() (err error) {
		if len(text) > 0 {
			err = s.read(cue(text), start)
		}
		text = text[:0]
		return err
	}
	err := eachLine(file, func(number int, line []byte) error {
		if len(bytes.Trim(line, "0123456789")) == 0 { // a cue's number
			return flush()
		}
		if len(text) == 0 {
			start = number
		}
		if len(text) < maxCueBytes {
			text = append(append(text, line...), ' ')
		}
		return nil
	})
	if err = cmp.Or(err, flush()); s.unplaced > 0 {
		r.warn("%d subtitles have no position, and were not read", s.unplaced)
	}
	return cmp.Or(err, s.finish())
}

func (s *subtitles) read(c cue, line int) error {
	var p point.Point
	lat, lng, satellites := c.place()
	if !setPlace(&p, lat, lng) {
		if math.Abs(lat) > 90 || math.Abs(lng) > 180 {
			s.reject(placeOf("line", line, ""), domain.InvalidField("", "latitude %v, longitude %v is not on the Earth", lat, lng))
		} else {
			s.unplaced++
		}
		return s.checkLimits()
	}
	setKnown(&p, point.HeightTakeoff, c.measure(pointjson.Length, "rel_alt", "BAROMETER", "Hb", ", H "))
	setKnown(&p, point.HeightAMSL, c.measure(pointjson.Length, "abs_alt"))
	setKnown(&p, point.Speed, c.measure(pointjson.Speed, "H.S"))
	// This one is above the sea on some models, and above take-off on others.
	if alt := c.measure(pointjson.Length, "[altitude"); alt >= point.MinHeightM && alt <= point.MaxHeightM {
		s.setAlt(&p, alt)
	}
	if satellites >= 0 && satellites < 256 {
		p.Metrics = point.MetricsOf(point.Metric{Name: "satellites", Value: satellites})
	}

	if date := c.date(); date != "" {
		if s.TimeZone == nil {
			return domain.InvalidField("timeZone", "the subtitles are in local time, and do not say where; give timeZone, such as Europe/Zurich")
		}
		var err error
		if p.Stated, err = s.times.millisIn(new(column), date); err == nil {
			s.addOrReject(&p, "line", line)
		} else if !errors.Is(err, notATime) {
			return domain.InvalidField(placeOf("line", line, ""), "%v", err)
		} else {
			s.reject(placeOf("line", line, ""), domain.InvalidField("", "%q is not a date and time", date))
		}
		return s.checkLimits()
	}
	timing := cueTiming.FindStringSubmatch(string(c))
	if timing == nil {
		s.reject(placeOf("line", line, ""), domain.InvalidField("", "the subtitle has no time"))
		return s.checkLimits()
	}
	elapsed := 0
	for i, unit := range []int{3600_000, 60_000, 1000, 1} {
		n, _ := strconv.Atoi(timing[i+1]) // digits
		elapsed += n * unit
	}
	return s.take(&p, int64(elapsed), line)
}

// cue is the lines of a subtitle, joined.
type cue string

// after returns what follows the first of the labels that the cue has.
func (c cue) after(labels ...string) string {
	for _, label := range labels {
		if _, value, found := strings.Cut(string(c), label); found {
			return strings.TrimLeft(value, " :(")
		}
	}
	return ""
}

// measure reads the number after a label, in the unit that follows it, if one does.
func (c cue) measure(quantity pointjson.Quantity, labels ...string) float64 {
	text := c.after(labels...)
	if end := strings.IndexAny(text, " ,])<"); end >= 0 {
		text = text[:end]
	}
	unit := strings.TrimLeft(text, "+-.0123456789")
	n := numberIn(strings.TrimSuffix(text, unit))
	if unit == "" {
		return n
	}
	return n * cmp.Or(units[quantity][strings.ToLower(unit)], unset)
}

// place reads named coordinates, or GPS(longitude, latitude, satellites). A Matrice writes GPS(latitude, longitude, 0.0M).
func (c cue) place() (lat, lng, satellites float64) {
	if strings.Contains(string(c), "latitude") {
		return c.measure(pointjson.Angle, "latitude"), c.measure(pointjson.Angle, "longitude", "longtitude"), unset
	}
	list, _, closed := strings.Cut(c.after("GPS", "RTK"), ")")
	values := sentence(strings.Split(strings.ReplaceAll(list, " ", ""), ","))
	switch {
	case !closed:
		return unset, unset, unset
	case strings.HasSuffix(values.at(2), "M"):
		return values.number(0), values.number(1), unset
	}
	return values.number(1), values.number(0), values.number(2)
}

func (c cue) date() string {
	for text := string(c); ; text = text[1:] {
		at := strings.Index(text, "20")
		if at < 0 {
			return ""
		}
		text = text[at:]
		if date := cueDate.FindString(text); date != "" {
			return date
		}
	}
}
