package phone

import (
	"bytes"
	"cmp"
	"errors"
	"net/http"
	"strings"
	"time"

	"github.com/skyledger/skyledger/events/point"
	"github.com/skyledger/skyledger/protocols/gateway"
)

var errBody = errors.New("the body is neither JSON nor a plain form; send it as one of those, and not zipped")

// message is what an app has sent by HTTP.
type message struct {
	protocol point.Protocol
	id       string
	Report
}

// readMessage tells the apps apart by what they send, since phones that move here from Traccar use any path.
// Even with an error it gives the protocol, and the id if it got that far.
func readMessage(r *http.Request, body []byte, now time.Time) (m message, err error) {
	d := newDraft()
	defer d.release()
	d.readForm(r.URL.RawQuery)
	inURL, saysJSON := d.id, strings.HasPrefix(r.Header.Get("Content-Type"), "application/json")
	frame := string(body)

	switch m.protocol, body = point.OsmAnd, bytes.TrimSpace(body); {
	case len(body) == 0 && saysJSON && !d.stated:
		m.protocol, err = point.OwnTracks, gateway.ErrIgnored // it has deleted a friend
	case len(body) == 0:
		frame = r.URL.RawQuery
	case body[0] == '{' || body[0] == '[' || saysJSON:
		if err = d.readJSON(body); d.kind != "" {
			m.protocol, err = point.OwnTracks, cmp.Or(err, d.readOwnTracks())
		} else if err == nil {
			err = d.readClient()
		}
	case isForm(body):
		if d.readForm(string(body)); r.URL.RawQuery != "" {
			frame = r.URL.RawQuery + "&" + frame
		}
	default:
		err = errBody
	}
	if m.id = cmp.Or(inURL, d.id, d.topic); m.id == "" {
		if user, device := r.Header.Get("X-Limit-U"), r.Header.Get("X-Limit-D"); user != "" && device != "" {
			m.id = Topic(user, device)
		}
	}
	if err == nil {
		m.Report, err = d.finish(m.protocol, frame, now)
	}
	return m, err
}
