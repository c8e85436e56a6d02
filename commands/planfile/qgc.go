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

// coordinate is a latitude, a longitude and a height.
type coordinate [3]float64

func (c coordinate) place() place { return place{c[1], c[0]} }

type qgcPlan struct {
	FileType string
	Version  int
	Mission  struct {
		PlannedHomePosition coordinate
		Items               []qgcItem
	}
}

type qgcItem struct {
	Type, ComplexItemType string

	Command, Frame, DoJumpID int
	Params                   []float64
	Coordinate               []float64 // older files keep the last three parameters here

	// A survey or a corridor scan.
	TransectStyleComplexItem struct{ Items []qgcItem }

	// A structure scan.
	Polygon                                          []coordinate
	CameraCalc                                       struct{ DistanceToSurface float64 }
	EntranceAltitude, ScanBottomAlt, StructureHeight float64

	// A landing pattern.
	LandingApproachCoordinate, LoiterCoordinate, LandCoordinate coordinate
	LoiterRadius                                                float64
	AltitudesAreRelative                                        bool
}

// readPlan reads a QGroundControl plan. Its geofence and rally points are not part of the route.
func readPlan(text []byte) (mission, error) {
	if err := document.CheckValues(text, "a mission", maxValues); err != nil {
		return mission{}, err
	}
	var plan qgcPlan
	switch err := document.JSON(text, &plan); {
	case err != nil:
		return mission{}, err
	case plan.FileType != "Plan":
		return mission{}, invalid(`the file is JSON, but its fileType is not "Plan"`)
	case plan.Version != 1:
		return mission{}, invalid("the plan has file version %d; only version 1 is supported", plan.Version)
	}
	home := plan.Mission.PlannedHomePosition
	items, err := itemsOf(plan.Mission.Items, "mission.items")
	if err != nil {
		return mission{}, err
	}
	return (&script{home.place(), home[2], items}).mission()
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
		return q.landing(), nil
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
	return []item{{
		number: q.DoJumpID, command: q.Command, frame: q.Frame, params: [4]float64(p), places: []place{{p[5], p[4]}}, heightM: p[6],
	}}, nil
}

// structureScan follows the structure's outline from a distance, which grows at sharp corners.
func (q *qgcItem) structureScan() ([]item, error) {
	var outline []place
	for _, corner := range q.Polygon {
		outline = append(outline, corner.place())
	}
	if outline = slices.Compact(outline); len(outline) > 1 && outline[0] == outline[len(outline)-1] {
		outline = outline[:len(outline)-1]
	}
	if len(outline) < 3 || q.CameraCalc.DistanceToSurface <= 0 || q.StructureHeight <= 0 {
		return nil, invalid("a structure scan needs a polygon, a DistanceToSurface and a StructureHeight")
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
		heightM: max(q.EntranceAltitude, q.ScanBottomAlt, q.StructureHeight), reachM: q.CameraCalc.DistanceToSurface / math.Sin(sharpest/2),
	}}, nil
}

func (q *qgcItem) landing() []item {
	approach, frame := cmp.Or(q.LandingApproachCoordinate, q.LoiterCoordinate), seaFrame
	if q.AltitudesAreRelative {
		frame = homeFrame
	}
	return []item{
		{command: waypoint, frame: frame, places: []place{approach.place()}, heightM: approach[2], reachM: math.Abs(q.LoiterRadius)},
		{command: land, frame: frame, places: []place{q.LandCoordinate.place()}, heightM: q.LandCoordinate[2]},
	}
}
