package events

// The bounds of a point, whatever brings it.
const (
	MinHeightM = -12_000
	MaxHeightM = 100_000
	// EarliestTime is in 1973. Epoch seconds stay below it for millennia.
	EarliestTime = 1e11
)

// ChooseAlt makes one of a point's heights its alt, unless it has one: that above the given datum, or else the first.
func (p *Point) ChooseAlt(preferred Datum) {
	heights := p.Present & Heights
	if p.Alt != 0 || heights == 0 {
		return
	}
	if p.Alt, _ = preferred.Reading(); p.Alt == 0 || !p.Has(p.Alt) {
		p.Alt = heights.Next()
	}
}
