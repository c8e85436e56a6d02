package phone

import (
	"bytes"
	"errors"
	"net/url"
	"slices"
	"strings"
	"unicode"
)

const knot = 1852.0 / 3600

var errNoLocation = errors.New("the JSON has neither Traccar Client's location nor OwnTracks' _type")

// formFields are those of a query or a form, in lower case.
var formFields = map[string]field{
	"id": setID, "deviceid": setID, "timestamp": setTime,
	"lat": latitude, "latitude": latitude, "lon": longitude, "lng": longitude, "long": longitude, "longitude": longitude, "location": setLocation,
	"valid": flag("fix"), "altitude": altitude, "accuracy": setAccuracy,
	"speed": number("speed", knot), "speedms": number("speed", 1), "bearing": heading, "heading": heading,
	"batt": battery, "charge": flag("charging"), "odometer": number("odometerM", 1), "alarm": setAlarm,
	"driveruniqueid": text("driverId"), "notificationtoken": ignored,
}

func setLocation(d *draft, pair string) {
	lat, lng, _ := strings.Cut(pair, ",")
	latitude(d, lat)
	longitude(d, lng)
}

// isForm goes by the bytes, since home-made senders state any media type. A position in another kind of body must not pass for a metric.
func isForm(body []byte) bool {
	name, _, paired := bytes.Cut(body, []byte("="))
	return paired && !bytes.ContainsAny(name, ` <"`) && !bytes.ContainsFunc(body, unicode.IsControl)
}

// readForm reads a query or a form. Unlike url.ParseQuery, it keeps the order and passes over nothing for being ill-formed.
func (d *draft) readForm(form string) {
	for pair := range strings.SplitSeq(form, "&") {
		name, value, _ := strings.Cut(pair, "=")
		if name, value = unescape(name), unescape(value); value == "" {
			continue // a template's place that the app could not fill
		}
		if take := formFields[strings.ToLower(name)]; take != nil {
			take(d, value)
		} else {
			d.addMetric(name, value, value == "true" || value == "false" || isPlainNumber(value))
		}
	}
}

func unescape(text string) string {
	if plain, err := url.QueryUnescape(text); err == nil {
		return plain
	}
	return text
}

// clientFields are those of Traccar Client 9's JSON. Its odometer is only the app's own sum of its fixes, and so a metric.
var clientFields = map[string]field{
	"device_id": setID, "location.timestamp": setTime,
	"location.coords.latitude": latitude, "location.coords.longitude": longitude, "location.coords.accuracy": setAccuracy,
	"location.coords.altitude": altitude, "location.coords.altitude_accuracy": number("altitudeAccuracy", 1),
	"location.coords.speed": number("speed", 1), "location.coords.heading": heading,
	"location.battery.level": number("battery", 100), "location.battery.is_charging": flag("charging"),
	"location.is_moving": flag("moving"), "location.mock": flag("mock"), "location.odometer": number("odometer", 1),
	"location.event": text("event"), "location.activity.type": text("activity"),
	"location.alarm": setAlarm, "location.extras.alarm": setAlarm,
}

func (d *draft) readClient() error {
	if !slices.ContainsFunc(d.leaves, func(l leaf) bool { return strings.HasPrefix(l.path, "location.") }) {
		return errNoLocation
	}
	for _, l := range d.leaves {
		if take := clientFields[l.path]; take != nil {
			take(d, l.value)
		} else if name, is := strings.CutPrefix(l.path, "location.extras."); is {
			d.addMetric(name, l.value, !l.isText)
		}
	}
	return nil
}
