package geo

import (
	"math"
	"slices"
)

// Index finds the items whose boxes overlap a box. It is a stack of grids in plain degrees, each item in
// the grid that suits its size, so that a fix far from everything costs a map look-up and no trigonometry.
// The zero Index is empty. Searches may run together, but not with Add.
type Index[T comparable] struct {
	grids []grid[T]
}

type grid[T comparable] struct {
	columns int64 // around the globe; a power of four
	cells   map[int64][]boxed[T]
	all     []boxed[T]
}

type boxed[T any] struct {
	box  Box
	item T
}

const (
	finestColumns = 1 << 16 // about 600 m each
	cellsAcross   = 4
)

// Add files an item under its box.
func (x *Index[T]) Add(box Box, item T) {
	columns := int64(finestColumns)
	for max(box.East-box.West, box.North-box.South) > cellsAcross*360/float64(columns) {
		columns /= 4
	}
	at := slices.IndexFunc(x.grids, func(g grid[T]) bool { return g.columns == columns })
	if at < 0 {
		at = len(x.grids)
		x.grids = append(x.grids, grid[T]{columns: columns, cells: map[int64][]boxed[T]{}})
	}
	g := &x.grids[at]
	g.all = append(g.all, boxed[T]{box, item})
	west, south, east, north := g.span(box)
	for column := west; column <= east; column++ {
		for row := south; row <= north; row++ {
			g.cells[g.cell(column, row)] = append(g.cells[g.cell(column, row)], boxed[T]{box, item})
		}
	}
}

// Search appends the items that overlap box to found, each once.
func (x *Index[T]) Search(box Box, found []T) []T {
	for i := range x.grids {
		g := &x.grids[i]
		west, south, east, north := g.span(box)
		if (east-west+1)*(north-south+1) > int64(len(g.all)) {
			found = collect(found, g.all, box)
			continue
		}
		for column := west; column <= east; column++ {
			for row := south; row <= north; row++ {
				found = collect(found, g.cells[g.cell(column, row)], box)
			}
		}
	}
	return found
}

func collect[T comparable](found []T, candidates []boxed[T], box Box) []T {
	earlier := found // one cell never repeats an item
	for i := range candidates {
		if c := &candidates[i]; c.box.Overlaps(box) && !slices.Contains(earlier, c.item) {
			found = append(found, c.item)
		}
	}
	return found
}

func (g *grid[T]) span(box Box) (west, south, east, north int64) {
	perDegree := float64(g.columns) / 360
	step := func(degrees float64) int64 { return int64(math.Floor(degrees * perDegree)) }
	// A box round the whole globe must not meet its first column again.
	west = step(box.West)
	return west, step(box.South), min(step(box.East), west+g.columns-1), step(box.North)
}

func (g *grid[T]) cell(column, row int64) int64 { return row<<32 | column&(g.columns-1) }
