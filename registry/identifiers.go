package registry

import (
	"github.com/skyledger/skyledger/events"
)

// Sender is the device that an identifier names.
type Sender struct{ Tenant, DeviceID string }

// Identify finds the device of an identifier whose scheme routes frames. It reads only memory.
func (r *Registry) Identify(scheme events.Scheme, value string) (Sender, bool) {
	r.mu.RLock()
	defer r.mu.RUnlock()
	if craft := r.bearers.Of("", scheme.Identifier(value)); craft != nil {
		return Sender{craft.Authority.Tenant.ID, craft.ID}, true
	}
	return Sender{}, false
}
