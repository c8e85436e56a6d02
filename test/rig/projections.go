package rig

import (
	"context"
	"fmt"
	"slices"
)

// Projection is the state of one view.
type Projection struct {
	Name       string  `json:"name"`
	State      string  `json:"state"`
	CaughtUp   bool    `json:"caughtUp"`
	LagSeconds float64 `json:"lagSeconds"`
}

// Projections lists the server's views. The client must be an operator.
func (c Client) Projections(ctx context.Context) ([]Projection, error) {
	var list struct {
		Items []Projection `json:"items"`
	}
	err := c.Get(ctx, "/api/v1/projections", &list)
	return list.Items, err
}

// WaitCaughtUp returns once every view is live and holds all that was acknowledged before the call.
// The client must be an operator.
func (c Client) WaitCaughtUp(ctx context.Context) error {
	var behind []Projection
	err := Poll(ctx, func() (bool, error) {
		views, err := c.Projections(ctx)
		if err != nil {
			return false, err
		}
		behind = slices.DeleteFunc(views, func(p Projection) bool { return p.State == "live" && p.CaughtUp })
		return len(views) > 0 && len(behind) == 0, nil
	})
	if err != nil {
		return fmt.Errorf("wait for views %+v: %w", behind, err)
	}
	return nil
}
