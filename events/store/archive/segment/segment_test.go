package segment_test

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"flag"
	"fmt"
	"hash/crc32"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/skyledger/skyledger/events"
	"github.com/skyledger/skyledger/events/point"
	"github.com/skyledger/skyledger/events/store/archive/segment"
)

var update = flag.Bool("update", false, "write the segments in testdata")

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func write(t testing.TB, records []events.Record) ([]byte, segment.Info) {
	t.Helper()
	w := segment.NewWriter()
	for i := range records {
		check(t, w.Add(&records[i]))
	}
	data, info, err := w.Finish()
	check(t, err)
	return data, info
}

func open(t testing.TB, data []byte, root segment.Ref) *segment.Reader {
	t.Helper()
	r, err := segment.Open(t.Context(), segment.Bytes(data), root)
	check(t, err)
	return r
}

func read(t testing.TB, c *segment.Cursor, after events.Position, limit int) (records []events.Record) {
	t.Helper()
	n, err := c.Read(t.Context(), after, limit, func(r *events.Record) error {
		records = append(records, r.Clone())
		return nil
	})
	if check(t, err); n != len(records) {
		t.Fatalf("counted %d of %d records", n, len(records))
	}
	return records
}

func sameRecords(t testing.TB, got, want []events.Record) {
	t.Helper()
	if len(got) != len(want) {
		t.Fatalf("got %d records, want %d", len(got), len(want))
	}
	for i, g := range got {
		w := want[i]
		if g.Mark() != w.Mark() || g.Stream != w.Stream || g.Revision != w.Revision || *g.Origin != *w.Origin ||
			g.Type != w.Type || g.Version != w.Version || !bytes.Equal(g.Data, w.Data) || !bytes.Equal(g.Secret, w.Secret) {
			t.Fatalf("record %d:\n got %+v %+v\nwant %+v %+v", i, g, *g.Origin, w, *w.Origin)
		}
	}
}

func byStream(records []events.Record) map[events.Stream][]events.Record {
	streams := map[events.Stream][]events.Record{}
	for _, r := range records {
		streams[r.Stream] = append(streams[r.Stream], r)
	}
	return streams
}

// describe gives all of a point, in a form that tells one NaN from another.
func describe(revision int64, p *point.Point) string {
	return fmt.Sprint(revision, p.Received, p.Sender, string(new(point.Codec).Append(nil, p)))
}

// expect works out a stream's entry, and its points in a period, from the records alone.
func expect(records []events.Record, from, to int64) (entry segment.Entry, points []string) {
	entry = segment.Entry{Stream: records[0].Stream, First: records[0].Revision, Last: records[len(records)-1].Revision}
	var times, frameTimes []int64
	for _, r := range records {
		var e events.PointsRecorded
		if r.Type != events.PointsRecordedType || e.Decode(&r) != nil {
			continue
		}
		for i, p := range slices.Concat(e.Points, e.Copies) {
			if times = append(times, p.Time); p.Frame != "" {
				frameTimes = append(frameTimes, p.Time)
			}
			if p.Attribute(r.Actor); i < len(e.Points) && from <= p.Time && p.Time <= to {
				p.Frame = ""
				points = append(points, describe(r.Revision, &p))
			}
		}
	}
	if entry.Points = int64(len(times)); len(times) > 0 {
		entry.From, entry.To = slices.Min(times), slices.Max(times)
	}
	if entry.Frames = len(frameTimes) > 0; entry.Frames {
		entry.FramesFrom, entry.FramesTo = slices.Min(frameTimes), slices.Max(frameTimes)
	}
	return entry, points
}

// holdsExactly reads a segment in every way.
func holdsExactly(t *testing.T, r *segment.Reader, records []events.Record) {
	t.Helper()
	ctx, random, cursor := t.Context(), rand.New(rand.NewPCG(1, 1)), r.Cursor()
	sameRecords(t, read(t, cursor, events.Position{}, math.MaxInt), records)
	for i, at := 0, 0; i < 30; i++ {
		// It goes on, goes a little back or forward, or jumps.
		at = min(max([]int{at, at - 9, at + 9, random.IntN(len(records))}[random.IntN(4)], 0), len(records)-1)
		limit := random.IntN(300)
		sameRecords(t, read(t, cursor, records[at].Position, limit), records[at+1:min(at+1+limit, len(records))])
		other, beyond := records[at].Mark(), events.Mark{Position: records[at].Position}
		other.ID[3]++
		beyond.Position.Offset += 1 << 50
		for mark, want := range map[events.Mark]bool{records[at].Mark(): true, {Position: other.Position}: true, other: false, beyond: false} {
			if holds, err := r.Holds(ctx, mark); err != nil || holds != want {
				t.Fatalf("Holds(%v) = %v, %v", mark, holds, err)
			}
		}
		at += limit
	}

	streams, checked := byStream(records), 0
	var last events.Stream
	check(t, r.Entries(ctx, func(entry segment.Entry) error {
		own, from := streams[entry.Stream], entry.From+random.Int64N(2)*5000
		to := from + random.Int64N(2)*1e9
		want, wantPoints := expect(own, from, to)
		if found, ok, err := r.Entry(ctx, entry.Stream); err != nil || !ok || found != want || entry != want || entry.Stream <= last {
			t.Fatalf("listed %+v and found %+v, %v; want %+v", entry, found, err, want)
		}
		var kept []point.Point
		var revisions []int64
		check(t, r.Points(ctx, entry.Stream, from, to, func(revision int64, p *point.Point) error {
			kept, revisions = append(kept, *p), append(revisions, revision)
			return nil
		}))
		var points []string
		for i := range kept {
			points = append(points, describe(revisions[i], &kept[i]))
		}
		if !slices.Equal(points, wantPoints) {
			t.Fatalf("%s has the points\n%q, want\n%q", entry.Stream, points, wantPoints)
		}
		if last, checked = entry.Stream, checked+1; checked <= 20 {
			skip, limit := random.IntN(len(own)), 1+random.IntN(700)
			got, err := r.ReadStream(ctx, entry.Stream, own[skip].Revision, limit)
			check(t, err)
			sameRecords(t, got, own[skip:min(skip+limit, len(own))])
			for i := range got {
				got[i].ID, got[i].Position, got[i].Origin = events.ID{}, events.Position{}, &events.Origin{RecordedAt: events.Instant(0), Actor: got[i].Actor}
			}
			contents, err := r.ReadContents(ctx, entry.Stream, own[skip].Revision, limit)
			check(t, err)
			sameRecords(t, contents, got)
		}
		return nil
	}))
	if _, found, err := r.Entry(ctx, last[:len(last)-1]); checked != len(streams) || found || err != nil {
		t.Fatalf("listed %d of %d streams; an unknown one: %v, %v", checked, len(streams), found, err)
	}
}

func TestAnyRecordsComeBackExactly(t *testing.T) {
	for seed, size := range [][2]int{{1, 1}, {40, 3}, {9000, 301}, {5000, 1}, {9000, 2000}, {9000, 7}, {300, 300}} {
		t.Run(fmt.Sprint(size), func(t *testing.T) {
			records := oddRecords(uint64(seed), size[0], size[1])
			data, info := write(t, records)
			want := segment.Info{Root: info.Root, First: records[0].Mark(), Last: records[len(records)-1].Mark(), Events: int64(len(records))}
			for _, own := range byStream(records) {
				entry, _ := expect(own, 0, 0)
				want.Points += entry.Points
			}
			if info != want || info.Root.End() != int64(len(data)) {
				t.Fatalf("got %+v for %d bytes, want %+v", info, len(data), want)
			}
			holdsExactly(t, open(t, data, info.Root), records)
		})
	}
}

func TestVeryLargeEventsComeBack(t *testing.T) {
	records := fleet(2, 3, 0)
	p := point.Point{Time: epoch, Stated: epoch, Metrics: point.MetricsOf([]point.Metric{{Name: "note", Value: strings.Repeat("x", 1<<14)}}...)}
	for i, count := range map[int]int{1: 63, 3: 200} {
		records[i].Data = (&events.PointsRecorded{Received: epoch, Points: slices.Repeat([]point.Point{p}, count)}).AppendTo(nil)
	}
	records[4].Type, records[4].Data = events.IncidentChangedType, bytes.Repeat([]byte("9"), 1<<20)
	data, info := write(t, records)
	holdsExactly(t, open(t, data, info.Root), records)
}

// The file must stay readable for ever. A change that needs -update also needs a new format number, and a new file.
func TestFormatIsPinned(t *testing.T) {
	for i, records := range [][]events.Record{oddRecords(1, 700, 1), oddRecords(2, 2300, 301)} {
		// The records are made with today's codec of points, so their bytes are pinned too.
		var all []byte
		for _, r := range records {
			all = append(all, r.Data...)
		}
		if got, want := crc32.ChecksumIEEE(all), []uint32{0x217ffe3, 0x3937f9ea}[i]; got != want {
			t.Errorf("the sample's data has the checksum %#x, want %#x", got, want)
		}
		path := fmt.Sprintf("testdata/format1-%d.segment", i)
		if *update {
			data, info := write(t, records)
			check(t, os.WriteFile(path, fmt.Appendf(data, "%08d", info.Root.Offset), 0o644))
		}
		data, err := os.ReadFile(path)
		check(t, err)
		// The root's offset, which a catalog would hold, follows the segment.
		var root segment.Ref
		_, err = fmt.Sscanf(string(data[len(data)-8:]), "%d", &root.Offset)
		check(t, err)
		data = data[:len(data)-8]
		root.Length, root.Hash = int64(len(data))-root.Offset, sha256.Sum256(data[root.Offset:])
		holdsExactly(t, open(t, data, root), records)
	}
}

func TestRecordsOutOfOrderAreRefused(t *testing.T) {
	records, w := fleet(2, 2, 0), segment.NewWriter()
	check(t, errors.Join(w.Add(&records[0]), w.Add(&records[1])))
	for name, spoil := range map[string]func(*events.Record){
		"the same position":  func(r *events.Record) { r.Position = records[1].Position },
		"the same revision":  func(r *events.Record) { r.Revision-- },
		"a skipped revision": func(r *events.Record) { r.Revision++ },
		"no origin":          func(r *events.Record) { r.Origin = nil },
	} {
		spoilt := records[2]
		if spoil(&spoilt); w.Add(&spoilt) == nil {
			t.Errorf("took a record with %s", name)
		}
	}
	check(t, errors.Join(w.Add(&records[2]), w.Add(&records[3])))
	data, info, err := w.Finish()
	check(t, err)
	holdsExactly(t, open(t, data, info.Root), records)
	if _, _, err := segment.NewWriter().Finish(); err == nil {
		t.Error("finished an empty segment")
	}
}

func TestACursorGoesOnAfterAFailure(t *testing.T) {
	records, down := oddRecords(4, 6000, 50), errors.New("down")
	data, info := write(t, records)
	calls := 0
	r, err := segment.Open(t.Context(), func(ctx context.Context, offset, length int64) ([]byte, error) {
		if calls++; calls%3 == 0 {
			return nil, down
		}
		return segment.Bytes(data)(ctx, offset, length)
	}, info.Root)
	check(t, err)
	var got []events.Record
	var after events.Position
	for cursor, visits := r.Cursor(), 0; len(got) < len(records); {
		_, err := cursor.Read(t.Context(), after, math.MaxInt, func(r *events.Record) error {
			if visits++; visits%1000 == 0 {
				return down
			}
			got, after = append(got, r.Clone()), r.Position
			return nil
		})
		if err != nil && (!errors.Is(err, down) || errors.Is(err, segment.ErrDamaged)) {
			t.Fatal(err)
		}
	}
	sameRecords(t, got, records)
}
