package flightlog

import (
	"math"
	"time"

	"github.com/skyledger/skyledger/domain"
	"github.com/skyledger/skyledger/events/point"
)

// maxUndated is how many points wait for their log to tell the date.
const maxUndated = 50_000

// clock dates the points of a log that counts milliseconds from a zero of its own, and tells the date only now and then.
type clock struct {
	*reader
	noun string        // for a place in the file
	step time.Duration // the zero is a multiple of this, if it is not 0

	zero    int64
	set     bool
	undated []undatedPoint
}

type undatedPoint struct {
	point.Point
	elapsed int64
	place   int
}

// tell gives the epoch time of one moment of the log.
func (c *clock) tell(elapsed, epoch int64) {
	c.zero, c.set = epoch-elapsed, true
	for i := range c.undated {
		c.date(&c.undated[i].Point, c.undated[i].elapsed, c.undated[i].place)
	}
	c.undated = nil
}

func (c *clock) take(p *point.Point, elapsed int64, place int) error {
	if c.set {
		c.date(p, elapsed, place)
	} else if c.undated = append(c.undated, undatedPoint{*p, elapsed, place}); len(c.undated) == maxUndated {
		return c.finish()
	}
	return c.checkLimits()
}

// finish dates by the caller's start what the log has not dated.
func (c *clock) finish() error {
	if len(c.undated) == 0 {
		return nil
	}
	if c.Start.IsZero() {
		return domain.InvalidField("start", "the log does not tell its date; give start, the time of its first position, such as 2024-01-31T13:45:00Z")
	}
	zero := c.Start.Add(-time.Duration(c.undated[0].elapsed) * time.Millisecond).Round(c.step)
	c.tell(0, zero.UnixMilli())
	return c.checkLimits()
}

func (c *clock) date(p *point.Point, elapsed int64, place int) {
	p.Stated = c.zero + elapsed
	c.addOrReject(p, c.noun, place)
}

func (r *reader) addOrReject(p *point.Point, noun string, place int) {
	if p.Stated < point.EarliestTime {
		r.reject(placeOf(noun, place, ""), domain.InvalidField("", "the stamp lies before 1973, so the recorder's clock was not set"))
	} else if fault := r.add(p); fault != nil {
		r.reject(placeOf(noun, place, ""), fault)
	}
}

// unset is a value that a log does not have.
var unset = math.NaN()

// setPlace reports whether a latitude and a longitude are a place on the Earth other than 0,0.
func setPlace(p *point.Point, lat, lng float64) bool {
	if math.Abs(lat) <= 90 && math.Abs(lng) <= 180 {
		p.Set(point.Lat, lat)
		p.Set(point.Lng, lng)
	}
	return hasPlace(p)
}

// setKnown leaves out a value that is unset or out of range, which is how loggers mark what they do not know.
func setKnown(p *point.Point, reading point.Reading, value float64) {
	least, most := float64(point.MinHeightM), float64(point.MaxHeightM)
	switch reading {
	case point.Speed:
		least, most = 0, 10_000
	case point.Battery:
		least, most = 0, 100
	case point.Heading, point.Yaw, point.Pitch, point.Roll:
		least, most = -360, 360
	}
	if value >= least && value <= most {
		p.Set(reading, value)
	}
	if reading == point.Heading && p.Has(reading) {
		const fullCircle = 36000
		p.SetExact(reading, (p.Values[reading]+fullCircle)%fullCircle)
	}
}

// addKnown adds a metric, to a thousandth, unless it is unset.
func addKnown(metrics *point.MetricsBuilder, name string, value float64) {
	if math.Abs(value) < 1e12 {
		metrics.Add(name, point.NumberValue(math.Round(value*1000)/1000))
	}
}
