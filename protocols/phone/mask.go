package phone

import (
	"regexp"
	"strings"
)

const mask = "***"

var idInJSON = regexp.MustCompile(`("(?:device_id|topic)"\s*:\s*)(?:"(?:[^"\\]|\\.)*"|[\d.]+)`)

// withoutID masks the phone's id in a frame, since auditors and evidence show frames.
func withoutID(frame string) string {
	ends := "&"
	if strings.HasPrefix(strings.TrimSpace(frame), "{") {
		// Client 9 repeats its id in a query, inside a text.
		frame, ends = idInJSON.ReplaceAllString(frame, `$1"`+mask+`"`), `&"`
	}
	var masked strings.Builder
	masked.Grow(len(frame) + len(mask))
	for {
		before, rest, paired := strings.Cut(frame, "=")
		if masked.WriteString(before); !paired {
			return masked.String()
		}
		masked.WriteByte('=')
		if frame = rest; isIDField(before[strings.LastIndexAny(before, `&"`)+1:]) {
			masked.WriteString(mask)
			if frame = ""; strings.ContainsAny(rest, ends) {
				frame = rest[strings.IndexAny(rest, ends):]
			}
		}
	}
}

func isIDField(name string) bool {
	name = strings.TrimSpace(unescape(name))
	return strings.EqualFold(name, "id") || strings.EqualFold(name, "deviceid")
}
