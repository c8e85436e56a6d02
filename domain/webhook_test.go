package domain_test

import (
	"testing"
	"time"

	"github.com/skyledger/skyledger/domain"
	"github.com/skyledger/skyledger/events"
)

func TestWebhook(t *testing.T) {
	type hook = domain.Webhook
	taking := func(types ...string) events.Subscription {
		return events.Subscription{Receiver: "https://ops.example", Types: types}
	}
	id := events.NewID()
	created, retired := &events.WebhookCreated{Subscription: taking("AlertRaised")}, &events.WebhookRetired{}
	dead, arrived := &events.NotificationDeadLettered{Letter: events.Letter{EventID: id}}, &events.NotificationRedelivered{EventID: id}

	run(t, "w", specs[hook]{
		"create":                  {nil, with((*hook).Create, taking("AlertRaised")), created},
		"create twice":            {history{created}, with((*hook).Create, taking()), refused("webhook_exists")},
		"take other events":       {nil, with((*hook).Create, taking("UserCreated")), refused("types")},
		"change when retired":     {history{created, retired}, with((*hook).Change, taking()), refused("webhook_retired")},
		"rotate when retired":     {history{created, retired}, (*hook).RotateSecret, refused("webhook_retired")},
		"redeliver":               {history{created, dead}, with((*hook).Redeliver, id), &events.RedeliveryRequested{EventID: id}},
		"redeliver what has come": {history{created, dead, dead, arrived}, with((*hook).Redeliver, id), refused("dead_letter_not_found")},
	})
}

func TestFormerSecretSignsForADay(t *testing.T) {
	w := fold[domain.Webhook]("w", history{&events.WebhookCreated{}, &events.WebhookSecretRotated{}})
	if end := noon.Add(24 * time.Hour); !w.FormerSecretSigns(end.Add(-tick)) || w.FormerSecretSigns(end) {
		t.Errorf("want the former secret to sign until %v", end)
	}
}
