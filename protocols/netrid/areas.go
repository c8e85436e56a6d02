package netrid

import (
	"context"
	"fmt"
	"log/slog"
	"maps"
	"math"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/skyledger/skyledger/domain"
	"github.com/skyledger/skyledger/domain/geo"
	"github.com/skyledger/skyledger/protocols/astm"
)

const (
	// The DSS lists us for each square of areaDeg that has a drone in it or within marginM.
	// A square of viewDeg is the most that one request for flights may cover.
	areaDeg, viewDeg = 0.2, 0.04
	marginM          = 1000
	// An area that a crash leaves behind lapses by itself after areaTerm.
	areaTerm, renewBefore = 5 * time.Minute, 2 * time.Minute
	concurrentCalls       = 32
)

// square is one of a grid, by its size in degrees and its south-western corner in those.
type square struct{ deg, column, row float64 }

func (s square) box() geo.Box {
	return geo.Box{West: s.column * s.deg, South: max(s.row*s.deg, -89.99), East: (s.column + 1) * s.deg, North: min((s.row+1)*s.deg, 89.99)}
}

func (s square) area(until time.Time) astm.Volume {
	return astm.AreaOf(s.box(), until.Add(-areaTerm-Recent), until)
}

// addSquares adds those that a box touches. Close to a pole, it adds only the first few of each row.
func addSquares(squares map[square]bool, b geo.Box, deg float64) {
	const mostColumns = 16
	for row := math.Floor(b.South / deg); row*deg < b.North; row++ {
		for column := math.Floor(b.West / deg); column*deg < min(b.East, b.West+mostColumns*deg); column++ {
			squares[square{deg, math.Floor(geo.WrapLng((column+0.5)*deg) / deg), row}] = true
		}
	}
}

// areas is the squares that this process has announced.
type areas struct {
	lock   sync.Mutex
	listed map[square]listing
}

type listing struct{ until, wanted time.Time }

// Expect announces a box anew, ahead of a flight there.
func (p *Provider) Expect(ctx context.Context, box geo.Box) error {
	squares := map[square]bool{}
	addSquares(squares, box.Widen(marginM), areaDeg)
	return p.announce(ctx, squares, true)
}

// Area returns one of the areas that this process has announced, by its id in the DSS.
func (p *Provider) Area(id string) (astm.Volume, error) {
	p.areas.lock.Lock()
	defer p.areas.lock.Unlock()
	for s, listed := range p.areas.listed {
		if p.idFor(fmt.Sprint(s)) == id {
			return s.area(listed.until), nil
		}
	}
	return astm.Volume{}, domain.Missing("area", id)
}

// announce has the DSS list us for some squares, and no longer for those that have not been wanted for a while.
func (p *Provider) announce(ctx context.Context, wanted map[square]bool, anew bool) error {
	p.areas.lock.Lock()
	defer p.areas.lock.Unlock()
	now, listed := time.Now(), map[square]listing{}
	maps.Copy(listed, p.areas.listed)
	for s := range wanted {
		listed[s] = listing{listed[s].until, now}
	}
	p.areas.listed = maps.Clone(listed)
	var (
		calls   errgroup.Group
		results sync.Mutex
	)
	calls.SetLimit(concurrentCalls)
	for s, was := range listed {
		var area *astm.Volume
		if wanted[s] && (anew || was.until.Sub(now) < renewBefore) {
			area = new(s.area(now.Add(areaTerm)))
		} else if now.Sub(was.wanted) < Recent {
			continue
		}
		calls.Go(func() error {
			notices, err := p.Client.Announce(ctx, p.idFor(fmt.Sprint(s)), area)
			for _, notice := range notices {
				go func() {
					if err := notice(context.WithoutCancel(ctx)); err != nil {
						slog.Warn("could not tell a subscriber of a Remote ID area", "error", err)
					}
				}()
			}
			results.Lock()
			defer results.Unlock()
			if area == nil {
				delete(p.areas.listed, s)
			} else if err == nil {
				p.areas.listed[s] = listing{area.End.Value, now}
			}
			return err
		})
	}
	return calls.Wait()
}
