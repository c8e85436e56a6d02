package astm

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/skyledger/skyledger/events"
)

const (
	// DSSTimeout bounds one call to the DSS.
	DSSTimeout = 10 * time.Second
	// PeerTimeout bounds one call to a peer. The standard gives it 1 s to answer.
	PeerTimeout = 3 * time.Second
	// MaxBodyBytes bounds a request or an answer. The standard's 10,000 vertices take about half of it.
	MaxBodyBytes = 1 << 20
	// maxListBytes bounds an answer that lists many things.
	maxListBytes = 8 << 20
)

// Client calls the DSS and other providers, for one tenant.
type Client struct {
	DSS    string // its URL
	URL    string // where others reach the tenant
	Tokens *Tokens
	// Peers dials the addresses that others choose, so it must be guarded. The operator chose the DSS.
	Peers *http.Client
}

var dssClient = &http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}

// Rejection is an answer with a status other than success.
type Rejection struct {
	Status  int
	Message string
	// Missing is what the DSS wants a key for. Each has only its reference.
	Missing []events.PeerAirspace
}

func (r *Rejection) Error() string {
	return strings.TrimSuffix(fmt.Sprintf("answered %d: %.300s", r.Status, r.Message), ": ")
}

var errNotSent = errors.New("nothing was sent")

// Refused reports whether a call is known to have changed nothing. After any other failure, it may have, or may yet.
func Refused(err error) bool {
	rejection, answered := errors.AsType[*Rejection](err)
	return answered && rejection.Status < http.StatusInternalServerError || errors.Is(err, errNotSent)
}

// NotFound reports whether the callee has answered that it has no such thing.
func NotFound(err error) bool {
	rejection, answered := errors.AsType[*Rejection](err)
	return answered && rejection.Status == http.StatusNotFound
}

func (c *Client) callDSS(ctx context.Context, method, path, scopes string, body, answer any) error {
	ctx, cancel := context.WithTimeout(ctx, DSSTimeout)
	defer cancel()
	return c.call(ctx, dssClient, method, c.DSS, path, scopes, body, answer)
}

func (c *Client) callPeer(ctx context.Context, method, base, path, scopes string, body, answer any) error {
	ctx, cancel := context.WithTimeout(ctx, PeerTimeout)
	defer cancel()
	return c.call(ctx, c.Peers, method, base, path, scopes, body, answer)
}

func (c *Client) call(ctx context.Context, client *http.Client, method, base, path, scopes string, body, answer any) error {
	target, err := url.Parse(base)
	// A query or a fragment would swallow the path, and let a peer choose what is called with our token.
	if err != nil || target.Hostname() == "" || strings.ContainsAny(base, "?#") {
		return fmt.Errorf("%w: %.200q is not a base URL", errNotSent, base)
	}
	token, err := c.Tokens.For(target.Hostname(), scopes)
	if err != nil {
		return fmt.Errorf("%w: %v", errNotSent, err) //nolint:errorlint // the token server's status must not pass for the callee's
	}
	return send(ctx, client, method, strings.TrimSuffix(base, "/")+path, token, body, answer)
}

func send(ctx context.Context, client *http.Client, method, target, token string, body, answer any) error {
	var content []byte
	if body != nil {
		var err error
		if content, err = json.Marshal(body); err != nil {
			return err
		}
	}
	request, err := http.NewRequestWithContext(ctx, method, target, bytes.NewReader(content))
	if err != nil {
		return err
	}
	request.Header.Set("Content-Type", "application/json")
	if token != "" {
		request.Header.Set("Authorization", "Bearer "+token)
	}
	response, err := client.Do(request)
	if failed, ok := errors.AsType[*url.Error](err); ok {
		return failed.Err // the URL may hold an OVN or a secret
	} else if err != nil {
		return err
	}
	defer func() { _ = response.Body.Close() }()
	decoder := json.NewDecoder(io.LimitReader(response.Body, maxListBytes))
	if response.StatusCode >= http.StatusMultipleChoices {
		var problem struct {
			Message     string      `json:"message"`
			Intents     []Reference `json:"missing_operational_intents"`
			Constraints []Reference `json:"missing_constraints"`
		}
		_ = decoder.Decode(&problem) // the status says enough
		return &Rejection{response.StatusCode, problem.Message, listed(problem.Intents, problem.Constraints)}
	} else if answer == nil {
		return nil
	} else if err := decoder.Decode(answer); err != nil {
		return fmt.Errorf("its answer cannot be read: %w", err)
	}
	return nil
}
