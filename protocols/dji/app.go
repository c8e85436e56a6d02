package dji

import (
	"encoding/json"

	"github.com/skyledger/skyledger/domain"
	"github.com/skyledger/skyledger/events"
	"github.com/skyledger/skyledger/internal/seal"
)

var errKeyLost = domain.Refuse(domain.Conflict, "secret_key_required", "this node's secret key does not open the DJI app's key; restore the secret key, or set the app again")

// Secret is the part of an app that is stored encrypted.
type Secret struct {
	AppKey  string `json:"appKey"`
	License string `json:"license"`
}

// App is all that a dock or a controller needs to check its licence.
type App struct {
	events.DJIApp
	Secret
}

func secretOwner(tenant string) string {
	return string(events.TenantKind.Stream(tenant, tenant)) + "/dji"
}

// Seal encrypts the secret for one tenant.
func (s Secret) Seal(key *seal.Key, tenant string) ([]byte, error) {
	plain, _ := json.Marshal(s) // text always encodes
	return key.Seal(plain, secretOwner(tenant))
}

// AppOf decrypts a tenant's app.
func AppOf(t *domain.Tenant, key *seal.Key) (App, error) {
	if !t.HasDJIApp() {
		return App{}, domain.ErrNoDJIApp
	}
	app := App{DJIApp: t.DJI}
	if plain, err := key.Open(t.SealedDJISecret, secretOwner(t.ID)); err != nil || json.Unmarshal(plain, &app.Secret) != nil {
		return App{}, errKeyLost
	}
	return app, nil
}
