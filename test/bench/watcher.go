package main

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"maps"
	"net/http"
	"slices"
	"sync/atomic"
	"time"

	"github.com/skyledger/skyledger/test/rig"
)

// A stream begins with a bare id and a whole map.
const leading = 2

// watcher reads one stream of traffic. It only sums each event up, unless it is a witness.
type watcher struct {
	client  rig.Client
	box     [4]float64
	pilot   int // which share of the fleet it sees, or -1 for all
	witness bool

	mapped      atomic.Bool // it has had its whole map
	first, last time.Time   // when those events came
	sums        []uint32
	kept        [][]byte
}

// read fails if the stream ends before ctx does.
func (w *watcher) read(ctx context.Context) (err error) {
	path := fmt.Sprintf("/api/v1/latest/stream?bbox=%v,%v,%v,%v", w.box[0], w.box[1], w.box[2], w.box[3])
	answer, err := w.client.Open(ctx, http.MethodGet, path, nil) //nolint:bodyclose // cleanUp does
	if err != nil {
		return err
	}
	defer cleanUp(&err, answer.Body.Close)
	var sum uint32
	var event []byte
	for in := bufio.NewReaderSize(answer.Body, 128<<10); ; {
		part, err := in.ReadSlice('\n')
		if ctx.Err() != nil {
			w.last = time.Now()
			return nil
		} else if err != nil && !errors.Is(err, bufio.ErrBufferFull) {
			return fmt.Errorf("a stream with status %d ended: %w", answer.StatusCode, err)
		}
		if sum = crc32.Update(sum, crc32.IEEETable, part); w.witness {
			event = append(event, part...)
		}
		if string(part) == "\n" {
			if len(w.sums) == 0 {
				w.first = time.Now()
			}
			w.sums, w.kept, sum, event = append(w.sums, sum), append(w.kept, event), 0, nil
			w.mapped.Store(len(w.sums) >= leading)
		}
	}
}

// missedAny reports whether a second brought no event. If a witness made the same request, it must also have had the same events.
func (w *watcher) missedAny(witness *watcher) bool {
	// Its last event may have been on its way.
	if len(w.sums) < leading || len(w.sums)-leading < int(w.last.Sub(w.first).Seconds())-1 {
		return true
	}
	lacks := func(sum uint32) bool { return !slices.Contains(w.sums, sum) }
	return w.box == witness.box && w.pilot == witness.pilot && slices.ContainsFunc(witness.sums[leading:], lacks)
}

// checkMap fails unless the events add up to where the fleet last was.
func (w *watcher) checkMap(f *fleet) error {
	type blip struct {
		ID                string
		Lng, Lat, Heading float64
	}
	drawn, want := map[string]blip{}, map[string]blip{}
	for _, event := range w.kept[1:] {
		var news struct {
			Changed []blip
			Gone    []string
		}
		_, data, _ := bytes.Cut(event, []byte("data: "))
		if err := json.Unmarshal(data, &news); err != nil {
			return err
		}
		for _, id := range news.Gone {
			delete(drawn, id)
		}
		for _, changed := range news.Changed {
			drawn[changed.ID] = changed
		}
	}
	for i := range f.drones {
		p := f.drones[i].last.decoded()
		if (w.pilot < 0 || w.pilot == i%watcherCount) && w.box[0] <= p.Lng && p.Lng <= w.box[2] && w.box[1] <= p.Lat && p.Lat <= w.box[3] {
			want[p.DeviceID] = blip{p.DeviceID, p.Lng, p.Lat, p.Heading}
		}
	}
	if !maps.Equal(drawn, want) {
		return fmt.Errorf("a stream has ended with a map of %d drones that is not that of the %d in its area", len(drawn), len(want))
	}
	return nil
}
