package e2e

import (
	"net/http"
	"regexp"
	"strings"
	"testing"
)

// fetch reads a page with no token.
func fetch(t *testing.T, path string) answer {
	t.Helper()
	visitor := common.host(t).as("")
	response, err := visitor.client.Do(patiently(t), http.MethodGet, path, nil)
	must(t, err)
	page := visitor.answerTo(http.MethodGet, path, response)
	if page.Status != http.StatusOK {
		t.Fatalf("%s; want status 200", page)
	}
	return page
}

func TestProbesNeedNoToken(t *testing.T) {
	t.Parallel()
	fetch(t, "/healthz")
	fetch(t, "/readyz")
}

func TestDocumentationNeedsNoOtherHost(t *testing.T) {
	t.Parallel()
	outside := regexp.MustCompile(`(https?:|")//[^\s"]+`)
	for _, path := range []string{"/openapi.json", "/docs", "/setup", "/"} {
		same(t, "outside URLs in "+path, outside.FindAllString(string(fetch(t, path).Body), -1), nil)
	}

	docs := fetch(t, "/docs")
	assets := regexp.MustCompile(`(?:src|href)="(/[^"]+)"`).FindAllSubmatch(docs.Body, -1)
	if len(assets) == 0 {
		t.Fatalf("%s; want it to load its scripts", docs)
	}
	for _, asset := range assets {
		fetch(t, string(asset[1]))
	}
	// Whatever those scripts mention, the browser will not fetch it.
	firstRule, _, _ := strings.Cut(docs.Header.Get("Content-Security-Policy"), ";")
	same(t, "policy", firstRule, "default-src 'self'")
}
