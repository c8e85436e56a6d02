package node

import (
	"errors"
	"log/slog"
	"time"
)

// Config is the settings of a node. Its tags make them the flags of the commands serve and doctor.
type Config struct {
	Data       string `default:"data" type:"path" placeholder:"DIR" help:"Folder of the log and the views (${default})."`
	Listen     string `default:"127.0.0.1:8080" placeholder:"HOST:PORT" help:"Address of the HTTP API (${default})."`
	PublicURL  string `name:"public-url" placeholder:"URL" help:"Where people open the console, for the links that they are sent. The address of --listen by default."`
	AdminToken string `placeholder:"TOKEN" help:"Token of user admin in tenant default. Set it by its variable, which other users cannot see."`
	Basemap    string `placeholder:"FILE" help:"A Protomaps street map in a PMTiles file, for the console."`

	storeFlags `embed:""`
	Roles      []string `default:"api,intake,relay,projections" enum:"api,intake,relay,projections" help:"The work that this process does."`
	Slices     int      `default:"1" help:"Split latest state and tracks into this many parts. The same on every node."`
	Slice      []int    `placeholder:"N" help:"The parts that this process may run, from 1. All by default."`

	SilenceDrone     time.Duration `default:"30s" help:"How long a drone may go unheard and be online. After it, an airborne one has lost its link."`
	SilenceVehicle   time.Duration `default:"5m" help:"Likewise for a vehicle."`
	SilenceEquipment time.Duration `default:"15m" help:"Likewise for equipment."`
	IntakeQueue      int           `default:"200000" help:"How many points may wait for the log before senders get 429."`
	SenderRate       int           `default:"1000000" help:"Points a second that one user, such as a gateway, may post to this process."`
	MaxConnections   int           `default:"50000" help:"How many HTTP connections this process holds at once."`

	skyFlags     `embed:""`
	archiveFlags `embed:""`
	notifyFlags  `embed:""`
	gatewayFlags `embed:""`
	utmFlags     `embed:""`
	viewFlags    `embed:""`
	tlsFlags     `embed:""`
	monitorFlags `embed:""`

	LogLevel slog.Level `default:"info" help:"debug, info, warn or error."`
	Pprof    string     `placeholder:"HOST:PORT" help:"Serve Go's profiles here, with no authentication."`
}

// Validate refuses settings that cannot work. The flag parser calls it.
func (c *Config) Validate() error {
	if min(c.SilenceDrone, c.SilenceVehicle, c.SilenceEquipment) <= 0 || min(c.IntakeQueue, c.SenderRate, c.MaxConnections) <= 0 {
		return errors.New("--silence-*, --intake-queue, --sender-rate and --max-connections must be above 0")
	}
	return errors.Join(c.checkMix(), c.checkPublicURL(), c.checkAppendLimit(), c.checkArchiveFlags(), c.checkNotifyFlags(), c.checkGateways(), c.checkUTMFlags(), c.checkMonitorFlags(), c.checkViewFlags(), c.checkBasemap(), c.checkSkyFlags())
}
