package e2e

var _ = allow(map[string]string{"GET /health": "operator"})
