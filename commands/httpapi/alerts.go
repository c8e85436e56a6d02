package httpapi

import (
	"github.com/skyledger/skyledger/commands"
	"github.com/skyledger/skyledger/events"
	"github.com/skyledger/skyledger/internal/rest/resource"
)

func (r routes) alerts() {
	alert := showing(resource.AlertOf)
	command(r, post("acknowledgeAlert", "/alerts/{id}/acknowledge", "Take an alert on", events.Dispatcher), alert,
		func(c *Call, body resource.Grounds) commands.AcknowledgeAlert {
			return commands.AcknowledgeAlert{AlertID: c.id, Reason: body.Reason}
		})
	command(r, post("confirmAlert", "/alerts/{id}/confirm", "Confirm, as the device's pilot, that you have seen an alert", events.Pilot), alert,
		func(c *Call, body resource.Grounds) commands.ConfirmAlert {
			return commands.ConfirmAlert{AlertID: c.id, Reason: body.Reason}
		})
	command(r, post("dismissAlert", "/alerts/{id}/dismiss", "Say that an alert needs no action", events.Dispatcher), alert,
		func(c *Call, body resource.Grounds) commands.DismissAlert {
			return commands.DismissAlert{AlertID: c.id, Reason: body.Reason}
		})
}
