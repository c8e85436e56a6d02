package events

import (
	"iter"
	"slices"
	"strings"
)

// Identifiers are the names by which other systems know a device.
type Identifiers struct {
	JT808    string `json:"jt808,omitempty"`
	VIN      string `json:"vin,omitempty"`
	Plate    string `json:"plate,omitempty"`
	MAVLink  string `json:"mavlink,omitempty"`
	RemoteID string `json:"remoteId,omitempty"`
	DJI      string `json:"dji,omitempty"`
	IMEI     string `json:"imei,omitempty"`
	OsmAnd   string `json:"osmand,omitempty"`
	// MAVLinkPort is a port of the server's that is the device's alone, whatever its system id.
	MAVLinkPort string `json:"mavlinkPort,omitempty"`
	// Others are further boxes, and the ids under which platforms report the device. Each is a source of its own.
	Others []Identifier `json:"others,omitempty"`
}

// Scheme is a sort of identifier, by its name in JSON.
type Scheme string

// The schemes.
const (
	JT808Number Scheme = "jt808"
	VIN         Scheme = "vin"
	Plate       Scheme = "plate"
	MAVLinkID   Scheme = "mavlink"
	MAVLinkPort Scheme = "mavlinkPort"
	RemoteID    Scheme = "remoteId"
	DJISerial   Scheme = "dji"
	IMEI        Scheme = "imei"
	OsmAndID    Scheme = "osmand"
	PlatformID  Scheme = "platformId"
)

// Identifier is one name of a device.
type Identifier struct {
	Scheme Scheme `json:"scheme"`
	Value  string `json:"value"`
}

// Identifier returns the form in which names are compared. It drops what makes no difference: a number's leading zeros, and letter case.
// A platform's id stands in for a device's own, so it is compared as exactly as that is.
func (s Scheme) Identifier(value string) Identifier {
	if s == PlatformID {
		return Identifier{s, value}
	} else if s != JT808Number && s != MAVLinkID && s != IMEI {
		return Identifier{s, strings.ToUpper(strings.TrimSpace(value))}
	}
	for len(value) > 1 && value[0] == '0' {
		value = value[1:]
	}
	return Identifier{s, strings.ToLower(value)}
}

// Routes reports whether frames find their device by this scheme, so that no two tenants can share a value.
func (s Scheme) Routes() bool { return s != Plate && s != RemoteID && s != PlatformID }

// All yields the identifiers that are set, in the form in which they are compared.
func (ids *Identifiers) All() iter.Seq[Identifier] {
	return func(yield func(Identifier) bool) {
		own := ids.own()
		for _, id := range slices.Concat(own[:], ids.Others) {
			if id.Value != "" && !yield(id.Scheme.Identifier(id.Value)) {
				return
			}
		}
	}
}

func (ids *Identifiers) own() [9]Identifier {
	return [...]Identifier{
		{JT808Number, ids.JT808}, {VIN, ids.VIN}, {Plate, ids.Plate}, {MAVLinkID, ids.MAVLink}, {RemoteID, ids.RemoteID}, {DJISerial, ids.DJI},
		{IMEI, ids.IMEI}, {OsmAndID, ids.OsmAnd}, {MAVLinkPort, ids.MAVLinkPort},
	}
}

// Same reports whether two sets are written alike.
func (ids *Identifiers) Same(other *Identifiers) bool {
	return ids.own() == other.own() && slices.Equal(ids.Others, other.Others)
}

// SourceOf names the source of the points that come under one of the Others. It is empty for any other identifier.
func (ids *Identifiers) SourceOf(id Identifier) string {
	for _, other := range ids.Others {
		if other.Scheme.Identifier(other.Value) == id {
			return string(id.Scheme) + ":" + id.Value
		}
	}
	return ""
}
