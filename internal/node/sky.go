package node

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"

	"github.com/skyledger/skyledger/commands/telemetry/intake"
	"github.com/skyledger/skyledger/domain"
	"github.com/skyledger/skyledger/formats/elevation"
	"github.com/skyledger/skyledger/protocols/basestation"
)

// skyFlags say where the ground is, and who else flies.
type skyFlags struct {
	Terrain      string `group:"Terrain and traffic" type:"path" placeholder:"DIR" help:"A folder of SRTM .hgt and GeoTIFF elevation files. The same on every node."`
	TerrainCache int    `group:"Terrain and traffic" default:"256" placeholder:"MIB" help:"Memory for the terrain's heights (${default})."`
	ADSB         string `group:"Terrain and traffic" name:"adsb" placeholder:"HOST:PORT" help:"Read an ADS-B receiver's BaseStation feed, usually on port 30003."`
	ADSBTenant   string `group:"Terrain and traffic" name:"adsb-tenant" default:"default" help:"The tenant whose sky that is."`
}

func (c *Config) checkSkyFlags() error {
	if c.TerrainCache < 16 {
		return errors.New("--terrain-cache must be at least 16")
	} else if c.ADSB == "" {
		return nil
	} else if _, _, err := net.SplitHostPort(c.ADSB); err != nil {
		return fmt.Errorf("--adsb: %w", err)
	} else if !c.HasRole(RoleAPI) {
		return errors.New("--adsb needs the role api")
	}
	return domain.CheckID("--adsb-tenant", c.ADSBTenant)
}

// OpenTerrain returns nil without the flag.
func (f *skyFlags) OpenTerrain() (*elevation.Folder, error) {
	if f.Terrain == "" {
		return nil, nil
	}
	folder, err := elevation.Open(f.Terrain, f.TerrainCache<<20)
	if err != nil {
		return nil, fmt.Errorf("--terrain: %w", err)
	}
	return folder, nil
}

func (n *node) openTerrain() error {
	folder, err := n.OpenTerrain()
	if folder != nil {
		n.registry.Terrain = folder
		n.watch("terrain", func(context.Context) error { return folder.Failure() })
		slog.Info("opened the terrain", "files", folder.Files())
	}
	return err
}

func (n *node) openADSB(context.Context) error {
	if n.ADSB != "" {
		n.runOnce("adsb/"+n.ADSB, basestation.Feed{Address: n.ADSB, Tenant: n.ADSBTenant, Intake: intake.New(n.registry, n.sink)}.Run)
	}
	return nil
}
