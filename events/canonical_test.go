package events

import (
	"encoding/hex"
	"reflect"
	"strings"
	"testing"
)

// Every checkpoint ever signed depends on these bytes.
func TestCanonicalForm(t *testing.T) {
	shown := Record{
		ID: ID{15: 1}, Stream: "user-t/u", Revision: 2, Type: "T", Version: 1, Data: []byte("{}"),
		Origin: &Origin{RecordedAt: Instant(3), Actor: "a", Correlation: ID{15: 4}},
	}
	whole, origin := shown, *shown.Origin
	origin.IdempotencyKey, origin.RequestHash = "k", "h"
	whole.Origin, whole.Secret, whole.Position = &origin, []byte("s"), Position{Commit: 9}

	zeros := strings.Repeat("00", 15)
	plain := "01" + zeros + "01" + zeros + "04" + "08757365722d742f75" + "02" + "0154" + "01" + "06" + "0161" + "027b7d"
	const digest = "480b21733e9f35c80c4ad1ea041ead86064c22b1841b355faaba4ac4d69eb0cd" // SHA-256 of 01 s 01 k 01 h
	for want, r := range map[string]Record{plain: shown, plain + digest: whole} {
		form := r.AppendCanonical(nil)
		if got := hex.EncodeToString(form); got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
		if got, err := ParseCanonical(form); err != nil || !reflect.DeepEqual(got, shown) {
			t.Errorf("parsed %+v, %v; want %+v", got, err, shown)
		}
	}
}
