package fencefile

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/skyledger/skyledger/domain"
	"github.com/skyledger/skyledger/domain/geo"
	"github.com/skyledger/skyledger/events"
	"github.com/skyledger/skyledger/internal/document"
)

const (
	// arcErrorM is how far the straight pieces of an arc stray from it, up to a radius of 100 km.
	arcErrorM              = 1
	minArcStep, maxArcStep = 0.5, 15 // degrees
	// maxOpenAirPositions is of a whole file, in which one short line can make hundreds.
	maxOpenAirPositions = 1_500_000
	maxOpenAirLine      = 4096
	// airwayWidthNM is the width of an airway that states none.
	airwayWidthNM = 10
)

var (
	startsAirspace = regexp.MustCompile(`(?mi)(?:^|\r)[ \t]*AC[ \t]+\w`)
	lineEnd        = regexp.MustCompile(`\r\n?`)
	// openAirPlace has minutes with a fraction, or minutes and seconds.
	openAirPlace = regexp.MustCompile(`^(\d\d?)(?::(\d\d?(?:\.\d+)?)(?::(\d\d?(?:\.\d+)?))?)? *([NS])[ ,]*(\d{1,3})(?::(\d\d?(?:\.\d+)?)(?::(\d\d?(?:\.\d+)?))?)? *([EW])$`)
	openAirLimit = regexp.MustCompile(`^(\d+(?:\.\d\d?)?) *(FT|F|M)? *(AGL|AGND|GND|A?SFC|A?MSL|ALT)?$`)

	// openAirKinds are the classes that say what a drone may do. The rules for the others differ from country to country.
	openAirKinds = map[string]events.FenceRule{"P": events.NoFly, "R": events.Restricted, "Q": events.Advisory}
)

// record is a line of an OpenAir file, such as "AH 2500ft MSL".
type record struct {
	line       int
	code, text string
}

// readOpenAir reads the airspaces that each begin with a record AC.
func (r *reading) readOpenAir(file string) error {
	var records []record
	positions, number := 0, 0
	flush := func() error {
		if records == nil {
			return nil
		}
		return r.add(func(z *zone) error { return r.readAirspace(z, records, &positions) })
	}
	for line := range strings.Lines(lineEnd.ReplaceAllString(file, "\n")) {
		number++
		if line = strings.Trim(line, " \t\n\x00\x1a\u00a0"); line == "" || line[0] == '*' {
			continue
		}
		if len(line) > maxOpenAirLine || len(records) > maxValues {
			return fmt.Errorf("%w: a line of OpenAir may hold %d bytes, and an airspace %d lines", document.ErrTooLarge, maxOpenAirLine, maxValues)
		}
		code, text, _ := strings.Cut(strings.Join(strings.Fields(line), " "), " ")
		switch code = strings.ToUpper(code); {
		case code == "AC":
			if err := flush(); err != nil {
				return err
			}
			records = nil
		case records == nil:
			r.unread.add(fmt.Sprintf("line %d", number))
			continue
		}
		if code != "AN" { // a name may have a star, which elsewhere starts a comment
			text, _, _ = strings.Cut(text, "*")
		}
		records = append(records, record{number, code, strings.TrimSpace(text)})
	}
	return flush()
}

func (r *reading) readAirspace(z *zone, records []record, positions *int) error {
	p, o := z.newObject(""), openAirOutline{positions: positions, widthNM: airwayWidthNM}
	set := func(name, value string) {
		quoted, _ := json.Marshal(value) // text always encodes
		p.add(name, quoted)
	}
	var kind events.FenceRule
	for _, rec := range records {
		var err error
		switch value := strings.ToUpper(rec.text); rec.code {
		case "AC", "AY":
			kind = cmp.Or(openAirKinds[value], kind)
		case "AN":
			if !utf8.ValidString(rec.text) {
				err = errors.New("the text is not UTF-8; give its charset, such as windows-1252")
			} else if z.terms.Name != "" {
				err = errors.New("the airspace has a second name; is a record AC missing?")
			}
			z.terms.Name = strings.ToValidUTF8(rec.text, "?")
		case "AI":
			set("identifier", rec.text)
		case "AL":
			set("lower", z.openAirHeight(lowerLimit.field, value))
		case "AH":
			set("upper", z.openAirHeight(upperLimit.field, value))
		case "AT", "SP", "SB", "AF", "AG", "AX": // how it is drawn, and whom to call by radio
		case "V", "DP", "DA", "DB", "DC", "DY":
			err = o.draw(rec.code, value)
		default:
			if len(rec.code) != 2 || rec.code[0] == 'D' {
				err = fmt.Errorf("%.20q is not a record of OpenAir; a comment starts with *", rec.code)
			}
			r.unread.add(rec.code)
		}
		if errors.Is(err, document.ErrTooLarge) {
			return err
		} else if err != nil {
			return domain.InvalidField(fmt.Sprintf("line %d", rec.line), "%v", err)
		}
	}
	err := r.readZone(z, p, o.geometry(), "")
	z.terms.Kind = kind
	return err
}

// openAirHeight rewrites a limit as other zone files have it. In OpenAir, a bare number is feet above the sea.
func (z *zone) openAirHeight(field, value string) string {
	parts := openAirLimit.FindStringSubmatch(value)
	switch {
	case strings.HasPrefix(value, "UNL"):
		return "UNL"
	case parts == nil:
		return strings.ReplaceAll(strings.TrimSuffix(value, " STD"), ".", ",") // 2.500 ft may be thousands, and so is not read
	case strings.Trim(parts[1], "0.") == "" && field == lowerLimit.field:
		return "GND"
	case parts[3] == "":
		z.warn("its %s states no datum, and was read as a height above the sea", field)
	}
	unit, datum := "FT", "AGL"
	if parts[2] == "M" {
		unit = "M"
	}
	if parts[3] == "" || parts[3] == "ALT" || strings.HasSuffix(parts[3], "MSL") {
		datum = "MSL"
	}
	return parts[1] + unit + " " + datum
}

// openAirOutline follows the records that draw an airspace.
type openAirOutline struct {
	positions *int // of the whole file

	centre        *position
	anticlockwise bool
	widthNM       float64

	ring, airway ring
	circles      []geometry
}

func (o *openAirOutline) draw(code, value string) error {
	if code == "V" {
		name, value, _ := strings.Cut(value, "=")
		return o.set(strings.TrimSpace(name), strings.TrimSpace(value))
	}
	if *o.positions++; *o.positions > maxOpenAirPositions {
		return fmt.Errorf("%w: its outlines and arcs may make %d positions", document.ErrTooLarge, maxOpenAirPositions)
	}
	if code == "DP" || code == "DY" {
		at, err := placeIn(value)
		if code == "DP" {
			o.ring = append(o.ring, at)
		} else {
			o.airway = append(o.airway, at)
		}
		return err
	}
	if o.centre == nil {
		return errors.New("a circle or an arc needs its centre first, as in V X=47:22:30 N 008:32:10 E")
	}
	switch code {
	case "DC":
		numbers, err := numbersIn(value, 1, "a radius in nautical miles, such as 1.5")
		o.circles = append(o.circles, shapeAround("Point", *o.centre, numbers[0]*metresPer["NM"]))
		return err
	case "DA":
		numbers, err := numbersIn(value, 3, "a radius in nautical miles and two bearings, such as 1.5,90,180")
		radiusM := numbers[0] * metresPer["NM"]
		o.arc(o.towards(numbers[1], radiusM), o.towards(numbers[2], radiusM))
		return err
	}
	end := strings.IndexAny(value, "EW") + 1
	from, errFrom := placeIn(value[:end])
	to, errTo := placeIn(strings.TrimLeft(value[end:], ", "))
	if errFrom != nil || errTo != nil {
		return fmt.Errorf("%.80q is not two positions, such as 47:22:30 N 008:32:10 E, 47:23:30 N 008:34:10 E", value)
	}
	o.arc(from, to)
	return nil
}

func (o *openAirOutline) set(name, value string) error {
	switch name {
	case "X":
		centre, err := placeIn(value)
		o.centre = &centre
		return err
	case "D":
		if o.anticlockwise = value == "-"; value != "+" && value != "-" {
			return fmt.Errorf("%.20q is not the direction + or -", value)
		}
	case "W":
		numbers, err := numbersIn(value, 1, "a width in nautical miles, such as 1.5")
		o.widthNM = numbers[0]
		return err
	case "Z": // the zoom at which it is drawn
	default:
		return fmt.Errorf("%.20q is not the variable X, D, W or Z", name)
	}
	return nil
}

// arc goes round the centre. Published ends lie at slightly different distances from it, so the radius changes evenly on the way.
// Ends that meet make a whole circle.
func (o *openAirOutline) arc(from, to position) {
	centre := o.centre.point()
	start, firstM, lastM := geo.Bearing(centre, from.point()), geo.DistanceM(centre, from.point()), geo.DistanceM(centre, to.point())
	direction := 1.0
	if o.anticlockwise {
		direction = -1
	}
	turn := cmp.Or(math.Mod(direction*(geo.Bearing(centre, to.point())-start)+360, 360), 360)
	step := 2 * math.Acos(1-arcErrorM/max(firstM, lastM, arcErrorM)) * 180 / math.Pi
	steps := math.Ceil(turn / max(minArcStep, min(step, maxArcStep)))
	o.ring = append(o.ring, from)
	for i := 1.0; i < steps; i++ {
		o.ring = append(o.ring, o.towards(start+direction*turn*i/steps, firstM+(lastM-firstM)*i/steps))
	}
	o.ring, *o.positions = append(o.ring, to), *o.positions+int(steps)
}

func (o *openAirOutline) towards(bearing, metres float64) position {
	return geo.LngLat(geo.Moved(o.centre.point(), bearing, metres))
}

func (o *openAirOutline) geometry() *geometry {
	all := &geometry{Type: "GeometryCollection", Geometries: o.circles}
	if o.ring != nil {
		all.Geometries = append(all.Geometries, shapeAround("Polygon", polygon{slices.Compact(o.ring).closed()}, 0))
	}
	if o.airway != nil {
		all.Geometries = append(all.Geometries, shapeAround("LineString", o.airway, o.widthNM*metresPer["NM"]/2))
	}
	return all
}

// shapeAround makes a geometry of positions that are known to be finite.
func shapeAround(kind string, coordinates any, radiusM float64) geometry {
	g := geometry{Type: kind, Radius: text(strconv.FormatFloat(math.Round(radiusM*1000)/1000, 'f', -1, 64))}
	g.Coordinates, _ = json.Marshal(coordinates)
	return g
}

func placeIn(value string) (position, error) {
	parts := openAirPlace.FindStringSubmatch(value)
	wrong := parts == nil
	coordinate := func(parts []string, limit float64) (degrees float64) {
		for i, share := range []float64{1, 60, 3600} {
			n, _ := strconv.ParseFloat(parts[i], 64) // 0 if it is left out
			degrees, wrong = degrees+n/share, wrong || i > 0 && n > 60
		}
		if wrong = wrong || degrees > limit; parts[3] == "S" || parts[3] == "W" {
			degrees = -degrees
		}
		return math.Round(degrees*1e7) / 1e7
	}
	var at position
	if !wrong {
		at = position{coordinate(parts[5:], 180), coordinate(parts[1:], 90)}
	}
	if wrong {
		return at, fmt.Errorf("%.60q is not a position, such as 47:22:30 N 008:32:10 E", value)
	}
	return at, nil
}

// numbersIn returns count numbers, which are zeros if it fails.
func numbersIn(value string, count int, wanted string) ([]float64, error) {
	fields, numbers := strings.Split(value, ","), make([]float64, count)
	for i, field := range fields {
		n, err := text(strings.TrimSpace(field)).number("")
		if err != nil || len(fields) != count || i == 0 && n <= 0 {
			return make([]float64, count), fmt.Errorf("%.40q is not %s", value, wanted)
		}
		numbers[i] = n
	}
	return numbers, nil
}
