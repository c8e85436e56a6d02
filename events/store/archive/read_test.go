package archive

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/skyledger/skyledger/events"
	"github.com/skyledger/skyledger/events/point"
	"github.com/skyledger/skyledger/events/store"
	"github.com/skyledger/skyledger/events/store/storetest"
	"github.com/skyledger/skyledger/events/timeindex"
	"github.com/skyledger/skyledger/internal/bucket"
)

// shown is enough of a point to tell it from the others.
func shown(p *point.Point, revision int64) string {
	return fmt.Sprint(p.Time, p.Received, p.Identity(), revision)
}

func (r *rig) pointsOf(stream events.Stream, from, to int64) (want []string) {
	var all []trackPoint
	for _, record := range r.streamOf(stream) {
		var e events.PointsRecorded
		must(r, e.Decode(&record))
		for i, p := range e.Points {
			if from <= p.Time && p.Time <= to {
				all = append(all, trackPoint{&e.Points[i], record.Revision})
			}
		}
	}
	slices.SortFunc(all, func(a, b trackPoint) int { return point.Compare(a.Point, b.Point) })
	for _, p := range all {
		want = append(want, shown(p.Point, p.revision))
	}
	return want
}

func archivedPoints(ctx context.Context, log *Log, stream events.Stream, from, to int64, each func() bool) (got []string, err error) {
	err = log.Points(ctx, stream, from, to, func(p *point.Point, revision int64) bool {
		got = append(got, shown(p, revision))
		return each()
	})
	return got, err
}

func goOn() bool { return true }

func TestEveryReadIsAsBefore(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	stale := r.open(r.backend, r.folder)
	for _, count := range []int{1, 2, 3, 40, 1, 150, 7, 120} {
		r.write(count)
		must(t, r.log.RunThrough(r.ctx, r.written[len(r.written)*3/4].Position, nil))
		r.expectWhole(stale)
	}
	if top := r.log.catalog.Load().edge[0]; top.level < 2 {
		t.Fatalf("the catalog has only %d levels of indexes", top.level)
	}

	for _, page := range []int{1, 7, 10} {
		for _, kinds := range []events.Kinds{notOperations, telemetry, events.KindsOf(events.PlanKind)} {
			got, err := readAll(r.ctx, r.log, kinds, page)
			must(t, err)
			r.sameRecords("the log in pages", got, r.where(func(record *events.Record) bool { return kinds.Has(record.Stream.Kind()) }))
		}
	}
	for device := range devices {
		want := r.streamOf(track(device))
		for from := range len(want) + 1 {
			got, err := r.log.ReadStream(r.ctx, track(device), int64(from+1), 5)
			must(t, err)
			r.sameRecords("a range of a stream", got, want[from:min(from+5, len(want))])
		}
	}
	for _, record := range r.written {
		beside := events.Position{Commit: record.Position.Commit, Offset: 1000}
		for mark, want := range map[events.Mark]bool{
			record.Mark(): true, {Position: record.Position}: true, {Position: record.Position, ID: events.NewID()}: false, {Position: beside}: false,
		} {
			if held, err := r.log.Holds(r.ctx, mark); held != want || err != nil {
				t.Fatalf("holds %v: %t, %v", mark, held, err)
			}
		}
	}

	r.archiveAll()
	r.expectTidy()
	for device := range devices {
		for _, period := range []interval{{math.MinInt64, math.MaxInt64}, {noon + 50_000, noon + 200_000}, {noon + 90_000, noon + 90_000}, {0, 1}} {
			got, err := archivedPoints(r.ctx, stale, track(device), period.from, period.to, goOn)
			must(t, err)
			equal(t, "the points", got, r.pointsOf(track(device), period.from, period.to))
		}
	}
}

func TestALongTrackIsReadInParts(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.log.sizes = defaultSizes
	// One point lies far ahead, so the others are much denser than the directory suggests.
	const count = 5 * pointsPerStretch
	add := store.Append{Stream: track(0)}
	for first := 0; first < count; first += 256 {
		e := events.PointsRecorded{Received: noon, Points: make([]point.Point, 256)}
		for i := range e.Points {
			e.Points[i].Time = noon + int64((first+i)*7919%count)
		}
		if first == 0 {
			e.Points[0].Time = noon + 1000*count
		}
		add.Records = append(add.Records, events.PointsRecord(e.AppendTo(nil), events.NewOrigin("gateway", time.Now())))
	}
	must(t, r.log.Append(r.ctx, []store.Append{add})[0].Err)
	r.archiveAll()
	var times []int64
	must(t, r.log.Points(r.ctx, track(0), 0, math.MaxInt64, func(p *point.Point, _ int64) bool {
		times = append(times, p.Time)
		return true
	}))
	equal(t, "how many, and whether in order", []any{len(slices.Compact(slices.Clone(times))), len(times), slices.IsSorted(times)}, []any{count, count, true})
}

func TestReadersOutliveTheSegmentsThatTheyRead(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.write(60)
	r.archiveAll()
	want, rewritten := r.pointsOf(track(0), 0, math.MaxInt64), false
	got, err := archivedPoints(r.ctx, r.open(r.backend, r.folder), track(0), 0, math.MaxInt64, func() bool {
		if !rewritten {
			must(t, r.log.Rewrite(r.ctx, blanking(track(1), track(2))))
		}
		rewritten = true
		return true
	})
	must(t, err)
	equal(t, "the points", got, want)
}

func TestNodesShareOneBucket(t *testing.T) {
	t.Parallel()
	for _, leased := range []bool{false, true} {
		t.Run(fmt.Sprint("leased=", leased), func(t *testing.T) {
			t.Parallel()
			r := newRig(t)
			r.write(80)
			var nodes sync.WaitGroup
			for range 3 {
				node := r.open(r.backend, r.folder)
				node.options.Shared = leased
				nodes.Go(func() {
					if err := node.RunThrough(r.ctx, everything, nil); err != nil {
						t.Error(err)
					}
				})
			}
			for range 20 {
				r.expectWhole(r.log)
			}
			nodes.Wait()
			r.archiveAll()
			r.expectWhole(r.log)
			r.expectTidy()
		})
	}
}

func TestReadsFollowWhatTheyAskFor(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.write(500)
	r.archiveAll()
	stats, err := r.log.Stats(r.ctx)
	must(t, err)
	watched := &watchedBucket{Bucket: r.folder}
	readsOf := func(read func(*Log) error) int64 {
		log := r.open(r.backend, watched)
		watched.reads.Store(0)
		must(t, read(log))
		return watched.reads.Load()
	}

	for what, read := range map[string]func(*Log) error{
		"one event of a stream": func(log *Log) error {
			_, err := log.ReadStream(r.ctx, track(0), 40, 1)
			return err
		},
		"the first point of a track": func(log *Log) error {
			_, err := archivedPoints(r.ctx, log, track(0), 0, math.MaxInt64, func() bool { return false })
			return err
		},
	} {
		if reads := readsOf(read); reads > stats.Segments*3/4 {
			t.Errorf("%s took %d reads among %d segments", what, reads, stats.Segments)
		}
	}
	inPagesOf := func(page int) func(*Log) error {
		return func(log *Log) error {
			_, err := readAll(r.ctx, log, telemetry, page)
			return err
		}
	}
	if paged, whole := readsOf(inPagesOf(2)), readsOf(inPagesOf(store.NoLimit)); paged > whole {
		t.Errorf("reading in pages took %d reads, and at once %d", paged, whole)
	}
}

func TestFindsTheEndOfItsStream(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	for length := int64(1); length <= 70; length++ {
		must(t, r.backend.Append(r.ctx, []store.Append{{Stream: Stream, Expected: length - 1, Records: storetest.Records(1)}})[0].Err)
		for known := range length + 1 {
			last, err := r.log.lastEvent(r.ctx, known)
			if err != nil || (last == nil) != (known == length) || last != nil && last.Revision != length {
				t.Fatalf("after revision %d of %d, found %v: %v", known, length, last, err)
			}
		}
	}
}

func TestTheLogsOwnBucket(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	b, data := kvBucket{r.backend}, bytes.Repeat([]byte("0123456"), chunkSize*chunksPerPut/5)
	size := int64(len(data))
	must(t, b.Put(r.ctx, "a", data))
	for _, part := range [][2]int64{{0, size}, {chunkSize - 1, 2}, {chunkSize, chunkSize}, {size - 1, 1}} {
		if got, err := b.ReadAt(r.ctx, "a", part[0], part[1]); err != nil || !bytes.Equal(got, data[part[0]:][:part[1]]) {
			t.Errorf("%d bytes at %d differ: %v", part[1], part[0], err)
		}
	}
	_, err := b.ReadAt(r.ctx, "a", size-1, 2)
	equal(t, "whether it is short", errors.Is(err, bucket.ErrShort), true)
	must(t, b.Delete(r.ctx, "a"))
	must(t, b.Delete(r.ctx, "a"))
	for offset := int64(0); offset < size; offset += chunkSize {
		_, err := b.ReadAt(r.ctx, "a", offset, 1)
		equal(t, "whether a chunk is gone", errors.Is(err, bucket.ErrMissing), true)
	}
}

// A stream's events lie in many blocks here, as in a large fleet.
func TestAShortPeriodOfALargeSegmentCostsOnlyItself(t *testing.T) {
	t.Parallel()
	const rounds, others = 300, 256
	r := newRig(t)
	r.log.sizes = defaultSizes
	var index timeindex.Indexed
	index.Stream = track(0)
	for round := range int64(rounds) {
		at := noon + round*1000
		e := &events.PointsRecorded{Received: at, Points: []point.Point{{Time: at, Stated: at}}}
		origin, appends := events.NewOrigin("gateway", events.Instant(at)), make([]store.Append, 1+others)
		for device := range appends {
			appends[device] = store.Append{Stream: track(device), Expected: round, Records: []events.Record{events.PointsRecord(e.AppendTo(nil), origin)}}
		}
		for _, outcome := range r.backend.Append(r.ctx, appends) {
			must(t, outcome.Err)
		}
		index.Add(e)
		r.written = append(r.written, appends[0].Records[0])
	}
	must(t, r.backend.Put(r.ctx, index.Snapshot(nil, func(buf []byte) []byte { return buf })...))
	r.archiveAll()

	watched := &watchedBucket{Bucket: r.folder}
	readsOf := func(through *events.Position, read func(*timeindex.Reader)) int64 {
		reader, err := timeindex.Open(r.ctx, r.open(r.backend, watched), track(0), through)
		must(t, err)
		watched.reads.Store(0)
		read(reader)
		must(t, reader.Err())
		return watched.reads.Load()
	}
	points := func(first, last int64, want int) func(*timeindex.Reader) {
		return func(reader *timeindex.Reader) {
			equal(t, "the points", len(slices.Collect(reader.Points(noon+first*1000, noon+last*1000))), want)
		}
	}
	const ofRun, blocksOfLeaf = 3, 1 + (1+others)*timeindex.EventsPerLeaf/2048 // a root, and a page of the directory and of the runs
	if reads := readsOf(&everything, points(100, 104, 5)); reads > ofRun {
		t.Errorf("five points took %d reads", reads)
	}
	readsOf(&r.written[102].Position, points(100, 104, 3))
	if reads := readsOf(nil, func(reader *timeindex.Reader) {
		var got []events.Record
		for record := range reader.Records(noon+100_000, noon+104_000) {
			got = append(got, *record)
		}
		r.sameRecords("five records", got, r.written[100:105])
	}); reads > ofRun+1+blocksOfLeaf {
		t.Errorf("five records took %d reads", reads)
	}

	log := r.open(r.backend, watched)
	watched.reads.Store(0)
	for from := int64(1); from <= rounds; from += 4 {
		if from == shortRead+5 {
			watched.reads.Store(0)
		}
		_, err := log.ReadStream(store.ContentOnly(r.ctx, nil), track(0), from, 4)
		must(t, err)
	}
	equal(t, "the reads of a reader who has gone on for long", watched.reads.Load(), int64(0))
}
