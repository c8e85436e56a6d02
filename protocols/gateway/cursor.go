package gateway

import "errors"

// ErrShort is for a body that is shorter than its layout.
var ErrShort = errors.New("a body ends within a field")

// Cursor takes fields off the front of a binary body. Past the end it yields nothing, so Err is checked once.
type Cursor struct {
	Rest []byte
	Err  error
}

// Take returns the next bytes, which share the body's memory.
func (c *Cursor) Take(size int) []byte {
	if size > len(c.Rest) {
		c.Rest, c.Err = nil, ErrShort
		return nil
	}
	field := c.Rest[:size]
	c.Rest = c.Rest[size:]
	return field
}

// Number reads an unsigned, big-endian number of up to four bytes.
func (c *Cursor) Number(size int) int { return int(BigEndian(c.Take(size))) }
