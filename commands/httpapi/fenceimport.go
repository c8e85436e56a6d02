package httpapi

import (
	"context"

	"github.com/skyledger/skyledger/commands"
	"github.com/skyledger/skyledger/domain"
	"github.com/skyledger/skyledger/domain/geo"
	"github.com/skyledger/skyledger/events"
	"github.com/skyledger/skyledger/formats/fencefile"
	"github.com/skyledger/skyledger/internal/rest"
	"github.com/skyledger/skyledger/internal/rest/resource"
)

type fenceImportQuery struct {
	Call
	Encoded
	Filename string           `query:"filename" maxLength:"255" doc:"Keeps zones that have only a name apart from their namesakes in other files."`
	Kind     events.FenceRule `query:"kind" enum:"no_fly,restricted,keep_in,advisory,place" doc:"Of zones that state none."`
	CRS      geo.CRS          `query:"crs" enum:"wgs84,gcj02,bd09"`
	DeviceID string           `query:"deviceId" maxLength:"64" doc:"The one device that is bound by zones that name none, as for the geofence of its mission."`
}

type fenceImport struct {
	Imported int `json:"imported" doc:"The zones in the file: the sum of the other counts."`
	ImportTally
	Retired  int      `json:"retired" doc:"Fences that were retired before, and stay so."`
	Skipped  int      `json:"skipped" doc:"Features that are no zone, such as markers. They are not among the imported, and the warnings name them."`
	IDs      []string `json:"ids" nullable:"false" doc:"In the file's order."`
	Warnings []string `json:"warnings,omitempty" doc:"How the file was read where it was unclear, and what was not read."`
}

type fencePreview struct {
	Zones    []previewedZone `json:"zones" nullable:"false" doc:"In the file's order."`
	Warnings []string        `json:"warnings,omitempty" doc:"How the file was read where it was unclear, and what was not read."`
}

type previewedZone struct {
	ID      string           `json:"id"`
	Outcome commands.Outcome `json:"outcome" enum:"created,updated,unchanged,retired"`
	resource.FenceTerms
}

func (r routes) fenceImport() {
	form := rest.FormOf[newFence](r.api)

	route := post("importFences", "/fences/import", "Create or update fences from GeoJSON, KML, KMZ, ED-269, ED-318, OpenAir or a mission's geofence", events.Approver).WholeTenant()
	handle(r, uploading(route), func(ctx context.Context, in *fenceImportQuery, body []byte) (*answer[fenceImport], error) {
		file, err := in.read(ctx, form, body)
		if err != nil {
			return nil, err
		}
		ids := make([]string, len(file.Fences))
		for i, fence := range file.Fences {
			ids[i] = fence.ID
		}
		return run(ctx, r, in.request, commands.ImportFences{File: file}, showing(func(counts commands.Counts) fenceImport {
			return fenceImport{len(ids), tallyOf(counts), counts[commands.Retired], file.Skipped, ids, file.Warnings}
		}))
	})

	route = post("previewFences", "/fences/import/preview", "See what importing a file would do, and change nothing", events.Approver).WholeTenant().Heavy()
	handle(r, uploading(route), func(ctx context.Context, in *fenceImportQuery, body []byte) (*answer[fencePreview], error) {
		file, err := in.read(ctx, form, body)
		if err != nil {
			return nil, err
		}
		outcomes, err := commands.ImportFences{File: file}.Preview(ctx, r.x, in.request)
		preview := fencePreview{make([]previewedZone, len(outcomes)), file.Warnings}
		for i, outcome := range outcomes {
			preview.Zones[i] = previewedZone{file.Fences[i].ID, outcome, resource.FenceTermsOf(file.Fences[i].FenceTerms)}
		}
		return &answer[fencePreview]{Body: preview}, err
	})
}

func (in *fenceImportQuery) read(ctx context.Context, form rest.Form[newFence], body []byte) (fencefile.File, error) {
	readTerms := func(object []byte) (events.FenceTerms, error) {
		fence, err := form.Read(object)
		return fence.Stored(), firstFault(err)
	}
	file, err := readText(ctx, body, in.Charset, func(text []byte) (fencefile.File, error) {
		return fencefile.Read(text, fencefile.Options{Filename: in.Filename, Kind: in.Kind, CRS: in.CRS, DeviceID: in.DeviceID, ReadTerms: readTerms})
	})
	if err != nil {
		return file, err
	}
	for _, fence := range file.Fences {
		if err := checkAsPosted(form, newFence{FenceTerms: resource.FenceTermsOf(fence.FenceTerms)}); err != nil {
			return file, domain.Within(fence.Place, err)
		}
	}
	return file, nil
}
