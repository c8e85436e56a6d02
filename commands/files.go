package commands

import (
	"encoding/json"
	"errors"

	"github.com/danielgtaylor/huma/v2"

	"github.com/skyledger/skyledger/domain"
	"github.com/skyledger/skyledger/internal/document"
	"github.com/skyledger/skyledger/internal/sheet"
	"github.com/skyledger/skyledger/rest"
)

// uploading is a route whose body is a file.
func uploading(route rest.Route) rest.Route {
	route.Body = &huma.RequestBody{Required: true, Content: map[string]*huma.MediaType{
		"application/octet-stream": {Schema: &huma.Schema{Type: huma.TypeString, Format: "binary"}},
	}}
	return route
}

// refuseFile words a file reader's error, for which only the file can be to blame.
func refuseFile(err error) error {
	if _, refused := errors.AsType[*domain.Refusal](err); refused {
		return err
	}
	if fault, ok := errors.AsType[*sheet.Fault](err); ok {
		return domain.InvalidField(fault.Place(), "%s", fault.Cause)
	}
	if errors.Is(err, document.ErrTooLarge) {
		return domain.Refuse(domain.TooLarge, "file_too_large", "%v", err)
	}
	return domain.Refuse(domain.Malformed, "unreadable_file", "%v", err)
}

// checkAsPosted holds what was read from a file to the limits that it would meet as a request's body.
func checkAsPosted[B any](form rest.Form[B], body B) error {
	text, err := json.Marshal(body)
	if err != nil {
		return refuseFile(err)
	}
	_, err = form.Read(text)
	if problem, ok := errors.AsType[*rest.Problem](err); ok && len(problem.Errors) > 0 {
		return domain.InvalidField(problem.Errors[0].Field, "%s", problem.Errors[0].Detail)
	}
	return err
}
