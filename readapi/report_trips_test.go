package readapi

import (
	"context"
	"testing"
	"time"

	"github.com/skyledger/skyledger/domain"
	"github.com/skyledger/skyledger/internal/testkit"
	"github.com/skyledger/skyledger/projections/fleet"
	"github.com/skyledger/skyledger/projections/history"
)

type countedHistory struct {
	atHead[*history.Index]
	reads int
}

func (v *countedHistory) Read(context.Context, func(*history.Index) error) error {
	v.reads++
	return nil
}

func TestOnlyReportsOfFlightsReadImportedLogs(t *testing.T) {
	for kind, want := range map[string]int{"": 1, "flight": 1, "trip": 0} {
		index := new(countedHistory)
		r := Reads{Views: Views{History: index}}
		_, err := r.importedLogs(t.Context(), &asker{Caller: &domain.Caller{Tenant: "t"}, zone: time.UTC}, &fleet.DayFilter{Classes: tripClasses[kind]})
		testkit.Must(t, err)
		testkit.Equal(t, "the reads for kind="+kind, index.reads, want)
	}
}
