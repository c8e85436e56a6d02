package evidence

import (
	"archive/zip"
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"time"

	"golang.org/x/mod/sumdb/note"

	"github.com/skyledger/skyledger/events"
	"github.com/skyledger/skyledger/events/merkle"
	"github.com/skyledger/skyledger/internal/signedzip"
)

// Summary describes a bundle that has been verified.
type Summary struct {
	Intact    bool      `json:"intact"`
	Tenant    string    `json:"tenantId"`
	Events    int       `json:"events"`
	LogEvents int64     `json:"logEvents"`
	SignedAt  time.Time `json:"signedAt"`
}

// Verify checks that a bundle is as the key signed it, and that each of its events is in the log of its checkpoint.
func Verify(zipped *zip.Reader, key note.Verifier) (Summary, error) {
	files, err := signedzip.NewReader(zipped)
	if err != nil {
		return Summary{}, err
	}
	names, _, err := files.Trust(key, title)
	if err != nil {
		return Summary{}, err
	}
	kept := map[string]*bytes.Buffer{checkpointFile: {}, eventsFile: {}, proofsFile: {}}
	for _, name := range names {
		to := io.Discard
		if kept[name] != nil {
			to = kept[name]
		}
		if err := files.Copy(name, to); err != nil {
			return Summary{}, err
		}
	}
	checkpoint, err := merkle.OpenCheckpoint(kept[checkpointFile].Bytes(), key)
	if err != nil {
		return Summary{}, err
	}

	summary := Summary{Intact: true, LogEvents: checkpoint.Size, SignedAt: checkpoint.SignedAt}
	shown, proofs := json.NewDecoder(kept[eventsFile]), json.NewDecoder(kept[proofsFile])
	for ; shown.More() || proofs.More(); summary.Events++ {
		var event events.Public
		var proof merkle.Inclusion
		if err := cmp.Or(shown.Decode(&event), proofs.Decode(&proof), checkEvent(&event, &proof, &checkpoint)); err != nil {
			return Summary{}, fmt.Errorf("line %d of %s and %s: %w", summary.Events+1, eventsFile, proofsFile, err)
		}
		summary.Tenant, _ = event.Stream.Split()
	}
	return summary, nil
}

// checkEvent holds even the key's owner to the log: the readable event must be the one that is proved.
func checkEvent(shown *events.Public, proof *merkle.Inclusion, checkpoint *merkle.Checkpoint) error {
	if proof.Check(checkpoint) != nil {
		return errors.New("the event is not in the log of the checkpoint")
	}
	record, err := events.ParseCanonical(proof.Canonical)
	if err != nil {
		return err
	}
	record.Position = shown.Position // which differs between backends, and so is not hashed
	proved, err := record.Public()
	want, wantErr := json.Marshal(proved)
	got, gotErr := json.Marshal(shown)
	if err = errors.Join(err, wantErr, gotErr); err == nil && !bytes.Equal(got, want) {
		err = errors.New("the event that is shown is not the one that is proved")
	}
	return err
}
