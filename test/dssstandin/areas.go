package dssstandin

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net/http"
	"time"

	"github.com/skyledger/skyledger/domain/geo"
	"github.com/skyledger/skyledger/protocols/astm"
)

// serviceArea says that a provider has flights to show by Remote ID.
type serviceArea struct {
	ID      string `json:"id"`
	URL     string `json:"uss_base_url"`
	Version string `json:"version"`
	extent  extent
}

func (d *DSS) routeAreas(mux *http.ServeMux) {
	const path = "/rid/v2/dss/identification_service_areas"
	d.handle(mux, "GET "+path, astm.ScopeDisplayRemoteID, d.searchAreas)
	d.handle(mux, "GET "+path+"/{id}", astm.ScopeServeRemoteID, func(r *request) (int, object) {
		if area := d.areas[r.PathValue("id")]; area != nil {
			return http.StatusOK, object{"service_area": area}
		}
		return refuse(http.StatusNotFound, "not found")
	})
	for _, pattern := range []string{"PUT " + path + "/{id}", "PUT " + path + "/{id}/{version}", "DELETE " + path + "/{id}/{version}"} {
		d.handle(mux, pattern, astm.ScopeServeRemoteID, d.changeArea)
	}
}

func (d *DSS) searchAreas(r *request) (int, object) {
	var (
		box     geo.Box
		ignored float64
	)
	if _, err := fmt.Sscanf(r.FormValue("area"), "%f,%f,%f,%f,%f,%f", &box.South, &box.West, &ignored, &ignored, &box.North, &box.East); err != nil {
		return refuse(http.StatusBadRequest, err.Error())
	}
	found := []*serviceArea{}
	for _, area := range d.areas {
		if area.extent.Overlaps(box) && area.extent.until.After(time.Now()) {
			found = append(found, area)
		}
	}
	return http.StatusOK, object{"service_areas": found}
}

func (d *DSS) changeArea(r *request) (int, object) {
	id, version := r.PathValue("id"), r.PathValue("version")
	if old := d.areas[id]; old == nil && version != "" || old != nil && old.Version != version {
		return refuse(http.StatusConflict, "it has another version")
	} else if r.Method == http.MethodDelete {
		delete(d.areas, id)
		return http.StatusOK, object{"service_area": old}
	}
	var volume astm.Volume
	_ = json.Unmarshal(r.body.Extents, &volume) // an empty one is not valid
	where, valid := extentOf([]astm.Volume{volume})
	if !valid {
		return refuse(http.StatusBadRequest, "the extents are not valid")
	}
	d.areas[id] = &serviceArea{id, r.body.URL, rand.Text(), where}
	return http.StatusOK, object{"service_area": d.areas[id]}
}
