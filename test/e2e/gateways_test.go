package e2e

func init() {
	allow(map[string]string{
		"GET /gateways":                           "operator",
		"GET /phone-setup":                        anyUser,
		"GET /gateways/bad-frames":                "operator",
		"GET /gateways/unknown-senders":           "operator",
		"POST /gateways/unknown-senders/register": "operator",
	})
}
