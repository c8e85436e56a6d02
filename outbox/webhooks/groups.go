package webhooks

import (
	"slices"

	"github.com/skyledger/skyledger/domain"
	"github.com/skyledger/skyledger/events"
	"github.com/skyledger/skyledger/outbox/notify"
)

// inGroups reports whether a notification concerns any of a webhook's groups. One that cannot be read may, so it is parked.
func (d *Dispatcher) inGroups(webhook *domain.Webhook, n *notify.Notification) bool {
	return len(webhook.Groups) == 0 || n.Unreadable != nil || slices.ContainsFunc(webhook.Groups, func(group events.Group) bool {
		return n.InSight(d.Registry.State(n.TenantID), domain.Sight{Group: group, Overseer: true})
	})
}

// concealed returns a notification with no mention of plans that the webhook's groups may not see.
func (d *Dispatcher) concealed(webhook *domain.Webhook, n *notify.Notification) (*notify.Notification, error) {
	if len(webhook.Groups) == 0 || !events.NotifiedKinds.Has(n.Stream.Kind()) {
		return n, nil
	}
	fromAll := func(hides func(domain.Hidden) bool) bool {
		return !slices.ContainsFunc(webhook.Groups, func(group events.Group) bool {
			return !hides(d.Registry.Hidden(&domain.Caller{Tenant: n.TenantID, Group: group, Roles: domain.Overseers}))
		})
	}
	return n.Without(domain.Hidden{
		Plan:     func(id string) bool { return fromAll(func(h domain.Hidden) bool { return h.Plan(id) }) },
		Aircraft: func(id string) bool { return fromAll(func(h domain.Hidden) bool { return h.Aircraft(id) }) },
	})
}
