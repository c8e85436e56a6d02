package servers

import (
	"context"
	"os"
	"strings"

	"github.com/skyledger/skyledger/test/esdbstandin"
)

// ESDB returns the URL of an empty log: under a fresh prefix of the EventStoreDB that
// SKYLEDGER_TEST_ESDB names, or else on a stand-in that lasts as long as the test.
func ESDB(t T) string {
	t.Helper()
	serverURL := os.Getenv("SKYLEDGER_TEST_ESDB")
	if serverURL == "" {
		standIn, err := esdbstandin.Start(esdbstandin.Options{})
		if err != nil {
			t.Fatalf("%v", err)
		}
		t.Cleanup(func() { must(t, "stop the stand-in", func(context.Context) error { return standIn.Close() }) })
		serverURL = standIn.URL()
	}
	if strings.Contains(serverURL, "?") {
		return serverURL + "&prefix=" + Name()
	}
	return serverURL + "?prefix=" + Name()
}
