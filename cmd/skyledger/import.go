package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"github.com/schollz/progressbar/v3"

	"github.com/skyledger/skyledger/commands/httpapi"
)

type importCommand struct {
	FlightLogs importLogsCommand    `cmd:"" default:"withargs" help:"Send flight logs. This is the default."`
	Traccar    importTraccarCommand `cmd:"" help:"Bring groups, devices, geofences and position history from a Traccar server."`
}

// maxShown is how many of a file's rejections a person is shown.
const maxShown = 10

type importLogsCommand struct {
	Device    string   `required:"" placeholder:"ID" help:"The device that made the logs."`
	Files     []string `arg:"" help:"Logs, or folders and zips of them: ULog, DataFlash, .tlog, DJI .SRT, NMEA, GPX, KML, GeoJSON, JSON, CSV or .xlsx."`
	TimeZone  string   `placeholder:"ZONE" help:"Of times that state none, such as Europe/Zurich."`
	DateOrder string   `placeholder:"dmy|mdy|ymd" help:"Of a CSV's dates, where they do not show it."`
	Start     string   `placeholder:"TIME" help:"The time of the first row, in RFC 3339, for a log that does not tell its date."`
	Pilot     string   `placeholder:"USER" help:"Whose logbook gets the flights that had no plan."`
	AltRef    string   `placeholder:"DATUM" help:"Of heights that state no datum: takeoff, agl, amsl or wgs84. The device's, by default."`
	Charset   string   `placeholder:"NAME" help:"Of text that is not UTF-8, such as gbk or windows-1252."`
	System    uint8    `placeholder:"ID" help:"The MAVLink system to take from a .tlog of several."`
	remote
	output
}

type imported struct {
	File string `json:"file"`
	httpapi.LogReceipt
}

// Run is called by kong. A file that fails does not stop the others.
func (c *importLogsCommand) Run(ctx context.Context) error {
	var found logFiles
	defer found.close()
	if err := found.gather(c.Files); err != nil {
		return err
	}
	if c.Start != "" && len(found.logs) > len(c.Files) {
		return errors.New("--start would put all the logs of a folder or a zip at one time; name the log that it is for")
	}
	if n := len(found.others); n > 0 {
		fmt.Fprintf(os.Stderr, "%d files are not named as logs and are left out, such as %s\n", n, found.others[0])
	}
	// A file's last step on the bar is the server's answer, which comes once its points are durable.
	var total, done int64
	for _, file := range found.logs {
		total += file.size + 1
	}
	bar, incomplete := newBar("", total, "bytes"), 0
	for i, file := range found.logs {
		bar.Describe(fmt.Sprintf("%d/%d %.30s", i+1, len(found.logs), filepath.Base(file.name)))
		result, err := c.upload(ctx, file, bar)
		_ = bar.Clear() // it only draws
		if err == nil {
			err = c.report(result)
		}
		if ctx.Err() != nil {
			return ctx.Err()
		} else if err != nil {
			fmt.Fprintf(os.Stderr, "%s: %v\n", file.name, err)
		}
		if err != nil || result.RejectedInTotal > 0 {
			incomplete++
		}
		done += file.size + 1
		_ = bar.Set64(done)
	}
	if incomplete > 0 {
		return fmt.Errorf("%d of %d files were not imported whole; importing a file again adds only what is missing", incomplete, len(found.logs))
	}
	return nil
}

func (c *importLogsCommand) upload(ctx context.Context, file logFile, bar *progressbar.ProgressBar) (*imported, error) {
	content, err := file.open()
	if err != nil {
		return nil, err
	}
	defer func() { _ = content.Close() }() // it was only read
	query := url.Values{
		"filename": {filepath.Base(file.name)}, "timeZone": {c.TimeZone}, "dateOrder": {c.DateOrder}, "start": {c.Start},
		"altRef": {c.AltRef}, "pilotId": {c.Pilot}, "charset": {c.Charset}, "system": {strconv.Itoa(int(c.System))},
	}
	response, err := c.send(ctx, http.MethodPost, "/devices/"+url.PathEscape(c.Device)+"/import?"+query.Encode(),
		"application/octet-stream", sized{io.TeeReader(content, meter{bar}), file.size})
	if err != nil {
		return nil, err
	}
	result := &imported{File: file.name}
	return result, decodeAnswer(response, &result.LogReceipt)
}

func (c *importLogsCommand) report(r *imported) error {
	text := fmt.Sprintf("%s: %d points (%s), %s to %s", r.File, r.Accepted, r.Format, r.From.Format(time.RFC3339), r.To.Format(time.RFC3339))
	if r.ImportID != "" {
		text += ", import " + r.ImportID
	}
	for _, warning := range r.Warnings {
		text += "\n  " + warning
	}
	for _, rejection := range r.Rejected[:min(len(r.Rejected), maxShown)] {
		text += "\n  rejected " + rejection.Detail
	}
	if r.RejectedInTotal > maxShown {
		text += fmt.Sprintf("\n  and %d more", r.RejectedInTotal-maxShown)
	}
	return c.print(r, "%s", text)
}
