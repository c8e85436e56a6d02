package flightlog

import (
	"cmp"
	"io"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/skyledger/skyledger/domain"
	"github.com/skyledger/skyledger/events/point"
	"github.com/skyledger/skyledger/formats/pointjson"
	"github.com/skyledger/skyledger/internal/sheet"
)

const dayMs = 24 * 3600_000

// nmeaSentence matches one at the start of a line, or a whole one after what a logger has put before it.
var nmeaSentence = regexp.MustCompile(`(?m)^\$(?:G[A-Z]|BD)(?:RMC|GGA|GLL|GNS|GSV|GSA),|\$(?:G[A-Z]|BD)(?:RMC|GGA),[^*\n]*\*[0-9A-F]{2}`)

// isNMEA leaves alone a sheet that keeps a tracker's sentences in a column.
func isNMEA(text []byte) bool {
	start := text[:min(len(text), sniffBytes)]
	if !nmeaSentence.Match(start) {
		return false
	}
	_, err := sheet.Read(start, isHeader)
	return err != nil
}

// nmea reads NMEA 0183. The sentences that share a time of day make one point.
type nmea struct {
	clock
	summed bool // some sentence has had a checksum

	// The point in hand.
	point            point.Point
	elapsed          int64 // since the midnight before the log began, or -1
	line             int
	invalid          bool
	satellites, hdop float64
}

// sentence is the fields of one, from its name on.
type sentence []string

func (s sentence) at(i int) string {
	if i < len(s) {
		return s[i]
	}
	return ""
}

func (s sentence) number(i int) float64 { return numberIn(s.at(i)) }

func numberIn(text string) float64 {
	if n, err := strconv.ParseFloat(text, 64); err == nil {
		return n
	}
	return unset
}

// coordinate reads degrees and minutes, as in 5505.33, and then a hemisphere.
func (s sentence) coordinate(i int, positive, negative string) float64 {
	whole, minutes := math.Modf(s.number(i) / 100)
	switch value := whole + minutes*100/60; {
	case minutes >= 0.6000001 || value < 0:
	case s.at(i+1) == positive:
		return value
	case s.at(i+1) == negative:
		return -value
	}
	return unset
}

func (r *reader) readNMEA(file io.Reader) error {
	r.Format = "nmea"
	n := &nmea{clock: clock{reader: r, noun: "line", step: 24 * time.Hour}, elapsed: -1}
	err := eachLine(file, func(number int, line []byte) error {
		_, sentences, _ := strings.Cut(string(line), "$")
		for text := range strings.SplitSeq(sentences, "$") {
			if err := n.hear(number, text); err != nil {
				return err
			}
		}
		return r.checkLimits()
	})
	if err = cmp.Or(err, n.flush()); err == nil && r.Points == 0 && len(n.undated) == 0 {
		r.warn("the receiver never had a fix")
	}
	return cmp.Or(err, n.finish())
}

// nmeaLayouts has, for each sentence with a position, the fields of its time and its latitude.
var nmeaLayouts = map[string]struct{ time, lat int }{"RMC": {1, 3}, "GGA": {1, 2}, "GNS": {1, 2}, "GLL": {5, 1}}

func (n *nmea) hear(line int, text string) error {
	if len(text) < len("GPRMC,") || text[0] == 'P' || text[5] != ',' { // P starts a maker's own
		return nil
	}
	kind := text[2:5]
	layout, placed := nmeaLayouts[kind]
	if !placed && kind != "VTG" && kind != "ZDA" {
		return nil
	}
	text, fault := n.checked(text)
	if fault != "" {
		n.reject(placeOf("line", line, ""), domain.InvalidField("", "%s", fault))
		return nil
	}
	s := sentence(strings.Split(text, ","))
	if kind == "VTG" {
		if !n.point.Has(point.Speed) && s.at(9) != "N" {
			n.setMotion(s.number(5), s.number(1))
		}
		return nil
	}
	stamp := s.at(cmp.Or(layout.time, 1))
	if stamp == "" {
		return n.flush() // the receiver has lost even the time
	}
	ofDay, err := time.Parse("150405", stamp)
	if err != nil {
		n.reject(placeOf("line", line, ""), domain.InvalidField("", "%.20q is not a time of day, such as 134500", stamp))
		return nil
	}
	if err := n.advance(ofDay.Sub(time.Date(0, 1, 1, 0, 0, 0, 0, time.UTC)).Milliseconds(), line); err != nil {
		return err
	}
	if !n.read(kind, s) {
		n.invalid = true
	} else if placed && !setPlace(&n.point, s.coordinate(layout.lat, "N", "S"), s.coordinate(layout.lat+2, "E", "W")) && s.number(layout.lat) != 0 && s.at(layout.lat) != "" {
		n.reject(placeOf("line", line, ""), domain.InvalidField("", "the position is not in degrees and minutes, such as 4722.5,N,00832.1,E"))
	}
	return nil
}

// checked returns a sentence without its checksum. Some loggers write none at all.
func (n *nmea) checked(text string) (body, fault string) {
	body, stated, summed := strings.Cut(text, "*")
	if n.summed = n.summed || summed; !n.summed {
		return strings.TrimSpace(body), ""
	}
	var sum byte
	for i := range len(body) {
		sum ^= body[i]
	}
	if want, err := strconv.ParseUint(stated[:min(len(stated), 2)], 16, 8); err != nil || byte(want) != sum {
		return "", "the sentence's checksum is wrong or missing"
	}
	return body, ""
}

// advance begins a new point if the time of day has changed. The time is taken on the day that puts it nearest to the last.
func (n *nmea) advance(ofDay int64, line int) error {
	elapsed := ofDay
	if n.elapsed != -1 {
		elapsed += int64(math.Round(float64(n.elapsed-ofDay)/dayMs)) * dayMs
	}
	if elapsed == n.elapsed {
		return nil
	}
	err := n.flush()
	n.elapsed, n.line = elapsed, line
	return err
}

// read takes all but a sentence's position, and reports whether the receiver stands by that.
func (n *nmea) read(kind string, s sentence) (valid bool) {
	switch kind {
	case "RMC":
		if s.at(2) != "A" || s.at(12) == "N" {
			return false // and nor is its date to be trusted
		}
		n.setMotion(s.number(7), s.number(8))
		n.setDate("020106", s.at(9))
	case "ZDA":
		if hasPlace(&n.point) || n.Points+len(n.undated) > 0 { // before its first fix, a receiver makes a date up
			n.setDate("02012006", s.at(2)+s.at(3)+s.at(4))
		}
	case "GLL":
		return s.at(6) != "V"
	case "GGA", "GNS":
		if strings.Trim(s.at(6), "0N") == "" {
			return false
		}
		n.satellites, n.hdop = s.number(7), s.number(8)
		setKnown(&n.point, point.HeightAMSL, s.number(9))
	}
	return true
}

func (n *nmea) setMotion(knots, course float64) {
	setKnown(&n.point, point.Speed, knots*units[pointjson.Speed]["kn"])
	setKnown(&n.point, point.Heading, course)
}

func (n *nmea) setDate(layout, text string) {
	if date, err := time.Parse(layout, text); err == nil {
		n.tell(n.elapsed, date.UnixMilli()+(n.elapsed%dayMs+dayMs)%dayMs)
	}
}

func (n *nmea) flush() (err error) {
	if hasPlace(&n.point) && !n.invalid {
		metrics := point.NewMetricsBuilder()
		defer metrics.Release()
		addKnown(metrics, "hdop", cmp.Or(n.hdop, unset))
		addKnown(metrics, "satellites", cmp.Or(n.satellites, unset))
		n.point.Metrics, _ = metrics.Build()
		err = n.take(&n.point, n.elapsed, n.line)
	}
	n.point, n.invalid, n.satellites, n.hdop = point.Point{}, false, 0, 0
	return err
}
