package segment_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/skyledger/skyledger/events"
	"github.com/skyledger/skyledger/events/point"
	"github.com/skyledger/skyledger/events/store/archive/segment"
)

func TestSize(t *testing.T) {
	blanks := fleet(1000, 100, 0)
	for i := range blanks {
		r := &blanks[i]
		r.Data, r.Secret, r.Origin = new(events.PointsRecorded).AppendTo(nil), []byte{events.CoveredTag}, &events.Origin{RecordedAt: r.RecordedAt}
	}
	for _, c := range []struct {
		name    string
		records []events.Record
		limit   float64
	}{
		{"drones", fleet(1000, 100, 0), 5.8},
		{"100 metrics", fleet(100, 100, 100), 45},
		{"blanks", blanks, 0.6},
	} {
		data, _ := write(t, c.records)
		size := float64(len(data)) / float64(len(c.records))
		if t.Logf("%s: %.2f bytes an event", c.name, size); size > c.limit {
			t.Errorf("%s take more than %v", c.name, c.limit)
		}
	}
}

func TestOneDeviceTakesFewSmallReads(t *testing.T) {
	records := fleet(5000, 30, 0)
	data, info := write(t, records)
	var reads, size, points int64
	r, err := segment.Open(t.Context(), func(ctx context.Context, offset, length int64) ([]byte, error) {
		reads, size = reads+1, size+length
		return segment.Bytes(data)(ctx, offset, length)
	}, info.Root)
	check(t, err)
	check(t, r.Points(t.Context(), records[77].Stream, 0, math.MaxInt64, func(int64, *point.Point) error { points++; return nil }))
	if points != 30 || reads > 4 || size > 32<<10 {
		t.Errorf("%d points took %d reads of %d bytes", points, reads, size)
	}

	reads = 0
	if sameRecords(t, read(t, r.Cursor(), events.Position{}, math.MaxInt), records); reads > 30 {
		t.Errorf("the whole segment took %d reads", reads)
	}
}

func TestLargeEventsFillASegmentSooner(t *testing.T) {
	w, r, random := segment.NewWriter(), fleet(1, 1, 0)[0], rand.NewChaCha8([32]byte{})
	r.Type, r.Data = "Bulky", make([]byte, 1<<20)
	for ; !w.Full() && r.Revision < 60; r.Revision, r.Position.Commit = r.Revision+1, r.Position.Commit+1 {
		_, err := random.Read(r.Data)
		check(t, errors.Join(err, w.Add(&r)))
	}
	if r.Revision < 35 || r.Revision > 50 {
		t.Errorf("it was full after %d MiB", r.Revision-1)
	}
}

func BenchmarkSegment(b *testing.B) {
	for _, c := range []struct{ drones, metrics int }{{20_000, 0}, {1000, 100}} {
		records := fleet(c.drones, 100, c.metrics)
		data, info := write(b, records)
		r, ctx := open(b, data, info.Root), b.Context()
		run := func(name string, perOp int, op func(some *events.Record) error) {
			b.Run(fmt.Sprintf("%d metrics/%s", c.metrics, name), func(b *testing.B) {
				for b.Loop() {
					check(b, op(&records[rand.IntN(len(records))]))
				}
				b.ReportMetric(float64(b.Elapsed())/float64(b.N*perOp), "ns/event")
			})
		}
		readAfter := func(after events.Position, limit int) error {
			_, err := r.Cursor().Read(ctx, after, limit, func(*events.Record) error { return nil })
			return err
		}
		run("write", len(records), func(*events.Record) error { write(b, records); return nil })
		run("read", len(records), func(*events.Record) error { return readAfter(events.Position{}, math.MaxInt) })
		run("seek", 256, func(some *events.Record) error { return readAfter(some.Position, 256) })
		run("points", 100, func(some *events.Record) error {
			return r.Points(ctx, some.Stream, 0, math.MaxInt64, func(int64, *point.Point) error { return nil })
		})
		run("contents", 100, func(some *events.Record) error {
			_, err := r.ReadContents(ctx, some.Stream, 1, math.MaxInt)
			return err
		})
		run("stream", 100, func(some *events.Record) error {
			_, err := r.ReadStream(ctx, some.Stream, 1, math.MaxInt)
			return err
		})
	}
}
