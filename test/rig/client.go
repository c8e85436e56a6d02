package rig

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
)

// httpClient uses no proxy and asks for no compression, so that timings are the server's own.
var httpClient = &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 64, DisableCompression: true}}

// Client calls a JSON API. It is a value: As and With return changed copies.
type Client struct {
	BaseURL string // such as http://127.0.0.1:8080
	Token   string // the bearer token, or empty for none
	Header  http.Header
}

// Response is an answer, read to its end.
type Response struct {
	Status int
	Header http.Header
	Body   []byte
}

// Decode fails unless the answer is a 2xx, whose JSON it stores in result if that is not nil.
func (r Response) Decode(result any) error {
	switch {
	case r.Status/100 != 2:
		return fmt.Errorf("status %d: %.500s", r.Status, r.Body)
	case result == nil:
		return nil
	}
	return json.Unmarshal(r.Body, result)
}

// As returns a client that sends another bearer token.
func (c Client) As(token string) Client {
	c.Token = token
	return c
}

// With returns a client that also sends the given header.
func (c Client) With(name, value string) Client {
	header := http.Header{}
	maps.Copy(header, c.Header)
	header.Set(name, value)
	c.Header = header
	return c
}

// Do sends a request and returns the answer, whatever its status.
// A []byte body goes as it is, nil as no body, and anything else as JSON.
func (c Client) Do(ctx context.Context, method, path string, body any) (Response, error) {
	answer, err := c.Open(ctx, method, path, body)
	if err != nil {
		return Response{}, err
	}
	content, err := io.ReadAll(answer.Body)
	if err := errors.Join(err, answer.Body.Close()); err != nil {
		return Response{}, fmt.Errorf("%s %s: read answer: %w", method, path, err)
	}
	return Response{Status: answer.StatusCode, Header: answer.Header, Body: content}, nil
}

// Open is Do for an answer that is read as it comes. The caller closes its body.
func (c Client) Open(ctx context.Context, method, path string, body any) (*http.Response, error) {
	request, err := c.newRequest(ctx, method, path, body)
	if err != nil {
		return nil, fmt.Errorf("%s %s: %w", method, path, err)
	}
	return httpClient.Do(request)
}

// Get reads path and treats the answer as Response.Decode does.
func (c Client) Get(ctx context.Context, path string, result any) error {
	return c.call(ctx, http.MethodGet, path, nil, result)
}

// Post sends body as Do does, and treats the answer as Response.Decode does.
func (c Client) Post(ctx context.Context, path string, body, result any) error {
	return c.call(ctx, http.MethodPost, path, body, result)
}

func (c Client) call(ctx context.Context, method, path string, body, result any) error {
	answer, err := c.Do(ctx, method, path, body)
	if err != nil {
		return err
	}
	if err := answer.Decode(result); err != nil {
		return fmt.Errorf("%s %s: %w", method, path, err)
	}
	return nil
}

func (c Client) newRequest(ctx context.Context, method, path string, body any) (*http.Request, error) {
	content, raw := body.([]byte)
	if !raw && body != nil {
		var err error
		if content, err = json.Marshal(body); err != nil {
			return nil, err
		}
	}
	request, err := http.NewRequestWithContext(ctx, method, c.BaseURL+path, bytes.NewReader(content))
	if err != nil {
		return nil, err
	}
	if body != nil {
		request.Header.Set("Content-Type", "application/json")
	}
	if c.Token != "" {
		request.Header.Set("Authorization", "Bearer "+c.Token)
	}
	maps.Copy(request.Header, c.Header)
	return request, nil
}
