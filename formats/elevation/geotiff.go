package elevation

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"

	"github.com/klauspost/compress/zlib"
	"github.com/klauspost/compress/zstd"
	"golang.org/x/image/tiff/lzw"
)

// convertHint names a conversion that makes any elevation file readable.
const convertHint = "convert it with: gdalwarp -t_srs EPSG:4326 -r bilinear -ot Float32 -of COG IN OUT.tif"

// The tags of TIFF, GeoTIFF and GDAL that are read.
const (
	widthTag, heightTag, bitsTag, compressionTag, bandsTag = 256, 257, 258, 259, 277
	stripOffsetsTag, stripRowsTag, stripSizesTag           = 273, 278, 279
	tileWidthTag, tileHeightTag                            = 322, 323
	tileOffsetsTag, tileSizesTag                           = 324, 325
	predictorTag, sampleFormatTag                          = 317, 339
	pixelScaleTag, tiePointTag, transformTag, geoKeysTag   = 33550, 33922, 34264, 34735
	metadataTag, noDataTag                                 = 42112, 42113
)

// The GeoTIFF keys that are read.
const rasterTypeKey, geographicKey, projectedKey, verticalKey, verticalUnitKey = 1025, 2048, 3072, 4096, 4099

const uncompressed = 1

var decompressors = map[int]func(io.Reader) (io.ReadCloser, error){
	uncompressed: func(r io.Reader) (io.ReadCloser, error) { return io.NopCloser(r), nil },
	5:            func(r io.Reader) (io.ReadCloser, error) { return lzw.NewReader(r, lzw.MSB, 8), nil },
	8:            zlib.NewReader,
	32946:        zlib.NewReader,
	50000: func(r io.Reader) (io.ReadCloser, error) {
		decoder, err := zstd.NewReader(r, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(64<<20))
		return decoder.IOReadCloser(), err
	},
}

func readGeoTIFF(file io.ReaderAt, size int64) (*raster, error) {
	d, err := readDirectory(file)
	if err != nil {
		return nil, err
	}
	bits, format := d.first(bitsTag, 1), d.first(sampleFormatTag, 1)
	r := &raster{
		width: d.first(widthTag, 0), height: d.first(heightTag, 0), order: d.order,
		sample: sampleType{bytes: bits / 8, signed: format == 2, float: format == 3}, noData: math.NaN(), scale: 1,
	}
	if sizes := map[int][]int{1: {16, 32}, 2: {16, 32}, 3: {32, 64}}; d.err == nil && (d.first(bandsTag, 1) != 1 || !slices.Contains(sizes[format], bits)) {
		return nil, errors.New("it is a picture or a mask, and not one band of heights")
	}
	if noData, err := strconv.ParseFloat(d.text(noDataTag), 64); err == nil {
		r.noData = noData
	}
	err = cmp.Or(r.readUnits(d), r.readPlace(d), r.readBlocks(d, size))
	return r, cmp.Or(d.err, err)
}

// readUnits takes the scale and offset that GDAL stores with whole numbers.
func (r *raster) readUnits(d *directory) error {
	var metadata struct {
		Item []struct {
			Role  string `xml:"role,attr"`
			Value string `xml:",chardata"`
		}
	}
	if text := d.text(metadataTag); text != "" && xml.Unmarshal([]byte(text), &metadata) != nil {
		return errors.New("its GDAL metadata cannot be read; " + convertHint)
	}
	for _, item := range metadata.Item {
		if value, err := strconv.ParseFloat(item.Value, 64); err == nil && item.Role == "scale" {
			r.scale = value
		} else if err == nil && item.Role == "offset" {
			r.offset = value
		}
	}
	return nil
}

func (r *raster) readPlace(d *directory) (err error) {
	keys := map[int]int{}
	for entry := range slices.Chunk(d.all(geoKeysTag), 4) {
		if len(entry) == 4 && entry[1] == 0 {
			keys[int(entry[0])] = int(entry[3])
		}
	}
	switch scale, tie, matrix := d.all(pixelScaleTag), d.all(tiePointTag), d.all(transformTag); {
	case len(scale) >= 2 && len(tie) == 6:
		r.stepX, r.stepY, r.west, r.north = scale[0], scale[1], tie[3]-tie[0]*scale[0], tie[4]+tie[1]*scale[1]
	case len(matrix) == 16 && matrix[1] == 0 && matrix[4] == 0:
		r.stepX, r.stepY, r.west, r.north = matrix[0], -matrix[5], matrix[3], matrix[7]
	default:
		return errors.New("it does not say where it lies, or it is rotated; " + convertHint)
	}
	const pixelIsPoint, wgs84With3D, wgs84Ellipsoid = 2, 4979, 5030
	if keys[rasterTypeKey] != pixelIsPoint {
		r.west, r.north = r.west+r.stepX/2, r.north-r.stepY/2
	}
	r.ellipsoidal = keys[geographicKey] == wgs84With3D || keys[verticalKey] == wgs84With3D || keys[verticalKey] == wgs84Ellipsoid
	const foot, surveyFoot, navd88InFeet, navd88InSurveyFeet = 9002, 9003, 8228, 6360
	if unit, datum := keys[verticalUnitKey], keys[verticalKey]; unit == foot || unit == surveyFoot || datum == navd88InFeet || datum == navd88InSurveyFeet {
		r.scale, r.offset = r.scale*0.3048, r.offset*0.3048
	}
	r.crs, err = crsOf(cmp.Or(keys[projectedKey], keys[geographicKey]))
	return err
}

// blocks reads a TIFF's strips or tiles. It looks their places up as it needs them, since a large file has very many.
type blocks struct {
	offsets, sizes        tag
	order                 binary.ByteOrder
	decompress            func(io.Reader) (io.ReadCloser, error)
	predictor             int
	rowBytes, sampleBytes int
}

func (r *raster) readBlocks(d *directory, size int64) error {
	compression := d.first(compressionTag, uncompressed)
	b := blocks{offsets: d.tags[tileOffsetsTag], sizes: d.tags[tileSizesTag], order: d.order, decompress: decompressors[compression], predictor: d.first(predictorTag, 1)}
	if r.blockWidth, r.blockHeight = d.first(tileWidthTag, 0), d.first(tileHeightTag, 0); r.blockWidth == 0 {
		r.blockWidth, r.blockHeight = r.width, min(d.first(stripRowsTag, r.height), r.height)
		b.offsets, b.sizes = d.tags[stripOffsetsTag], d.tags[stripSizesTag]
	}
	b.rowBytes, b.sampleBytes = r.blockWidth*r.sample.bytes, r.sample.bytes
	if b.decompress == nil || b.predictor < 1 || b.predictor > 3 {
		return fmt.Errorf("its compression, number %d, is none of Deflate, LZW and Zstandard; %s", compression, convertHint)
	}
	for _, index := range []int64{0, b.offsets.count - 1} {
		if offset, length := d.numbers(b.offsets, max(index, 0), 1), d.numbers(b.sizes, max(index, 0), 1); len(offset)+len(length) != 2 || offset[0]+length[0] > float64(size) {
			return errors.New("it is cut short; download it again")
		}
	}
	r.block = b.read
	return nil
}

func (b *blocks) read(file io.ReaderAt, index, rows int) ([]byte, error) {
	d := directory{file: file, order: b.order}
	offset, size := d.numbers(b.offsets, int64(index), 1), d.numbers(b.sizes, int64(index), 1)
	if len(offset)+len(size) != 2 {
		return nil, cmp.Or(d.err, errors.New("it lacks some of its blocks"))
	} else if size[0] == 0 {
		return nil, nil
	}
	in, err := b.decompress(io.NewSectionReader(file, int64(offset[0]), int64(size[0])))
	if err != nil {
		return nil, fmt.Errorf("block %d is damaged: %w", index, err)
	}
	samples := make([]byte, rows*b.rowBytes)
	_, err = io.ReadFull(in, samples)
	if err = errors.Join(err, in.Close()); err != nil {
		return nil, fmt.Errorf("block %d is damaged: %w", index, err)
	}
	for row := range slices.Chunk(samples, b.rowBytes) {
		switch b.predictor {
		case 2:
			b.addSamples(row)
		case 3:
			b.addPlanes(row)
		}
	}
	return samples, nil
}

// addSamples undoes the predictor that stores each sample as its difference from the one before.
func (b *blocks) addSamples(row []byte) {
	for at, o := b.sampleBytes, b.order; at < len(row); at += b.sampleBytes {
		switch here, before := row[at:], row[at-b.sampleBytes:]; b.sampleBytes {
		case 2:
			o.PutUint16(here, o.Uint16(here)+o.Uint16(before))
		case 4:
			o.PutUint32(here, o.Uint32(here)+o.Uint32(before))
		default:
			o.PutUint64(here, o.Uint64(here)+o.Uint64(before))
		}
	}
}

// addPlanes undoes the predictor for floats. That stores the highest bytes of all a row's samples, then the next, each as a difference.
func (b *blocks) addPlanes(row []byte) {
	planes, count := bytes.Clone(row), len(row)/b.sampleBytes
	for i := 1; i < len(planes); i++ {
		planes[i] += planes[i-1]
	}
	for plane := range b.sampleBytes {
		at := plane
		if b.order == binary.LittleEndian {
			at = b.sampleBytes - 1 - plane
		}
		for i, value := range planes[plane*count:][:count] {
			row[i*b.sampleBytes+at] = value
		}
	}
}
