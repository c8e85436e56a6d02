package astm

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"time"

	"github.com/skyledger/skyledger/domain/geo"
)

// The values that F3411 gives to what is not known.
const (
	UnknownAltitude      = -1000
	UnknownSpeed         = 255
	UnknownTrack         = 361
	UnknownVerticalSpeed = 63
)

// Flight is an aircraft in network Remote ID.
type Flight struct {
	ID           string           `json:"id"`
	AircraftType string           `json:"aircraft_type"`
	State        *AircraftState   `json:"current_state,omitempty"`
	Simulated    bool             `json:"simulated,omitempty"`
	Recent       []RecentPosition `json:"recent_positions,omitempty"`
}

// AircraftState is one report of an aircraft.
type AircraftState struct {
	Timestamp Time `json:"timestamp"`
	Motion
}

// Motion is all of a report but its time. A field that is missing is nil or empty.
type Motion struct {
	TimestampAccuracy *float64  `json:"timestamp_accuracy,omitempty"`
	Status            string    `json:"operational_status,omitempty"`
	Position          *Position `json:"position,omitempty"`
	Track             *float64  `json:"track,omitempty"`
	Speed             *float64  `json:"speed,omitempty"`
	SpeedAccuracy     string    `json:"speed_accuracy,omitempty"`
	VerticalSpeed     *float64  `json:"vertical_speed,omitempty"`
}

// Position is where an aircraft is. Alt is above the ellipsoid.
type Position struct {
	Lat       *float64 `json:"lat,omitempty"`
	Lng       *float64 `json:"lng,omitempty"`
	Alt       *float64 `json:"alt,omitempty"`
	AccuracyH string   `json:"accuracy_h,omitempty"`
	AccuracyV string   `json:"accuracy_v,omitempty"`
	Height    *Height  `json:"height,omitempty"`
}

// Height is metres above the TakeoffLocation or the GroundLevel.
type Height struct {
	Distance  float64 `json:"distance"`
	Reference string  `json:"reference"`
}

// RecentPosition is one place of an aircraft's last minute.
type RecentPosition struct {
	Time     Time      `json:"time"`
	Position *Position `json:"position"`
}

// FlightDetails says who flies an aircraft.
type FlightDetails struct {
	ID          string            `json:"id"`
	UAS         UASID             `json:"uas_id"`
	OperatorID  string            `json:"operator_id,omitempty"`
	Operator    *OperatorLocation `json:"operator_location,omitempty"`
	Description string            `json:"operation_description,omitempty"`
	EU          *EUClassification `json:"eu_classification,omitempty"`
}

// UASID is the names of an aircraft.
type UASID struct {
	Serial       string `json:"serial_number,omitempty"`
	Registration string `json:"registration_id,omitempty"`
	UTM          string `json:"utm_id,omitempty"`
	Session      string `json:"specific_session_id,omitempty"`
}

// OperatorLocation is where the pilot is.
type OperatorLocation struct {
	Position     LatLng    `json:"position"`
	Altitude     *Altitude `json:"altitude,omitempty"`
	AltitudeType string    `json:"altitude_type,omitempty"`
}

// EUClassification is an operation's category, and its aircraft's class.
type EUClassification struct {
	Category string `json:"category,omitempty"`
	Class    string `json:"class,omitempty"`
}

const serviceAreas = "/rid/v2/dss/identification_service_areas"

// serviceArea says that a provider has flights in an area.
type serviceArea struct {
	ID      string `json:"id"`
	Owner   string `json:"owner"`
	URL     string `json:"uss_base_url"`
	Version string `json:"version"`
	Start   Time   `json:"time_start"`
	End     Time   `json:"time_end"`
}

// Announce has the DSS list us for an area, or no longer if that is nil. It returns a call for each subscriber that must be told.
func (c *Client) Announce(ctx context.Context, id string, area *Volume) (notices []func(context.Context) error, err error) {
	var answer struct {
		Area        serviceArea `json:"service_area"`
		Subscribers []struct {
			URL           string         `json:"url"`
			Subscriptions []subscription `json:"subscriptions"`
		} `json:"subscribers"`
	}
	path := serviceAreas + "/" + id
	switch err := c.callDSS(ctx, http.MethodGet, path, ScopeServeRemoteID, nil, &answer); {
	case err == nil:
		path += "/" + url.PathEscape(answer.Area.Version)
	case !NotFound(err):
		return nil, err
	case area == nil:
		return nil, nil
	}
	if area == nil {
		err = c.callDSS(ctx, http.MethodDelete, path, ScopeServeRemoteID, nil, &answer)
	} else {
		err = c.callDSS(ctx, http.MethodPut, path, ScopeServeRemoteID, map[string]any{"extents": area, "uss_base_url": c.URL}, &answer)
	}
	for _, to := range answer.Subscribers {
		notice := map[string]any{"subscriptions": to.Subscriptions}
		if area != nil {
			notice["service_area"], notice["extents"] = answer.Area, area
		}
		notices = append(notices, func(ctx context.Context) error {
			return c.callPeer(ctx, http.MethodPost, to.URL, "/uss/identification_service_areas/"+id, ScopeServeRemoteID, notice, nil)
		})
	}
	return notices, err
}

// Providers returns the URLs of those who have flights in a box now, ours included.
func (c *Client) Providers(ctx context.Context, b geo.Box) (map[string]bool, error) {
	var answer struct {
		Areas []serviceArea `json:"service_areas"`
	}
	now := time.Now().UTC().Format(time.RFC3339Nano)
	query := url.Values{"earliest_time": {now}, "latest_time": {now},
		"area": {fmt.Sprintf("%[1]f,%[2]f,%[1]f,%[4]f,%[3]f,%[4]f,%[3]f,%[2]f", b.South, geo.WrapLng(b.West), b.North, geo.WrapLng(b.East))}}
	err := c.callDSS(ctx, http.MethodGet, serviceAreas+"?"+query.Encode(), ScopeDisplayRemoteID, nil, &answer)
	urls := map[string]bool{}
	for _, area := range answer.Areas {
		urls[area.URL] = true
	}
	return urls, err
}

// Flights asks a provider for its flights in a view, each with its positions of some seconds past.
func (c *Client) Flights(ctx context.Context, provider string, view geo.Box, recent time.Duration) ([]Flight, error) {
	var answer struct {
		Flights []Flight `json:"flights"`
	}
	path := fmt.Sprintf("/uss/flights?view=%.7f,%.7f,%.7f,%.7f&recent_positions_duration=%.0f", view.South, geo.WrapLng(view.West), view.North, geo.WrapLng(view.East), recent.Seconds())
	err := c.callPeer(ctx, http.MethodGet, provider, path, ScopeDisplayRemoteID, nil, &answer)
	return answer.Flights, err
}

// FlightDetails asks a provider about one of its flights.
func (c *Client) FlightDetails(ctx context.Context, provider, id string) (FlightDetails, error) {
	var answer struct {
		Details FlightDetails `json:"details"`
	}
	err := c.callPeer(ctx, http.MethodGet, provider, "/uss/flights/"+url.PathEscape(id)+"/details", ScopeDisplayRemoteID, nil, &answer)
	return answer.Details, err
}
