package traccar

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/skyledger/skyledger/domain"
	"github.com/skyledger/skyledger/internal/rest/resource"
)

const maxNameRunes = 200

func cut(text string, runes int) string { return fmt.Sprintf("%.*s", runes, text) }

// moveGroups returns our id for each of Traccar's. A group that is refused has that of the one above it.
func (m *Move) moveGroups(ctx context.Context) (ids map[int64]string, err error) {
	groups, err := list[group](ctx, &m.Source, "/groups", nil)
	if err != nil {
		return nil, err
	}
	m.report.Groups.Traccar, ids = len(groups), map[int64]string{}
	waiting := map[int64]group{}
	for _, g := range groups {
		waiting[g.ID] = g
	}
	var move func(id int64) error
	move = func(id int64) error {
		g, waits := waiting[id]
		if !waits {
			return nil
		}
		delete(waiting, id)
		if err := move(g.GroupID); err != nil {
			return err
		}
		ids[id] = ids[g.GroupID]
		_, err := m.create(ctx, "group", "/groups", map[string]string{"id": m.id(id), "name": cut(g.Name, maxNameRunes), "parentId": ids[g.GroupID]})
		if err != nil {
			return m.settle(fmt.Sprintf("group %q", g.Name), err)
		}
		ids[id] = m.id(id)
		m.report.Groups.Skyledger++
		return nil
	}
	for i := 0; i < len(groups) && err == nil; i++ {
		err = move(groups[i].ID)
	}
	return ids, err
}

func (d device) label() string { return fmt.Sprintf("device %q", d.Name) }

// moveDevices returns those that Skyledger now has.
func (m *Move) moveDevices(ctx context.Context, groups map[int64]string) (moved []device, err error) {
	devices, err := list[device](ctx, &m.Source, "/devices", nil)
	if err != nil {
		return nil, err
	}
	unspoken := map[string]int{}
	err = each(ctx, devices, func(ctx context.Context, d device) error {
		protocol, err := m.protocolOf(ctx, d)
		if err == nil {
			err = m.moveDevice(ctx, d, protocol, groups[d.GroupID])
		}
		if err != nil {
			return m.settle(d.label(), err)
		}
		m.change(func() {
			if moved = append(moved, d); protocol != "" && schemes[protocol] == "" {
				unspoken[protocol]++
			}
		})
		return nil
	})
	for _, protocol := range slices.Sorted(maps.Keys(unspoken)) {
		m.note("%d devices last reported by the protocol %s, which Skyledger does not speak; keep them on Traccar, or change their protocol", unspoken[protocol], protocol)
	}
	slices.SortFunc(moved, func(a, b device) int { return cmp.Compare(a.ID, b.ID) })
	m.report.Devices = Count{len(devices), len(moved)}
	return moved, err
}

// protocolOf is empty for a device that has never reported, or whose last position has been deleted.
func (m *Move) protocolOf(ctx context.Context, d device) (string, error) {
	if d.PositionID == 0 {
		return "", nil
	}
	last, err := fetch[position](ctx, &m.Source, "/positions", byID("id", d.PositionID), nil)
	if len(last) > 0 {
		return last[0].Protocol, nil
	} else if statusOf(err) != 0 && !isOutage(err) {
		return "", nil
	}
	return "", err
}

// schemes has the identifier under which a device reports, by Traccar's name for its protocol.
var schemes = map[string]string{
	"osmand": "osmand", "owntracks": "osmand", "gt06": "imei", "teltonika": "imei", "huabao": "jt808", "jt808": "jt808", "gbt32960": "vin",
}

var imei = regexp.MustCompile(`^\d{15}$`)

func identifiersOf(d device, protocol string) any {
	switch {
	case schemes[protocol] != "":
		return map[string]string{schemes[protocol]: d.UniqueID}
	case imei.MatchString(d.UniqueID):
		return resource.Identifiers{IMEI: d.UniqueID}
	case protocol == "":
		return resource.Identifiers{OsmAnd: d.UniqueID}
	}
	return resource.Identifiers{Others: []resource.OtherIdentifier{{Scheme: "platformId", Value: d.UniqueID}}}
}

func (m *Move) moveDevice(ctx context.Context, d device, protocol, groupID string) error {
	id, name := m.id(d.ID), cut(d.Name, maxNameRunes)
	body := map[string]any{"id": id, "kind": "vehicle", "name": name, "model": cut(d.Model, maxNameRunes), "groupId": groupID, "altRef": "amsl"}
	if strings.EqualFold(d.Category, "drone") {
		body["kind"] = "drone"
	}
	without := "it is disabled in Traccar"
	if !d.Disabled {
		body["identifiers"], without = identifiersOf(d, protocol), ""
	}
	created, err := m.create(ctx, "device", "/devices", body)
	if !d.Disabled && (refusedAs(err, "identifier_taken") || statusOf(err) == http.StatusUnprocessableEntity) {
		delete(body, "identifiers")
		without = err.Error()
		created, err = m.create(ctx, "device", "/devices", body)
	}
	switch _, begun := m.Journal.get(d.ID); {
	case err != nil:
		return err
	case created && without != "":
		m.note("%s has no identifier, and so cannot report: %s", d.label(), without)
	case !created && begun:
		return nil
	case !created:
		// Two Traccar servers number their devices alike, and their histories must not be mixed.
		var known resource.Device
		if _, err := m.call(ctx, http.MethodGet, "/devices/"+id, nil, into(&known)); err != nil {
			return err
		}
		ids := known.Identifiers
		stated := []string{ids.IMEI, ids.OsmAnd, ids.JT808, ids.VIN}
		for _, other := range ids.Others {
			stated = append(stated, other.Value)
		}
		same := func(value string) bool {
			return value == domain.PhoneDigest(d.UniqueID) || strings.EqualFold(strings.TrimLeft(value, "0"), strings.TrimLeft(d.UniqueID, "0"))
		}
		if !slices.ContainsFunc(stated, same) && (strings.Join(stated, "") != "" || known.Name != name) {
			return itemFault(fmt.Sprintf("%s is already another device, %q; give another prefix", id, known.Name))
		}
	}
	return m.Journal.put(progress{Device: d.ID, Next: m.From})
}
