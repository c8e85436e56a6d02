package proximity

import (
	"math"
	"math/bits"

	"github.com/skyledger/skyledger/domain/geo"
)

// cellsAround is how many cells go round the equator. Each is about 1.2 km square.
const cellsAround = 1 << 15

// span is a box, in rows and columns.
type span struct{ west, south, east, north int32 }

func spanOf(box geo.Box, cellsAround int32) span {
	step := func(degrees float64) int32 { return int32(math.Floor(degrees * float64(cellsAround) / 360)) }
	return span{step(box.West), step(max(box.South, -90)), step(box.East), step(min(box.North, 90))}
}

// Cell names a part of the Earth.
type Cell struct{ column, row int32 }

// each visits the cells of a span. Towards the poles, neighbouring columns are one cell, so that cells stay about square.
func (s span) each(cellsAround int32, visit func(Cell)) {
	for row := s.south; row <= s.north; row++ {
		narrowing := max(math.Cos(2*math.Pi*(float64(row)+0.5)/float64(cellsAround)), 1/float64(cellsAround))
		shift := bits.Len(uint(1/narrowing)) - 1
		west, columns := s.west>>shift, cellsAround>>shift
		for column := west; column <= min(s.east>>shift, west+columns-1); column++ {
			visit(Cell{column & (columns - 1), row})
		}
	}
}

// grid files each aircraft under the cells that it can reach.
type grid struct {
	cells   map[Cell]*cell
	parties map[partyKey]*party
}

type cell struct {
	key     Cell
	parties []*party
	count   int // of aircraft
}

// party is the aircraft in one cell that one pilot flies under plans, or else all that no pilot does.
// A swarm's drones thus pass over each other at no cost.
type party struct {
	cell    *cell
	index   int // in its cell
	pilot   string
	members []*aircraft
}

type partyKey struct {
	Cell
	pilot string
}

type membership struct {
	*party
	index int
}

func (g *grid) file(a *aircraft, reach span, pilot string) {
	if len(a.filed) > 0 && a.reach == reach && a.pilot == pilot {
		return
	}
	g.remove(a)
	a.reach, a.pilot = reach, pilot
	reach.each(cellsAround, func(key Cell) {
		p := g.parties[partyKey{key, pilot}]
		if p == nil {
			if g.cells[key] == nil {
				g.cells[key] = &cell{key: key}
			}
			c := g.cells[key]
			p = &party{cell: c, index: len(c.parties), pilot: pilot}
			c.parties, g.parties[partyKey{key, pilot}] = append(c.parties, p), p
		}
		a.filed, p.members = append(a.filed, membership{p, len(p.members)}), append(p.members, a)
		p.cell.count++
	})
}

func (g *grid) remove(a *aircraft) {
	for _, m := range a.filed {
		last := m.members[len(m.members)-1]
		m.members[m.index], m.members[len(m.members)-1] = last, nil
		m.members = m.members[:len(m.members)-1]
		m.cell.count--
		for i := range last.filed {
			if last.filed[i].party == m.party {
				last.filed[i].index = m.index
			}
		}
	}
	a.filed = a.filed[:0]
}

// dropEmpty is apart from remove, since an aircraft that moves on mostly keeps some of its cells.
func (g *grid) dropEmpty() {
	for key, p := range g.parties {
		if c := p.cell; len(p.members) == 0 {
			last := c.parties[len(c.parties)-1]
			c.parties[p.index], last.index = last, p.index
			if c.parties = c.parties[:len(c.parties)-1]; len(c.parties) == 0 {
				delete(g.cells, c.key)
			}
			delete(g.parties, key)
		}
	}
}

// Area is a coarse set of places.
type Area map[Cell]struct{}

const (
	areaCellsAround = 1 << 12
	// neighbourM is a cell's diagonal, and as much again for an aircraft that comes near before its fix runs out.
	neighbourM = 28_000
)

// AreaCell returns the cell of an Area that has a fix.
func AreaCell(f *Fix) (found Cell) {
	spanOf(geo.Box{West: f.Lng, South: f.Lat, East: f.Lng, North: f.Lat}, areaCellsAround).each(areaCellsAround, func(c Cell) { found = c })
	return found
}

// Has reports whether a fix lies in the area. A nil Area has every fix.
func (a Area) Has(f *Fix) bool {
	if a == nil {
		return true
	}
	_, has := a[AreaCell(f)]
	return has
}

// Surround adds every place from which another aircraft could threaten a fix, or any other in its cell.
func (a Area) Surround(f *Fix) {
	box := geo.Box{West: f.Lng, South: f.Lat, East: f.Lng, North: f.Lat}.Widen(neighbourM)
	spanOf(box, areaCellsAround).each(areaCellsAround, func(c Cell) { a[c] = struct{}{} })
}
