package traccar

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/skyledger/skyledger/events"
)

// defaultReachM is how far from a line Traccar's geofence reaches, unless it says.
const defaultReachM = 25

// moveGeofences makes a place of each, since Traccar's only tell of arrivals and departures.
func (m *Move) moveGeofences(ctx context.Context, groups map[int64]string, devices []device) error {
	geofences, err := list[geofence](ctx, &m.Source, "/geofences", nil)
	if err != nil || len(geofences) == 0 {
		return err
	}
	m.report.Geofences.Traccar = len(geofences)
	var deviceIDs []int64
	for _, d := range devices {
		deviceIDs = append(deviceIDs, d.ID)
	}
	// A group that was refused must not bind the one above it.
	groupIDs := slices.DeleteFunc(slices.Collect(maps.Keys(groups)), func(id int64) bool { return groups[id] != m.id(id) })
	ofDevices, errDevices := m.links(ctx, "deviceId", deviceIDs)
	ofGroups, errGroups := m.links(ctx, "groupId", groupIDs)
	if err := cmp.Or(errDevices, errGroups); err != nil {
		return err
	}
	for _, g := range geofences {
		if err := m.moveGeofence(ctx, g, ofDevices[g.ID], ofGroups[g.ID]); err == nil {
			m.report.Geofences.Skyledger++
		} else if err := m.settle(g.label(), err); err != nil {
			return err
		}
	}
	return nil
}

func (g geofence) label() string { return fmt.Sprintf("geofence %q", g.Name) }

// links returns, for each geofence, our ids of the devices or the groups that it is linked to.
func (m *Move) links(ctx context.Context, by string, ids []int64) (map[int64][]string, error) {
	linked := map[int64][]string{}
	return linked, each(ctx, ids, func(ctx context.Context, id int64) error {
		geofences, err := list[geofence](ctx, &m.Source, "/geofences", byID(by, id))
		m.change(func() {
			for _, g := range geofences {
				linked[g.ID] = append(linked[g.ID], m.id(id))
			}
		})
		return err
	})
}

func (m *Move) moveGeofence(ctx context.Context, g geofence, deviceIDs, groupIDs []string) error {
	// An import mends an outline that crosses itself, as POST /fences does not. But it would also undo edits.
	if _, err := m.call(ctx, http.MethodGet, "/fences/"+url.PathEscape(m.id(g.ID)), nil, into(new(any))); statusOf(err) != http.StatusNotFound {
		return err
	}
	slices.Sort(deviceIDs)
	slices.Sort(groupIDs)
	terms := map[string]any{"id": m.id(g.ID), "kind": events.Place, "name": cut(g.Name, maxNameRunes), "message": cut(g.Description, events.MaxNoteRunes), "deviceIds": deviceIDs}
	if groupIDs != nil {
		terms["groupIds"], terms["deviceKinds"] = groupIDs, []events.DeviceClass{events.Drone, events.Vehicle, events.Equipment}
	}
	for _, limit := range []string{"floor", "ceiling"} {
		if metres := numberOf(g.Attributes[limit]); metres != 0 {
			terms[limit] = events.Height{M: metres, Ref: events.AMSL}
		}
	}
	geometry, radiusM, err := g.shape()
	if err != nil {
		return err
	} else if radiusM != 0 {
		terms["radiusM"] = radiusM
	}
	if _, err := m.create(ctx, "fence", "/fences/import", map[string]any{"type": "Feature", "geometry": geometry, "properties": terms}); err != nil {
		return err
	}
	if deviceIDs == nil && groupIDs == nil {
		m.note("%s is linked to no device in Traccar, and here records the visits of all", g.label())
	}
	if g.CalendarID != 0 {
		m.note("%s has a calendar in Traccar, and here holds at all times; give it a schedule", g.label())
	}
	return nil
}

var areaForm = regexp.MustCompile(`^\s*(CIRCLE|POLYGON|LINESTRING)[\s(]+([^()]+)[\s)]+$`)

// shape reads Traccar's kind of WKT, which has the latitude first, and circles.
func (g geofence) shape() (geometry map[string]any, radiusM float64, err error) {
	unclear := itemFault(fmt.Sprintf("its area, %.80q, is not a CIRCLE, a POLYGON or a LINESTRING", g.Area))
	parts := areaForm.FindStringSubmatch(g.Area)
	if parts == nil {
		return nil, 0, unclear
	}
	var numbers []float64
	for field := range strings.FieldsSeq(strings.ReplaceAll(parts[2], ",", " ")) {
		n, err := strconv.ParseFloat(field, 64)
		if numbers = append(numbers, n); err != nil || !json.Valid(strconv.AppendFloat(nil, n, 'g', -1, 64)) {
			return nil, 0, unclear
		}
	}
	var line [][2]float64
	for i := 0; i+1 < len(numbers); i += 2 {
		line = append(line, [2]float64{numbers[i+1], numbers[i]})
	}
	shape := func(kind string, coordinates any) map[string]any {
		return map[string]any{"type": kind, "coordinates": coordinates}
	}
	switch {
	case parts[1] == "CIRCLE" && len(numbers) == 3:
		return shape("Point", line[0]), numbers[2], nil
	case parts[1] == "CIRCLE" || len(numbers)%2 != 0 || len(line) < 2:
		return nil, 0, unclear
	case parts[1] == "LINESTRING":
		return shape("LineString", line), cmp.Or(numberOf(g.Attributes["polylineDistance"]), defaultReachM), nil
	case line[0] != line[len(line)-1]:
		line = append(line, line[0])
	}
	return shape("Polygon", []any{line}), 0, nil
}

// numberOf reads an attribute, which may have been typed in as text. It is 0 for anything else.
func numberOf(attribute any) (n float64) {
	_ = json.Unmarshal(fmt.Append(nil, attribute), &n)
	return n
}
