package rest

import (
	"errors"
	"net/http"
	"strings"

	"github.com/danielgtaylor/huma/v2"
	"github.com/labstack/echo/v4"
)

// ServePages has a single-page application take over the home and set-up pages,
// and answer wherever else a browser goes outside the API.
func (api *API) ServePages(page http.HandlerFunc) {
	api.Get("/", page)
	api.Get("/setup", page)
	api.echo.HTTPErrorHandler = func(err error, c echo.Context) {
		r := c.Request()
		browsing := r.Method == http.MethodGet && strings.Contains(r.Header.Get("Accept"), "text/html")
		if browsing && errors.Is(err, echo.ErrNotFound) && !strings.HasPrefix(r.URL.Path, "/api/") {
			page(c.Response(), r)
		} else {
			answerUnrouted(err, c)
		}
	}
}

// OpenAPI describes the routes added so far.
func (api *API) OpenAPI() *huma.OpenAPI { return api.huma.OpenAPI() }
