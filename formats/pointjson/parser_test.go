package pointjson

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
)

func TestFieldsAreThoseThatTheReaderKnows(t *testing.T) {
	for name := range Fields {
		member := fmt.Sprintf(`%q:[]`, name)
		if group, inner, nested := strings.Cut(name, "."); nested {
			member = fmt.Sprintf(`%q:{%q:[]}`, group, inner)
		}
		if _, _, fault := new(Parser).Parse([]byte(`{` + member + `,"ts":1700000000000}`)); fault == nil || fault.Field != name {
			t.Errorf("%s is not a field: an array in it gave %v", name, fault)
		}
	}

	source, err := os.ReadFile("point.go")
	if err != nil {
		t.Fatal(err)
	}
	for _, names := range regexp.MustCompile(`case "(.*)":`).FindAllSubmatch(source, -1) {
		for name := range strings.SplitSeq(string(names[1]), `", "`) {
			if Fields[name] == 0 && !slices.Contains([]string{"loc", "heights", "attitude", "metrics", "aircraftId", "crewed"}, name) {
				t.Errorf("Fields lacks %s", name)
			}
		}
	}
}
