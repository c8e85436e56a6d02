package domain_test

import (
	"errors"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/skyledger/skyledger/domain"
	"github.com/skyledger/skyledger/events"
)

const tick = time.Millisecond

var (
	noon    = time.Date(2030, 5, 1, 12, 0, 0, 0, time.UTC)
	because = events.Grounds{Reason: "because"}

	pilot    = user("airman", events.Pilot)
	stranger = user("backup", events.Pilot)
	approver = user("reviewer", events.Approver)
	admin    = user("root", events.Admin)
)

func user(id string, roles ...events.Role) *domain.Caller {
	return &domain.Caller{Tenant: domain.DefaultTenant, UserID: id, Roles: roles}
}

type history = []events.Event

// fold replays a history that was all recorded at noon.
func fold[A any, P domain.Aggregate[A]](id string, given history) P {
	state := P(new(A))
	for i, e := range given {
		state.Evolve(e, &events.Record{Stream: events.Stream("any-t/" + id), Revision: int64(i + 1), Origin: events.NewOrigin("airman", noon)})
	}
	return state
}

// refused is a refusal's field, or its code when it has none.
type refused string

// specs are given, when and then. Then is an event, a refusal, or nil for neither.
type specs[A any] map[string]struct {
	given history
	when  func(*A) (events.Event, error)
	then  any
}

func run[A any, P domain.Aggregate[A]](t *testing.T, id string, table specs[A]) {
	t.Helper()
	for name, tc := range table {
		t.Run(name, func(t *testing.T) {
			got, err := tc.when(fold[A, P](id, tc.given))
			if refusal, ok := errors.AsType[*domain.Refusal](err); ok && got == nil {
				if got = refused(refusal.Field); refusal.Field == "" {
					got = refused(refusal.Code)
				}
			} else if err != nil {
				t.Fatalf("got %v beside %v", err, got)
			}
			if diff := cmp.Diff(tc.then, any(got), cmpopts.IgnoreUnexported(events.Geometry{})); diff != "" {
				t.Errorf("%v (-want +got)\n%s", err, diff)
			}
		})
	}
}

// with turns a command of one argument into a spec's when.
func with[A, T any](command func(*A, T) (events.Event, error), argument T) func(*A) (events.Event, error) {
	return func(a *A) (events.Event, error) { return command(a, argument) }
}

// edited returns a copy with a change.
func edited[T any](value T, edit func(*T)) T {
	edit(&value)
	return value
}

var circle = events.Footprint{Geometry: events.Geometry{Type: "Point", Coordinates: []byte("[114,22]")}, RadiusM: 100}

func agl(metres float64) *events.Height { return &events.Height{M: metres, Ref: events.AGL} }
