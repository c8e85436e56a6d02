package domain

import "github.com/skyledger/skyledger/events"

// ErrNoDJIApp refuses what needs the tenant's DJI app.
var ErrNoDJIApp = Refuse(NotFound, "dji_app_not_found", "this tenant has no DJI app; an admin sets it in the console, under Settings")

// HasDJIApp reports whether the tenant can license DJI's docks and controllers.
func (t *Tenant) HasDJIApp() bool { return t.DJI.AppID != "" }

// SetDJIApp replaces the tenant's app. The stored key and licence are kept only for the same app.
func (t *Tenant) SetDJIApp(app events.DJIApp, newSecret bool) (events.Event, error) {
	if !newSecret && app.AppID != t.DJI.AppID {
		return nil, InvalidField("appKey", "and license are required for a new app")
	}
	return &events.DJIAppSet{DJIApp: app}, nil
}

// RemoveDJIApp ends the answers to DJI's requests.
func (t *Tenant) RemoveDJIApp(grounds events.Grounds) (events.Event, error) {
	if !t.HasDJIApp() {
		return nil, ErrNoDJIApp
	}
	return &events.DJIAppRemoved{Grounds: grounds}, nil
}
