// Package elevation reads the height of the ground from SRTM and GeoTIFF files.
package elevation

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log/slog"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/cespare/xxhash/v2"

	"github.com/skyledger/skyledger/domain/cow"
	"github.com/skyledger/skyledger/domain/geo"
)

// retryAfter is how long a file is left alone after it could not be read.
const retryAfter = time.Minute

var (
	// Copernicus ships masks and error estimates beside each tile, in the same format.
	companionName = regexp.MustCompile(`_(edm|flm|hem|wbm|ql|ql_abs|num)\.tiff?$`)
	packedName    = regexp.MustCompile(`\.(zip|gz|tar|7z|asc|xyz|dt[012]|img)$`)
)

// Folder is the terrain in a folder of files. It implements geo.Terrain. Where files overlap, the finest that has a height counts.
type Folder struct {
	index   geo.Index[*file]
	count   int
	cache   cache
	reading sync.Mutex // so that only one file is being unpacked at a time
	failure atomic.Pointer[failure]
}

type file struct {
	*raster
	path    string
	number  int32
	version atomic.Int64 // 0 until the file has been read
	failure atomic.Pointer[failure]
}

type failure struct {
	err error
	at  time.Time
}

func (f *failure) recent() bool { return f != nil && time.Since(f.at) < retryAfter }

// Open reads the headers of the files in a folder and beneath it. It keeps up to cacheBytes of their heights in memory.
func Open(dir string, cacheBytes int) (*Folder, error) {
	t, owner := &Folder{cache: cache{patches: map[patchKey]*patch{}, capacity: max(cacheBytes/patchBytes, 4)}}, cow.NewOwner()
	err := fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if hidden := name != "." && err == nil && strings.HasPrefix(entry.Name(), "."); hidden && entry.IsDir() {
			return fs.SkipDir
		} else if err != nil || hidden || entry.IsDir() {
			return err
		}
		path := filepath.Join(dir, name)
		r, box, err := layoutOf(path)
		if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		} else if r != nil {
			t.index.Add(owner, box, &file{raster: r, path: path, number: int32(t.count)})
			t.count++
		}
		return nil
	})
	if err == nil && t.count == 0 {
		err = errors.New("it has no .hgt or .tif file; `skyledger terrain fetch` gets some")
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", dir, err)
	}
	return t, nil
}

// layoutOf returns nil for a file that is not meant to hold heights.
func layoutOf(path string) (r *raster, box geo.Box, err error) {
	name := strings.ToLower(filepath.Base(path))
	extension := filepath.Ext(name)
	if packedName.MatchString(name) {
		return nil, box, errors.New("only .hgt and GeoTIFF files are read; unpack it, or " + convertHint)
	} else if !slices.Contains([]string{".hgt", ".tif", ".tiff"}, extension) || companionName.MatchString(name) {
		return nil, box, nil
	}
	err = withFile(path, func(in io.ReaderAt, size int64) (err error) {
		if extension == ".hgt" {
			r, err = readHGT(name, size)
		} else {
			r, err = readGeoTIFF(in, size)
		}
		return err
	})
	if err == nil {
		err = r.check()
	}
	if err == nil {
		box, err = r.box()
	}
	return r, box, err
}

// CheckGeoTIFF says what is wrong with a file's header, if anything.
func CheckGeoTIFF(path string) error {
	return withFile(path, func(in io.ReaderAt, size int64) error {
		_, err := readGeoTIFF(in, size)
		return err
	})
}

func withFile(path string, use func(in io.ReaderAt, size int64) error) error {
	in, err := os.Open(path)
	if err != nil {
		return err
	}
	info, err := in.Stat()
	if err == nil {
		err = use(in, info.Size())
	}
	return errors.Join(err, in.Close())
}

// Files counts the files that hold heights.
func (t *Folder) Files() int { return t.count }

// Failure returns why a file could not be read within the last minute, or nil.
func (t *Folder) Failure() error {
	if last := t.failure.Load(); last.recent() {
		return last.err
	}
	return nil
}

// At implements geo.Terrain.
func (t *Folder) At(lng, lat float64) (geo.Elevation, bool) {
	var room [8]*file
	files := t.index.Search(geo.Box{West: lng, South: lat, East: lng, North: lat}, room[:0])
	slices.SortFunc(files, func(a, b *file) int {
		return cmp.Or(cmp.Compare(a.cellM(), b.cellM()), cmp.Compare(a.number, b.number))
	})
	for _, f := range files {
		if metres, known := t.heightIn(f, lng, lat); known {
			if f.ellipsoidal {
				metres -= geo.GeoidM(lng, lat)
			}
			return geo.Elevation{M: math.Round(metres*100) / 100, Version: f.version.Load()}, true
		}
	}
	return geo.Elevation{}, false
}

// heightIn interpolates between the four nearest cells. It leaves out those with no height, unless the nearest is one.
func (t *Folder) heightIn(f *file, lng, lat float64) (metres float64, known bool) {
	x, y, within := f.cellAt(lng, lat)
	if !within {
		return 0, false
	}
	x, y = max(0, min(x, float64(f.width-1))), max(0, min(y, float64(f.height-1)))
	var p *patch
	var held patchKey
	sum, weights := 0.0, 0.0
	for corner := range 4 {
		column, row := int(x)+corner%2, int(y)+corner/2
		across, down := 1-math.Abs(x-float64(column)), 1-math.Abs(y-float64(row))
		if across*down <= 0 {
			continue
		}
		if key := (patchKey{f.number, int32(column / patchCells), int32(row / patchCells)}); p == nil || key != held {
			if p, held = t.patch(f, key), key; p == nil {
				return 0, false
			}
		}
		if height, known := p.at(column, row); known {
			sum, weights = sum+height*across*down, weights+across*down
		} else if across >= 0.5 && down >= 0.5 {
			return 0, false
		}
	}
	return sum / weights, true
}

// patch returns nil if the file cannot be read.
func (t *Folder) patch(f *file, key patchKey) *patch {
	if p := t.cache.get(key); p != nil || f.failure.Load().recent() {
		return p
	}
	t.reading.Lock()
	defer t.reading.Unlock()
	if p := t.cache.get(key); p != nil {
		return p
	}
	left, top := int(key.column)*patchCells, int(key.row)*patchCells
	var w *window
	err := withFile(f.path, func(in io.ReaderAt, size int64) (err error) {
		if f.version.Load() == 0 {
			err = f.readVersion(in, size)
		}
		if err == nil {
			w, err = f.read(in, left, top)
		}
		return err
	})
	if err != nil {
		failed := &failure{fmt.Errorf("%s: %w", f.path, err), time.Now()}
		f.failure.Store(failed)
		t.failure.Store(failed)
		slog.Error("could not read the terrain", "error", failed.err)
		return nil
	}
	// The neighbours have been unpacked anyway.
	whole := func(start, from, length, limit int) bool {
		return start >= from && min(start+patchCells, limit) <= from+length
	}
	for y := w.top / patchCells * patchCells; y < w.top+w.height; y += patchCells {
		for x := w.left / patchCells * patchCells; x < w.left+w.width; x += patchCells {
			if whole(x, w.left, w.width, f.width) && whole(y, w.top, w.height, f.height) && (x != left || y != top) {
				t.cache.add(patchKey{f.number, int32(x / patchCells), int32(y / patchCells)}, w.patchAt(x, y))
			}
		}
	}
	p := w.patchAt(left, top)
	t.cache.add(key, p)
	return p
}

// readVersion hashes the file's size and sixteen samples of it, which is as quick for gigabytes as for one tile.
func (f *file) readVersion(in io.ReaderAt, size int64) error {
	const samples, sampleBytes = 16, 16 << 10
	hash := xxhash.NewWithSeed(uint64(size))
	for i := range int64(samples) {
		if _, err := io.Copy(hash, io.NewSectionReader(in, size/samples*i, sampleBytes)); err != nil {
			return err
		}
	}
	f.version.Store(int64(hash.Sum64()%999_999) + 1)
	return nil
}
