package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/skyledger/skyledger/internal/document"
	"github.com/skyledger/skyledger/internal/rest"
	"github.com/skyledger/skyledger/internal/rest/resource"
)

// remote is the flags and the client of a command that calls a running server.
type remote struct {
	URL   string `default:"http://127.0.0.1:8080" help:"The server (${default})."`
	Token string `required:"" placeholder:"TOKEN" help:"Your token. Set it by its variable, which other users cannot see."`
}

// sized is a body whose length is told to the server, unless it is 0.
type sized struct {
	io.Reader
	size int64
}

// send makes a request under the API's prefix. The caller closes the answer's body. A refusal is a *rest.Problem.
// Only ctx limits the time, since a file of any size may be on its way.
func (r *remote) send(ctx context.Context, method, path, contentType string, body io.Reader) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, method, strings.TrimRight(r.URL, "/")+rest.Prefix+path, body)
	if err != nil {
		return nil, err
	}
	if body, known := body.(sized); known {
		request.ContentLength = body.size
	}
	request.Header.Set("Authorization", "Bearer "+r.Token)
	request.Header.Set("Content-Type", contentType)
	response, err := http.DefaultClient.Do(request)
	if err != nil || response.StatusCode < http.StatusMultipleChoices {
		return response, err
	}
	problem := &rest.Problem{Status: response.StatusCode, Detail: r.URL + " answered " + response.Status}
	_ = decodeAnswer(response, problem) // a proxy's answer need not be JSON
	return nil, problem
}

// call sends body as JSON, unless it is nil, and reads the answer into result.
func (r *remote) call(ctx context.Context, method, path string, body, result any) (err error) {
	var content []byte
	if body != nil {
		if content, err = json.Marshal(body); err != nil {
			return err
		}
	}
	response, err := r.send(ctx, method, path, "application/json", bytes.NewReader(content))
	if err != nil {
		return err
	}
	return decodeAnswer(response, result)
}

// eachListed shows the items of a list that has one page.
func eachListed[T any](ctx context.Context, from *remote, path string, show func(*T) error) error {
	var list rest.List[T]
	err := from.call(ctx, http.MethodGet, path, nil, &list)
	for i := 0; err == nil && i < len(list.Items); i++ {
		err = show(&list.Items[i])
	}
	return err
}

// decodeAnswer reads an answer's JSON, and closes it.
func decodeAnswer(response *http.Response, into any) error {
	text, err := io.ReadAll(response.Body)
	if err == nil {
		err = document.Explain(text, json.Unmarshal(text, into))
	}
	if err := errors.Join(err, response.Body.Close()); err != nil {
		return fmt.Errorf("read the answer of %s: %w", response.Request.URL.Redacted(), err)
	}
	return nil
}

// operator is what every command of operators takes.
type operator struct {
	remote
	output
}

// explained is the flag of a command that is recorded in the log.
type explained struct {
	Reason string `env:"-" help:"Why. It is kept in the log."`
}

func (e explained) grounds() resource.Grounds { return resource.Grounds(e) }
