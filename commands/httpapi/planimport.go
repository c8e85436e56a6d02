package httpapi

import (
	"cmp"
	"context"
	"net/http"
	"time"

	"github.com/skyledger/skyledger/commands"
	"github.com/skyledger/skyledger/domain"
	"github.com/skyledger/skyledger/events"
	"github.com/skyledger/skyledger/formats/planfile"
	"github.com/skyledger/skyledger/internal/rest"
	"github.com/skyledger/skyledger/internal/rest/resource"
)

// MissionQuery says how to read a mission file.
type MissionQuery struct {
	Call
	RadiusM float64 `query:"radiusM" default:"30" minimum:"1" maximum:"10000" doc:"How far the corridor reaches to each side of the route."`
	HeightM float64 `query:"heightM" minimum:"0" maximum:"100000" doc:"How high a GPX or KML route is flown above the ground, in place of its own heights."`
}

type planImportQuery struct {
	MissionQuery
	DeviceID string `query:"deviceId" doc:"Required."`
	Start    string `query:"start" doc:"Required. RFC 3339."`
	End      string `query:"end" doc:"Required. RFC 3339."`
	ID       string `query:"id" doc:"That of a plan of yours amends it."`
	Filename string `query:"filename" maxLength:"255" doc:"Not needed: the format is told from the content."`
	Priority int    `query:"priority"`
	PilotID  string `query:"pilotId"`
}

// MissionWarnings are part of each answer to a mission file.
type MissionWarnings struct {
	Warnings []string `json:"warnings,omitempty" doc:"What the file holds that the volumes may not cover."`
}

type importedPlan struct {
	resource.Plan
	MissionWarnings
}

type missionPreview struct {
	Volumes []resource.Layer `json:"volumes" nullable:"false" doc:"With a start and an end, each is a plan's volume."`
	Ground  *resource.Height `json:"ground,omitempty"`
	MissionWarnings
}

func (r routes) planImport() {
	form := rest.FormOf[newPlan](r.api)
	route := post("importPlan", "/plans/import", "Submit or amend a plan from a QGroundControl, Mission Planner, DJI, GPX or KML file", events.Pilot)
	route.Amends = true
	handle(r, created(uploading(route)), func(ctx context.Context, in *planImportQuery, file []byte) (*answer[importedPlan], error) {
		mission, err := in.read(ctx, file)
		if err != nil {
			return nil, err
		}
		submit, err := in.planOf(mission)
		if err == nil {
			err = checkAsPosted(form, newPlan{ChosenID{submit.ID}, resource.FlightOf(submit.Flight)})
		}
		if err != nil {
			return nil, err
		}
		show := showing(func(plan domain.Plan) importedPlan {
			return importedPlan{resource.PlanOf(plan), MissionWarnings{mission.Warnings}}
		})
		if amends, err := r.x.Amends(ctx, in.request, in.ID); err != nil {
			return nil, err
		} else if !amends {
			return run(ctx, r, in.request, submit, show)
		}
		amended, err := run(ctx, r, in.request, commands.AmendPlan{PlanID: in.ID, Flight: submit.Flight}, show)
		if err == nil {
			amended.Status = http.StatusOK
		}
		return amended, err
	})

	route = post("previewMission", "/plans/import/preview", "See the airspace that a mission file needs, and change nothing", events.Pilot)
	handle(r, uploading(route), func(ctx context.Context, in *MissionQuery, file []byte) (*answer[missionPreview], error) {
		mission, err := in.read(ctx, file)
		layers := make([]resource.Layer, len(mission.Volumes))
		for i, v := range mission.Volumes {
			layers[i] = resource.LayerOf(events.Layer{Footprint: v.Footprint, Band: v.Band})
		}
		return &answer[missionPreview]{Body: missionPreview{layers, (*resource.Height)(mission.Ground), MissionWarnings{mission.Warnings}}}, err
	})
}

func (in *MissionQuery) read(ctx context.Context, file []byte) (planfile.Airspace, error) {
	return readFile(ctx, func() (planfile.Airspace, error) {
		return planfile.Read(file, planfile.Options{RadiusM: in.RadiusM, HeightM: in.HeightM})
	})
}

func (in *planImportQuery) planOf(mission planfile.Airspace) (c commands.SubmitPlan, err error) {
	start, errStart := timeParam("start", in.Start)
	end, errEnd := timeParam("end", in.End)
	for i := range mission.Volumes {
		mission.Volumes[i].Start, mission.Volumes[i].End = start, end
	}
	if in.ID != "" {
		c.ID = &in.ID
	}
	c.Flight = events.Flight{DeviceID: in.DeviceID, PilotID: in.PilotID, Priority: in.Priority, Ground: mission.Ground, Volumes: mission.Volumes}
	return c, cmp.Or(domain.CheckID("deviceId", in.DeviceID), errStart, errEnd)
}

func timeParam(name, text string) (time.Time, error) {
	at, err := rest.ParseTime(text)
	if err != nil {
		return at, domain.InvalidField(name, "must be an RFC 3339 time with its zone, such as 2030-05-01T08:00:00Z")
	}
	return at, nil
}
