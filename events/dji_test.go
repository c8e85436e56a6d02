package events

import "testing"

func TestGoldenDrones(t *testing.T) {
	relayed := DeviceProfile{GatewayIDs: []string{"dock-1"}, Identifiers: Identifiers{MAVLinkPort: "14601"}}
	holdToGolden(t, "drones",
		&DJIAppSet{DJIApp{AppID: "140001", NTPServer: "time.example"}}, &DJIAppRemoved{Grounds{"sold"}},
		&DeviceRegistered{Kind: Drone, DeviceProfile: relayed})
}
