// Package backup saves a running server's embedded log with its keys, and restores it. Views are left to rebuild.
package backup

import (
	"archive/zip"
	"errors"
	"io"
	"os"
	"path"
	"path/filepath"

	"github.com/skyledger/skyledger/events/merkle"
	"github.com/skyledger/skyledger/events/pebblelog"
	"github.com/skyledger/skyledger/internal/signedzip"
)

// The names in a backup, which are those in a data folder.
const (
	LogFolder      = "log"
	SecretFile     = "secret.key"
	CheckpointFile = "checkpoint"
)

const (
	title = "skyledger backup 1"
	// draftFolder holds the snapshots of backups under way.
	draftFolder = "backup.tmp"
)

// Snapshot is a log held still, to be written out and closed.
type Snapshot struct {
	Bytes int64 // of the log's files

	dir    string
	files  []os.DirEntry
	sealed *merkle.Sealed
	secret string
}

// Sweep removes the snapshots that a crash has left in a data folder.
func Sweep(dataDir string) error { return os.RemoveAll(filepath.Join(dataDir, draftFolder)) }

// Take makes a snapshot of a log, which holds at least what has been sealed.
func Take(log *pebblelog.Log, dataDir string, sealed *merkle.Sealed, secret string) (*Snapshot, error) {
	drafts := filepath.Join(dataDir, draftFolder)
	if err := os.MkdirAll(drafts, 0o700); err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp(drafts, "")
	if err != nil {
		return nil, err
	}
	s := &Snapshot{dir: dir, sealed: sealed, secret: secret}
	if err := s.fill(log); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

func (s *Snapshot) fill(log *pebblelog.Log) (err error) {
	if err := log.Snapshot(filepath.Join(s.dir, LogFolder)); err != nil {
		return err
	}
	s.files, err = os.ReadDir(filepath.Join(s.dir, LogFolder))
	for _, file := range s.files {
		info, err := file.Info()
		if err != nil {
			return err
		}
		s.Bytes += info.Size()
	}
	return err
}

// Write writes the backup, a signed zip. The log's tables are compressed already.
func (s *Snapshot) Write(w io.Writer) error {
	archive := signedzip.NewWriter(w, title, zip.Store)
	archive.Add(CheckpointFile, s.sealed.Note)
	archive.Add(SecretFile, []byte(s.secret+"\n"))
	for _, entry := range s.files {
		archive.Write(path.Join(LogFolder, entry.Name()), func(out io.Writer) error {
			file, err := os.Open(filepath.Join(s.dir, LogFolder, entry.Name()))
			if err != nil {
				return err
			}
			_, err = io.Copy(out, file)
			return errors.Join(err, file.Close())
		})
	}
	return archive.Close(s.sealed.Key.Signer)
}

// Close frees the snapshot's files.
func (s *Snapshot) Close() error { return os.RemoveAll(s.dir) }
