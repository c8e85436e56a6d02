package events

func init() { enrol(SourcesRanked{}) }

// SourcesRanked replaces the trust that a tenant puts in the sources of its devices' points.
type SourcesRanked struct {
	Priorities map[string]int `json:"priorities" doc:"By the source's name. Higher wins, and a source that is left out has 0."`
}
