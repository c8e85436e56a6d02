package phone

import (
	"errors"
	"strconv"
	"time"

	"github.com/skyledger/skyledger/events/point"
	"github.com/skyledger/skyledger/protocols/gateway"
)

// TopicRoot starts the topics of OwnTracks.
const TopicRoot = "owntracks/"

// Topic is where it publishes the locations of a user's device.
func Topic(user, device string) string { return TopicRoot + user + "/" + device }

var errEncrypted = errors.New("the message is encrypted; remove the app's encryption key")

// ownTracksFields leaves out tid, which is a label of two letters that many phones share.
var ownTracksFields = map[string]field{
	"tst": setTime, "lat": latitude, "lon": longitude, "alt": altitude, "acc": setAccuracy,
	"vel": number("speedKph", 1), "cog": heading, "batt": battery, "bs": setBatteryStatus,
	"topic": func(d *draft, topic string) { d.topic = topic },
	// A ping has the time of its sending, and a position of any age.
	"t": func(d *draft, trigger string) { d.stale = trigger == "p" },
}

func setBatteryStatus(d *draft, status string) {
	const unknown, charging = "0", "2"
	if status != unknown {
		d.write("charging", strconv.FormatBool(status == charging), true)
	}
}

// ReadOwnTracks reads an MQTT message. One that is not a location gets gateway.ErrIgnored.
func ReadOwnTracks(payload []byte, now time.Time) (Report, error) {
	if len(payload) == 0 {
		return Report{}, gateway.ErrIgnored
	}
	d := newDraft()
	defer d.release()
	if err := d.readJSON(payload); err != nil {
		return Report{}, err
	} else if err := d.readOwnTracks(); err != nil {
		return Report{}, err
	}
	return d.finish(point.OwnTracks, string(payload), now)
}

func (d *draft) readOwnTracks() error {
	if d.kind == "encrypted" {
		return errEncrypted
	} else if d.kind != "location" {
		return gateway.ErrIgnored
	}
	for _, l := range d.leaves {
		if take := ownTracksFields[l.path]; take != nil {
			take(d, l.value)
		}
	}
	return nil
}
