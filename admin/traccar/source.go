// Package traccar moves a fleet in from a Traccar server, through the public API of each.
package traccar

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"
)

// sourcePatience is how long one answer may take. A month of history from a busy database is slow.
const sourcePatience = 10 * time.Minute

// Source is a Traccar server. It is only read.
type Source struct {
	URL            string
	Token          string
	User, Password string // in place of a token
}

type group struct {
	ID      int64  `json:"id"`
	Name    string `json:"name"`
	GroupID int64  `json:"groupId"`
}

type device struct {
	ID         int64  `json:"id"`
	Name       string `json:"name"`
	UniqueID   string `json:"uniqueId"`
	Disabled   bool   `json:"disabled"`
	PositionID int64  `json:"positionId"`
	GroupID    int64  `json:"groupId"`
	Model      string `json:"model"`
	Category   string `json:"category"`
}

type geofence struct {
	ID          int64          `json:"id"`
	Name        string         `json:"name"`
	Description string         `json:"description"`
	Area        string         `json:"area"`
	CalendarID  int64          `json:"calendarId"`
	Attributes  map[string]any `json:"attributes"`
}

type position struct {
	ID         int64          `json:"id"`
	Protocol   string         `json:"protocol"`
	FixTime    time.Time      `json:"fixTime"`
	Valid      bool           `json:"valid"`
	Latitude   float64        `json:"latitude"`
	Longitude  float64        `json:"longitude"`
	Altitude   float64        `json:"altitude"`
	Speed      float64        `json:"speed"`
	Course     float64        `json:"course"`
	Address    string         `json:"address"`
	Accuracy   float64        `json:"accuracy"`
	Attributes map[string]any `json:"attributes"`
}

// sourceRefusal is an answer of Traccar other than 200.
type sourceRefusal struct {
	path   string
	status int
}

func (r *sourceRefusal) Error() string {
	text := fmt.Sprintf("Traccar answered GET %s with %d %s", r.path, r.status, http.StatusText(r.status))
	switch r.status {
	case http.StatusUnauthorized:
		return text + "; check its token, or the user and the password"
	case http.StatusNotFound:
		return text + "; give the address at which you open Traccar in a browser"
	}
	return text
}

// API is the address of the server's API, however its URL was given.
func (s *Source) API() string {
	return strings.TrimSuffix(strings.TrimRight(s.URL, "/"), "/api") + "/api"
}

// fetch reads a list, until its end or until enough says that the item in hand is not wanted.
func fetch[T any](ctx context.Context, s *Source, path string, query url.Values, enough func(taken []T, next *T) bool) (items []T, err error) {
	err = retrying(ctx, func() error {
		ctx, cancel := context.WithTimeout(ctx, sourcePatience)
		defer cancel()
		request, err := http.NewRequestWithContext(ctx, http.MethodGet, s.API()+path+"?"+query.Encode(), nil)
		if err != nil {
			return err
		}
		if request.Header.Set("Accept", "application/json"); s.Token != "" {
			request.Header.Set("Authorization", "Bearer "+s.Token)
		} else {
			request.SetBasicAuth(s.User, s.Password)
		}
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			return err
		}
		defer func() { _ = response.Body.Close() }() // it was only read
		if response.StatusCode != http.StatusOK {
			return &sourceRefusal{path, response.StatusCode}
		}
		if items, err = decodeList(json.NewDecoder(response.Body), enough); err != nil {
			return fmt.Errorf("read Traccar's answer to GET %s: %w", path, err)
		}
		return nil
	})
	return items, err
}

func decodeList[T any](in *json.Decoder, enough func([]T, *T) bool) (items []T, err error) {
	in.UseNumber()
	if start, _ := in.Token(); start != json.Delim('[') {
		return nil, errors.New("it is not a JSON list; is this the address of a Traccar server?")
	}
	for in.More() {
		var item T
		if err := in.Decode(&item); err != nil {
			return nil, err
		} else if enough != nil && enough(items, &item) {
			return items, nil
		}
		items = append(items, item)
	}
	// An answer that is cut between two items must not pass for the whole.
	if _, err := in.Token(); err != nil {
		return nil, io.ErrUnexpectedEOF
	}
	return items, nil
}

// list asks for everyone's, as an administrator may. Older servers refuse that to a plain user, who gets their own.
func list[T any](ctx context.Context, s *Source, path string, query url.Values) ([]T, error) {
	everyones := url.Values{"all": {"true"}}
	maps.Copy(everyones, query)
	items, err := fetch[T](ctx, s, path, everyones, nil)
	if refusal, ok := errors.AsType[*sourceRefusal](err); ok && (refusal.status == http.StatusBadRequest || refusal.status == http.StatusForbidden) {
		return fetch[T](ctx, s, path, query, nil)
	}
	return items, err
}

func byID(name string, id int64) url.Values { return url.Values{name: {strconv.FormatInt(id, 10)}} }
