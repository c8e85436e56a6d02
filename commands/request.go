package commands

import (
	"cmp"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/skyledger/skyledger/domain"
	"github.com/skyledger/skyledger/events"
)

// request is one call of a command.
type request struct {
	caller *domain.Caller
	tenant string // whose streams it writes
	actor  string

	id, tokenID string // from the path
	ifMatch     string
	key, hash   string
	correlation events.ID

	// sequel is the position of the last event that the request set off in other streams.
	sequel string

	claimed map[events.Identifier]*events.Identifiers // by the devices that it registers
	rules   int                                       // how many it creates
}

// systemRequest is a command that the server gives itself.
func systemRequest(tenant string) *request {
	return &request{tenant: tenant, actor: events.SystemActor, correlation: events.NewID()}
}

// remember makes the request one that can be retried under an Idempotency-Key.
func (r *request) remember(key, method, path string, body []byte) {
	hash := sha256.New()
	hash.Write([]byte(method + " " + path + "\n"))
	hash.Write(body)
	r.key, r.hash = r.caller.Tenant+"/"+key, base64.RawURLEncoding.EncodeToString(hash.Sum(nil)[:15])
}

// aimAt has the request write to another tenant, whose own users may have the same ids as the caller.
func (r *request) aimAt(tenant string) {
	if r.tenant = tenant; tenant != r.caller.Tenant {
		r.actor = r.caller.Tenant + "/" + r.caller.UserID
	}
}

func (r *request) origin(now time.Time) *events.Origin {
	return &events.Origin{
		RecordedAt: events.Instant(now.UnixMilli()), Actor: r.actor, Correlation: r.correlation,
		IdempotencyKey: r.key, RequestHash: r.hash,
	}
}

// idFor returns the id that the caller chose for the n-th item, or else makes one that a retry makes too.
func (r *request) idFor(chosen *string, n int) (string, error) {
	switch {
	case chosen != nil:
		return *chosen, domain.CheckID("id", *chosen)
	case r.key != "":
		return uuid.NewSHA1(uuid.Nil, fmt.Appendf(nil, "%s\n%s\n%d", r.actor, r.key, n)).String(), nil
	}
	return uuid.NewString(), nil
}

// checkSameID refuses a body that names another resource than the path.
func (r *request) checkSameID(stated *string) error {
	if stated != nil && *stated != r.id {
		return domain.InvalidField("id", "differs from the id in the path; an id cannot change")
	}
	return nil
}

func (r *request) namesVersion() bool { return r.ifMatch != "" && !strings.Contains(r.ifMatch, "*") }

// precondition puts If-Match before a decision's own objection. A version tells something,
// so only those who may act on the aggregate get to test it.
func (r *request) precondition(version int64, objection error) error {
	if refusal, ok := errors.AsType[*domain.Refusal](objection); ok && (refusal.Objection == domain.NotFound || refusal.Objection == domain.Forbidden) {
		return objection
	}
	return cmp.Or(r.checkVersion(version), objection)
}

func (r *request) checkVersion(version int64) error {
	if r.ifMatch == "" {
		return nil
	}
	for tag := range strings.SplitSeq(r.ifMatch, ",") {
		tag = strings.Trim(strings.TrimPrefix(strings.TrimSpace(tag), "W/"), `"`)
		if tag == strconv.FormatInt(version, 10) || tag == "*" && version > 0 {
			return nil
		}
	}
	return domain.Refuse(domain.Stale, "version_changed", "If-Match is %s, but it is now at version %d; read it again", r.ifMatch, version)
}
