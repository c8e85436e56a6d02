// Package servers gives tests the real servers that the SKYLEDGER_TEST_* variables name.
// `make test-stack` starts them and sets the variables; without them, such tests are skipped.
package servers

import (
	"crypto/rand"
	"os"
	"strings"
)

// T is the part of testing.TB that is needed here, so that a TestMain can stand in for a test.
type T interface {
	Helper()
	Cleanup(func())
	Fatalf(format string, args ...any)
	Skipf(format string, args ...any)
}

// URL returns SKYLEDGER_TEST_ followed by name, such as "REDIS", from the environment.
// When that is unset it skips the test, or fails it if SKYLEDGER_TEST_STACK is "required".
func URL(t T, name string) string {
	t.Helper()
	variable := "SKYLEDGER_TEST_" + name
	value := os.Getenv(variable)
	if value == "" {
		if os.Getenv("SKYLEDGER_TEST_STACK") == "required" {
			t.Fatalf("%s is not set, and SKYLEDGER_TEST_STACK requires it", variable)
		}
		t.Skipf("%s is not set: run make test-stack", variable)
	}
	return value
}

// Name returns a fresh name for a database, a key prefix or a topic prefix.
// It holds only lower-case letters and digits, so no server needs it quoted.
func Name() string {
	return "test" + strings.ToLower(rand.Text()[:16])
}
