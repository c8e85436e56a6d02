// Package zonefile reads fences from GeoJSON, KML, KMZ, ED-269 and ED-318. Where a file is
// unclear about a limit it takes the wider reading, and says so in a warning.
package zonefile

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"

	"golang.org/x/text/unicode/norm"

	"github.com/skyledger/skyledger/domain"
	"github.com/skyledger/skyledger/domain/geo"
	"github.com/skyledger/skyledger/events"
	"github.com/skyledger/skyledger/internal/document"
)

const (
	maxZones     = 10_000
	maxParts     = 101     // a fence's own shape, and its layers
	maxValues    = 500_000 // of one zone, as of a fence that is posted
	maxNameRunes = 500
)

var (
	errNoZones      = domain.Refuse(domain.Invalid, "invalid_file", "the file holds no zones")
	errTooManyZones = fmt.Errorf("%w: it may hold %d zones", document.ErrTooLarge, maxZones)
)

// Options say what a file may leave unsaid.
type Options struct {
	Filename string           // keeps zones that have only a name apart from their namesakes in other files
	Kind     events.FenceRule // of zones that state none
	CRS      geo.CRS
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
	Warnings []string // how it was read where it was unclear
}

// zone is a fence as its format states it.
type zone struct {
	identifier string // unique beyond its file, if it has one
	terms      events.FenceTerms
	parts      []events.Layer
	warnings   []string
}

func (z *zone) warn(format string, args ...any) {
	z.warnings = append(z.warnings, fmt.Sprintf(format, args...))
}

// reading is the state of one call of Read.
type reading struct {
	Options
	File
	namer  namer
	mender mender
}

// Read tells a file's format from its content. An error that is not a refusal says why it cannot be decoded.
// The rules that hold for every fence are left to the domain.
func Read(file []byte, options Options) (File, error) {
	r := reading{Options: options, namer: newNamer(options.Filename), mender: mender{effort: mendingEffort}}
	if err := r.read(file); err != nil {
		return File{}, err
	}
	if len(r.Fences) == 0 {
		return File{}, errNoZones
	}
	return r.File, nil
}

func (r *reading) read(file []byte) error {
	if document.Zipped(file) {
		return r.readKMZ(file)
	}
	switch text, err := document.Text(file); {
	case err != nil:
		return err
	case bytes.HasPrefix(text, []byte("<")):
		return r.readKML(text)
	case bytes.HasPrefix(text, []byte("{")), bytes.HasPrefix(text, []byte("[")):
		return r.readJSON(text)
	}
	return errors.New("the body is not a GeoJSON, KML, KMZ, ED-269 or ED-318 file")
}

// add makes a fence of the zone that describe fills in.
func (r *reading) add(describe func(*zone) error) error {
	if len(r.Fences) == maxZones {
		return errTooManyZones
	}
	var z zone
	err := describe(&z)
	place := fmt.Sprintf("zone %d", len(r.Fences)+1)
	if label := cmp.Or(z.identifier, z.terms.Name); label != "" {
		place += fmt.Sprintf(" (%.64s)", label)
	}
	if err == nil {
		err = r.complete(&z)
	}
	if _, refused := errors.AsType[*domain.Refusal](err); refused {
		return domain.Within(place, err)
	} else if err != nil {
		return fmt.Errorf("%s: %w", place, err)
	}
	r.Fences = append(r.Fences, Fence{r.namer.idOf(&z), place, z.terms})
	for _, warning := range z.warnings {
		r.Warnings = append(r.Warnings, place+": "+warning)
	}
	return nil
}

func (r *reading) complete(z *zone) (err error) {
	switch z.terms.Kind = cmp.Or(z.terms.Kind, r.Kind); {
	case z.terms.Kind == "":
		return domain.InvalidField("kind", "the file does not say what kind of fence this is; add ?kind=no_fly, restricted, keep_in or advisory")
	case len(z.parts) == 0:
		return domain.InvalidField("geometry", "is missing")
	case len(z.parts) > maxParts:
		return domain.InvalidField("geometry", "has %d parts; the limit is %d", len(z.parts), maxParts)
	}
	for i := range z.parts {
		if err := r.mender.mend(z, &z.parts[i].Geometry); err != nil {
			return domain.InvalidField("geometry", "%v", err)
		}
	}
	z.terms.Name = fmt.Sprintf("%.*s", maxNameRunes, norm.NFC.String(z.terms.Name)) // or a Mac's accents would make another id
	z.terms.Footprint, z.terms.Band, z.terms.Layers = z.parts[0].Footprint, z.parts[0].Band, z.parts[1:]
	z.terms, err = r.CRS.FenceToWGS84(z.terms)
	return err
}
