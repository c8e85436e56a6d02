package fleet

import (
	"cmp"
	"context"
	"database/sql"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/skyledger/skyledger/domain"
	"github.com/skyledger/skyledger/domain/logbook"
	"github.com/skyledger/skyledger/events"
	"github.com/skyledger/skyledger/events/store"
	"github.com/skyledger/skyledger/internal/sqlkit"
	"github.com/skyledger/skyledger/projections"
	"github.com/skyledger/skyledger/projections/sqlview"
)

// A new time zone moves midnight, so all of a tenant's days must be worked out again. Its devices are read from the log a few
// at a time. Until its turn, a device keeps its days and goes on in the former zone, so points and reports need not wait.

// workTurn is how long the work may go on before the log is followed again.
const workTurn = 100 * time.Millisecond

// rowsPerSave bounds the rows that are worked out between two saves, since every report waits for a save.
const rowsPerSave = 12_000

// ErrZoneChanging is the answer to those who need all days in their tenant's new time zone.
var ErrZoneChanging = domain.Refuse(domain.Unavailable, "view_behind", "the tenant's days are being worked out again for its new time zone; ask again later")

// InFormerZone counts the devices of a tenant whose days are still cut in an earlier time zone.
func (v *Days) InFormerZone(ctx context.Context, tenant string) (int, error) {
	var s settings
	held, err := v.withMemory(ctx, tenant, func(t *tenantState) error {
		s = t.settings
		return nil
	})
	if where := v.Within(tenant); !held && err == nil {
		err = sqlkit.EachRow(ctx, v.DB.Read, "SELECT doc FROM fleet WHERE "+where.Text, where.Args, func(row *sql.Rows) error { return sqlview.ScanJSON(row, &s) })
	}
	return s.InFormerZone, err
}

// amend notices a new time zone, or new priorities of sources.
func (v *Days) amend(ctx context.Context, tenant string) error {
	m := v.memory
	t := m.tenants[tenant]
	if t == nil {
		return nil
	}
	now, err := settingsOf(ctx, v.log, tenant)
	if err != nil {
		return err
	}
	if !maps.Equal(now.Priorities, t.Priorities) {
		m.touchTenant(t)
		t.Priorities, m.toRecount[t] = now.Priorities, true
		for _, p := range t.pages {
			for _, date := range p.dates {
				put(&t.changed, date, true)
			}
		}
	}
	if now.Zone == t.Zone {
		return nil
	}
	if t.zone, err = m.zoneNamed(now.Zone); err == nil {
		t.Zone = now.Zone
		m.touchTenant(t)
		m.queueInFormerZone(t)
	}
	return err
}

// queueInFormerZone queues a tenant's devices page by page, since the rows of a page lie together. The pages are shuffled:
// leaders often have neighbouring ids, and taking one lot after another would have every date counted again each time.
// The last tenant goes first, so that a small one does not wait for a large one that is under way.
func (m *memory) queueInFormerZone(t *tenantState) {
	t.InFormerZone, m.inFormerZone = 0, slices.DeleteFunc(m.inFormerZone, func(d *deviceState) bool { return d.page.tenant == t })
	for _, number := range rand.Perm(len(t.pages)) {
		for _, d := range slices.Backward(t.pages[number].devices) {
			if d.today.Until == 0 && d.pending == nil {
				d.zone = t.zone
			} else if d.zone != t.zone {
				m.inFormerZone = append(m.inFormerZone, d)
				t.InFormerZone++
			}
		}
	}
}

// Work implements projections.BackgroundWorker.
func (v *Days) Work(ctx context.Context) (more bool, err error) {
	v.mu.Lock()
	err = v.load(ctx)
	m, history := v.memory, projections.History{Log: v.log, Checkpoint: v.behind.Reached}
	var recount *tenantState
	if err == nil {
		for recount = range m.toRecount {
			break
		}
	}
	if v.mu.Unlock(); err != nil {
		return false, err
	}
	if recount != nil {
		err = v.recount(ctx, m, recount)
	}
	if err == nil && len(m.inFormerZone) > 0 {
		err = v.cutAgain(ctx, m, history)
	}
	v.mu.Lock()
	defer v.mu.Unlock()
	if err == nil {
		err = v.share(ctx)
	}
	if err == nil && len(m.inFormerZone) > 0 && m.unsavedBytes/rowBytes >= rowsPerSave {
		err = v.behind.Save(ctx)
	}
	return len(m.toRecount)+len(m.inFormerZone) > 0, err
}

// cutAgain gives some devices their days in their tenant's zone. It reads the log without the lock, since only its caller moves the checkpoint.
func (v *Days) cutAgain(ctx context.Context, m *memory, history projections.History) error {
	type redone struct {
		device *deviceState
		days   []logbook.Entry
	}
	var done []redone
	turn, cancel := context.WithTimeout(ctx, workTurn)
	defer cancel()
	v.mu.Lock()
	left, rows := len(m.inFormerZone), m.unsavedBytes/rowBytes
	v.mu.Unlock()
	for ; left > 0 && (len(done) == 0 || turn.Err() == nil && rows < rowsPerSave); left-- {
		v.mu.Lock()
		d := m.inFormerZone[left-1]
		drone, zone := d.today.Drone, d.page.tenant.zone
		v.mu.Unlock()
		days, err := daysIn(ctx, history, d.stream, drone, zone)
		if err != nil {
			return err
		}
		done = append(done, redone{d, days})
		for i := range days {
			rows += 1 + len(days[i].Hours)
		}
	}
	return v.advance(ctx, history.Checkpoint, history.Checkpoint, func(context.Context) error {
		for _, r := range done {
			t := r.device.page.tenant
			m.replace(r.device, t.zone, r.days)
			t.InFormerZone--
		}
		m.inFormerZone = m.inFormerZone[:left]
		return nil
	})
}

// replace gives a device all its days, earliest first.
func (m *memory) replace(d *deviceState, zone *time.Location, days []logbook.Entry) {
	m.touch(d)
	a := d.pendingFrom(0)
	*a = pendingWrites{obsolete: true, damaged: a.damaged}
	d.zone, d.today = zone, logbook.Day{Drone: d.today.Drone}
	for _, entry := range days {
		m.take(d, entry)
	}
}

// take gives a device a day that follows all its others.
func (m *memory) take(d *deviceState, entry logbook.Entry) {
	if d.today.Until != 0 {
		put(&d.pendingFrom(d.today.Date).days, d.today.Date, d.today)
	}
	d.today = entry.Day
	m.unsavedBytes += rowBytes + d.today.Size()
	for i := range entry.Hours {
		m.unsavedBytes += d.pending.addHour(&entry.Hours[i])
	}
}

// daysIn works all of a device's days out from the log.
func daysIn(ctx context.Context, history projections.History, stream events.Stream, drone bool, zone *time.Location) ([]logbook.Entry, error) {
	track, err := trackIn(ctx, history, stream)
	if err != nil {
		return nil, err
	}
	closed, err := logbook.ReadClosed(track.ClosedDays(0, math.MaxInt64)...)
	if err != nil {
		return nil, err
	}
	days := slices.Collect(logbook.Entries(drone, zone, closed, track.Points))
	return days, track.Err()
}

// settingsOf looks ahead to the end of the log, so that a rebuild works each day out only once.
func settingsOf(ctx context.Context, log store.Store, tenant string) (settings, error) {
	state, err := current[domain.Tenant](ctx, log, events.TenantKind.Stream(tenant, tenant))
	return settings{Zone: cmp.Or(state.TimeZone, "UTC"), Priorities: state.SourcePriorities}, err
}

// current folds a stream up to any event that cannot be read. That event parks its own stream, and must not stall the view.
func current[A any, P domain.Aggregate[A]](ctx context.Context, log store.Store, stream events.Stream) (state A, err error) {
	records, err := log.ReadStream(ctx, stream, 1, store.NoLimit)
	if err != nil {
		return state, err
	}
	state, _ = domain.Fold[A, P](records)
	return state, nil
}
