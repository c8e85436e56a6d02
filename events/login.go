package events

import "time"

func init() {
	enrol(UserInvited{}, PasswordSet{}, SignedIn{}, SignedOut{}, PasswordRevoked{}, TilesChanged{})
}

// UserInvited lets whoever holds a code choose the user's password. The code's hash is the record's secret.
type UserInvited struct {
	ExpiresAt time.Time `json:"expiresAt"`
}

// PasswordSet ends the user's invitation and sessions. The password's hash is the record's secret.
type PasswordSet struct{}

// SignedIn opens a session. The hash of its cookie is the record's secret.
type SignedIn struct {
	SessionID string    `json:"sessionId"`
	ExpiresAt time.Time `json:"expiresAt"`
}

// SignedOut ends one session.
type SignedOut struct {
	SessionID string `json:"sessionId"`
}

// PasswordRevoked ends the user's password, invitation and sessions.
type PasswordRevoked struct{ Grounds }

// Tiles is a raster map that the console draws under the airspace.
type Tiles struct {
	URL         string `json:"url,omitempty" maxLength:"2000" doc:"With {z}, {x} and {y}. Every user of the tenant can read it. Without it, the tenant has no tiles."`
	CRS         string `json:"crs,omitempty" enum:"wgs84,gcj02" doc:"What the tiles are drawn in. wgs84 by default."`
	Attribution string `json:"attribution,omitempty" maxLength:"200" doc:"Shown on the map, as plain text."`
}

// TilesChanged replaces a tenant's tiles.
type TilesChanged struct{ Tiles }
