package rest

import "encoding/json"

// SetExample gives a POST route that has been added a JSON body to show, in place of one made up from its schema.
func (api *API) SetExample(path, body string) {
	api.huma.OpenAPI().Paths[Prefix+path].Post.RequestBody.Content["application/json"].Example = json.RawMessage(body)
}
