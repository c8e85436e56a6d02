package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/schollz/progressbar/v3"

	"github.com/skyledger/skyledger/admin/traccar"
	"github.com/skyledger/skyledger/domain"
	"github.com/skyledger/skyledger/events"
)

type importTraccarCommand struct {
	URL             string    `required:"" env:"SKYLEDGER_TRACCAR_URL" placeholder:"URL" help:"The Traccar server, such as http://localhost:8082."`
	TraccarToken    string    `placeholder:"TOKEN" help:"A token from Traccar's preferences. Set it by its variable, which other users cannot see."`
	TraccarUser     string    `placeholder:"EMAIL" help:"With a password, in place of Traccar's token."`
	TraccarPassword string    `placeholder:"PASSWORD" help:"Set it by its variable too."`
	Server          string    `env:"SKYLEDGER_URL" default:"http://127.0.0.1:8080" help:"The Skyledger server (${default})."`
	Token           string    `required:"" placeholder:"TOKEN" help:"The token of a Skyledger admin."`
	From            time.Time `env:"-" format:"2006-01-02" default:"2000-01-01" placeholder:"DATE" help:"The first day of history to bring, in UTC (${default})."`
	Prefix          string    `env:"-" default:"traccar" help:"Goes before Traccar's numbers to make ids (${default}). Give each Traccar server its own."`
	Journal         string    `env:"-" default:"traccar-import.journal" placeholder:"FILE" help:"Keeps the progress, so that the next run goes on from there (${default})."`
	output
}

// Run is called by kong.
func (c *importTraccarCommand) Run(ctx context.Context) (err error) {
	switch address, err := url.Parse(c.URL); {
	case err != nil || address.Host == "" || address.User != nil || !strings.HasPrefix(address.Scheme, "http"):
		return errors.New("--url must be Traccar's address, such as http://localhost:8082, without a user")
	case c.TraccarToken == "" && (c.TraccarUser == "" || c.TraccarPassword == ""):
		return errors.New("give --traccar-token, or --traccar-user and --traccar-password; --token is Skyledger's")
	}
	if err := domain.CheckID("--prefix", c.Prefix); err != nil {
		return err
	}
	target := &remote{URL: c.Server, Token: c.Token}
	var me struct{ Roles []events.Role }
	if err := target.call(ctx, http.MethodGet, "/me", nil, &me); err != nil {
		return fmt.Errorf("sign in to Skyledger: %w", err)
	} else if !slices.Contains(me.Roles, events.Admin) {
		return errors.New("--token must be that of a Skyledger admin")
	}
	source := traccar.Source{URL: c.URL, Token: c.TraccarToken, User: c.TraccarUser, Password: c.TraccarPassword}
	journal, err := traccar.OpenJournal(c.Journal, fmt.Sprintf("%s since %s, as %s", source.API(), c.From.Format(time.DateOnly), c.Prefix))
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, journal.Close()) }()

	bar := newBar("devices and geofences", -1, "devices")
	move := traccar.Move{Source: source, Send: target.send, Prefix: c.Prefix, From: c.From, To: time.Now(), Journal: journal,
		Progress: func(done, devices, positions int) {
			if bar.GetMax() != devices {
				_ = bar.Clear() // it only draws
				bar = drawBar("", int64(devices), progressbar.OptionShowCount())
			}
			bar.Describe(fmt.Sprintf("%d positions; devices", positions))
			_ = bar.Set(done)
		}}
	report, err := move.Run(ctx)
	if err != nil {
		_ = bar.Exit()
		return fmt.Errorf("%w; the same command goes on from here", err)
	}
	_ = bar.Clear()
	if err := c.print(report, "%s", describeMove(report)); err != nil || len(report.Faults) == 0 {
		return err
	}
	return fmt.Errorf("%d items were not brought whole", len(report.Faults))
}

func describeMove(r *traccar.Report) string {
	lines := []string{fmt.Sprintf("%-20s %12s %12s", "", "Traccar", "Skyledger")}
	for _, row := range []struct {
		name string
		traccar.Count
	}{{"Groups", r.Groups}, {"Devices", r.Devices}, {"Geofences", r.Geofences}, {"Positions", r.Positions}, {"Of those, on a track", r.Fixes}} {
		lines = append(lines, fmt.Sprintf("%-20s %12d %12d", row.name, row.Traccar, row.Skyledger))
	}
	for _, note := range r.Notes {
		lines = append(lines, "Note: "+note)
	}
	for _, fault := range r.Faults {
		lines = append(lines, "Missing: "+fault)
	}
	return strings.Join(lines, "\n")
}
