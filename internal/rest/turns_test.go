package rest

import (
	"errors"
	"testing"
	"testing/synctest"

	"github.com/skyledger/skyledger/domain"
)

func TestHeavyRequestsTakeTurns(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var all turns
		done := make(chan struct{})
		expect := func(tenant, user string, want error) {
			t.Helper()
			ran := false
			err := all.take(t.Context(), heavyRequests, &domain.Caller{Tenant: tenant, UserID: user}, func() { ran = true })
			if !errors.Is(err, want) || ran != (want == nil) {
				t.Errorf("%s of %s: ran %v, with %v; want %v", user, tenant, ran, err, want)
			}
		}
		occupy := func(tenant, user string) {
			expect(tenant, user, nil)
			for range turnsOfUser {
				go func() {
					_ = all.take(t.Context(), heavyRequests, &domain.Caller{Tenant: tenant, UserID: user}, func() { <-done })
				}()
			}
			synctest.Wait()
			expect(tenant, user, errNoTurn)
		}
		occupy("north", "auditor")
		occupy("north", "pilot")
		expect("north", "admin", errNoTurn)
		occupy("south", "auditor")
		occupy("south", "pilot")
		expect("west", "admin", errNoTurn)
		close(done)
		expect("north", "auditor", nil)
	})
}
