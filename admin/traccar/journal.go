package traccar

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"sync"
	"time"
)

// progress is how far one device's history has come.
type progress struct {
	Device int64     `json:"device"`
	Next   time.Time `json:"next"` // all earlier positions have been sent
	tally
}

type tally struct {
	Read     int `json:"read"`
	Fixes    int `json:"fixes"`
	Accepted int `json:"accepted"`
	// Fault is the first reason why a position is missing.
	Fault string `json:"fault,omitempty"`
}

// Journal keeps progress in a file, a line at a time. A line that is lost only costs sending those points again.
type Journal struct {
	mu      sync.Mutex
	file    *os.File
	devices map[int64]progress
}

// OpenJournal refuses the file of another move. Its first line says which move it is of.
func OpenJournal(path, move string) (*Journal, error) {
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return nil, err
	}
	j := &Journal{file: file, devices: map[int64]progress{}}
	text, err := io.ReadAll(file)
	switch first, lines, _ := bytes.Cut(text, []byte("\n")); {
	case err != nil:
	case len(text) == 0:
		_, err = file.WriteString(move + "\n")
	case string(first) != move:
		err = fmt.Errorf("%s is the journal of another move, %.200q; name another file", path, first)
	default:
		for line := range bytes.Lines(lines) {
			if p := (progress{}); json.Unmarshal(line, &p) == nil {
				j.devices[p.Device] = p
			}
		}
		_, err = file.WriteString("\n") // in case the last line was cut short
	}
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return j, nil
}

// Close closes the file.
func (j *Journal) Close() error { return j.file.Close() }

func (j *Journal) get(device int64) (p progress, begun bool) {
	j.mu.Lock()
	defer j.mu.Unlock()
	p, begun = j.devices[device]
	return p, begun
}

func (j *Journal) put(p progress) error {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.devices[p.Device] = p
	return json.NewEncoder(j.file).Encode(p)
}
