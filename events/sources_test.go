package events

import "testing"

func TestGoldenSources(t *testing.T) {
	holdToGolden(t, "sources", &SourcesRanked{map[string]int{"jt808": 10, "手机": -1}})
}
