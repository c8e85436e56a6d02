package domain

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"time"

	"github.com/skyledger/skyledger/events"
)

// Device is a drone, a vehicle or a piece of equipment.
type Device struct {
	Meta
	Kind   events.DeviceClass `json:"kind"`
	Status Status             `json:"status"`
	events.DeviceProfile
	Decision *Decision `json:"decision,omitempty"`
	// SuspendedIn is the group of whoever suspended it.
	SuspendedIn    events.Group `json:"suspendedIn,omitempty"`
	Block          *Decision    `json:"block,omitempty"`
	BlockedSources []string     `json:"blockedSources,omitempty"`
	Keyring
	Signing
}

// Grounded reports whether the device has lost the right to fly.
func (d *Device) Grounded() bool { return d.Status == Suspended || d.Status == Retired }

// Shut reports whether the device's points are refused.
func (d *Device) Shut() bool { return d.Block != nil || d.Status == Retired }

// ShutRefusal is the answer to such a point.
func (d *Device) ShutRefusal() *Refusal {
	if d.Status == Retired {
		return Refuse(Conflict, "device_retired", "device %q is retired, so its points are refused", d.ID)
	}
	return Refuse(Conflict, "device_blocked", "device %q is blocked, so its points are refused", d.ID)
}

// RefusalOf is the answer to a point from a source, or nil if the point is let in.
func (d *Device) RefusalOf(source string) *Refusal {
	if d.Shut() {
		return d.ShutRefusal()
	} else if slices.Contains(d.BlockedSources, source) {
		return Refuse(Conflict, "source_blocked", "source %q of device %q is blocked, so its points are refused", source, d.ID)
	}
	return nil
}

// FlownBy reports whether a user owns the device or is one of its pilots.
func (d *Device) FlownBy(userID string) bool {
	return d.OwnerID == userID || slices.Contains(d.PilotIDs, userID)
}

// RelayedBy reports whether a dock or a controller may report for the device. One that has left for another branch may not.
func (d *Device) RelayedBy(gateway *Device) bool {
	return slices.Contains(d.GatewayIDs, gateway.ID) && (gateway.Group.Contains(d.Group) || d.Group.Contains(gateway.Group))
}

// Register adds the device. It needs approval unless an admin registers it.
func (d *Device) Register(by *Caller, kind events.DeviceClass, profile events.DeviceProfile) (events.Event, error) {
	profile.OwnerID = cmp.Or(profile.OwnerID, by.UserID)
	return unless(&events.DeviceRegistered{Kind: kind, DeviceProfile: withAltRef(kind, profile), Approved: by.Is(events.Admin)},
		checkProfile(&profile),
		by.checkActsFor(profile.OwnerID, "not_owner", "only an admin may register a device for someone else"),
		checkNew("device", d.Meta))
}

// Backdating says that some dated fields have had their values since an earlier time.
type Backdating struct {
	From   time.Time // zero if nothing is backdated
	Fields []string  // besides those that change
}

// Change replaces the profile. Heights decide what alerts are raised, so once the device has been vetted its owner cannot move them.
// Stays reports whether a user still acts on the device afterwards; the tokens that others have issued end.
func (d *Device) Change(by *Caller, profile events.DeviceProfile, back Backdating, stays func(userID string) bool) (events.Event, error) {
	profile.OwnerID = cmp.Or(profile.OwnerID, d.OwnerID)
	profile = withAltRef(d.Kind, profile)
	vetted := d.Status != Pending && !by.Is(events.Admin)
	if vetted && (profile.AltRef != d.AltRef || !events.SameHeight(profile.Ground, d.Ground) || !profile.Identifiers.Same(&d.Identifiers) ||
		profile.JT808 != d.JT808 || profile.GT06 != d.GT06) {
		return nil, Refuse(Forbidden, "device_vetted", "once a device is approved, only an admin may change its altRef, ground, identifiers, jt808 or gt06")
	}
	e := &events.DeviceChanged{DeviceProfile: profile}
	for _, token := range d.Tokens {
		if profile.OwnerID != d.OwnerID || profile.Group != d.Group && !stays(token.IssuedBy) {
			e.RevokedTokens = append(e.RevokedTokens, token.ID)
		}
	}
	undated := d.backdate(by, e, back)
	if profile.OwnerID != d.OwnerID {
		d.endSecrets(e)
	}
	return unless(e, d.CheckManagedBy(by), d.checkInService("changed"), undated, checkProfile(&profile))
}

// endSecrets ends what else the former owner could report with: the signing key and the phone's id.
func (d *Device) endSecrets(e *events.DeviceChanged) {
	if d.Signs {
		e.RevokedTokens = append(e.RevokedTokens, signingKeyID)
	}
	if e.Identifiers.OsmAnd == d.Identifiers.OsmAnd {
		e.Identifiers.OsmAnd = ""
	}
}

func (d *Device) backdate(by *Caller, e *events.DeviceChanged, back Backdating) error {
	if back.From.IsZero() {
		return nil
	} else if !by.Is(events.Admin) {
		return Refuse(Forbidden, "role_required", "only an admin may backdate a change")
	}
	changed := new(AssignmentOf(&d.DeviceProfile)).Differences(new(AssignmentOf(&e.DeviceProfile)))
	e.From, e.Backdated = back.From, slices.Compact(slices.Sorted(slices.Values(append(changed, back.Fields...))))
	if len(e.Backdated) == 0 {
		return InvalidField("from", "needs ownerId, groupId, pilotIds or identifiers")
	}
	return nil
}

func (d *Device) checkInService(action string) error {
	return checkStatus("device", d.Meta, d.Status, action, Pending, Active, Suspended)
}

// IssueToken gives the device another token.
func (d *Device) IssueToken(id, name string) (events.Event, error) {
	if err := d.checkInService("given a token"); err != nil {
		return nil, err
	}
	return d.Keyring.IssueToken(id, name)
}

// CheckManagedBy refuses anyone but the owner and admins.
func (d *Device) CheckManagedBy(by *Caller) error {
	return by.checkActsFor(d.OwnerID, "not_owner", "only the device's owner or an admin may do this")
}

// Approve lets a pending or suspended device operate.
func (d *Device) Approve(by *Caller, grounds events.Grounds) (events.Event, error) {
	return unless(&events.DeviceApproved{Grounds: grounds}, d.checkMayLift(by), checkStatus("device", d.Meta, d.Status, "approved", Pending, Suspended))
}

// checkMayLift keeps a company from undoing the authority's suspension, whether by approving the device or by registering it anew.
func (d *Device) checkMayLift(by *Caller) error {
	if d.Status == Suspended && by.Group != d.SuspendedIn && d.SuspendedIn.Contains(by.Group) {
		return Refuse(Forbidden, "suspended_above", "device %q was suspended from above your group, and only there can that be undone", d.ID)
	}
	return nil
}

// Suspend grounds the device. One that is suspended already can be suspended again from higher up, so that its group cannot lift that.
func (d *Device) Suspend(by *Caller, grounds events.Grounds) (events.Event, error) {
	status := d.Status
	if status == Suspended && by.Group != d.SuspendedIn && by.Group.Contains(d.SuspendedIn) {
		status = Active
	}
	return unless(&events.DeviceSuspended{Grounds: grounds, Authority: by.Group}, checkStatus("device", d.Meta, status, "suspended", Pending, Active))
}

// Retire takes the device out of service for good.
func (d *Device) Retire(by *Caller, grounds events.Grounds) (events.Event, error) {
	return unless(&events.DeviceRetired{Grounds: grounds}, d.CheckManagedBy(by), d.checkMayLift(by), d.checkInService("retired"))
}

// mostBlockedSources is twice as many as a device's reports tell apart.
const mostBlockedSources = 64

// SetBlocked has the points of the device, or of one of its sources, refused or let in again. It returns nil if they already are.
func (d *Device) SetBlocked(blocked bool, source *string, grounds events.Grounds) (events.Event, error) {
	switch {
	case blocked == (source == nil && d.Block != nil || source != nil && slices.Contains(d.BlockedSources, *source)):
		return nil, nil
	case blocked && source != nil && len(d.BlockedSources) >= mostBlockedSources:
		return nil, InvalidField("source", "a device can have %d sources blocked; block the device instead", mostBlockedSources)
	case blocked:
		return unless(&events.DeviceBlocked{Grounds: grounds, Source: source}, d.checkInService("blocked"))
	}
	return unless(&events.DeviceUnblocked{Grounds: grounds, Source: source}, d.checkInService("unblocked"))
}

// Evolve implements Aggregate.
func (d *Device) Evolve(e events.Event, r *events.Record) {
	d.advance(r)
	switch e := e.(type) {
	case *events.DeviceRegistered:
		d.Kind, d.DeviceProfile, d.Status = e.Kind, e.DeviceProfile, Pending
		if e.Approved {
			d.Status = Active
		}
	case *events.DeviceChanged:
		d.DeviceProfile = e.DeviceProfile
		for _, id := range e.RevokedTokens {
			d.evolveTokens(&events.TokenRevoked{TokenID: id}, r)
		}
		if slices.Contains(e.RevokedTokens, signingKeyID) {
			d.Signing = Signing{Signs: true, KeyEnded: true}
		}
	case *events.DeviceApproved:
		d.Status, d.Decision, d.SuspendedIn = Active, decisionIn(r, e.Grounds), ""
	case *events.DeviceSuspended:
		d.Status, d.Decision, d.SuspendedIn = Suspended, decisionIn(r, e.Grounds), e.Authority
	case *events.DeviceRetired:
		d.Status, d.Decision, d.Identifiers, d.Tokens = Retired, decisionIn(r, e.Grounds), events.Identifiers{}, nil
	case *events.DeviceBlocked:
		if e.Source == nil {
			d.Block = decisionIn(r, e.Grounds)
		} else {
			d.BlockedSources = append(slices.Clip(d.BlockedSources), *e.Source)
		}
	case *events.DeviceUnblocked:
		if e.Source == nil {
			d.Block = nil
		} else {
			d.BlockedSources = slices.DeleteFunc(slices.Clone(d.BlockedSources), func(source string) bool { return source == *e.Source })
		}
	case *events.DeviceSigningKeySet:
		d.Signing = Signing{SealedKey: string(r.Secret), Signs: true}
	case *events.DeviceSigningKeyRemoved:
		d.Signing = Signing{}
	default:
		d.evolveTokens(e, r)
	}
}

func withAltRef(kind events.DeviceClass, profile events.DeviceProfile) events.DeviceProfile {
	usual := events.AMSL
	if kind == events.Drone {
		usual = events.Takeoff
	}
	profile.AltRef = cmp.Or(profile.AltRef, usual)
	return profile
}

var boxNumber = regexp.MustCompile(`^[0-9a-fA-F]{1,20}$`)

func checkProfile(profile *events.DeviceProfile) error {
	for i, id := range profile.Identifiers.Others {
		if (id.Scheme == events.JT808Number || id.Scheme == events.IMEI) && !boxNumber.MatchString(id.Value) {
			return InvalidField(fmt.Sprintf("identifiers.others[%d].value", i), "must be up to 20 digits")
		}
	}
	return checkGround(profile.Ground)
}

func checkGround(ground *events.Height) error {
	if ground != nil && ground.Ref != events.AMSL && ground.Ref != events.WGS84 {
		return InvalidField("ground.ref", "must be amsl or wgs84")
	}
	return nil
}

// IdentifierTaken refuses an identifier that another device bears, without saying whose that is.
func IdentifierTaken(id events.Identifier) error {
	refusal := Refuse(Conflict, "identifier_taken", "another device has %s", id.Value)
	if refusal.Field = "identifiers." + string(id.Scheme); id.Scheme == events.MAVLinkID {
		refusal.Detail += "; leave the system id out, and give this one a signing key or a mavlinkPort"
	}
	return refusal
}
