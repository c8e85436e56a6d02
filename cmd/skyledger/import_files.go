package main

import (
	"archive/zip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// logEndings tell logs from the photos and videos beside them. The console has the same list.
var logEndings = strings.Fields(".ulg .ulog .ulge .bin .tlog .srt .nmea .nma .gps .log .txt .gpx .kml .kmz .geojson .json .ndjson .jsonl .csv .tsv .xlsx")

// logFile is a file on disk or in a zip.
type logFile struct {
	name string
	size int64
	open func() (io.ReadCloser, error)
}

// logFiles is what some files, folders and zips hold.
type logFiles struct {
	logs     []logFile
	others   []string
	archives []*zip.ReadCloser
}

// gather takes a file that is named itself whatever its ending.
func (l *logFiles) gather(paths []string) error {
	for _, path := range paths {
		info, err := os.Stat(path)
		if err == nil && info.IsDir() {
			err = l.addFolder(path)
		} else if err == nil {
			err = l.addFile(path, info.Size())
		}
		if err != nil {
			return err
		}
	}
	if len(l.logs) == 0 {
		return errors.New("no file there is named as a log, with one of the endings " + strings.Join(logEndings, " "))
	}
	return nil
}

func (l *logFiles) addFolder(folder string) error {
	return fs.WalkDir(os.DirFS(folder), ".", func(name string, entry fs.DirEntry, err error) error {
		path := filepath.Join(folder, name)
		switch {
		case name != "." && isHidden(name) && entry.IsDir():
			return fs.SkipDir
		case err != nil:
			return fmt.Errorf("%s: %w", folder, err)
		case entry.IsDir() || !isZip(name) && !l.takes(name, path) || isHidden(name):
			return nil
		}
		info, err := os.Stat(path)
		if err != nil {
			return err
		}
		return l.addFile(path, info.Size())
	})
}

func (l *logFiles) addFile(path string, size int64) error {
	if !isZip(path) {
		l.logs = append(l.logs, logFile{path, size, func() (io.ReadCloser, error) { return os.Open(path) }})
		return nil
	}
	archive, err := zip.OpenReader(path)
	if err != nil {
		// It fails in its turn, and the other files go on.
		l.logs = append(l.logs, logFile{path, 0, func() (io.ReadCloser, error) { return nil, err }})
		return nil
	}
	l.archives = append(l.archives, archive)
	slices.SortStableFunc(archive.File, func(a, b *zip.File) int { return strings.Compare(a.Name, b.Name) })
	for _, entry := range archive.File {
		if name := path + "/" + entry.Name; !entry.FileInfo().IsDir() && l.takes(entry.Name, name) {
			l.logs = append(l.logs, logFile{name, int64(entry.UncompressedSize64), entry.Open})
		}
	}
	return nil
}

// takes reports whether a name within a folder or a zip is that of a log, and notes any other that is not hidden.
func (l *logFiles) takes(name, path string) bool {
	if isHidden(name) {
		return false
	}
	if !slices.Contains(logEndings, strings.ToLower(filepath.Ext(name))) || strings.EqualFold(filepath.Base(name), "LASTLOG.TXT") { // ArduPilot's counter
		l.others = append(l.others, path)
		return false
	}
	return true
}

func isZip(name string) bool { return strings.EqualFold(filepath.Ext(name), ".zip") }

func isHidden(name string) bool {
	return slices.ContainsFunc(strings.Split(name, "/"), func(part string) bool { return strings.HasPrefix(part, ".") && strings.Trim(part, ".") != "" })
}

func (l *logFiles) close() {
	for _, archive := range l.archives {
		_ = archive.Close() // it was only read
	}
}
