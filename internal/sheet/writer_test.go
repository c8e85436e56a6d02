package sheet

import (
	"strings"
	"testing"
	"time"
)

func TestTextStaysText(t *testing.T) {
	var out strings.Builder
	w := NewWriter(&out, "名称", "=b")
	for _, row := range [][]any{{"=1+1", -1.5}, {" @SUM(A1)", int64(-2)}, {"a,\"b\"", nil}, {"'x", time.Unix(0, 5e6).UTC()}, {true, 1e21}} {
		if err := w.Row(row...); err != nil {
			t.Fatal(err)
		}
	}
	want := "\uFEFF名称,'=b\r\n'=1+1,-1.5\r\n' @SUM(A1),-2\r\n\"a,\"\"b\"\"\",\r\n''x,1970-01-01T00:00:00.005Z\r\ntrue,1000000000000000000000\r\n"
	if err := w.Flush(); err != nil || out.String() != want {
		t.Errorf("got %q, %v; want %q", out.String(), err, want)
	}
}
