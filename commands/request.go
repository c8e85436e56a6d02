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
	"unicode/utf8"

	"github.com/google/uuid"

	"github.com/skyledger/skyledger/domain"
	"github.com/skyledger/skyledger/events"
	"github.com/skyledger/skyledger/internal/seal"
)

// Request says who gives a command, and on what conditions.
type Request struct {
	// IfMatch, unless empty, lists the versions on which the command may act, separated by commas. A star means any.
	IfMatch string

	caller      *domain.Caller // nil when the server gives the command
	tenant      string         // whose streams it writes
	actor       string
	correlation events.ID
	key, hash   string // the idempotency key, and the hash of what was asked under it
	keyedHash   string // stored in place of the hash, if what was asked holds a secret

	secret       string // for the result
	storedSecret []byte // what the log keeps of a secret
}

// NewRequest returns a request of a user or a device. Its events are recorded with the correlation id.
func NewRequest(by *domain.Caller, correlation events.ID) Request {
	return Request{caller: by, tenant: by.Tenant, actor: by.Actor(), correlation: correlation}
}

// SystemRequest returns a request that the server makes itself, in one tenant.
func SystemRequest(tenant string) Request {
	return Request{tenant: tenant, actor: events.SystemActor, correlation: events.NewID()}
}

// WithKey makes the request safe to retry under an idempotency key. The content is all that was asked:
// the key is refused if it comes again with other content.
func (r Request) WithKey(key string, content ...[]byte) Request {
	if !utf8.ValidString(key) {
		key = strconv.Quote(key) // the registry's snapshot is JSON, which would change its bytes
	}
	hash := sha256.New()
	for _, part := range content {
		hash.Write(part)
	}
	r.key, r.hash = r.caller.Tenant+"/"+key, shortHash(hash.Sum(nil))
	return r
}

// forPart returns the request for one of the several commands that it leads to.
func (r Request) forPart(id string) Request {
	if r.IfMatch = ""; r.key != "" {
		r.key += "\n" + id
	}
	return r
}

func shortHash(sum []byte) string { return base64.RawURLEncoding.EncodeToString(sum[:15]) }

// withSealed is withSecret for a secret that the caller may have sent. A plain hash of the request would let a reader
// of the log try guesses at that secret, so the stored one takes the key that sealed it.
func (r Request) withSealed(key *seal.Key, shown string, sealed []byte) (Request, error) {
	if r.key != "" {
		mac, err := key.MAC("request " + r.key + " " + r.hash)
		if err != nil {
			return r, err
		}
		r.keyedHash = shortHash(mac)
	}
	return r.withSecret(shown, sealed), nil
}

// asks reports whether a stored hash is of what this request asks. Release 0.1.0 stored only plain ones.
func (r Request) asks(stored string) bool { return stored == r.hash || stored == r.keyedHash }

// withSecret has the request's event stored with a secret's hash, and its result show the secret.
func (r Request) withSecret(shown string, stored []byte) Request {
	r.secret, r.storedSecret = shown, stored
	return r
}

// inTenant has the request write to another tenant, whose own users may have the same ids as the caller.
func (r Request) inTenant(tenant string) Request {
	if r.tenant = tenant; tenant != r.caller.Tenant {
		r.actor = r.caller.Tenant + "/" + r.caller.UserID
	}
	return r
}

func (r Request) origin(now time.Time) *events.Origin {
	return &events.Origin{
		RecordedAt: events.Instant(now.UnixMilli()), Actor: r.actor, Correlation: r.correlation,
		IdempotencyKey: r.key, RequestHash: cmp.Or(r.keyedHash, r.hash),
	}
}

// idFor returns the id that the caller chose for the n-th item. Without one it makes an id, the same for each retry.
func (r Request) idFor(chosen *string, n int) (string, error) {
	switch {
	case chosen != nil:
		return *chosen, domain.CheckID("id", *chosen)
	case r.key != "":
		return uuid.NewSHA1(uuid.Nil, fmt.Appendf(nil, "%s\n%s\n%d", r.actor, r.key, n)).String(), nil
	}
	return uuid.NewString(), nil
}

func (r Request) namesVersion() bool { return r.IfMatch != "" && !strings.Contains(r.IfMatch, "*") }

// precondition reports a wrong version ahead of the decision's own objection. A caller who may not see or change
// the aggregate gets that refusal instead, so that they cannot probe for its version.
func (r Request) precondition(version int64, objection error) error {
	if r.IfMatch == "" || refusedAs(objection, domain.NotFound) || refusedAs(objection, domain.Forbidden) {
		return objection
	}
	for tag := range strings.SplitSeq(r.IfMatch, ",") {
		tag = strings.Trim(strings.TrimPrefix(strings.TrimSpace(tag), "W/"), `"`)
		if tag == strconv.FormatInt(version, 10) || tag == "*" && version > 0 {
			return objection
		}
	}
	return domain.Refuse(domain.Stale, "version_changed", "If-Match is %s, but it is now at version %d; read it again", r.IfMatch, version)
}

func refusedAs(err error, objection domain.Objection) bool {
	refusal, ok := errors.AsType[*domain.Refusal](err)
	return ok && refusal.Objection == objection
}
