package main

import (
	"context"
	"encoding/json"
	"errors"
	"os"
)

type openAPICommand struct{}

// Run is called by kong. The routes describe themselves as they are wired, so it opens a node, which never listens.
func (openAPICommand) Run(ctx context.Context) error {
	return withThrowaway(func(server *serveCommand) error {
		n, err := openNode(ctx, server)
		if err != nil {
			return err
		}
		return errors.Join(json.NewEncoder(os.Stdout).Encode(n.api.OpenAPI()), n.close())
	})
}
