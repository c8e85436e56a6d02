// Skyledger decides who may fly where, watches what really flies, and can prove both afterwards.
package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"github.com/alecthomas/kong"
	"github.com/willabides/kongplete"
)

type cli struct {
	Serve    serveCommand    `cmd:"" help:"Run the server."`
	Doctor   doctorCommand   `cmd:"" help:"Check serve's settings and every connection, changing nothing. Exits 1 if a check fails."`
	Demo     demoCommand     `cmd:"" help:"Run a throwaway server with a simulated fleet."`
	Simulate simulateCommand `cmd:"" help:"Fly a simulated fleet against a running server."`
	Import   importCommand   `cmd:"" help:"Send flight logs, or all that a Traccar server holds, to a running server."`
	Export   exportCommand   `cmd:"" help:"Save a period of a tenant's points as Parquet, a folder for each day."`
	Retract  retractCommand  `cmd:"" help:"Take wrong points, or one import, out of use, after showing what that changes."`
	Erase    eraseCommand    `cmd:"" help:"Erase a device's points for good, after showing what that removes."`
	Erasures erasuresCommand `cmd:"" help:"List erasures, save their signed record, and apply it to a restored log."`
	Terrain  terrainCommand  `cmd:"" help:"Get elevation files."`
	Log      logCommand      `cmd:"" help:"Work on the event log."`
	Archive  archiveCommand  `cmd:"" help:"Show, fill and move the archive of old telemetry."`
	Audit    auditCommand    `cmd:"" help:"Check evidence and logs, and keep checkpoints."`
	Backup   backupCommand   `cmd:"" help:"Save a running server's embedded log, archive and keys, in a zip or a folder."`
	Restore  restoreCommand  `cmd:"" help:"Make a data folder from a backup, and verify it."`
	OpenAPI  openAPICommand  `cmd:"" name:"openapi" help:"Print the OpenAPI document."`

	Projections projectionsCommand `cmd:"" help:"List, rebuild, compare, swap and roll back the views of a running server."`
	Reconcile   reconcileCommand   `cmd:"" help:"Compare a running server's views with its log. Exits 1 if a difference is left."`
	DeadLetters deadLettersCommand `cmd:"" help:"List, retry and skip the events that views could not apply."`

	Completion completionCommand `cmd:"" help:"Print the line that sets up a shell's completion."`
	Version    versionCommand    `cmd:"" help:"Print the version."`

	VersionFlag kong.VersionFlag `name:"version" help:"Print the version." env:"-"`
}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	// The first signal drains, and a second one kills.
	context.AfterFunc(ctx, stop)

	parser := kong.Must(new(cli),
		kong.Name("skyledger"),
		kong.Description("Flight approval and fleet telemetry."),
		kong.DefaultEnvars("SKYLEDGER"),
		kong.Vars{"version": version},
		kong.BindTo(ctx, (*context.Context)(nil)),
	)
	kongplete.Complete(parser)
	args := os.Args[1:]
	if len(args) == 0 {
		args = []string{"--help"}
	}
	command, err := parser.Parse(args)
	parser.FatalIfErrorf(plainFlagError(err))
	command.FatalIfErrorf(command.Run())
}
