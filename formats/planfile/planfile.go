// Package planfile reads the airspace that a mission needs from QGroundControl plans,
// Mission Planner waypoint lists, DJI WPML archives, and routes in GPX or KML.
package planfile

import (
	"bytes"
	"errors"
	"fmt"
	"slices"

	"github.com/skyledger/skyledger/domain"
	"github.com/skyledger/skyledger/events"
	"github.com/skyledger/skyledger/formats/foreign"
	"github.com/skyledger/skyledger/internal/document"
)

const (
	// ClearanceM is the room that a volume leaves above the highest point flown.
	ClearanceM = 10

	maxItems   = 10_000 // of a mission or a wayline
	maxVolumes = 1000
)

var (
	errNoWaypoints    = invalid("the mission has no waypoints")
	errTooManyItems   = fmt.Errorf("%w: a mission may have %d items", document.ErrTooLarge, maxItems)
	errTooManyVolumes = fmt.Errorf("%w: its waylines, loiters and scans may make %d volumes", document.ErrTooLarge, maxVolumes)
)

// Airspace is what a mission needs. Its volumes have no times yet.
type Airspace struct {
	Volumes  []events.Volume
	Ground   *events.Height // at take-off, where the file gives it
	Warnings []string       // where the aircraft may go that the volumes do not cover
}

// mission is what every format comes down to.
type mission struct {
	routes   []route
	ground   *events.Height
	warnings []string
}

// warn says a thing once, however many items give cause.
func (m *mission) warn(warning string) {
	if !slices.Contains(m.warnings, warning) {
		m.warnings = append(m.warnings, warning)
	}
}

// Options say what a file does not.
type Options struct {
	RadiusM float64 // how far a corridor reaches to each side
	HeightM float64 // above the ground, of a route in GPX or KML; 0 for the file's own heights
}

// Read tells a file's format from its content, and returns its corridors.
// An error that is not a refusal says why the file cannot be decoded.
func Read(file []byte, options Options) (Airspace, error) {
	m, err := missionOf(file, options.HeightM)
	if err != nil {
		return Airspace{}, err
	}
	airspace := Airspace{Ground: m.ground, Warnings: m.warnings}
	for _, r := range m.routes {
		volumes, err := r.volumes(options.RadiusM, m.ground)
		if err != nil {
			return Airspace{}, err
		}
		if airspace.Volumes = append(airspace.Volumes, volumes...); len(airspace.Volumes) > maxVolumes {
			return Airspace{}, errTooManyVolumes
		}
	}
	if airspace.Volumes == nil {
		return Airspace{}, errNoWaypoints
	}
	return airspace, nil
}

func missionOf(file []byte, heightM float64) (mission, error) {
	if err := foreign.Refusal(file); err != nil {
		return mission{}, err
	}
	if document.Zipped(file) {
		// A DJI archive has KML too, but that is not what the aircraft flies.
		if texts, err := document.Unzip(file, ".kml"); err == nil && texts != nil && !bytes.Contains(file, []byte("template.kml")) && !bytes.Contains(file, []byte(".wpml")) {
			return readDrawn(heightM, texts...)
		}
		return readWPML(file)
	}
	switch text, err := document.Text(file); {
	case err != nil:
		return mission{}, err
	case bytes.HasPrefix(text, []byte("{")):
		return readPlan(text)
	case bytes.HasPrefix(text, []byte(waypointsMark)):
		return readWaypoints(string(text))
	case bytes.HasPrefix(text, []byte("<")) && bytes.Contains(text, []byte("dji.com/wpmz")):
		return mission{}, errors.New("the file is a part of a DJI archive; send the whole .kmz")
	case bytes.HasPrefix(text, []byte("<")):
		return readDrawn(heightM, text)
	}
	return mission{}, errors.New("the body is not a QGroundControl .plan, a .waypoints file that starts with QGC WPL 110, a DJI .kmz, GPX or KML")
}

func invalid(format string, args ...any) error {
	return domain.Refuse(domain.Invalid, "invalid_file", format, args...)
}
