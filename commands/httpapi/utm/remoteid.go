package utm

import (
	"cmp"
	"errors"
	"net/http"
	"strconv"
	"time"

	"github.com/skyledger/skyledger/protocols/astm"
	"github.com/skyledger/skyledger/protocols/netrid"
)

func (u *Routes) routeRemoteID() {
	u.handle(http.MethodGet, "/uss/flights", http.StatusOK, u.listFlights, astm.ScopeDisplayRemoteID)
	u.handle(http.MethodGet, "/uss/flights/{id}/details", http.StatusOK, func(c call) (any, error) {
		details, err := u.RemoteID.Details(c.Context(), c.PathValue("id"))
		return object{"details": details}, err
	}, astm.ScopeDisplayRemoteID)
	u.handle(http.MethodGet, "/uss/identification_service_areas/{id}", http.StatusOK, func(c call) (any, error) {
		area, err := u.RemoteID.Area(c.PathValue("id"))
		return object{"extents": area}, err
	}, astm.ScopeDisplayRemoteID)
}

func (u *Routes) listFlights(c call) (any, error) {
	view, err := netrid.ParseView(c.URL.Query().Get("view"))
	if err != nil {
		return nil, err
	}
	seconds, err := strconv.ParseFloat(cmp.Or(c.URL.Query().Get("recent_positions_duration"), "0"), 64)
	if valid := err == nil && seconds >= 0 && seconds <= netrid.Recent.Seconds(); !valid {
		return nil, malformed(errors.New("recent_positions_duration must be from 0 to 60"))
	}
	flights, err := u.RemoteID.Flights(c.Context(), view, time.Duration(seconds*float64(time.Second)))
	return object{"timestamp": astm.TimeOf(time.Now()), "flights": flights}, err
}
