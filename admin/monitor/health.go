// Package monitor tells operators how a process and its stores are doing: as a report, a summary and metrics.
package monitor

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/skyledger/skyledger/events/merkle"
	"github.com/skyledger/skyledger/events/store"
	"github.com/skyledger/skyledger/projections"
)

// tolerableLag is twice what the audit tree takes under the heaviest ingest. Views are far quicker.
const tolerableLag = 2 * merkle.LongestTrail

// Health is one look at a process. What belongs to the whole installation shows only where the role is api.
type Health struct {
	Status    string             `json:"status" enum:"ok,degraded"`
	CheckedAt time.Time          `json:"checkedAt"`
	Troubles  []Trouble          `json:"troubles" nullable:"false" doc:"Why it is degraded."`
	Stores    []StoreHealth      `json:"stores" nullable:"false" doc:"The log, and each server in use."`
	Views     []ViewHealth       `json:"views,omitempty"`
	Audit     *merkle.SealStatus `json:"audit,omitempty"`
	Webhooks  *WebhookHealth     `json:"webhooks,omitempty" doc:"Of all tenants. Absent while the log is down."`
	Archive   *ArchiveHealth     `json:"archive,omitempty"`
	Disk      *DiskHealth        `json:"disk,omitempty" doc:"Absent when every store is on a server."`

	parked   map[string][]store.ParkedStream // by reader
	overload string
}

// Trouble is one thing that an operator should see to.
type Trouble struct {
	Part   string `json:"part" enum:"stores,intake,views,audit,webhooks,archive,disk"`
	Code   string `json:"code" enum:"store_unreachable,intake_overloaded,view_stalled,view_behind,stream_parked,audit_altered,audit_stalled,audit_behind,webhook_locked,webhook_behind,archive_unavailable,archive_damaged,archive_stalled,archive_behind,expiry_overdue,erasure_unfinished,disk_low"`
	Detail string `json:"detail"`
}

// StoreHealth is whether a store answers.
type StoreHealth struct {
	Name      string `json:"name" enum:"log,kafka,redis,mongo,mysql,terrain"`
	Reachable bool   `json:"reachable"`
	Error     string `json:"error,omitempty"`
}

// ViewHealth is the gist of what GET /projections says of a view.
type ViewHealth struct {
	Name       string            `json:"name"`
	State      projections.State `json:"state" enum:"live,rebuilding,stalled"`
	LagSeconds float64           `json:"lagSeconds"`
	Parked     int               `json:"parked" doc:"How many streams wait behind an event that it cannot apply."`
	Error      string            `json:"error,omitempty"`
}

// WebhookHealth counts active webhooks.
type WebhookHealth struct {
	Live        int     `json:"live"`
	Retrying    int     `json:"retrying"`
	Locked      int     `json:"locked"`
	DeadLetters int     `json:"deadLetters" doc:"Notifications that were given up."`
	Behind      int     `json:"behind" doc:"Those of the live ones that have a notification waiting for over a minute."`
	LagSeconds  float64 `json:"lagSeconds" doc:"The age of the oldest notification that waits for a live one."`
}

// judge sets the status and the troubles. A receiver that is down is its tenant's trouble, and not among them.
func (h *Health) judge() {
	h.Status, h.Troubles = "ok", []Trouble{}
	note := func(applies bool, part, code, format string, args ...any) {
		if applies {
			h.Status, h.Troubles = "degraded", append(h.Troubles, Trouble{part, code, fmt.Sprintf(format, args...)})
		}
	}
	for _, s := range h.Stores {
		note(!s.Reachable, "stores", "store_unreachable", "%s does not answer: %s", s.Name, s.Error)
	}
	for _, reader := range slices.Sorted(maps.Keys(h.parked)) {
		parked := h.parked[reader]
		listedBelow := len(h.Views) > 0 && strings.HasPrefix(reader, projections.ReaderPrefix)
		note(!listedBelow, "stores", "stream_parked", "%s has parked streams: %d; the first is %s, at revision %d", reader, len(parked), parked[0].Stream, parked[0].Revision)
	}
	note(h.overload != "", "intake", "intake_overloaded", "telemetry is being refused, because %s does not keep up", h.overload)
	for _, v := range h.Views {
		stalled := v.State == projections.Stalled
		note(stalled, "views", "view_stalled", "view %s is stalled: %s", v.Name, v.Error)
		note(!stalled && v.LagSeconds > tolerableLag.Seconds(), "views", "view_behind", "view %s is %.0f s behind", v.Name, v.LagSeconds)
		note(v.Parked > 0, "views", "stream_parked", "view %s has parked streams: %d", v.Name, v.Parked)
	}
	if a := h.Audit; a != nil {
		note(a.State == merkle.Altered, "audit", "audit_altered", "%s", a.Error)
		note(a.State == merkle.Stalled, "audit", "audit_stalled", "the log cannot be sealed: %s", a.Error)
		note(a.State == merkle.Live && a.LagSeconds > tolerableLag.Seconds(), "audit", "audit_behind", "the audit tree is %.0f s behind", a.LagSeconds)
	}
	if w := h.Webhooks; w != nil {
		note(w.Locked > 0, "webhooks", "webhook_locked", "webhooks that this secret key does not open: %d", w.Locked)
		note(w.Behind > 0, "webhooks", "webhook_behind", "webhooks that are behind: %d, by up to %.0f s", w.Behind, w.LagSeconds)
	}
	if a := h.Archive; a != nil {
		note(a.State == archiveUnavailable, "archive", "archive_unavailable", "%s", a.Error)
		note(a.State == archiveDamaged, "archive", "archive_damaged", "%s", a.Error)
		note(a.State == archiveStalled, "archive", "archive_stalled", "telemetry cannot be archived: %s", a.Error)
		note(a.LagSeconds > tolerableArchiveLag.Seconds(), "archive", "archive_behind", "telemetry has waited %.1f h to be archived", a.LagSeconds/3600)
		note(a.ExpiryLagSeconds > tolerableExpiryLag.Seconds(), "archive", "expiry_overdue", "expiry has been failing for %.1f h", a.ExpiryLagSeconds/3600)
		note(a.ErasureLagSeconds > tolerableErasureLag.Seconds(), "archive", "erasure_unfinished", "an erasure ordered %.1f h ago is not done", a.ErasureLagSeconds/3600)
	}
	if d := h.Disk; d != nil {
		note(d.Low(), "disk", "disk_low", "%s", d)
	}
}
