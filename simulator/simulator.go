// Package simulator flies a made-up fleet over a made-up city, against any running Skyledger.
// It knows the server only through the HTTP API.
package simulator

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"math"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
)

const (
	maxDrones = 10_000 // as many as one fence can name
	// A much longer interval would look like a lost link.
	shortestInterval, longestInterval = 10 * time.Millisecond, 10 * time.Second

	// windDown is how long requests may go on once the run is told to stop.
	windDown = 20 * time.Second
)

// Fleet says what to simulate.
type Fleet struct {
	Drones   int
	Interval time.Duration // between two reports of a drone
	Seed     uint64
	Centre   LngLat
}

// Check says what is wrong with the fleet, if anything.
func (f Fleet) Check() error {
	switch {
	case f.Drones < 1 || f.Drones > maxDrones:
		return fmt.Errorf("the number of drones must be from 1 to %d", maxDrones)
	case f.Interval < shortestInterval || f.Interval > longestInterval:
		return fmt.Errorf("the interval must be from %s to %s", shortestInterval, longestInterval)
	case !(math.Abs(f.Centre[0]) <= 179 && math.Abs(f.Centre[1]) <= 85):
		return errors.New("the centre must be a longitude within ±179, then a latitude within ±85")
	}
	return nil
}

// simulation is one run.
type simulation struct {
	Fleet
	out io.Writer
	// prefix starts every id. It does not follow from the seed, so that runs can share an instance.
	prefix string
	city   city
	drones []*drone

	admin, pilot, approver client
	// leftovers are the commands that retire what the run has set up.
	leftovers []string

	airborne, flights, sent atomic.Int64
}

// Run seeds the city and flies the fleet until ctx ends. It then lands the drones, and retires its
// fences, plans and users. The token must be an admin's. Progress goes to out.
func Run(ctx context.Context, url, token string, fleet Fleet, out io.Writer) error {
	if err := fleet.Check(); err != nil {
		return err
	}
	s := &simulation{
		Fleet: fleet, out: out, prefix: "sim-" + strings.ToLower(rand.Text()[:5]) + "-",
		admin: newClient(url, token),
	}
	defer s.admin.http.CloseIdleConnections()

	ceilingM, err := s.admin.signIn(ctx)
	if err != nil {
		if ctx.Err() != nil {
			return nil
		}
		return err
	}
	s.city = city{centre: fleet.Centre, ceilingM: ceilingM}
	for number := range fleet.Drones {
		s.drones = append(s.drones, newDrone(fmt.Sprintf("%sdrone-%03d", s.prefix, number+1), number, fleet.Seed, s.city))
	}

	// Requests outlive ctx, so that a stop leaves no drone in the air and no plan half filed.
	requests, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer cancel()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(windDown, cancel) })()

	if err = s.seed(requests); err == nil {
		err = s.fly(requests, ctx.Done())
	}
	if tidyErr := s.tidy(requests); tidyErr != nil {
		err = errors.Join(err, fmt.Errorf("retire the fences, plans and users named %s*: %w", s.prefix, tidyErr))
	}
	return err
}

// fly returns once stop is closed and the last report is sent, or at the first failure.
func (s *simulation) fly(ctx context.Context, stop <-chan struct{}) error {
	if err := s.say("Flying %d drones around %v, %v. Their ids start with %s", s.Drones, s.Centre[0], s.Centre[1], s.prefix); err != nil {
		return err
	}
	reports := make(chan report, 2*s.Drones)
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return s.transmit(ctx, reports) })
	group.Go(func() error { return s.narrate(ctx, stop) })
	group.Go(func() error {
		defer close(reports)
		crews, ctx := errgroup.WithContext(ctx)
		for _, d := range s.drones {
			crew := &crew{simulation: s, drone: d, reports: reports, stop: stop}
			crews.Go(func() error { return crew.work(ctx) })
		}
		return crews.Wait()
	})
	if err := group.Wait(); err != nil {
		return err
	}
	return s.say("Landed every drone. Points sent: %d.", s.sent.Load())
}
