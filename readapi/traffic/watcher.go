package traffic

import (
	"context"
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/skyledger/skyledger/domain/geo"
	"github.com/skyledger/skyledger/internal/await"
)

// pieceBytes is about how much of an event is held for a watcher, and written at once.
const pieceBytes = 64 << 10

var pieces = sync.Pool{New: func() any { return new([]byte) }}

// Watcher is one reader's view of an area. It has no queue: each event leads from what the reader has to the newest
// picture, so one that is slow only gets fewer events. It is for one goroutine.
type Watcher struct {
	feeds *Feeds
	box   geo.Box
	limit int

	feed   *feed
	serial uint32 // of the last picture that it looked at
	due    time.Time

	// These hold numbers of devices, in order.
	shown, spare  []int32
	changed, gone []int32
	total, online int
}

// Watch returns a watcher of up to limit devices. Close it.
func (fs *Feeds) Watch(box geo.Box, limit int) *Watcher {
	return &Watcher{feeds: fs, box: box, limit: limit}
}

// Close lets the watcher's feed go.
func (w *Watcher) Close() {
	if w.feed != nil {
		w.feeds.leave(w.feed)
	}
}

// Wait blocks until the next event is due.
func (w *Watcher) Wait(ctx context.Context) error {
	await.Sleep(ctx, time.Until(w.due))
	return ctx.Err()
}

// Look works out the next event. The source, which is of one tenant, changes when the reader's rights do.
// A first look at a source shows all that it held at the call.
func (w *Watcher) Look(ctx context.Context, source Source) error {
	var notBefore time.Time
	if w.feed == nil || w.feed.source != source {
		w.Close()
		w.feed, w.serial = w.feeds.join(source), 0
		notBefore = time.Now()
	} else {
		notBefore = w.feed.tickBefore(time.Now())
	}
	p, err := w.feed.since(ctx, notBefore, w.box)
	if err != nil {
		return err
	}
	w.compare(p)
	w.serial, w.due = p.serial, w.feed.tickBefore(p.takenAt).Add(every)
	return nil
}

func (w *Watcher) compare(p *picture) {
	total, online := 0, 0
	for i := range p.contacts {
		if c := &p.contacts[i]; c.in(w.box) {
			if total++; c.online {
				online++
			}
		}
	}
	// Those registered first make the limit, so that the same ones do from one event to the next.
	roomOnline, roomOffline := w.limit, w.limit-online
	former, shown, changed, gone := w.shown, w.spare[:0], w.changed[:0], w.gone[:0]
	for i := range p.contacts {
		c, room := &p.contacts[i], &roomOffline
		if c.online {
			room = &roomOnline
		}
		if *room <= 0 || !c.in(w.box) {
			continue
		}
		*room--
		for len(former) > 0 && former[0] < c.number {
			gone, former = append(gone, former[0]), former[1:]
		}
		stays := len(former) > 0 && former[0] == c.number
		if stays {
			former = former[1:]
		}
		if shown = append(shown, c.number); !stays || c.changedIn > w.serial {
			changed = append(changed, c.number)
		}
	}
	gone = append(gone, former...)
	w.shown, w.spare, w.changed, w.gone, w.total, w.online = shown, w.shown, changed, gone, total, online
}

// Write writes what Look has found, as a Traffic on one line.
//
// Once the feed has let the picture go, each piece is taken from the newest, so that no reader keeps an old one in memory.
// A device that has left the area by then is passed over, and the next event says that it is gone.
func (w *Watcher) Write(out io.Writer) error {
	pooled := pieces.Get().(*[]byte)
	piece := *pooled
	piece = append(piece[:0], `{"changed":[`...)
	defer func() {
		*pooled = piece
		pieces.Put(pooled)
	}()
	sendIfFull := func() (err error) {
		if len(piece) >= pieceBytes {
			_, err = out.Write(piece)
			piece = piece[:0]
		}
		return err
	}

	for left, skip, at := w.changed, len(","), 0; len(left) > 0; {
		p := w.feed.find(w.serial)
		if at = min(at, len(p.contacts)); at > 0 && p.contacts[at-1].number >= left[0] {
			at = 0 // it is another picture
		}
		for ; len(left) > 0 && len(piece) < pieceBytes; left = left[1:] {
			var found bool
			if at, found = p.seek(at, left[0]); found && p.contacts[at].in(w.box) {
				piece, skip = append(piece, p.textOf(at)[skip:]...), 0
			}
		}
		if err := sendIfFull(); err != nil {
			return err
		}
	}
	piece = append(piece, `],"gone":[`...)
	for i, number := range w.gone {
		if i > 0 {
			piece = append(piece, ',')
		}
		piece = append(append(append(piece, '"'), w.feed.source.ID(int(number))...), '"')
		if err := sendIfFull(); err != nil {
			return err
		}
	}
	piece = fmt.Appendf(piece, `],"total":%d,"online":%d}`, w.total, w.online)
	_, err := out.Write(piece)
	return err
}
