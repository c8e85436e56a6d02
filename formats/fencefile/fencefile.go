// Package fencefile reads fences from GeoJSON, KML, KMZ, ED-269, ED-318, OpenAir and the geofences of missions.
// Where a file is unclear about a limit it takes the wider reading, and says so in a warning.
// It also names all that it does not read.
package fencefile

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/skyledger/skyledger/domain"
	"github.com/skyledger/skyledger/domain/geo"
	"github.com/skyledger/skyledger/events"
	"github.com/skyledger/skyledger/formats/foreign"
	"github.com/skyledger/skyledger/formats/planfile"
	"github.com/skyledger/skyledger/internal/document"
)

const (
	maxZones     = 10_000
	maxParts     = 101     // a fence's own shape, and its layers
	maxValues    = 500_000 // of one zone, as of a fence that is posted
	maxNameRunes = 500
	maxNamed     = 1000 // skipped features that get a warning each
)

var errTooManyZones = fmt.Errorf("%w: it may hold %d zones", document.ErrTooLarge, maxZones)

// Options say what a file may leave unsaid.
type Options struct {
	Filename string           // keeps zones that have only a name apart from their namesakes in other files
	Kind     events.FenceRule // of zones that state none
	CRS      geo.CRS
	DeviceID string // the one device that is bound by zones that name none
	// ReadTerms reads the properties of a feature with one of our own kinds, as it would a request's body.
	ReadTerms func(object []byte) (events.FenceTerms, error)
}

// Fence is one zone of a file.
type Fence struct {
	ID    string
	Place string // names the zone to someone who has the file open
	events.FenceTerms
}

// File is what a file holds.
type File struct {
	Fences   []Fence
	Skipped  int      // features that are no zone
	Warnings []string // how it was read where it was unclear, and what was not read
}

// zone is a fence as its format states it.
type zone struct {
	identifier string // unique beyond its file, if it has one
	terms      events.FenceTerms
	parts      []events.Layer
	crs        geo.CRS
	warnings   []string
	objects    []*object // all that were opened, to find what was not read
	hollow     string    // why a shape was left out, if one was
	ed269      bool      // it is not a feature, but a zone as that standard writes it
	exported   bool      // it was a fence, however large
	own        bool      // its terms are stated as an export has them
}

// noZone is the error for a feature that is skipped, and says why.
type noZone string

func (why noZone) Error() string { return string(why) }

func (z *zone) warn(format string, args ...any) {
	z.warnings = append(z.warnings, fmt.Sprintf(format, args...))
}

// reading is the state of one call of Read.
type reading struct {
	Options
	File
	namer  namer
	mender mender
	unread nameSet
	// exported is set for a file of our own, which may be empty.
	exported bool
	// figuresInText is set once a zone has notes that may state a limit in words.
	figuresInText bool
}

// Read tells a file's format from its content. An error that is not a refusal says why it cannot be decoded.
// The rules that hold for every fence are left to the domain.
func Read(file []byte, options Options) (File, error) {
	r := reading{Options: options, namer: newNamer(options.Filename), mender: mender{effort: mendingEffort}}
	if err := r.read(file); err != nil {
		return File{}, err
	}
	if len(r.Fences) == 0 && (!r.exported || r.Skipped > 0) {
		causes := append([]string{"the file holds no zones"}, r.Warnings[:min(len(r.Warnings), 3)]...)
		return File{}, domain.Refuse(domain.Invalid, "invalid_file", "%s", strings.Join(causes, "; "))
	}
	r.Warnings = append(r.summary(), r.Warnings...)
	return r.File, nil
}

// summary returns the warnings that concern the whole file.
func (r *reading) summary() (warnings []string) {
	if len(r.unread) > 0 {
		warnings = append(warnings, "these were not read, and limit no fence: "+r.unread.String())
	}
	if r.figuresInText {
		warnings = append(warnings, "heights and times within a description, a message or conditions are kept as text, and limit no fence")
	}
	if r.Skipped > maxNamed {
		warnings = append(warnings, fmt.Sprintf("%d features were left out, of which the first %d are named", r.Skipped, maxNamed))
	}
	return warnings
}

func (r *reading) read(file []byte) error {
	if err := foreign.Refusal(file); err != nil {
		return err
	}
	if document.Zipped(file) {
		return r.readKMZ(file)
	}
	switch text, err := document.Text(file); {
	case err != nil:
		return err
	case bytes.HasPrefix(text, []byte("<")):
		return r.readKML(text)
	case planfile.IsMission(text):
		return r.readGeofence(text)
	case bytes.HasPrefix(text, []byte("{")), bytes.HasPrefix(text, []byte("[")):
		return r.readJSON(text)
	case startsAirspace.Match(text):
		whole, _ := document.File{Head: file}.Text() // with its first lines, which count; Text has not failed
		return r.readOpenAir(string(whole.Head))
	}
	return errors.New("the body is not a GeoJSON, KML, KMZ, ED-269, ED-318, OpenAir, .plan or .waypoints file")
}

// add makes a fence of the zone that describe fills in.
func (r *reading) add(describe func(*zone) error) error {
	if len(r.Fences) == maxZones {
		return errTooManyZones
	}
	z := zone{crs: r.CRS, exported: r.exported}
	err := describe(&z)
	place := fmt.Sprintf("zone %d", len(r.Fences)+r.Skipped+1)
	if label := cmp.Or(z.identifier, z.terms.Name); label != "" {
		place += fmt.Sprintf(" (%.64s)", label)
	}
	if err == nil {
		err = r.complete(&z)
	}
	if why, skipped := errors.AsType[noZone](err); skipped {
		if r.Skipped++; r.Skipped <= maxNamed {
			r.Warnings = append(r.Warnings, fmt.Sprintf("%s was left out: %s", place, why))
			r.noteUnread(&z)
		}
		return nil
	}
	if _, refused := errors.AsType[*domain.Refusal](err); refused {
		return domain.Within(place, err)
	} else if err != nil {
		return fmt.Errorf("%s: %w", place, err)
	}
	r.Fences = append(r.Fences, Fence{r.namer.idOf(&z), place, z.terms})
	for _, warning := range slices.Compact(z.warnings) {
		r.Warnings = append(r.Warnings, place+": "+warning)
	}
	r.noteUnread(&z)
	r.figuresInText = r.figuresInText || !z.own && hasFigures(&z.terms.ZoneNotes)
	return nil
}

func (r *reading) noteUnread(z *zone) {
	for _, o := range z.objects {
		r.unread.add(o.unread()...)
	}
}

func (r *reading) complete(z *zone) (err error) {
	switch z.terms.Kind = cmp.Or(z.terms.Kind, r.Kind); {
	case z.terms.Kind == "":
		return domain.InvalidField("kind", "the file does not say what kind of fence this is; add ?kind=no_fly, restricted, keep_in or advisory")
	case len(z.parts) > maxParts:
		return domain.InvalidField("geometry", "has %d parts; the limit is %d", len(z.parts), maxParts)
	}
	for i := range z.parts {
		if err := r.mender.mend(z, &z.parts[i].Geometry); err != nil {
			return domain.InvalidField("geometry", "%v", err)
		}
	}
	if !z.own || z.identifier == "" {
		z.terms.Name = fmt.Sprintf("%.*s", maxNameRunes, norm.NFC.String(z.terms.Name)) // or a Mac's accents would make another id
	}
	if r.DeviceID != "" && len(z.terms.DeviceIDs)+len(z.terms.DeviceKinds)+len(z.terms.Groups) == 0 {
		z.terms.DeviceIDs = []string{r.DeviceID}
	}
	z.terms.Footprint, z.terms.Band, z.terms.Layers = z.parts[0].Footprint, z.parts[0].Band, z.parts[1:]
	z.terms, err = z.crs.FenceToWGS84(z.terms)
	return err
}
