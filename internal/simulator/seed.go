package simulator

import (
	"context"
	"net/http"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
)

const (
	pendingPlans = 3
	// pendingLead puts those plans so far ahead that approving one does not cover a flight of today.
	pendingLead = 24 * time.Hour
)

// seed creates the users, drones and fences, each as the role that would in real life.
func (s *simulation) seed(ctx context.Context) (err error) {
	if s.pilot, err = s.createUser(ctx, "pilot"); err != nil {
		return err
	}
	if s.approver, err = s.createUser(ctx, "approver"); err != nil {
		return err
	}
	if err := s.registerFleet(ctx); err != nil {
		return err
	}
	if err := s.createFences(ctx); err != nil || s.protocol.Vehicles {
		return err
	}
	return s.submitPendingPlans(ctx)
}

func (s *simulation) createUser(ctx context.Context, role string) (client, error) {
	id := s.prefix + role
	var created struct{ Token string }
	if err := s.admin.post(ctx, "/users", object{"id": id, "roles": []string{role}}, &created); err != nil {
		return client{}, err
	}
	s.leftovers = append(s.leftovers, "/users/"+id+"/revoke")
	return s.admin.as(created.Token), nil
}

func (s *simulation) registerFleet(ctx context.Context) error {
	devices := make([]object, len(s.drones))
	for i, d := range s.drones {
		device, identifiers := s.protocol.Device(s.tenant, d.id, s.run, i)
		devices[i] = object{"id": d.id, "kind": d.kind(), "model": "Simulated " + d.kind(), "identifiers": identifiers}
		if s.Protocol != "" {
			s.radios[d] = &radio{protocol: s.protocol, server: s.Server, device: device}
		}
	}
	for batch := range slices.Chunk(devices, maxDrones) {
		if err := s.pilot.post(ctx, "/devices", batch, nil); err != nil {
			return err
		}
	}
	if err := s.issueTokens(ctx); err != nil {
		return err
	}
	approvals, ctx := errgroup.WithContext(ctx)
	approvals.SetLimit(connections)
	for _, d := range s.drones {
		approvals.Go(func() error { return s.approver.post(ctx, "/devices/"+d.id+"/approve", nil, nil) })
	}
	return approvals.Wait()
}

func (s *simulation) issueTokens(ctx context.Context) error {
	if !s.protocol.SignsIn {
		return nil
	}
	for d, radio := range s.radios {
		var grant struct{ Token, TokenID string }
		if err := s.pilot.post(ctx, "/devices/"+d.id+"/tokens", object{"name": "simulator"}, &grant); err != nil {
			return err
		}
		radio.device.Token, s.leftovers = grant.Token, append(s.leftovers, "/devices/"+d.id+"/tokens/"+grant.TokenID+"/revoke")
	}
	return nil
}

// createFences binds only this run's drones, since real ones may fly in the same tenant.
func (s *simulation) createFences(ctx context.Context) error {
	ids := make([]string, s.Drones)
	for i := range ids {
		ids[i] = s.drones[i].id
	}
	for _, f := range s.city.fences() {
		if !s.Demo {
			f.Name = "Simulated " + f.ID
		}
		f.ID, f.DeviceIDs = s.prefix+f.ID, ids
		if err := s.approver.post(ctx, "/fences", f, nil); err != nil {
			return err
		}
		s.leftovers = append(s.leftovers, "/fences/"+f.ID+"/retire")
	}
	return nil
}

// submitPendingPlans leaves some work for whoever tries the API as an approver.
func (s *simulation) submitPendingPlans(ctx context.Context) error {
	for _, d := range s.drones[max(0, s.Drones-pendingPlans):s.Drones] {
		id := d.id + "-tomorrow"
		if _, err := s.submitPlan(ctx, id, d, d.nextRoute(), time.Now().Add(pendingLead)); err != nil {
			return err
		}
		s.leftovers = append(s.leftovers, "/plans/"+id+"/cancel")
	}
	return nil
}

// tidy retires what seed set up. The drones and their history stay, as everything in the log does.
func (s *simulation) tidy(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, windDown)
	defer cancel()
	for _, path := range slices.Backward(s.leftovers) {
		if err := s.admin.post(ctx, path, object{"reason": "The simulation ended."}, nil); unlessOvertaken(err) != nil {
			return err
		}
	}
	return nil
}

// unlessOvertaken forgives a command that came too late: people who try the API may abort a plan or
// retire a fence of the simulation's.
func unlessOvertaken(err error) error {
	if statusOf(err) == http.StatusConflict {
		return nil
	}
	return err
}
