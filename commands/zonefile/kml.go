package zonefile

import (
	"cmp"
	"encoding/xml"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/skyledger/skyledger/events"
	"github.com/skyledger/skyledger/internal/document"
)

// maxNameBytes is far more than is kept of a name, whatever its spaces.
const maxNameBytes = 64 << 10

var (
	prohibitedFolder = regexp.MustCompile(`(?i)\b(prohibited|no[ _-]?fly)\b`)
	restrictedFolder = regexp.MustCompile(`(?i)\brestricted\b`)
	spacedComma      = regexp.MustCompile(`\s*,\s*`)
)

// container is the root of a KML file, a Document or a Folder.
type container struct {
	XMLName    xml.Name
	Name       string      `xml:"name"`
	Placemarks []placemark `xml:"Placemark"`
	Documents  []container `xml:"Document"`
	Folders    []container `xml:"Folder"`
	Links      []struct{}  `xml:"NetworkLink"`
}

type placemark struct {
	Name string `xml:"name"`
	shapes
}

type shapes struct {
	Polygons []struct {
		Outer string   `xml:"outerBoundaryIs>LinearRing>coordinates"`
		Inner []string `xml:"innerBoundaryIs>LinearRing>coordinates"`
	} `xml:"Polygon"`
	Rings  []string `xml:"LinearRing>coordinates"`
	Groups []shapes `xml:"MultiGeometry"`
}

func (r *reading) readKMZ(file []byte) error {
	texts, err := document.Unzip(file, ".kml")
	if err == nil && texts == nil {
		return errors.New("the archive holds no .kml file")
	}
	for i := 0; i < len(texts) && err == nil; i++ {
		err = r.readKML(texts[i])
	}
	return err
}

func (r *reading) readKML(text []byte) error {
	var root container
	if err := document.XML(text, &root); err != nil {
		return err
	}
	if !slices.Contains([]string{"kml", "Document", "Folder"}, root.XMLName.Local) {
		return fmt.Errorf("the file is XML, but <%.40s> is not KML", root.XMLName.Local)
	}
	return r.readContainer(&root, "")
}

// readContainer gives placemarks the kind of the nearest folder that names one. A document's name is only a title.
func (r *reading) readContainer(c *container, kind events.FenceRule) error {
	switch folder := c.XMLName.Local == "Folder"; {
	case folder && prohibitedFolder.MatchString(c.Name):
		kind = events.NoFly
	case folder && restrictedFolder.MatchString(c.Name):
		kind = events.Restricted
	}
	if len(c.Links) > 0 {
		r.Warnings = append(r.Warnings, "network links are not followed; import the files that they name")
	}
	for _, mark := range c.Placemarks {
		name := strings.Join(strings.Fields(mark.Name[:min(len(mark.Name), maxNameBytes)]), " ")
		polygons, err := mark.polygons()
		if err == nil && polygons == nil {
			r.Warnings = append(r.Warnings, fmt.Sprintf("placemark %.64q encloses no area, and was left out", name))
			continue
		}
		if err := r.add(func(z *zone) error {
			z.terms.Name, z.terms.Kind = name, kind
			geometry, errGeometry := geometryOf(polygons)
			z.parts = []events.Layer{{Footprint: events.Footprint{Geometry: geometry}}}
			return cmp.Or(err, errGeometry)
		}); err != nil {
			return err
		}
	}
	for _, child := range slices.Concat(c.Documents, c.Folders) {
		if err := r.readContainer(&child, kind); err != nil {
			return err
		}
	}
	return nil
}

// stated returns the coordinates of each polygon's rings, as text.
func (s *shapes) stated() (stated [][]string) {
	for _, p := range s.Polygons {
		stated = append(stated, append([]string{p.Outer}, p.Inner...))
	}
	for _, outline := range s.Rings {
		stated = append(stated, []string{outline})
	}
	for _, group := range s.Groups {
		stated = append(stated, group.stated()...)
	}
	return stated
}

func (s *shapes) polygons() (polygons []polygon, err error) {
	stated := s.stated()
	if err := document.CheckValues([]byte(strings.Join(slices.Concat(stated...), ",")), "a zone", maxValues); err != nil {
		return nil, err
	}
	for _, rings := range stated {
		p := make(polygon, len(rings))
		for i := range rings {
			if p[i], err = ringOf(rings[i]); err != nil {
				return nil, err
			}
		}
		polygons = append(polygons, p)
	}
	return polygons, nil
}

// ringOf leaves altitudes out: they say where a shape is drawn, not what it forbids.
func ringOf(coordinates string) (positions ring, err error) {
	for tuple := range strings.FieldsSeq(spacedComma.ReplaceAllString(coordinates, ",")) {
		numbers := strings.SplitN(tuple, ",", 4)
		if len(numbers) != 2 && len(numbers) != 3 {
			return nil, notAPosition(tuple)
		}
		lng, errLng := text(numbers[0]).number("longitude")
		lat, errLat := text(numbers[1]).number("latitude")
		if errLng != nil || errLat != nil {
			return nil, notAPosition(tuple)
		}
		positions = append(positions, position{lng, lat})
	}
	return positions.closed(), nil
}

func notAPosition(tuple string) error {
	return fmt.Errorf("%.60q is not longitude,latitude with an optional altitude", tuple)
}
