// Package evidence makes and checks the zip that proves a flight: its events with their proofs, its track and a report.
package evidence

import (
	"archive/zip"
	"context"
	"encoding/json"
	"io"
	"slices"

	"github.com/skyledger/skyledger/events/merkle"
	"github.com/skyledger/skyledger/internal/signedzip"
	"github.com/skyledger/skyledger/readapi/trackfile"
)

const (
	title = "skyledger evidence 1"

	reportFile     = "report.html"
	trackFile      = "track.geojson"
	eventsFile     = "events.ndjson"
	proofsFile     = "proofs.ndjson"
	checkpointFile = "checkpoint.txt"
)

// proofsAtOnce bounds the proofs in memory, each many times the size of its event.
const proofsAtOnce = 2048

// Write writes the bundle of a case whose records have all been sealed.
func Write(ctx context.Context, w io.Writer, c *Case, sealed *merkle.Sealed) error {
	if _, err := sealed.Prove(ctx, c.neighbours); err != nil {
		return err
	}
	archive := signedzip.NewWriter(w, title, zip.Deflate)
	// The proofs come first: nothing is made of events that may have been altered.
	archive.Write(proofsFile, func(out io.Writer) error {
		for records := range slices.Chunk(c.Records, proofsAtOnce) {
			proofs, err := sealed.Prove(ctx, records)
			for i := 0; i < len(proofs) && err == nil; i++ {
				err = json.NewEncoder(out).Encode(&proofs[i])
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
	archive.Write(eventsFile, func(out io.Writer) error {
		for i := range c.Records {
			shown, err := c.Records[i].Public()
			if err == nil {
				err = json.NewEncoder(out).Encode(shown)
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
	archive.Write(trackFile, func(out io.Writer) error {
		return trackfile.GeoJSON.Write(out, trackfile.Track{DeviceID: c.Device.ID, Ground: c.Device.Ground, Points: trackfile.Of(c.Track)})
	})
	archive.Write(reportFile, func(out io.Writer) error { return writeReport(out, c, sealed) })
	archive.Add(checkpointFile, sealed.Note)
	return archive.Close(sealed.Key.Signer)
}
