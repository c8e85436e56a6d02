package readapi

import (
	"context"
	"encoding/json"
	"slices"
	"time"

	"github.com/skyledger/skyledger/domain"
	"github.com/skyledger/skyledger/domain/geo"
	"github.com/skyledger/skyledger/domain/proximity"
)

type aircraftQuery struct {
	Boxed
	Current
}

type aircraftList struct {
	Items []proximity.Sighting `json:"items" nullable:"false"`
}

func (r *Reads) listAircraft(ctx context.Context, caller *domain.Caller, in *aircraftQuery) (*struct{ Body aircraftList }, error) {
	box, err := in.box()
	if err != nil {
		return nil, err
	}
	all := []proximity.Sighting{}
	stored, err := r.Log.Get(ctx, proximity.SightingsKey(caller.Tenant))
	if stored != nil {
		err = json.Unmarshal(stored, &all)
	}
	oldest := time.Now().UnixMilli() - proximity.SightingLasts
	all = slices.DeleteFunc(all, func(s proximity.Sighting) bool {
		return s.Time < oldest || box != nil && !box.Overlaps(geo.Box{West: s.Lng, South: s.Lat, East: s.Lng, North: s.Lat})
	})
	for i := 0; i < len(all) && !caller.Oversees(); i++ {
		all[i].AircraftID = ""
	}
	return &struct{ Body aircraftList }{aircraftList{all}}, err
}
