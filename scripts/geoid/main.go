// Geoid makes domain/geo/egm96.png of egm96_15.gtx, which is in Debian's package proj-data:
//
//	go run ./scripts/geoid < egm96_15.gtx > domain/geo/egm96.png
package main

import (
	"bufio"
	"encoding/binary"
	"image"
	"image/color"
	"image/png"
	"log"
	"math"
	"os"
)

func main() {
	var gtx struct {
		South, West, LatStep, LngStep float64
		Rows, Columns                 int32
		Metres                        [721][1440]float32
	}
	if err := binary.Read(bufio.NewReader(os.Stdin), binary.BigEndian, &gtx); err != nil {
		log.Fatal(err)
	} else if gtx.South != -90 || gtx.West != -180 || gtx.LatStep != 0.25 || gtx.LngStep != 0.25 {
		log.Fatal("this is not a world grid of 15 minutes")
	}
	grid := image.NewGray16(image.Rect(0, 0, int(gtx.Columns), int(gtx.Rows)))
	for y := range gtx.Metres {
		for x, metres := range &gtx.Metres[y] {
			grid.SetGray16(x, y, color.Gray16{Y: uint16(math.Round((float64(metres) + 110) * 100))})
		}
	}
	if err := (&png.Encoder{CompressionLevel: png.BestCompression}).Encode(os.Stdout, grid); err != nil {
		log.Fatal(err)
	}
}
