package readapi

import (
	"context"
	"math"
	"slices"

	"github.com/golang/geo/s2"

	"github.com/skyledger/skyledger/domain"
	"github.com/skyledger/skyledger/domain/geo"
	"github.com/skyledger/skyledger/internal/rest"
)

func (r *Reads) routeTerrain(api *rest.API) {
	rest.Register(api, get("getTerrain", "/terrain", "Get the height of the ground and of sea level at a place", watchers...), r.getTerrain)
	rest.Register(api, get("getTerrainProfile", "/terrain/profile", "Get the ground along a path", watchers...).Heavy(), r.getTerrainProfile)
}

type terrainQuery struct {
	At []float64 `query:"at" doc:"Required: lng,lat."`
	Current
}

// GroundAt is the heights of one place.
type GroundAt struct {
	GeoidM         float64  `json:"geoidM" doc:"Sea level above the WGS84 ellipsoid, by EGM96."`
	GroundM        *float64 `json:"groundM,omitempty" doc:"Above sea level. Absent where there is no terrain."`
	TerrainVersion int64    `json:"terrainVersion,omitempty" doc:"Of the file that gives it."`
}

func (r *Reads) groundAt(lng, lat float64) GroundAt {
	at := GroundAt{GeoidM: geo.GeoidM(lng, lat)}
	if r.Registry.Terrain != nil {
		if ground, known := r.Registry.Terrain.At(lng, lat); known {
			at.GroundM, at.TerrainVersion = &ground.M, ground.Version
		}
	}
	return at
}

func placesOf(field string, numbers []float64) (places []s2.Point, err error) {
	for pair := range slices.Chunk(numbers, 2) {
		if len(pair) != 2 || !(math.Abs(pair[0]) <= 180 && math.Abs(pair[1]) <= 90) {
			places = nil
			break
		}
		places = append(places, geo.At(pair[0], pair[1]))
	}
	if places == nil {
		return nil, domain.InvalidField(field, "must be a longitude (±180), then a latitude (±90), with a comma between")
	}
	return places, nil
}

func (r *Reads) getTerrain(_ context.Context, _ *domain.Caller, in *terrainQuery) (*struct{ Body GroundAt }, error) {
	if places, err := placesOf("at", in.At); err != nil {
		return nil, err
	} else if len(places) > 1 {
		return nil, domain.InvalidField("at", "takes one place; /terrain/profile takes many")
	}
	return &struct{ Body GroundAt }{r.groundAt(in.At[0], in.At[1])}, nil
}

type profileQuery struct {
	Path    []float64 `query:"path" maxItems:"2000" doc:"Required: lng,lat,lng,lat,…"`
	Samples int       `query:"samples" default:"200" minimum:"2" maximum:"1000" doc:"Evenly spaced, from the first place to the last."`
	Current
}

type terrainProfile struct {
	Items []profileSample `json:"items" nullable:"false"`
}

type profileSample struct {
	DistanceM float64 `json:"distanceM" doc:"Along the path."`
	Lng       float64 `json:"lng"`
	Lat       float64 `json:"lat"`
	GroundAt
}

func (r *Reads) getTerrainProfile(_ context.Context, _ *domain.Caller, in *profileQuery) (*struct{ Body terrainProfile }, error) {
	path, err := placesOf("path", in.Path)
	if err != nil {
		return nil, err
	}
	path = append(path, path[len(path)-1])
	reached := make([]float64, len(path))
	for i := 1; i < len(path); i++ {
		reached[i] = reached[i-1] + geo.DistanceM(path[i-1], path[i])
	}
	var profile terrainProfile
	for i, leg := 0, 1; i < in.Samples; i++ {
		metres := reached[len(path)-1] * float64(i) / float64(in.Samples-1)
		for leg < len(path)-1 && reached[leg] < metres {
			leg++
		}
		at := geo.LngLat(s2.Interpolate(min(1, (metres-reached[leg-1])/max(reached[leg]-reached[leg-1], 1e-6)), path[leg-1], path[leg]))
		profile.Items = append(profile.Items, profileSample{math.Round(metres*10) / 10, at[0], at[1], r.groundAt(at[0], at[1])})
	}
	return &struct{ Body terrainProfile }{profile}, nil
}
