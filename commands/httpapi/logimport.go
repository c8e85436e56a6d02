package httpapi

import (
	"context"
	"net/http"
	"time"

	"github.com/skyledger/skyledger/commands"
	"github.com/skyledger/skyledger/commands/telemetry/intake"
	"github.com/skyledger/skyledger/domain"
	"github.com/skyledger/skyledger/events"
	"github.com/skyledger/skyledger/events/point"
	"github.com/skyledger/skyledger/formats/flightlog"
	"github.com/skyledger/skyledger/internal/document"
	"github.com/skyledger/skyledger/internal/rest"
)

type logImportQuery struct {
	Call
	Encoded
	Filename  string       `query:"filename" maxLength:"255" doc:"For the list of imports, and to tell a .tlog whose start is damaged."`
	PilotID   string       `query:"pilotId" maxLength:"64" doc:"Whose logbook gets the flights that had no plan. By default yours if you fly the device, or else its first pilot's or its owner's."`
	TimeZone  string       `query:"timeZone" maxLength:"64" doc:"Of times that state none, such as Europe/Zurich."`
	DateOrder string       `query:"dateOrder" enum:"dmy,mdy,ymd" doc:"Of a CSV's dates, where they do not show it."`
	Start     string       `query:"start" maxLength:"64" doc:"The time of the first row, in RFC 3339, for a log that does not tell its date."`
	AltRef    events.Datum `query:"altRef" enum:"agl,amsl,wgs84,takeoff" doc:"Of heights that state no datum. The device's, by default."`
	System    uint8        `query:"system" maximum:"255" doc:"The MAVLink system to take from a .tlog of several."`
}

// LogReceipt is the answer to a flight log.
type LogReceipt struct {
	ImportID        string           `json:"importId,omitempty" doc:"Names these points, should they have to be retracted."`
	Accepted        int              `json:"accepted" doc:"Copies of points already recorded count too."`
	Rejected        []rest.Rejection `json:"rejected" nullable:"false" doc:"The first 1,000."`
	RejectedInTotal int              `json:"rejectedInTotal"`
	Format          string           `json:"format" enum:"ulog,dataflash,tlog,srt,nmea,gpx,kml,geojson,airdata,litchi,csv,xlsx,ndjson,json"`
	From            time.Time        `json:"from" doc:"The earliest time in the log."`
	To              time.Time        `json:"to" doc:"The latest."`
	Warnings        []string         `json:"warnings,omitempty"`
}

// RouteLogImport adds POST /devices/{id}/import.
func RouteLogImport(api *rest.API, x *commands.Executor, in *intake.Intake) {
	route := post("importFlightLog", "/devices/{id}/import", "Record a flight log: ULog, DataFlash, .tlog, DJI .SRT, NMEA, GPX, KML, GeoJSON, JSON, CSV or .xlsx",
		events.Pilot, events.Gateway)
	route.Status, route.Devices = http.StatusAccepted, true
	rest.Register(api, uploading(route), func(ctx context.Context, caller *domain.Caller, query *logImportQuery) (a *answer[LogReceipt], err error) {
		query.begin(ctx, caller)
		err = api.Upload(rest.Writer(query.http), rest.Request(query.http), caller, func(file document.File) error {
			log, err := query.read(ctx, x, file)
			if err != nil {
				return err
			}
			intake.CountRejected(point.File, log.RejectedInTotal)
			rejected, err := listRejections(log.Points, log.Rejected)
			if err != nil {
				return err
			}
			recorded, err := commands.ImportFlightLog{DeviceID: query.id, Filename: query.Filename, PilotID: query.PilotID, Log: log, Intake: in}.Handle(ctx, x, query.request)
			a = &answer[LogReceipt]{Status: route.Status, Correlation: events.Correlation(ctx).String(), Position: recorded.Value.Horizon.String(), Body: LogReceipt{
				recorded.Value.ID, log.Points, append([]rest.Rejection{}, rejected...), log.RejectedInTotal, log.Format, events.Instant(log.From), events.Instant(log.To),
				append(log.Warnings, recorded.Value.Warnings...),
			}}
			return err
		})
		return a, err
	})
}

func (query *logImportQuery) read(ctx context.Context, x *commands.Executor, file document.File) (*flightlog.Log, error) {
	options, err := query.options(x)
	if err != nil {
		return nil, err
	}
	read := func() (*flightlog.Log, error) {
		text, err := inUTF8(file, query.Charset)
		if err != nil {
			return nil, err
		}
		return flightlog.Read(text, options)
	}
	if file.Rest == nil {
		return readFile(ctx, read)
	}
	// A large file has had its turn, and must not hold up small ones while it arrives.
	log, err := read()
	if err != nil {
		return nil, refuseFile(err)
	}
	return log, nil
}

func (query *logImportQuery) options(x *commands.Executor) (options flightlog.Options, err error) {
	device, err := x.DeviceForLog(query.caller, query.id)
	if err != nil {
		return options, err
	}
	options = flightlog.Options{Device: &device, Tenant: query.caller.Tenant, Filename: query.Filename, Now: time.Now(), System: query.System, DateOrder: query.DateOrder, AltRef: query.AltRef}
	if query.Start != "" {
		if options.Start, err = rest.ParseTime(query.Start); err != nil {
			return options, domain.InvalidField("start", "must be a time with its zone, such as 2024-01-31T13:45:00Z")
		}
	}
	if query.TimeZone == "" {
		return options, nil
	}
	if options.TimeZone, err = time.LoadLocation(query.TimeZone); err != nil || query.TimeZone == "Local" {
		return options, domain.InvalidField("timeZone", "must be a name such as Europe/Zurich or UTC")
	}
	return options, nil
}
