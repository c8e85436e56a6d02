package projections

import (
	"context"
	"errors"
)

var errNewerView = errors.New("a newer release has built this view; upgrade, or delete the view's data")

// catalog returns the view's catalog, and starts one in a new store.
func (v *View[G]) catalog(ctx context.Context) (Catalog, error) {
	catalog, err := v.Shelf.Catalog(ctx)
	switch {
	case err != nil:
		return catalog, err
	case max(catalog.Live.Version, catalog.Next.Version) > v.Version:
		return catalog, errNewerView
	case catalog == Catalog{}:
		first := Catalog{Live: Edition{1, v.Version}}
		return first, v.Shelf.SetCatalog(ctx, catalog, first)
	}
	return catalog, nil
}

func (v *View[G]) withNext(c Catalog) Catalog {
	return Catalog{Live: c.Live, Next: Edition{max(c.Live.Number, c.Next.Number) + 1, v.Version}}
}

// orderRebuild enters a new generation in the catalog, unless one is being built already.
// Whichever process runs the view takes it from there.
func (v *View[G]) orderRebuild(ctx context.Context) error {
	for {
		catalog, err := v.catalog(ctx)
		if err == nil && catalog.Next.Number == 0 {
			err = v.Shelf.SetCatalog(ctx, catalog, v.withNext(catalog))
		}
		if !errors.Is(err, ErrMoved) {
			return err
		}
	}
}
