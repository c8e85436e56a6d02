package mavlink

import (
	"fmt"
	"slices"
	"sync"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/skyledger/skyledger/domain"
	"github.com/skyledger/skyledger/domain/airspace"
	"github.com/skyledger/skyledger/events"
	"github.com/skyledger/skyledger/internal/seal"
	"github.com/skyledger/skyledger/protocols/gateway"
	"github.com/skyledger/skyledger/registry"
)

const (
	maxLinks = 100_000
	// Trying a key takes one hash. All searches share 500,000 a second, and a link may have 20,000 that find nothing.
	trialCost, vainTrialCost = 2 * time.Microsecond, 50 * time.Microsecond
	// Reading the keys again takes at most this share of the time. While every frame finds its key, it is done once a second.
	scanShare, scanEvery = 20, time.Second
)

var errSharedKey = fmt.Errorf("%w: several devices have this signing key, and no system id to tell them apart", gateway.ErrDenied)

// keyring finds the devices that only their signing key tells apart. A frame does not name its key, so each is tried,
// and a link remembers those that have fitted.
type keyring struct {
	registry *registry.Registry
	secrets  *seal.Key

	mu        sync.Mutex
	tenants   map[string]tenantKeys
	all       []*signer
	links     *lru.Cache[linkID, *link]
	scannedAt time.Time
	scanTook  time.Duration
	trials    allowance
}

type tenantKeys struct {
	state   *airspace.State
	signers map[string]*signer // by device
}

type signer struct {
	registry.Sender
	name   string // as TENANT/ID
	sealed string
	key    Key
	shared bool // another has the same key
	gone   bool
}

type linkID struct {
	remote         string
	system, number byte
}

type link struct {
	signers    []*signer
	vainTrials allowance
}

// allowance is the time until which work is paid for. It saves up one second, and may go into debt.
type allowance struct{ paidUntil time.Time }

func (a *allowance) spent(now time.Time) bool { return a.paidUntil.After(now) }

func (a *allowance) spend(cost time.Duration, now time.Time) {
	if earliest := now.Add(-time.Second); a.paidUntil.Before(earliest) {
		a.paidUntil = earliest
	}
	a.paidUntil = a.paidUntil.Add(cost)
}

func newKeyring(reg *registry.Registry, secrets *seal.Key) *keyring {
	links, _ := lru.New[linkID, *link](maxLinks) // it fails only for a size that is not positive
	return &keyring{registry: reg, secrets: secrets, tenants: map[string]tenantKeys{}, links: links}
}

// knownByKey leaves out a device with a system id or a port, so that a fleet which shares one key is still told apart by those.
func knownByKey(d *airspace.DeviceState) bool {
	return d.SealedKey != "" && d.Status != domain.Retired && d.Identifiers.MAVLink == "" && d.Identifiers.MAVLinkPort == ""
}

// find returns the device whose key has signed a frame, or nil if it is none of these.
func (k *keyring) find(remote string, f *Frame, now time.Time) (*signer, error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.scan(now, scanEvery)
	id := linkID{remote, f.System, f.Raw[len(f.Raw)-signatureSize]}
	l, seen := k.links.Get(id)
	if !seen {
		l = new(link)
	}
	l.signers = slices.DeleteFunc(l.signers, func(s *signer) bool { return s.gone })
	if found := k.match(l.signers, f); found != nil {
		return found.unlessShared()
	}

	if k.scan(now, 0); len(k.all) == 0 {
		return nil, nil
	} else if k.trials.spent(now) || l.vainTrials.spent(now) {
		// Where no key has ever fitted, the fault that is listed should be the key, and not the rate.
		if seen && len(l.signers) == 0 {
			return nil, nil
		}
		return nil, gateway.ErrLimited
	}
	k.links.Add(id, l)
	k.trials.spend(trialCost*time.Duration(len(k.all)), now)
	found := k.match(k.all, f)
	if found == nil {
		l.vainTrials.spend(vainTrialCost*time.Duration(len(k.all)), now)
		return nil, nil
	}
	l.signers = append(l.signers, found)
	return found.unlessShared()
}

// match checks the device again, since it may have changed after the last scan.
func (k *keyring) match(signers []*signer, f *Frame) *signer {
	for _, s := range signers {
		if s.key.verify(f) == nil {
			if d := k.registry.State(s.Tenant).DeviceState(s.DeviceID); knownByKey(d) && d.SealedKey == s.sealed {
				return s
			}
		}
	}
	return nil
}

func (s *signer) unlessShared() (*signer, error) {
	if s.shared {
		return nil, errSharedKey
	}
	return s, nil
}

// scan reads the keys of the tenants that have changed, unless that was done too recently.
func (k *keyring) scan(now time.Time, every time.Duration) {
	if now.Sub(k.scannedAt) < max(every, scanShare*k.scanTook) {
		return
	}
	began, changed := time.Now(), false
	for _, tenant := range k.registry.Tenants() {
		if a := k.registry.State(tenant); a != k.tenants[tenant].state {
			changed = k.scanTenant(tenant, a) || changed
		}
	}
	if changed {
		k.all = nil
		holders := map[Key]*signer{}
		for _, keys := range k.tenants {
			for _, s := range keys.signers {
				first := holders[s.key]
				if s.shared = first != nil; s.shared {
					first.shared = true
				}
				holders[s.key], k.all = s, append(k.all, s)
			}
		}
	}
	k.scannedAt, k.scanTook = now, time.Since(began)
}

func (k *keyring) scanTenant(tenant string, a *airspace.State) (changed bool) {
	before, signers := k.tenants[tenant].signers, map[string]*signer{}
	for d := range a.Fleet.Values() {
		if !knownByKey(d) || a.Tenant.Status != domain.Active {
			continue
		}
		if kept := before[d.ID]; kept != nil && kept.sealed == d.SealedKey {
			signers[d.ID] = kept
		} else if key := openKey(k.secrets, events.DeviceKind.Stream(tenant, d.ID), d.SealedKey); key != nil {
			sender := registry.Sender{Tenant: tenant, DeviceID: d.ID}
			signers[d.ID], changed = &signer{Sender: sender, name: tenant + "/" + d.ID, sealed: d.SealedKey, key: *key}, true
		}
	}
	for id, s := range before {
		if signers[id] != s {
			s.gone, changed = true, true
		}
	}
	k.tenants[tenant] = tenantKeys{a, signers}
	return changed
}
