package rig

import (
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"sync/atomic"
)

// Balance serves on a loopback port, and passes each request to the next of the servers in turn.
func Balance(servers ...*Server) *httptest.Server {
	var turn atomic.Uint64
	return httptest.NewServer(&httputil.ReverseProxy{
		Rewrite: func(r *httputil.ProxyRequest) {
			r.Out.URL.Scheme, r.Out.URL.Host = "http", servers[turn.Add(1)%uint64(len(servers))].Addr
		},
		Transport: httpClient.Transport,
		ErrorHandler: func(w http.ResponseWriter, _ *http.Request, err error) {
			http.Error(w, err.Error(), http.StatusBadGateway)
		},
	})
}
