package projections

import (
	"context"
	"fmt"
	"slices"

	"github.com/skyledger/skyledger/events"
)

// Slice returns part i, of count, of a view that is split by device. Each part is a view of its own,
// and view makes one under any name. The count is in the name, so changing it starts every part afresh.
func Slice[G Generation](name string, i, count int, view func(name string) View[G]) View[G] {
	if count == 1 {
		return view(name)
	}
	name = fmt.Sprintf("%s-%dof%d", name, i+1, count)
	part := view(name)
	part.Name, part.Keeps = name, func(stream events.Stream) bool { return stream.Shard(count) == i }
	return part
}

// Sliced is all the parts of a view, of which there may be just one. It implements Handle.
type Sliced[G Generation] struct {
	Whole string
	Parts []Source[G]
}

// For returns the part that holds a stream.
func (s *Sliced[G]) For(stream events.Stream) Source[G] { return s.Parts[stream.Shard(len(s.Parts))] }

// Name implements Handle.
func (s *Sliced[G]) Name() string { return s.Whole }

// Await implements Handle.
func (s *Sliced[G]) Await(ctx context.Context, position events.Position) error {
	return s.each(func(part Source[G]) error { return part.Await(ctx, position) })
}

// Rebuild implements Handle.
func (s *Sliced[G]) Rebuild(ctx context.Context) error {
	return s.each(func(part Source[G]) error { return part.Rebuild(ctx) })
}

func (s *Sliced[G]) each(do func(Source[G]) error) error {
	for _, part := range s.Parts {
		if err := do(part); err != nil {
			return err
		}
	}
	return nil
}

// Status implements Handle, with the worst of every part.
func (s *Sliced[G]) Status(ctx context.Context) Status {
	whole := s.Parts[0].Status(ctx)
	for _, part := range s.Parts[1:] {
		status := part.Status(ctx)
		if status.State == Stalled || whole.State == Live {
			whole.State, whole.Error = status.State, status.Error
		}
		if status.Position.Before(whole.Position) {
			whole.Position = status.Position
		}
		if status.Rebuilt != nil && (whole.Rebuilt == nil || status.Rebuilt.Before(*whole.Rebuilt)) {
			whole.Rebuilt = status.Rebuilt
		}
		whole.Generation, whole.Parked = min(whole.Generation, status.Generation), slices.Concat(whole.Parked, status.Parked)
	}
	return whole
}
