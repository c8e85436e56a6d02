package phone

import (
	"errors"

	"github.com/go-faster/jx"
)

// No app nests what we read more deeply, or under a longer name.
const maxDepth, maxPathBytes = 3, 256

var errJSON = errors.New("the body is not one JSON object")

// leaf is a number, a text or a flag in a JSON message, under its dotted path.
type leaf struct {
	path, value string
	isText      bool
}

// readJSON gathers a message's leaves, since only all of them tell which app has sent it.
func (d *draft) readJSON(body []byte) error {
	in := jx.GetDecoder()
	defer jx.PutDecoder(in)
	in.ResetBytes(body)
	if d.readObject(in, "", 1) != nil || in.Next() != jx.Invalid {
		return errJSON
	}
	return nil
}

func (d *draft) readObject(in *jx.Decoder, prefix string, depth int) error {
	return in.ObjBytes(func(in *jx.Decoder, name []byte) error {
		switch path, next := prefix+string(name), in.Next(); {
		case len(path) > maxPathBytes:
		case next == jx.Object && depth < maxDepth:
			return d.readObject(in, path+".", depth+1)
		case next == jx.String:
			value, err := in.Str()
			if path == "_type" {
				d.kind = value
			} else if value != "" {
				d.leaves = append(d.leaves, leaf{path, value, true})
			}
			return err
		case next == jx.Number, next == jx.Bool:
			value, err := in.Raw()
			d.leaves = append(d.leaves, leaf{path, string(value), false})
			return err
		}
		return in.Skip()
	})
}
