package webhooks

import (
	"context"
	"time"
)

// Census counts the active webhooks of all tenants by the state of their delivery, and their dead letters.
func (d *Dispatcher) Census(ctx context.Context) (states map[string]int, deadLetters int, err error) {
	if err := d.Registry.CatchUp(ctx); err != nil {
		return nil, 0, err
	}
	states = map[string]int{}
	for stream := range d.Registry.ActiveWebhooks() {
		p, err := d.recall(ctx, stream)
		if err != nil {
			return nil, 0, err
		}
		webhook := d.Registry.Webhook(stream)
		_, lock := d.Vault.target(stream, &webhook, time.Now())
		states[p.state(lock)]++
		deadLetters += len(webhook.DeadLetters)
	}
	return states, deadLetters, nil
}
