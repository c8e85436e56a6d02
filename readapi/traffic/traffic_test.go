package traffic

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/skyledger/skyledger/domain/geo"
)

var world = geo.Box{West: -180, South: -90, East: 180, North: 90}

// fleet is a source whose reads take a while.
type fleet struct {
	mu    sync.Mutex
	blips map[int]Blip
	areas []geo.Box // of each read
	err   error
}

const readTakes = 10 * time.Millisecond

func newFleet(size int) *fleet {
	f := &fleet{blips: map[int]Blip{}}
	for number := range size {
		f.put(number, Blip{Lng: float64(number%360) - 179.5, Online: true})
	}
	return f
}

func (*fleet) ID(number int) string { return fmt.Sprint("d", number) }

func (f *fleet) Read(_ context.Context, area geo.Box) (devices []Device, err error) {
	defer time.Sleep(readTakes)
	f.mu.Lock()
	defer f.mu.Unlock()
	f.areas = append(f.areas, area)
	for number, blip := range f.blips {
		if holds(area, blip) {
			devices = append(devices, Device{number, blip})
		}
	}
	return devices, f.err
}

func (f *fleet) put(number int, blip Blip) {
	f.mu.Lock()
	defer f.mu.Unlock()
	blip.ID, blip.Kind = f.ID(number), "drone"
	f.blips[number] = blip
}

// stir changes some of the first so many devices, in every way there is.
func (f *fleet) stir(random *rand.Rand, size int) {
	for range size / 3 {
		blip := Blip{Lng: random.Float64()*360 - 180, Lat: random.Float64() * 1e-7, Online: random.IntN(3) > 0, Stale: random.IntN(9) == 0}
		if random.IntN(2) == 0 {
			blip.Heading = new(float64(random.IntN(3600)) / 10)
		}
		f.put(random.IntN(size), blip)
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	delete(f.blips, random.IntN(size))
}

func holds(box geo.Box, b Blip) bool {
	return box.Overlaps(geo.Box{West: b.Lng, South: b.Lat, East: b.Lng, North: b.Lat})
}

// reader is a client that draws what it is sent.
type reader struct {
	*Watcher
	t     *testing.T
	drawn map[string]Blip
	last  Traffic

	text  bytes.Buffer
	stall func() // before it takes a piece
}

func newReader(t *testing.T, feeds *Feeds, box geo.Box, limit int) *reader {
	r := &reader{Watcher: feeds.Watch(box, limit), t: t, drawn: map[string]Blip{}, stall: func() {}}
	t.Cleanup(r.Close)
	return r
}

func (r *reader) Write(piece []byte) (int, error) {
	if r.stall(); len(piece) > pieceBytes+200 {
		r.t.Errorf("%d bytes were held for one reader", len(piece))
	}
	return r.text.Write(piece)
}

func (r *reader) receive(source Source) {
	r.text.Reset()
	r.last = Traffic{}
	err := errors.Join(r.Wait(r.t.Context()), r.Look(r.t.Context(), source), r.Watcher.Write(r))
	if err = errors.Join(err, json.Unmarshal(r.text.Bytes(), &r.last)); err != nil {
		r.t.Error(err)
	}
	for _, id := range r.last.Gone {
		delete(r.drawn, id)
	}
	for _, blip := range r.last.Changed {
		r.drawn[blip.ID] = blip
	}
}

// shows fails unless the reader has just what the fleet holds now.
func (r *reader) shows(f *fleet) {
	r.t.Helper()
	var online, offline []Blip
	for _, number := range slices.Sorted(maps.Keys(f.blips)) {
		if blip := f.blips[number]; holds(r.box, blip) && blip.Online {
			online = append(online, blip)
		} else if holds(r.box, blip) {
			offline = append(offline, blip)
		}
	}
	all, want := slices.Concat(online, offline), map[string]Blip{}
	for _, blip := range all[:min(len(all), r.limit)] {
		want[blip.ID] = blip
	}
	same(r.t, "the map", r.drawn, want)
	same(r.t, "the counts", []int{r.last.Total, r.last.Online}, []int{len(all), len(online)})
}

func same[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%.2000s", what, diff)
	}
}

func receiveAll(readers []*reader, source Source) {
	var all sync.WaitGroup
	for _, r := range readers {
		all.Go(func() { r.receive(source) })
	}
	all.Wait()
}

func TestWatchersOfAnyAreaShareOneReadASecond(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const size, seconds = 90, 12
		f, feeds, random := newFleet(size), NewFeeds(t.Context()), rand.New(rand.NewPCG(1, 2))
		readers := []*reader{newReader(t, feeds, world, size)}
		for range 30 {
			box, _ := geo.BoxOfEdges([]float64{random.Float64()*360 - 180, -1, random.Float64()*360 - 180, 1})
			readers = append(readers, newReader(t, feeds, box, 1+random.IntN(size/2)))
		}
		receiveAll(readers, f)
		began, reads := time.Now(), len(f.areas)
		for range seconds {
			f.stir(random, size)
			receiveAll(readers, f)
			for _, r := range readers {
				r.shows(f)
			}
		}
		same(t, "reads", len(f.areas)-reads, seconds)
		same(t, "time", time.Since(began).Round(time.Second), seconds*time.Second)
	})
}

func TestOnlyWhatHasChangedIsSent(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFleet(4)
		r := newReader(t, NewFeeds(t.Context()), geo.Box{West: -180, East: 0}, 10)
		r.receive(f)
		r.receive(f)
		same(t, "a quiet second", r.text.String(), `{"changed":[],"gone":[],"total":4,"online":4}`)

		f.put(1, Blip{Lng: -1.5, Heading: new(0.0), Online: true, Stale: true})
		f.put(2, Blip{Lng: 5})
		r.receive(f)
		same(t, "the next", r.text.String(),
			`{"changed":[{"id":"d1","kind":"drone","lng":-1.5,"lat":0,"heading":0,"online":true,"stale":true}],"gone":["d2"],"total":3,"online":3}`)
	})
}

func TestSlowReaderHoldsUpNobodyAndEndsRight(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const size = 4000
		f, feeds, random := newFleet(size), NewFeeds(t.Context()), rand.New(rand.NewPCG(3, 4))
		fast, slow := newReader(t, feeds, world, size), newReader(t, feeds, geo.Box{West: -150, East: 150, North: 1}, size)
		seconds, began := 0, time.Now()
		fast.receive(f)
		slow.stall = func() {
			for range 2 {
				f.stir(random, size)
				fast.receive(f)
				seconds++
			}
		}
		slow.receive(f)
		slow.receive(f)
		if seconds < 10 {
			t.Fatalf("two events took %d s, so they were not written in pieces", seconds)
		}
		same(t, "the time of the fast reader's events", time.Since(began).Round(time.Second), time.Duration(seconds)*time.Second)
		fast.shows(f)

		slow.stall = func() {}
		slow.receive(f)
		slow.shows(f)
	})
}

func TestPollsAreFreshAndShareTheirReads(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const polls = 200
		f, feeds := newFleet(0), NewFeeds(t.Context())
		var all sync.WaitGroup
		for number := range polls {
			f.put(number, Blip{})
			r := newReader(t, feeds, world, polls)
			all.Go(func() {
				if r.receive(f); r.last.Total <= number {
					t.Errorf("a poll after device %d shows %d devices", number, r.last.Total)
				}
			})
			time.Sleep(time.Second/polls - time.Microsecond) // so that no poll comes at the very instant of a read
		}
		all.Wait()
		if most := int(time.Second/(restPerWork*readTakes)) + 1; len(f.areas) > most {
			t.Errorf("%d reads, want at most %d", len(f.areas), most)
		}
	})
}

func TestAChangeOfRightsChangesTheMap(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		all, own, feeds := newFleet(9), newFleet(2), NewFeeds(t.Context())
		own.put(1, Blip{Lng: 7})
		r := newReader(t, feeds, world, 10)
		for _, f := range []*fleet{all, all, own, all} {
			r.receive(f)
			r.shows(f)
		}
	})
}

func TestOnlyWhatIsWatchedIsRead(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f, feeds, town := newFleet(9), NewFeeds(t.Context()), geo.Box{West: 8, South: 47, East: 9, North: 48}
		stays, leaves := feeds.Watch(town, 1), feeds.Watch(world, 1)
		same(t, "errors", errors.Join(stays.Look(t.Context(), f), leaves.Look(t.Context(), f)), nil)
		leaves.Close()
		for range 3 * linger / every {
			same(t, "errors", errors.Join(stays.Wait(t.Context()), stays.Look(t.Context(), f)), nil)
		}
		same(t, "the areas", slices.Compact(f.areas), []geo.Box{town, world, town})

		stays.Close()
		time.Sleep(linger)
		synctest.Wait()
		same(t, "feeds left", len(feeds.open), 0)
	})
}

func TestAFailedReadReachesEveryWatcherAtOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f, feeds := newFleet(1), NewFeeds(t.Context())
		f.err = errors.New("the view is down")
		var all sync.WaitGroup
		for range 20 {
			r := newReader(t, feeds, world, 1)
			all.Go(func() {
				if err := r.Look(t.Context(), f); !errors.Is(err, f.err) {
					t.Errorf("got %v", err)
				}
			})
		}
		all.Wait()
		same(t, "reads", len(f.areas), 1)
	})
}

func TestAnEventThatOutlastsItsSecondIsTheSameAsOthers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const size = 4000
		f, feeds, random := newFleet(size), NewFeeds(t.Context()), rand.New(rand.NewPCG(5, 6))
		fast, slow := newReader(t, feeds, world, size), newReader(t, feeds, world, size)
		if err := errors.Join(fast.Look(t.Context(), f), slow.Look(t.Context(), f), fast.Watcher.Write(fast)); err != nil {
			t.Fatal(err)
		}
		want := fast.text.String()
		slow.stall = sync.OnceFunc(func() {
			f.stir(random, size)
			fast.receive(f)
		})
		if err := slow.Watcher.Write(slow); err != nil || slow.text.String() != want {
			t.Errorf("the slow reader got other bytes: %v", err)
		}
	})
}
