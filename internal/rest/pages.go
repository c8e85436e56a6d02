package rest

import (
	"embed"
	"errors"
	"net/http"
	"strings"

	"github.com/labstack/echo/v4"
	swagger "github.com/swaggo/files/v2"
)

//go:embed pages
var pages embed.FS

// pagePolicy lets a page load nothing from elsewhere.
const pagePolicy = "default-src 'self'; img-src 'self' data:; style-src 'self' 'unsafe-inline'; frame-ancestors 'none'"

func (api *API) serveDocs() {
	for path, name := range map[string]string{
		"/": "home.html", "/docs": "docs.html", "/setup": "setup.html", "/pilot2": "pilot2.html", "/assets/pilot2.js": "pilot2.js",
		"/assets/docs.js": "docs.js", "/assets/setup.js": "setup.js", "/assets/page.css": "page.css",
	} {
		api.Get(path, forReaders(func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Content-Security-Policy", pagePolicy)
			http.ServeFileFS(w, r, pages, "pages/"+name)
		}))
	}
	for _, name := range []string{"swagger-ui-bundle.js", "swagger-ui.css"} {
		api.Get("/assets/"+name, func(w http.ResponseWriter, r *http.Request) { http.ServeFileFS(w, r, swagger.FS, name) })
	}
}

// ServePages has a single-page application take over the home and set-up pages,
// and answer wherever else a browser goes outside the API.
func (api *API) ServePages(page http.HandlerFunc) {
	page = forReaders(page)
	api.Get("/", page)
	api.Get("/setup", page)
	api.echo.HTTPErrorHandler = func(err error, c echo.Context) {
		r := c.Request()
		browsing := r.Method == http.MethodGet && wantsHTML(r)
		if browsing && errors.Is(err, echo.ErrNotFound) && !strings.HasPrefix(r.URL.Path, "/api/") {
			page(c.Response(), r)
		} else {
			answerUnrouted(err, c)
		}
	}
}
