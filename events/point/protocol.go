package point

// Protocol is the way by which a point came.
type Protocol uint8

// The protocols. The numbers are stored, so a new protocol takes the next free one.
const (
	HTTP    Protocol = 0
	File    Protocol = 1
	MQTT    Protocol = 2
	DJI     Protocol = 3
	MAVLink Protocol = 4
	JT808   Protocol = 5
	GB32960 Protocol = 6

	OsmAnd    Protocol = 7
	OwnTracks Protocol = 8
	GT06      Protocol = 9
	Teltonika Protocol = 10
	// BaseStation is an ADS-B receiver's feed.
	BaseStation Protocol = 11

	// ProtocolCount is how many protocols this release knows. No stored format depends on it.
	ProtocolCount = Protocol(len(protocolNames))
)

var protocolNames = [...]string{
	HTTP: "http", File: "file", MQTT: "mqtt", DJI: "dji", MAVLink: "mavlink", JT808: "jt808", GB32960: "gb32960",
	OsmAnd: "osmand", OwnTracks: "owntracks", GT06: "gt06", Teltonika: "teltonika", BaseStation: "basestation",
}

func (p Protocol) String() string { return protocolNames[p] }
