package domain

import (
	"cmp"
	"regexp"
	"strings"

	"github.com/skyledger/skyledger/events"
)

// tileOrigin is strict, because what it matches goes into a Content-Security-Policy.
var tileOrigin = regexp.MustCompile(`^(https?://[A-Za-z0-9-]+(?:\.[A-Za-z0-9-]+)*(?::[0-9]{1,5})?)/\S*$`)

// ChangeTiles replaces the tenant's tiles, or removes them when they have no URL.
func (t *Tenant) ChangeTiles(tiles events.Tiles) (events.Event, error) {
	lacks := func(part string) bool { return !strings.Contains(tiles.URL, part) }
	switch {
	case tiles.URL == "":
		return &events.TilesChanged{}, nil
	case !tileOrigin.MatchString(tiles.URL):
		return nil, InvalidField("url", "must start with https:// or http:// and one host, with no user, {s} or space")
	case lacks("{z}") || lacks("{x}") || lacks("{y}"):
		return nil, InvalidField("url", "must hold {z}, {x} and {y}")
	}
	tiles.CRS = cmp.Or(tiles.CRS, "wgs84")
	return &events.TilesChanged{Tiles: tiles}, nil
}

// TileOrigin returns the scheme and host of the tenant's tiles, or nothing.
func (t *Tenant) TileOrigin() string { return tileOrigin.ReplaceAllString(t.Tiles.URL, "$1") }
