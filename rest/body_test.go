package rest

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

func TestBodiesShareABudgetOfValues(t *testing.T) {
	var api API
	take := func(values int, want error) *Body {
		t.Helper()
		body, err := api.ReadBody(httptest.NewRequestWithContext(t.Context(), http.MethodPost, "/", strings.NewReader(strings.Repeat(",", values))))
		if err != nil {
			t.Fatal(err)
		}
		if err := body.ChargeValues(); !errors.Is(err, want) {
			t.Errorf("%d values: got %v, want %v", values, err, want)
		}
		return body
	}
	first := take(maxBodyValues, nil)
	take(valueBudget-maxBodyValues+1, errTooBusy).Release()
	take(valueBudget-maxBodyValues, nil)
	first.Release()
	take(maxBodyValues, nil)
}
