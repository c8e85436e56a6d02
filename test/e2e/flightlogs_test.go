package e2e

var _ = allow(map[string]string{
	"POST /devices/import":                  "admin pilot",
	"POST /devices/{id}/import":             "admin pilot gateway device",
	"PUT /devices/{id}/signing-key":         "admin pilot",
	"POST /devices/{id}/signing-key/remove": "admin pilot",
})
