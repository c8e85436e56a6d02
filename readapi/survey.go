package readapi

import "context"

// Survey says of every view what GET /projections does.
func (r *Reads) Survey(ctx context.Context) []Projection { return r.survey(ctx, r.Views.All()...) }
