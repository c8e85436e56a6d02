package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/skyledger/skyledger/domain/geo"
	"github.com/skyledger/skyledger/formats/elevation"
	"github.com/skyledger/skyledger/internal/durable"
)

const (
	// maxTiles are about 20 GB.
	maxTiles     = 500
	maxTileBytes = 200 << 20
	tileTimeout  = 30 * time.Minute
)

type terrainCommand struct {
	Fetch terrainFetchCommand `cmd:"" help:"Download the open Copernicus GLO-30 tiles of an area, for serve's --terrain. Tiles that are there already are kept."`
}

type terrainFetchCommand struct {
	BBox   string `name:"bbox" required:"" env:"-" placeholder:"W,S,E,N" help:"West, south, east and north, in degrees. Write --bbox=-0.5,… if it begins with a minus."`
	Out    string `default:"terrain" env:"SKYLEDGER_TERRAIN" aliases:"terrain" type:"path" placeholder:"DIR" help:"The folder for the tiles (${default})."`
	Mirror string `default:"https://copernicus-dem-30m.s3.amazonaws.com" env:"SKYLEDGER_TERRAIN_MIRROR" placeholder:"URL" help:"Where NAME/NAME.tif is found for each tile (${default})."`
	output
}

type fetchedTile struct {
	Tile    string `json:"tile"`
	Outcome string `json:"outcome"`
}

// Run is called by kong.
func (c *terrainFetchCommand) Run(ctx context.Context) error {
	edges := make([]float64, 4)
	_, err := fmt.Sscanf(strings.ReplaceAll(c.BBox, " ", "")+"\n", "%f,%f,%f,%f\n", &edges[0], &edges[1], &edges[2], &edges[3])
	box, valid := geo.BoxOfEdges(edges)
	if err != nil || !valid {
		return fmt.Errorf("--bbox: %q is not west,south,east,north in degrees, such as 8.4,47.3,8.7,47.5", c.BBox)
	}
	tiles, found := elevation.CopernicusTiles(box), 0
	if len(tiles) > maxTiles {
		return fmt.Errorf("--bbox: it has %d tiles of about 40 MB; fetch up to %d at a time", len(tiles), maxTiles)
	}
	for i, tile := range tiles {
		outcome, err := c.fetch(ctx, tile, fmt.Sprintf("%s (%d of %d)", tile, i+1, len(tiles)))
		if errors.Is(err, fs.ErrNotExist) {
			outcome = "not published, as over open sea"
		} else if found++; err != nil {
			return fmt.Errorf("%s: %w; run this again to go on", tile, err)
		}
		if err := c.print(fetchedTile{tile, outcome}, "%s: %s", tile, outcome); err != nil {
			return err
		}
	}
	if found == 0 {
		return fmt.Errorf("%s has none of these tiles; check the mirror, and that the longitude comes first", c.Mirror)
	}
	_, err = fmt.Fprintf(os.Stderr, "Serve with --terrain %s. The tiles are Copernicus WorldDEM-30, © DLR and Airbus, provided by the European Union and ESA.\n", c.Out)
	return err
}

func (c *terrainFetchCommand) fetch(ctx context.Context, tile, label string) (outcome string, err error) {
	path := filepath.Join(c.Out, tile+".tif")
	if elevation.CheckGeoTIFF(path) == nil {
		return "already here", nil
	}
	ctx, cancel := context.WithTimeout(ctx, tileTimeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, strings.TrimSuffix(c.Mirror, "/")+"/"+tile+"/"+tile+".tif", nil)
	if err != nil {
		return "", err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return "", err
	}
	defer func() { err = errors.Join(err, response.Body.Close()) }()
	if response.StatusCode == http.StatusNotFound {
		return "", fs.ErrNotExist
	} else if response.StatusCode != http.StatusOK {
		return "", fmt.Errorf("the mirror answered %s", response.Status)
	}
	bar := newBar(label, response.ContentLength, "bytes")
	defer func() { _ = bar.Clear() }() // it only draws
	return "downloaded", durable.Fill(path, func(draft *os.File) error {
		if _, err := io.Copy(io.MultiWriter(draft, bar), io.LimitReader(response.Body, maxTileBytes)); err != nil {
			return fmt.Errorf("the download broke off: %w", err)
		}
		return errors.Join(elevation.CheckGeoTIFF(draft.Name()), draft.Chmod(0o644))
	})
}
