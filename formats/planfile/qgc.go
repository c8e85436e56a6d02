package planfile

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/golang/geo/s2"

	"github.com/skyledger/skyledger/domain"
	"github.com/skyledger/skyledger/domain/geo"
	"github.com/skyledger/skyledger/internal/document"
)

// maxValues is about twice what QGroundControl writes for maxItems.
const maxValues = 300_000

// coordinate is a latitude, a longitude and a height. Pointers tell null from zero.
type coordinate [3]*float64

func (c coordinate) place() place { return placeOf(valueOf(c[0]), valueOf(c[1])) }

func valueOf(number *float64) float64 {
	if number == nil {
		return unset
	}
	return *number
}

type qgcPlan struct {
	FileType string
	Version  float64
	Mission  struct {
		PlannedHomePosition coordinate
		Items               []qgcItem
	}
	RallyPoints struct{ Points []coordinate }
	GeoFence    qgcGeofence
}

type qgcItem struct {
	Type, ComplexItemType string

	Command, Frame *float64 // scripts write whole numbers as 16.0
	DoJumpID       float64
	Params         []*float64
	Coordinate     []*float64 // older files keep the last three parameters here

	// A survey or a corridor scan.
	TransectStyleComplexItem struct{ Items []qgcItem }

	// A structure scan.
	Polygon                                          []coordinate
	CameraCalc                                       struct{ DistanceToSurface, AdjustedFootprintFrontal float64 }
	EntranceAltitude, ScanBottomAlt, StructureHeight *float64
	Layers                                           float64
	StartFromTop                                     bool

	// A landing pattern.
	LandingApproachCoordinate, LoiterCoordinate, LandCoordinate coordinate
	LoiterRadius                                                float64
	AltitudesAreRelative                                        *bool
	LoiterAltitudeRelative, LandAltitudeRelative                *bool // the first version has these instead
}

func planIn(text []byte) (plan qgcPlan, err error) {
	if err := document.CheckValues(text, "a mission", maxValues); err != nil {
		return plan, err
	}
	switch err = document.JSON(text, &plan); {
	case err != nil:
	case plan.FileType != "Plan":
		err = invalid(`the file is JSON, but its fileType is not "Plan"`)
	case plan.Version != 1:
		err = invalid("the plan has file version %v; only version 1 is supported", plan.Version)
	}
	return plan, err
}

// readPlan reads a QGroundControl plan. Its geofence and rally points are not part of the route.
func readPlan(text []byte) (mission, error) {
	plan, err := planIn(text)
	if err != nil {
		return mission{}, err
	}
	home := plan.Mission.PlannedHomePosition
	items, err := itemsOf(plan.Mission.Items, "mission.items")
	if err != nil {
		return mission{}, err
	}
	m, err := (&script{home.place(), valueOf(home[2]), items}).mission()
	if len(plan.RallyPoints.Points) > 0 {
		m.warn("the rally points were not read, and the ways to them may leave the volumes")
	}
	if !plan.GeoFence.isEmpty() {
		m.warn(geofenceUnread)
	}
	return m, err
}

func itemsOf(stated []qgcItem, list string) (items []item, err error) {
	if len(stated) > maxItems {
		return nil, errTooManyItems
	}
	for i := range stated {
		source := fmt.Sprintf("%s[%d]", list, i)
		steps, err := stated[i].steps()
		if err != nil {
			return nil, domain.Within(source, err)
		}
		for _, step := range steps {
			step.source = source
			items = append(items, step)
		}
	}
	return items, nil
}

func (q *qgcItem) steps() ([]item, error) {
	if q.Type == "SimpleItem" {
		return q.simple()
	}
	switch q.ComplexItemType {
	case "survey", "CorridorScan":
		embedded := q.TransectStyleComplexItem.Items
		if len(embedded) == 0 || slices.ContainsFunc(embedded, func(e qgcItem) bool { return e.Type != "SimpleItem" }) {
			return nil, invalid("the %s lacks its generated Items; open it in QGroundControl and save it again", q.ComplexItemType)
		}
		return itemsOf(embedded, "Items")
	case "StructureScan":
		return q.structureScan()
	case "fwLandingPattern", "vtolLandingPattern":
		return q.landing()
	}
	return nil, invalid("an item of type %.40q is not supported", cmp.Or(q.ComplexItemType, q.Type))
}

func (q *qgcItem) simple() ([]item, error) {
	p := q.Params
	if len(p) < 7 {
		p = slices.Concat(p, q.Coordinate)
	}
	if len(p) != 7 {
		return nil, invalid("it has %d params, not 7", len(p))
	}
	if q.Command == nil || q.Frame == nil {
		return nil, invalid("it needs a command and a frame")
	}
	it := item{
		number: int(q.DoJumpID), command: int(*q.Command), frame: int(*q.Frame),
		places: []place{coordinate(p[4:]).place()}, heightM: valueOf(p[6]),
	}
	for i := range it.params {
		it.params[i] = valueOf(p[i])
	}
	return []item{it}, nil
}

// structureScan follows the structure's outline from a distance, which grows at sharp corners.
func (q *qgcItem) structureScan() ([]item, error) {
	var outline []place
	for _, corner := range q.Polygon {
		if corner[0] == nil || corner[1] == nil {
			return nil, invalid("each corner of the polygon needs a latitude and a longitude")
		}
		outline = append(outline, corner.place())
	}
	if outline = slices.Compact(outline); len(outline) > 1 && outline[0] == outline[len(outline)-1] {
		outline = outline[:len(outline)-1]
	}
	if len(outline) < 3 || q.CameraCalc.DistanceToSurface <= 0 {
		return nil, invalid("a structure scan needs a polygon and a DistanceToSurface")
	}
	topM, err := q.scanTop()
	if err != nil {
		return nil, err
	}
	corner := func(i int) s2.Point { return geo.At(outline[i%len(outline)][0], outline[i%len(outline)][1]) }
	sharpest := math.Pi
	for i := range outline {
		sharpest = min(sharpest, s2.Angle(corner(i), corner(i+1), corner(i+2)).Radians())
	}
	if sharpest < math.Pi/180 {
		return nil, invalid("the structure's polygon doubles back on itself")
	}
	return []item{{
		command: waypoint, frame: homeFrame, places: append(outline, outline[0]),
		heightM: topM, reachM: q.CameraCalc.DistanceToSurface / math.Sin(sharpest/2),
	}}, nil
}

// scanTop returns a height that a structure scan does not pass. Each layer is flown at its middle. From the top,
// all lie beneath the structure's height; from the bottom, the last can lie up to half a layer above it.
func (q *qgcItem) scanTop() (float64, error) {
	if q.EntranceAltitude == nil || q.ScanBottomAlt == nil || q.StructureHeight == nil {
		return 0, invalid("a structure scan needs an EntranceAltitude, a ScanBottomAlt and a StructureHeight")
	}
	bottomM, layerM := *q.ScanBottomAlt, q.CameraCalc.AdjustedFootprintFrontal
	topM := max(*q.EntranceAltitude, bottomM, *q.StructureHeight)
	if q.StartFromTop {
		return topM, nil
	}
	if layerM <= 0 {
		return 0, invalid("a structure scan from the bottom needs an AdjustedFootprintFrontal")
	}
	// QGroundControl may count the layers afresh when it opens the file.
	layers := max(q.Layers, math.Ceil((*q.StructureHeight-bottomM)/layerM), 1)
	return max(topM, bottomM+(layers-0.5)*layerM), nil
}

func (q *qgcItem) landing() ([]item, error) {
	steps := []item{{command: waypoint, reachM: math.Abs(q.LoiterRadius)}, {command: land}}
	relative := []*bool{cmp.Or(q.AltitudesAreRelative, q.LoiterAltitudeRelative), cmp.Or(q.AltitudesAreRelative, q.LandAltitudeRelative)}
	for i, at := range []coordinate{cmp.Or(q.LandingApproachCoordinate, q.LoiterCoordinate), q.LandCoordinate} {
		if slices.Contains(at[:], nil) || relative[i] == nil {
			return nil, invalid("a landing pattern needs altitudesAreRelative, and a position and a height for its approach and its landing")
		}
		steps[i].places, steps[i].heightM, steps[i].frame = []place{at.place()}, *at[2], seaFrame
		if *relative[i] {
			steps[i].frame = homeFrame
		}
	}
	return steps, nil
}
