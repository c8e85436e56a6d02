package elevation

import (
	"math"
	"sync"
	"sync/atomic"
)

const (
	// patchCells is the side of a patch. At 30 m a cell, a drone stays on one for minutes.
	patchCells = 64
	patchBytes = 2 * patchCells * patchCells
	noHeight   = math.MaxUint16
)

// patch is a square of a raster, with its heights as steps up from the lowest.
type patch struct {
	lowest, step float32
	used         atomic.Bool // since the cache last looked
	steps        *[patchCells * patchCells]uint16
}

type patchKey struct{ file, column, row int32 }

// patchAt cuts out the patch that begins at a cell.
func (w *window) patchAt(left, top int) *patch {
	rows, columns := min(patchCells, w.top+w.height-top), min(patchCells, w.left+w.width-left)
	line := func(row int) []float32 { return w.metres[(top+row-w.top)*w.width+left-w.left:][:columns] }
	lowest, highest := float32(highestGroundM), float32(lowestGroundM)
	for row := range rows {
		for _, metres := range line(row) {
			// NaN is neither.
			if metres < lowest {
				lowest = metres
			}
			if metres > highest {
				highest = metres
			}
		}
	}
	p := &patch{lowest: lowest, step: max(highest-lowest, 1) / (noHeight - 1), steps: new([patchCells * patchCells]uint16)}
	for row := range rows {
		for column, metres := range line(row) {
			if p.steps[row*patchCells+column] = noHeight; metres >= lowest {
				p.steps[row*patchCells+column] = uint16((metres-lowest)/p.step + 0.5)
			}
		}
	}
	return p
}

func (p *patch) at(column, row int) (metres float64, known bool) {
	steps := p.steps[row%patchCells*patchCells+column%patchCells]
	return float64(p.lowest) + float64(steps)*float64(p.step), steps != noHeight
}

// cache keeps a fixed number of patches. One that has been read since its last turn gets another.
type cache struct {
	mu       sync.RWMutex
	patches  map[patchKey]*patch
	ring     []patchKey
	next     int
	capacity int
}

func (c *cache) get(key patchKey) *patch {
	c.mu.RLock()
	p := c.patches[key]
	c.mu.RUnlock()
	if p != nil && !p.used.Load() {
		p.used.Store(true)
	}
	return p
}

func (c *cache) add(key patchKey, p *patch) {
	c.mu.Lock()
	defer c.mu.Unlock()
	switch {
	case c.patches[key] != nil:
	case len(c.ring) < c.capacity:
		c.ring = append(c.ring, key)
	default:
		for passed := 0; passed < len(c.ring) && c.patches[c.ring[c.next]].used.Swap(false); passed++ {
			c.next = (c.next + 1) % len(c.ring)
		}
		delete(c.patches, c.ring[c.next])
		c.ring[c.next], c.next = key, (c.next+1)%len(c.ring)
	}
	c.patches[key] = p
}
