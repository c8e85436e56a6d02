package elevation

import (
	"bytes"
	"encoding/binary"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/skyledger/skyledger/domain/geo"
)

func open(t *testing.T, dir string, cacheBytes int) *Folder {
	folder, err := Open(dir, cacheBytes)
	if err != nil {
		t.Fatal(err)
	}
	return folder
}

func folderOf(t *testing.T, files map[string][]byte) string {
	dir := t.TempDir()
	for name, content := range files {
		if err := os.WriteFile(filepath.Join(dir, name), content, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func read(t testing.TB, path ...string) []byte {
	content, err := os.ReadFile(filepath.Join(path...))
	if err != nil {
		t.Fatal(err)
	}
	return content
}

// GDAL wrote each file: a slope of 30 m cells that rises 2 m a column and 3 m a row, with PROJ's idea of the place at 430 m.
// So each metre of error is some 10 m on the map.
func TestFilesAsSurveysPublishThem(t *testing.T) {
	folder := open(t, "testdata", 1<<20)
	for name, at := range map[string][2]float64{
		"float-tiles": {10, 1}, "lzw-utm": {9, 51}, "big-endian-britain": {-1.5, 53}, "zstd-swiss": {8.5, 47.4}, "scaled-france": {2.3, 48.8},
		"usa": {-121.2, 38.7}, "new-zealand": {175.5, -40.5}, "poland": {22.5, 52.2}, "europe": {-5.1, 42.6},
	} {
		if got, known := folder.At(at[0], at[1]); !known || math.Abs(got.M-430) > 0.5 || got.Version == 0 {
			t.Errorf("%s: got %+v, known %v", name, got, known)
		}
	}
	// This lies between four patches, and between four blocks.
	if got, _ := folder.At(10-2.5/3600, 1+2.5/3600); got.M != 417.5 {
		t.Errorf("between cells: got %v", got.M)
	}
	if _, known := folder.At(10.1, 1); known {
		t.Error("it has a height beyond its files")
	}
}

func tile(cells int, height func(column, row int) int16) (content []byte) {
	for i := range cells * cells {
		content = binary.BigEndian.AppendUint16(content, uint16(height(i%cells, i/cells)))
	}
	return content
}

func TestTheFinestFileWithAHeightCounts(t *testing.T) {
	folder := open(t, folderOf(t, map[string][]byte{
		"s02w003.hgt": tile(101, func(int, int) int16 { return 7 }),
		"S02W003.SRTMGL3.hgt": tile(1201, func(column, row int) int16 {
			if column == 600 {
				return math.MinInt16
			}
			return int16(column + row)
		}),
		"README.txt": nil, "._S02W003.hgt": nil, "Copernicus_DSM_10_S02_00_W003_00_HEM.tif": nil,
	}), 0)
	// The cache has room for four patches, so each of these is read anew.
	for range 2 {
		for at, want := range map[[2]float64]float64{{-3, -1}: 0, {-2, -2}: 2400, {-2.75, -1.5}: 900, {-2.5, -1.5}: 7, {-2.5 + 0.75/1200, -1.5}: 1201} {
			if got, known := folder.At(at[0], at[1]); !known || got.M != want {
				t.Errorf("at %v: got %v, want %v", at, got.M, want)
			}
		}
	}
	if len(folder.cache.patches) > 4 {
		t.Errorf("it keeps %d patches", len(folder.cache.patches))
	}
}

func TestBadFilesAreNamed(t *testing.T) {
	tiff := read(t, "testdata", "float-tiles.tif")
	for name, c := range map[string]struct {
		content []byte
		want    string
	}{
		"N00E010.hgt":     {make([]byte, 1000), "no whole tile"},
		"hills.hgt":       {tile(101, func(int, int) int16 { return 0 }), "south-west corner"},
		"N00E010.hgt.zip": {nil, "unpack it"},
		"short.tif":       {tiff[:len(tiff)-10], "cut short"},
		"page.tif":        {[]byte("<html>Access denied</html>"), "not a TIFF"},
		"dutch.tif":       {bytes.Replace(read(t, "testdata", "poland.tif"), []byte{1, 0, 0x84, 0x08}, []byte{1, 0, 0x40, 0x71}, 1), "EPSG:28992"},
		"notes.txt":       {nil, "no .hgt or .tif"},
	} {
		if _, err := Open(folderOf(t, map[string][]byte{name: c.content}), 0); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v, want %q", name, err, c.want)
		}
	}
}

func TestAFileThatFailsLaterIsReported(t *testing.T) {
	dir := folderOf(t, map[string][]byte{"a.tif": read(t, "testdata", "float-tiles.tif")})
	folder := open(t, dir, 0)
	if err := os.Truncate(filepath.Join(dir, "a.tif"), 300); err != nil {
		t.Fatal(err)
	}
	if _, known := folder.At(10, 1); known || folder.Failure() == nil {
		t.Errorf("known %v, with the failure %v", known, folder.Failure())
	}
}

func TestRealTiles(t *testing.T) {
	samples := os.Getenv("SKYLEDGER_TEST_SAMPLES")
	if samples == "" {
		t.Skip("SKYLEDGER_TEST_SAMPLES is not set")
	}
	gabon := func(more float64) [][3]float64 {
		return [][3]float64{{10.25, 0.75, 337 + more}, {10.5, 0.5, 651 + more}, {10.7, 0.3, 555 + more}}
	}
	for name, places := range map[string][][3]float64{
		"N00E010.hgt": gabon(0), "N00E010_cog.tif": gabon(0), "N00E010_float.tif": gabon(0.25),
		"eudem.tif": {{-2.5557, 47.9348, 97.46}, {3.3260, 46.8699, 223.26}, {0.1211, 44.5817, 70.03}, {-5.0907, 42.5749, 951.38}, {1.7302, 42.2292, 1393.71}},
	} {
		folder := open(t, folderOf(t, map[string][]byte{name: read(t, samples, "terrain", name)}), 1<<20)
		for _, p := range places {
			if got, known := folder.At(p[0], p[1]); !known || math.Abs(got.M-p[2]) > 0.011 && (name != "eudem.tif" || math.Abs(got.M-p[2]) > 0.5) {
				t.Errorf("%s at %v: got %v", name, p, got.M)
			}
		}
	}
}

func TestCopernicusTiles(t *testing.T) {
	box, _ := geo.BoxOfEdges([]float64{179.5, -0.5, -179, 0})
	if got, want := CopernicusTiles(box), []string{"Copernicus_DSM_COG_10_S01_00_E179_00_DEM", "Copernicus_DSM_COG_10_S01_00_W180_00_DEM"}; !slices.Equal(got, want) {
		t.Errorf("got %v", got)
	}
}

func FuzzGeoTIFF(f *testing.F) {
	names, _ := filepath.Glob("testdata/*.tif")
	for _, name := range names {
		f.Add(read(f, name))
	}
	f.Fuzz(func(t *testing.T, content []byte) {
		file := bytes.NewReader(content)
		r, err := readGeoTIFF(file, file.Size())
		if err != nil || r.check() != nil {
			return
		} else if _, err := r.box(); err != nil {
			return
		}
		left, top := (r.width-1)/patchCells*patchCells, (r.height-1)/patchCells*patchCells
		if w, err := r.read(file, left, top); err == nil {
			if metres, known := w.patchAt(left, top).at(left, top); known && !(metres >= lowestGroundM && metres <= highestGroundM+1) {
				t.Errorf("the ground is at %v m", metres)
			}
		}
	})
}
