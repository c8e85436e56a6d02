package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/skyledger/skyledger/events"
	"github.com/skyledger/skyledger/test/rig"
)

const api = "/api/v1"

// actor calls the API with one token. Its methods belong on the test's own goroutine.
type actor struct {
	t      *testing.T
	client rig.Client
	writes *journal // shared by the actors of a test, so each reads what the others wrote
}

// journal is the farthest of the Log-Positions that a test was given, so that one wait covers them all.
type journal struct{ farthest events.Horizon }

func (j *journal) note(header http.Header) {
	var given events.Horizon
	if given.UnmarshalText([]byte(header.Get("Log-Position"))) == nil {
		j.farthest = j.farthest.Max(given)
	}
}

func (a actor) in(t *testing.T) actor {
	a.t = t
	return a
}

func (a actor) as(token string) actor {
	a.client = a.client.As(token)
	return a
}

// holding switches to the token that an answer has just granted.
func (a actor) holding(grant object) actor {
	a.t.Helper()
	return a.as(field[string](a.t, grant, "token"))
}

func (a actor) with(header, value string) actor {
	a.client = a.client.With(header, value)
	return a
}

func (a actor) do(method, path string, body any) answer {
	a.t.Helper()
	response, err := a.client.Do(patiently(a.t), method, api+path, body)
	must(a.t, err)
	return a.answerTo(method, path, response)
}

func (a actor) answerTo(method, path string, response rig.Response) answer {
	a.writes.note(response.Header)
	return answer{a.t, method + " " + path, response}
}

func (a actor) post(path string, body any) answer {
	a.t.Helper()
	return a.do(http.MethodPost, path, body)
}

// race posts n requests at once.
func (a actor) race(n int, path string, body func(i int) any) []answer {
	a.t.Helper()
	return a.raceTo(n, func(i int) (string, any) { return path, body(i) })
}

// raceTo is race with a path for each request.
func (a actor) raceTo(n int, request func(i int) (path string, body any)) []answer {
	a.t.Helper()
	ctx, paths, responses := patiently(a.t), make([]string, n), make([]rig.Response, n)
	var group errgroup.Group
	for i := range n {
		group.Go(func() (err error) {
			var body any
			paths[i], body = request(i)
			responses[i], err = a.client.Do(ctx, http.MethodPost, api+paths[i], body)
			return err
		})
	}
	must(a.t, group.Wait())
	answers := make([]answer, n)
	for i, response := range responses {
		answers[i] = a.answerTo(http.MethodPost, paths[i], response)
	}
	return answers
}

// create posts a command that must answer 201.
func (a actor) create(path string, body any) object {
	a.t.Helper()
	return a.post(path, body).is(http.StatusCreated)
}

// command posts a command that must answer 200.
func (a actor) command(path string, body any) object {
	a.t.Helper()
	return a.post(path, body).is(http.StatusOK)
}

// patch changes some fields, which must succeed.
func (a actor) patch(path string, body object) object {
	a.t.Helper()
	return a.do(http.MethodPatch, path, body).is(http.StatusOK)
}

// send posts points that must all be accepted.
func (a actor) send(points ...object) {
	a.t.Helper()
	a.post("/telemetry", points).accepts(len(points))
}

// get reads after all that the test has written.
func (a actor) get(path string) answer {
	a.t.Helper()
	if after := a.writes.farthest; !after.IsZero() {
		path = withQuery(path, "after", after.String())
	}
	return a.do(http.MethodGet, path, nil)
}

// read is a get that must answer 200.
func (a actor) read(path string) object {
	a.t.Helper()
	return a.get(path).is(http.StatusOK)
}

// pages follows a list to its end.
func (a actor) pages(path string) (pages [][]object) {
	a.t.Helper()
	for next := path; ; {
		var page struct {
			Items []object
			Next  *string
		}
		a.get(next).decode(http.StatusOK, &page)
		if pages = append(pages, page.Items); page.Next == nil {
			return pages
		}
		next = withQuery(path, "cursor", *page.Next)
	}
}

func (a actor) list(path string) []object {
	a.t.Helper()
	return slices.Concat(a.pages(path)...)
}

// lists checks the ids in a list, and their order.
func (a actor) lists(path string, ids ...string) {
	a.t.Helper()
	same(a.t, path, column[string](a.t, a.list(path), "id"), ids)
}

// snapshot reads each path, for comparing with a later reading.
func (a actor) snapshot(paths ...string) object {
	a.t.Helper()
	answers := object{}
	for _, path := range paths {
		answers[path] = a.read(path)
	}
	return answers
}

func withQuery(path, name, value string) string {
	separator := "?"
	if strings.Contains(path, "?") {
		separator = "&"
	}
	return path + separator + name + "=" + url.QueryEscape(value)
}

// answer is a response that can check itself.
type answer struct {
	t       *testing.T
	request string
	rig.Response
}

func (a answer) String() string { return fmt.Sprintf("%s: %d %.1000s", a.request, a.Status, a.Body) }

func (a answer) decode(status int, into any) {
	a.t.Helper()
	if a.Status != status {
		a.t.Fatalf("%s; want status %d", a, status)
	}
	if err := json.Unmarshal(a.Body, into); err != nil {
		a.t.Fatalf("%s: %v", a, err)
	}
}

// is checks the status and returns the body.
func (a answer) is(status int) (body object) {
	a.t.Helper()
	a.decode(status, &body)
	return body
}

func (a answer) accepts(points int) {
	a.t.Helper()
	same(a.t, a.request, a.is(http.StatusAccepted), object{"accepted": points, "rejected": list{}})
}

// refused checks that the answer is an RFC 9457 problem with this status and code.
func (a answer) refused(status int, code string) {
	a.t.Helper()
	problem := a.is(status)
	same(a.t, a.String(),
		list{a.Header.Get("Content-Type"), problem["status"], problem["code"], field[string](a.t, problem, "detail") != ""},
		list{"application/problem+json", status, code, true})
}

// blames checks that the answer finds fault with this field alone, and says why.
func (a answer) blames(name string) {
	a.t.Helper()
	a.refused(http.StatusUnprocessableEntity, "invalid_field")
	var problem struct{ Errors []object }
	a.decode(http.StatusUnprocessableEntity, &problem)
	same(a.t, a.String(), slices.Compact(column[string](a.t, problem.Errors, "field")), []string{name})
	if slices.Contains(column[string](a.t, problem.Errors, "detail"), "") {
		a.t.Errorf("%s; want the cause", a)
	}
}
