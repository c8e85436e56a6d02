package readme_test

import (
	"regexp"
	"strings"
	"testing"
)

var (
	codeBlock = regexp.MustCompile("(?s)```.*?```")
	comment   = regexp.MustCompile(`(?m)(^| +)# .*$`)
)

// Only the English commands are run, so the Chinese ones may differ in their comments alone.
func TestBothREADMEsHaveTheSameCommands(t *testing.T) {
	commands := func(page string) string {
		return comment.ReplaceAllString(strings.Join(codeBlock.FindAllString(read(t, page), -1), "\n"), "")
	}
	if english, chinese := commands("../../README.md"), commands("../../README.zh.md"); english == "" || english != chinese {
		t.Errorf("README.md has\n%s\nbut README.zh.md has\n%s", english, chinese)
	}
}
