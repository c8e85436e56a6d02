package utm

import (
	"cmp"
	"net/http"

	"github.com/hashicorp/golang-lru/v2/expirable"

	"github.com/skyledger/skyledger/domain"
	"github.com/skyledger/skyledger/domain/geo"
	"github.com/skyledger/skyledger/protocols/astm"
	"github.com/skyledger/skyledger/protocols/netrid"
)

// A view whose diagonal is over detailedM may show the public only how many flights there are, and no place more exactly than blurM.
const detailedM, blurM = 2000, 300

func (t Testing) routeObservation() {
	const root, scope, keptFlights = "/test/observation/display_data", "dss.read.identification_service_areas", 1000
	providers := expirable.NewLRU[string, string](keptFlights, nil, netrid.Recent) // by flight
	t.handle(http.MethodGet, root, http.StatusOK, func(c call) (any, error) {
		view, err := netrid.ParseView(c.URL.Query().Get("view"))
		if err != nil {
			return nil, err
		}
		sighted, err := t.RemoteID.Look(c.Context(), view)
		flights, clusters := []object{}, []object{}
		if netrid.DiagonalM(view) <= detailedM {
			for _, flight := range sighted {
				providers.Add(flight.ID, flight.Provider)
				flights = append(flights, observed(flight.Flight))
			}
		} else if len(sighted) > 0 {
			clusters = append(clusters, cluster(view, len(sighted)))
		}
		return object{"flights": flights, "clusters": clusters}, err
	}, scope)
	t.handle(http.MethodGet, root+"/{id}", http.StatusOK, func(c call) (any, error) {
		provider, seen := providers.Get(c.PathValue("id"))
		if !seen {
			return nil, domain.Missing("flight", c.PathValue("id"))
		}
		d, err := t.RemoteID.Client.FlightDetails(c.Context(), provider, c.PathValue("id"))
		operator, uas := object{"id": d.OperatorID}, object{"id": cmp.Or(d.UAS.Serial, d.UAS.Registration, d.UAS.UTM, d.UAS.Session)}
		if o := d.Operator; o != nil {
			if operator["location"] = o.Position; o.Altitude != nil {
				operator["altitude"] = object{"altitude": o.Altitude.Value, "altitude_type": cmp.Or(o.AltitudeType, "Dynamic")}
			}
		}
		if d.EU != nil {
			uas["eu_classification"] = d.EU
		}
		return object{"operator": operator, "uas": uas}, err
	}, scope)
}

func observed(f astm.Flight) object {
	type state struct {
		Timestamp any `json:"timestamp"`
		astm.Motion
	}
	path := []*astm.Position{}
	for _, recent := range f.Recent {
		path = append(path, recent.Position)
	}
	return object{
		"id": f.ID, "aircraft_type": f.AircraftType, "current_state": state{f.State.Timestamp.Value, f.State.Motion},
		"most_recent_position": f.State.Position, "recent_paths": []object{{"positions": path}},
	}
}

// cluster covers the whole view and more, and lies off its centre, since an observer may have centred the view on a flight.
func cluster(view geo.Box, flights int) object {
	wide := view.Widen(2 * blurM)
	wide.West, wide.South = view.West, view.South
	eastM, northM := geo.DegreeM((wide.South + wide.North) / 2)
	return object{
		"corners":  []astm.LatLng{{Lat: wide.South, Lng: geo.WrapLng(wide.West)}, {Lat: wide.North, Lng: geo.WrapLng(wide.East)}},
		"area_sqm": (wide.East - wide.West) * eastM * (wide.North - wide.South) * northM, "number_of_flights": flights,
	}
}
