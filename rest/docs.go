package rest

import (
	"embed"
	"net/http"

	swagger "github.com/swaggo/files/v2"
)

//go:embed pages
var pages embed.FS

// pagePolicy lets a page load nothing from elsewhere.
const pagePolicy = "default-src 'self'; img-src 'self' data:; style-src 'self' 'unsafe-inline'; frame-ancestors 'none'"

func (api *API) serveDocs() {
	for path, name := range map[string]string{
		"/": "home.html", "/docs": "docs.html", "/setup": "setup.html",
		"/assets/docs.js": "docs.js", "/assets/setup.js": "setup.js", "/assets/page.css": "page.css",
	} {
		api.Get(path, func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Content-Security-Policy", pagePolicy)
			http.ServeFileFS(w, r, pages, "pages/"+name)
		})
	}
	for _, name := range []string{"swagger-ui-bundle.js", "swagger-ui.css"} {
		api.Get("/assets/"+name, func(w http.ResponseWriter, r *http.Request) { http.ServeFileFS(w, r, swagger.FS, name) })
	}
}
