package geo

import (
	"bytes"
	_ "embed"
	"image"
	"image/png"
	"math"
	"sync"
)

// egm96PNG is the EGM96 geoid of the US National Geospatial-Intelligence Agency and NASA, which is in the public domain.
// scripts/geoid makes it. It has a pixel for every 15 minutes from 90° S, 180° W, in centimetres above -110 m.
//
//go:embed egm96.png
var egm96PNG []byte

var egm96 = sync.OnceValue(func() *image.Gray16 {
	grid, err := png.Decode(bytes.NewReader(egm96PNG))
	if err != nil {
		panic(err)
	}
	return grid.(*image.Gray16)
})

// GeoidM is the height of sea level above the WGS84 ellipsoid, to the centimetre.
func GeoidM(lng, lat float64) float64 {
	const perDegree, columns, lastRow = 4, 1440, 720
	x, y := (lng+540)*perDegree, (lat+90)*perDegree
	column, row, grid := int(x), min(int(y), lastRow-1), egm96()
	along := func(row int) float64 {
		west, east := float64(grid.Gray16At(column%columns, row).Y), float64(grid.Gray16At((column+1)%columns, row).Y)
		return west + (east-west)*(x-float64(column))
	}
	south, north := along(row), along(row+1)
	return math.Round(south+(north-south)*(y-float64(row))-11_000) / 100
}
