package merkle

import (
	"encoding/binary"
	"slices"

	"golang.org/x/mod/sumdb/tlog"
)

// parity is two sums over a block's leaves, from which the place of a single edit can be worked out
// although no leaf is stored. It only ever points somewhere; the hashes decide.
type parity struct{ sum, weighted uint64 }

func (p *parity) add(at int, mark uint64) {
	p.sum += mark
	p.weighted += uint64(at+1) * mark
}

func markOf(leaf tlog.Hash) uint64 { return binary.LittleEndian.Uint64(leaf[:]) }

func marksOf(leaves []tlog.Hash) []uint64 {
	marks := make([]uint64, len(leaves))
	for i, leaf := range leaves {
		marks[i] = markOf(leaf)
	}
	return marks
}

func parityOf(marks []uint64) (p parity) {
	for at, mark := range marks {
		p.add(at, mark)
	}
	return p
}

// explain looks for the one edit that turned a block of count leaves with this parity into what was found.
// It returns the first and last of the found leaves that the edit concerns, or Unexplained.
func (p parity) explain(found []uint64, count int) (edit Edit, first, last int) {
	// lacks reports whether one unknown leaf at a place would make the others right.
	lacks := func(others []uint64, at int) bool {
		return parityOf(slices.Concat(others[:at], []uint64{p.sum - parityOf(others).sum}, others[at:])) == p
	}
	for at := 0; at < count && len(found) >= count-1; at++ {
		if len(found) == count {
			others := slices.Concat(found[:at], found[at+1:])
			if lacks(others, at) {
				return Changed, at, at
			} else if lacks(others, count-1) {
				return Inserted, at, at
			}
			for to := at + 1; to < count; to++ {
				if p.reorders(found, at, to) {
					return Reordered, at, to
				}
			}
		}
		if at < len(found) && lacks(found[:count-1], at) {
			return Removed, at, at
		}
	}
	return Unexplained, 0, len(found) - 1
}

// reorders reports whether two leaves have changed places, or one has moved to the other's.
func (p parity) reorders(found []uint64, i, j int) bool {
	before, a, between, b, after := found[:i], found[i:i+1], found[i+1:j], found[j:j+1], found[j+1:]
	return parityOf(found).sum == p.sum && (parityOf(slices.Concat(before, b, between, a, after)) == p ||
		parityOf(slices.Concat(before, b, a, between, after)) == p ||
		parityOf(slices.Concat(before, between, b, a, after)) == p)
}
