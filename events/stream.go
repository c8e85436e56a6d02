package events

import (
	"strings"

	"github.com/cespare/xxhash/v2"
)

// Kind is the type of aggregate that a stream belongs to. The numbers are stored.
type Kind uint8

// The kinds of stream.
const (
	TenantKind Kind = iota + 1
	UserKind
	DeviceKind
	FenceKind
	PlanKind
	AirspaceKind
	AlertKind
	WebhookKind
	RuleKind
	OperationKind
	TelemetryKind // stays the last: the backends size their tables by it
)

var kindNames = [...]string{"", "tenant", "user", "device", "fence", "plan", "airspace", "alert", "webhook", "rule", "operation", "telemetry"}

func (k Kind) String() string { return kindNames[k] }

// Stream names the stream of one aggregate of this kind.
func (k Kind) Stream(tenant, id string) Stream { return Stream(kindNames[k] + "-" + tenant + "/" + id) }

// Kinds is a set of kinds.
type Kinds uint32

// The sets of kinds that readers commonly ask for.
const (
	AllKinds      Kinds = 1<<len(kindNames) - 2
	BusinessKinds       = AllKinds &^ (1 << TelemetryKind)
)

// KindsOf returns the set of the given kinds.
func KindsOf(kinds ...Kind) Kinds {
	var set Kinds
	for _, kind := range kinds {
		set |= 1 << kind
	}
	return set
}

// Has reports whether kind is in the set.
func (s Kinds) Has(kind Kind) bool { return s&(1<<kind) != 0 }

// List returns the members of the set.
func (s Kinds) List() []Kind {
	var kinds []Kind
	for kind := range Kind(len(kindNames)) {
		if s.Has(kind) {
			kinds = append(kinds, kind)
		}
	}
	return kinds
}

// Stream is a stream's name: kind-tenant/id. Ids never hold a slash.
type Stream string

// Kind returns the stream's kind, or 0 for a name that is not ours.
func (s Stream) Kind() Kind {
	// Backwards, since nearly every event is telemetry.
	for kind := TelemetryKind; kind > 0; kind-- {
		if name := kindNames[kind]; len(s) > len(name) && s[len(name)] == '-' && string(s[:len(name)]) == name {
			return kind
		}
	}
	return 0
}

// Split returns the tenant and the aggregate's id.
func (s Stream) Split() (tenant, id string) {
	_, path, _ := strings.Cut(string(s), "-")
	tenant, id, _ = strings.Cut(path, "/")
	return tenant, id
}

// Shard spreads streams evenly over count partitions or slices. Stored views depend on its results.
func (s Stream) Shard(count int) int { return int(xxhash.Sum64String(string(s)) % uint64(count)) }
