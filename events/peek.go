package events

// IsType reports whether this release knows a type of event by that name.
func IsType(name string) bool { return catalogue[name] != nil }

// EachTime visits the device time of each point in r, with e as scratch. A lone point is not decoded any further.
func (e *PointsRecorded) EachTime(r *Record, visit func(time int64)) error {
	in, err := e.decodeProgress(r)
	if err == nil && in.Count() == 1 {
		in.Uint() // the point's header
		if time := e.Received + in.Int(); in.Err() == nil {
			visit(time)
			return nil
		}
	}
	if err := e.Decode(r); err != nil {
		return err
	}
	for i := range e.Points {
		visit(e.Points[i].Time)
	}
	return nil
}

// Found returns the incident of any event that carries a finding.
func (f *Finding) Found() *Incident { return &f.Incident }
