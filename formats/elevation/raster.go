package elevation

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"

	"github.com/skyledger/skyledger/domain/geo"
)

const (
	// maxWindowCells bounds what is unpacked at once. A degree of 30 m cells in one strip fits.
	maxWindowCells = 16 << 20
	// Heights beyond these are a file's way to say that it has none.
	lowestGroundM, highestGroundM = -500, 9000
)

// raster is the layout of one file: a grid of heights, stored in blocks. It holds none of the heights.
type raster struct {
	width, height           int
	blockWidth, blockHeight int

	// The middle of the first cell, and the size of a cell, in the grid's own coordinates. Rows run from north to south.
	west, north, stepX, stepY float64
	crs                       crs

	sample        sampleType
	order         binary.ByteOrder
	noData        float64 // NaN for none
	scale, offset float64 // from a sample to metres
	ellipsoidal   bool

	// block returns the samples of a block that has so many rows, or nil if the file leaves it out.
	block func(file io.ReaderAt, index, rows int) ([]byte, error)
}

type sampleType struct {
	bytes         int
	signed, float bool
}

func (r *raster) check() error {
	rows, columns := r.blockHeight, r.blockWidth
	if rows%patchCells != 0 {
		rows += patchCells + r.blockHeight
	}
	if columns%patchCells != 0 && columns < r.width {
		columns += patchCells + r.blockWidth
	}
	switch {
	case min(r.width, r.height, r.blockWidth, r.blockHeight) < 1 || max(r.width, r.height, r.blockWidth, r.blockHeight) > 1<<24:
		return errors.New("its size makes no sense")
	case max(r.blockHeight, min(rows, r.height))*columns > maxWindowCells:
		return errors.New("it is stored in pieces too large to read; " + convertHint)
	case !(r.stepX > 0 && r.stepY > 0):
		return errors.New("its rows do not run from north to south; " + convertHint)
	}
	return nil
}

// box bounds the raster on the Earth.
func (r *raster) box() (box geo.Box, err error) {
	const steps = 8
	for i := range (steps + 1) * (steps + 1) {
		column, row := float64(r.width*(i%(steps+1)))/steps-0.5, float64(r.height*(i/(steps+1)))/steps-0.5
		lng, lat := r.crs.toLngLat(r.west+column*r.stepX, r.north-row*r.stepY)
		if !(math.Abs(lng) <= 361 && math.Abs(lat) <= 91) {
			return box, fmt.Errorf("it does not lie on the Earth: it reaches [%v, %v]", lng, lat)
		}
		if place := (geo.Box{West: lng, South: lat, East: lng, North: lat}); i == 0 {
			box = place
		} else {
			box = box.Union(place)
		}
	}
	// An edge may bow between the places that were tried.
	return box.Widen(r.cellM() * float64(max(r.width, r.height)) / 200), nil
}

// cellM is about how large a cell is, from north to south.
func (r *raster) cellM() float64 {
	if r.crs.geographic {
		return r.stepY * 111_200
	}
	return r.stepY
}

// cellAt returns a place in cells, where the middle of the first is 0, 0.
func (r *raster) cellAt(lng, lat float64) (column, row float64, within bool) {
	x, y := r.crs.fromLngLat(lng, lat)
	if r.crs.geographic && x < r.west-r.stepX {
		x += 360 // some grids count from 0 to 360
	}
	column, row = (x-r.west)/r.stepX, (r.north-y)/r.stepY
	return column, row, column >= -0.5 && row >= -0.5 && column <= float64(r.width)-0.5 && row <= float64(r.height)-0.5
}

// window is a part of a raster, in metres. A cell with no height is NaN.
type window struct {
	left, top, width, height int
	metres                   []float32
}

// read unpacks every block that has a part of the patch which begins at a cell.
func (r *raster) read(file io.ReaderAt, left, top int) (*window, error) {
	firstColumn, firstRow := left/r.blockWidth, top/r.blockHeight
	lastColumn, lastRow := (min(left+patchCells, r.width)-1)/r.blockWidth, (min(top+patchCells, r.height)-1)/r.blockHeight
	w := &window{left: firstColumn * r.blockWidth, top: firstRow * r.blockHeight}
	w.width, w.height = min((lastColumn+1)*r.blockWidth, r.width)-w.left, min((lastRow+1)*r.blockHeight, r.height)-w.top
	w.metres = make([]float32, w.width*w.height)
	for row := firstRow; row <= lastRow; row++ {
		for column := firstColumn; column <= lastColumn; column++ {
			x, y := column*r.blockWidth, row*r.blockHeight
			rows, across := min(r.blockHeight, r.height-y), (r.width+r.blockWidth-1)/r.blockWidth
			samples, err := r.block(file, row*across+column, rows)
			if err != nil {
				return nil, err
			}
			for i := range rows {
				line := w.metres[(y+i-w.top)*w.width+x-w.left:][:min(r.blockWidth, r.width-x)]
				for j := range line {
					if line[j] = float32(math.NaN()); samples != nil {
						line[j] = r.metres(samples[(i*r.blockWidth+j)*r.sample.bytes:])
					}
				}
			}
		}
	}
	return w, nil
}

func (r *raster) metres(sample []byte) float32 {
	var value float64
	switch r.sample {
	case sampleType{bytes: 2}:
		value = float64(r.order.Uint16(sample))
	case sampleType{bytes: 2, signed: true}:
		value = float64(int16(r.order.Uint16(sample)))
	case sampleType{bytes: 4, float: true}:
		value = float64(math.Float32frombits(r.order.Uint32(sample)))
	case sampleType{bytes: 8, float: true}:
		value = math.Float64frombits(r.order.Uint64(sample))
	default:
		value = float64(int32(r.order.Uint32(sample)))
	}
	if metres := value*r.scale + r.offset; float32(value) != float32(r.noData) && metres >= lowestGroundM && metres <= highestGroundM {
		return float32(metres)
	}
	return float32(math.NaN())
}

func readAt(file io.ReaderAt, offset int64, size int) ([]byte, error) {
	data := make([]byte, size)
	if _, err := io.ReadFull(io.NewSectionReader(file, offset, int64(size)), data); err != nil {
		return nil, fmt.Errorf("it is cut short or damaged: %w", err)
	}
	return data, nil
}
