package readme_test

import (
	"context"
	"encoding/json"
	"testing"

	"github.com/skyledger/skyledger/test/rig"
)

// postOpenAPIExamples does what "Try it out" does in the API reference.
func postOpenAPIExamples(ctx context.Context, t *testing.T, admin rig.Client) {
	var document struct {
		Paths map[string]map[string]struct {
			RequestBody struct {
				Content map[string]struct{ Example json.RawMessage }
			}
		}
	}
	if err := admin.Get(ctx, "/openapi.json", &document); err != nil {
		t.Fatal(err)
	}
	for _, resource := range []string{"tenants", "users", "devices", "fences", "plans", "telemetry"} {
		path := "/api/v1/" + resource
		example := document.Paths[path]["post"].RequestBody.Content["application/json"].Example
		if example == nil {
			t.Errorf("POST %s has no example", path)
		} else if err := admin.Post(ctx, path, example, nil); err != nil {
			t.Error(err)
		}
	}
}
