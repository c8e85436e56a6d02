package e2e

var _ = allow(map[string]string{
	"GET /gateways":                           "operator",
	"GET /gateways/bad-frames":                "operator",
	"GET /gateways/unknown-senders":           "operator",
	"POST /gateways/unknown-senders/register": "operator",
})
