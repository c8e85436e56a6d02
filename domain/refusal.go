package domain

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/skyledger/skyledger/events"
)

// Objection is the sort of reason for which a request is refused.
type Objection int

// The objections.
const (
	Malformed Objection = iota + 1 // the input cannot be read at all
	Invalid                        // it can, and is wrong
	TooLarge
	Unauthenticated
	Forbidden
	NotFound
	Conflict // state or a rule forbids it
	Stale    // the caller saw an older version
	Overloaded
	Unavailable
)

// Refusal is a no that the caller can act on. Nothing was written.
type Refusal struct {
	Objection Objection
	Code      string // stable, for programs
	Field     string // the input at fault, if one is
	Detail    string
}

func (r *Refusal) Error() string {
	if r.Field == "" {
		return r.Detail
	}
	return r.Field + ": " + r.Detail
}

// Refuse returns a refusal that no single field is to blame for.
func Refuse(objection Objection, code, format string, args ...any) *Refusal {
	return &Refusal{Objection: objection, Code: code, Detail: fmt.Sprintf(format, args...)}
}

// InvalidField refuses one field of the input.
func InvalidField(field, format string, args ...any) *Refusal {
	return &Refusal{Objection: Invalid, Code: "invalid_field", Field: field, Detail: fmt.Sprintf(format, args...)}
}

// Missing refuses a request for something that does not exist, or that belongs to someone else.
func Missing(noun, id string) *Refusal {
	return Refuse(NotFound, noun+"_not_found", "there is no %s %q", noun, id)
}

// Within says that a refusal concerns a part of the input, such as "volumes[2]". Other errors pass through.
func Within(part string, err error) error {
	refusal, ok := errors.AsType[*Refusal](err)
	if !ok || part == "" {
		return err
	}
	within := *refusal
	within.Field = strings.TrimSuffix(part+"."+refusal.Field, ".")
	return &within
}

// MaxIDLength is the longest id that a caller may choose.
const MaxIDLength = 64

// CheckID refuses what cannot be an id. One or two dots would vanish from a URL's path.
func CheckID(field, id string) error {
	foreign := func(c rune) bool {
		return (c < 'a' || c > 'z') && (c < 'A' || c > 'Z') && (c < '0' || c > '9') && !strings.ContainsRune("._:-", c)
	}
	if id == "" || id == "." || id == ".." || len(id) > MaxIDLength || strings.ContainsFunc(id, foreign) {
		return InvalidField(field, "must be 1 to %d letters, digits or ._:- and not just one or two dots", MaxIDLength)
	}
	return nil
}

func checkNew(noun string, m Meta) error {
	if m.Exists() {
		return Refuse(Conflict, noun+"_exists", "%s %q already exists", noun, m.ID)
	}
	return nil
}

// checkStatus refuses an action unless the aggregate has one of the wanted statuses.
func checkStatus(noun string, m Meta, status Status, action string, wanted ...Status) error {
	if slices.Contains(wanted, status) {
		return nil
	}
	return Refuse(Conflict, noun+"_"+string(status), "%s %q is %s, so it cannot be %s", noun, m.ID, status, action)
}

// unless returns e, or else the first of the objections that is not nil.
func unless(e events.Event, objections ...error) (events.Event, error) {
	for _, err := range objections {
		if err != nil {
			return nil, err
		}
	}
	return e, nil
}
