package gb32960

import (
	"errors"
	"fmt"
	"strings"

	"github.com/skyledger/skyledger/protocols/gateway"
)

const timeSize = 6

// packCodeSize is fixed since 2025.
const packCodeSize = 24

var errTime = errors.New("a body's time is not a date")

// cursor reads the fields that many bodies have.
type cursor struct{ gateway.Cursor }

func cursorOf(body []byte) cursor { return cursor{gateway.Cursor{Rest: body}} }

func (c *cursor) time() int64 {
	stamp := c.Take(timeSize)
	if c.Err != nil {
		return 0
	}
	stated, valid := gateway.Timestamp([timeSize]byte(stamp), gateway.Beijing)
	if !valid {
		c.Err = errTime
	}
	return stated
}

// visit is how every login and logout begins. Its time is only echoed: a vehicle may need to log in to set its clock.
func (c *cursor) visit() (serial int) {
	c.Take(timeSize)
	return c.Number(2)
}

type login struct {
	serial int
	iccid  string
	packs  []string // the codes of the battery packs
}

func readLogin(edition Edition, body []byte) (login, error) {
	c := cursorOf(body)
	l := login{serial: c.visit(), iccid: text(c.Take(20))}
	count, size := 0, packCodeSize
	if edition == Of2016 {
		count, size = c.Number(1), c.Number(1)
	} else {
		for _, packs := range c.Take(c.Number(1)) { // of each battery management system
			count += int(packs)
		}
	}
	for ; count > 0 && size > 0 && c.Err == nil; count-- {
		l.packs = append(l.packs, text(c.Take(size)))
	}
	return l, c.Err
}

func (l login) String() string {
	return fmt.Sprintf("login %d, ICCID %s, packs %s", l.serial, l.iccid, strings.Join(l.packs, " "))
}

func readPlatformLogin(body []byte) (user, password string, err error) {
	c := cursorOf(body)
	c.visit()
	user, password = text(c.Take(12)), text(c.Take(20))
	return user, password, c.Err
}

func checkLogout(body []byte) error {
	c := cursorOf(body)
	c.visit()
	return c.Err
}
