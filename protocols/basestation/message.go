// Package basestation reads the BaseStation (SBS-1) feed of an ADS-B receiver, such as dump1090's port 30003.
package basestation

import (
	"math"
	"strconv"
	"strings"

	"github.com/skyledger/skyledger/events/point"
)

// The fields of a line, which commas part.
const (
	addressField, callsignField, altitudeField, speedField, trackField = 4, 10, 11, 12, 13
	latField, lngField, squawkField, onGroundField, fieldCount         = 14, 15, 17, 21, 22
)

const (
	footM, knot = 0.3048, 1852.0 / 3600
	// A height or a course goes with the positions of this many milliseconds after it.
	freshFor = 30_000
	// An aircraft gives two positions a second, and one is kept.
	leastInterval = 900
	mostAircraft  = 20_000
)

// Decoder gathers each aircraft's messages, since each has only a few of its fields. The zero value is ready.
type Decoder struct {
	aircraft map[string]*aircraft
	sweptAt  int64
}

type aircraft struct {
	callsign, squawk            string
	height, speed, track        float64
	datum                       point.Reading
	heightAt, courseAt, fixedAt int64
	heardAt                     int64
	onGround                    bool
}

// Decode takes a line that arrived at a time. It returns a point, and its aircraft's ICAO address, if the line gives a new position.
// A feed's own times are in its receiver's zone, which it does not name, so they are not used.
func (d *Decoder) Decode(line string, now int64) (address string, p point.Point, positioned bool) {
	fields := strings.Split(strings.TrimSpace(line), ",")
	if len(fields) < fieldCount || fields[0] != "MSG" && fields[0] != "MLAT" {
		return "", p, false
	}
	// A tilde marks an address that is not ICAO's, and may equal one that is.
	address = strings.Replace(strings.ToUpper(fields[addressField]), "~", "X", 1)
	a := d.find(address, now)
	if a == nil {
		return "", p, false
	}
	a.take(fields, now)
	lng, hasLng := number(fields[lngField], -180, 180)
	lat, hasLat := number(fields[latField], -90, 90)
	if !hasLng || !hasLat || lng == 0 && lat == 0 || now-a.fixedAt < leastInterval {
		return "", p, false
	}
	a.fixedAt = now
	p = point.Point{Stated: now, Protocol: point.BaseStation, Flags: point.Crewed}
	p.Set(point.Lng, lng)
	p.Set(point.Lat, lat)
	a.describe(&p, now)
	return address, p, true
}

func (d *Decoder) find(address string, now int64) *aircraft {
	if _, err := strconv.ParseUint(strings.TrimPrefix(address, "X"), 16, 24); err != nil || len(address) > 7 {
		return nil
	} else if d.aircraft == nil {
		d.aircraft = map[string]*aircraft{}
	}
	if now-d.sweptAt > freshFor {
		d.sweptAt = now
		for other, a := range d.aircraft {
			if now-a.heardAt > 4*freshFor {
				delete(d.aircraft, other)
			}
		}
	}
	if d.aircraft[address] == nil && len(d.aircraft) < mostAircraft {
		d.aircraft[address] = new(aircraft)
	}
	return d.aircraft[address]
}

func (a *aircraft) take(fields []string, now int64) {
	a.heardAt = now
	for field, text := range map[int]*string{callsignField: &a.callsign, squawkField: &a.squawk} {
		if value := strings.TrimSpace(fields[field]); value != "" && len(value) <= 8 {
			*text = strings.ToValidUTF8(value, "")
		}
	}
	// An H marks a height by satellite. Any other is by pressure, and stands in for one above sea level.
	feet, bySatellite := strings.CutSuffix(fields[altitudeField], "H")
	if height, known := number(feet, -2000, 130_000); known {
		if a.height, a.datum, a.heightAt = height*footM, point.HeightAMSL, now; bySatellite {
			a.datum = point.HeightWGS84
		}
	}
	speed, hasSpeed := number(fields[speedField], 0, 4000)
	if track, hasTrack := number(fields[trackField], 0, 360); hasSpeed && hasTrack {
		a.speed, a.track, a.courseAt = speed*knot, math.Mod(track, 360), now
	}
	if flag := fields[onGroundField]; flag != "" {
		a.onGround = flag != "0"
	}
}

func (a *aircraft) describe(p *point.Point, now int64) {
	if now-a.heightAt <= freshFor {
		p.Alt = a.datum
		p.Set(a.datum, a.height)
	}
	if now-a.courseAt <= freshFor {
		p.Set(point.Speed, a.speed)
		p.Set(point.Heading, a.track)
	}
	if a.onGround {
		p.SetExact(point.SaysAirborne, 0)
	}
	var metrics []point.Metric
	for _, metric := range []point.Metric{{Name: "callsign", Value: a.callsign}, {Name: "squawk", Value: a.squawk}} {
		if metric.Value != "" {
			metrics = append(metrics, metric)
		}
	}
	p.Metrics = point.MetricsOf(metrics...)
}

func number(text string, least, most float64) (float64, bool) {
	value, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
	return value, err == nil && value >= least && value <= most
}
