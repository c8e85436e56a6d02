package node

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/url"
	"strings"
	"time"

	"github.com/skyledger/skyledger/commands/httpapi/utm"
	"github.com/skyledger/skyledger/commands/process"
	"github.com/skyledger/skyledger/commands/telemetry/intake"
	"github.com/skyledger/skyledger/commands/telemetry/recorder"
	"github.com/skyledger/skyledger/domain"
	"github.com/skyledger/skyledger/outbox/webhooks"
	"github.com/skyledger/skyledger/protocols/astm"
	"github.com/skyledger/skyledger/protocols/netrid"
)

// approvalPatience is how long a node waits for another to finish with the DSS.
const approvalPatience = astm.DSSTimeout + 5*time.Second

// utmFlags is the flags of the exchange with other providers. They are the same on every node that has the role api.
type utmFlags struct {
	UTMDSS     string   `group:"Other providers" name:"utm-dss" placeholder:"URL" help:"Share the sky with other providers through this DSS, by ASTM F3548-21 and F3411-22a."`
	UTMAuth    string   `group:"Other providers" name:"utm-auth" placeholder:"URL" help:"The authority's token endpoint, as https://CLIENT:SECRET@HOST/PATH. Set it by its variable."`
	UTMKeys    string   `group:"Other providers" name:"utm-keys" placeholder:"URL|FILE" help:"The keys that sign its tokens: a JWK set's URL, or a PEM file. /.well-known/jwks.json on its host by default."`
	UTMBaseURL string   `group:"Other providers" name:"utm-base-url" placeholder:"URL" help:"Where other providers reach this installation."`
	UTMTenants []string `group:"Other providers" name:"utm-tenants" default:"default" placeholder:"ID" help:"The tenants that take part (${default})."`
	UTMTesting bool     `group:"Other providers" name:"utm-testing" help:"Let InterUSS's test suite plan and fly in those tenants. Never in production."`
}

func (f *utmFlags) checkUTMFlags() error {
	if f.UTMDSS == "" {
		if f.UTMTesting || cmp.Or(f.UTMAuth, f.UTMKeys, f.UTMBaseURL) != "" {
			return errors.New("the --utm-* flags need --utm-dss")
		}
		return nil
	}
	for _, s := range []Setting{{"utm-dss", f.UTMDSS}, {"utm-auth", f.UTMAuth}, {"utm-base-url", f.UTMBaseURL}} {
		u, err := url.Parse(s.Value)
		if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "" {
			return fmt.Errorf("--%s must be an http:// or https:// URL", s.Flag)
		} else if s.Flag != "utm-auth" && (u.User != nil || strings.ContainsAny(s.Value, "?#")) {
			return fmt.Errorf("--%s may have no user, query or fragment", s.Flag)
		}
	}
	for _, tenant := range f.UTMTenants {
		if err := domain.CheckID("--utm-tenants", tenant); err != nil {
			return err
		}
	}
	return nil
}

// openUTM wires the exchange with other providers.
func (n *node) openUTM(ctx context.Context) error {
	if n.UTMDSS == "" || !n.HasRole(RoleAPI) {
		return nil
	}
	auth, _ := url.Parse(n.UTMAuth) // both have been checked
	base, _ := url.Parse(n.UTMBaseURL)
	verifier, err := astm.NewVerifier(cmp.Or(n.UTMKeys, auth.Scheme+"://"+auth.Host+"/.well-known/jwks.json"), base.Hostname())
	if err != nil {
		return fmt.Errorf("--utm-keys: %w", err)
	}
	tokens, peers, points := astm.NewTokens(auth), webhooks.Guard(n.WebhookAllow).Client(), intake.New(n.registry, n.sink)
	n.write.Exchanges, n.reads.ExchangeURLs = map[string]*astm.Client{}, map[string]string{}
	for _, tenant := range n.UTMTenants {
		if n.write.Exchanges[tenant] != nil {
			continue
		}
		client := &astm.Client{DSS: n.UTMDSS, URL: strings.TrimSuffix(n.UTMBaseURL, "/") + utm.Path(tenant), Tokens: tokens, Peers: peers}
		n.write.Exchanges[tenant], n.reads.ExchangeURLs[tenant] = client, client.URL
		routes := &utm.Routes{Tenant: tenant, Executor: n.write, Registry: n.registry, Verifier: verifier, RemoteID: netrid.New(client, tenant, n.registry, &n.reads)}
		if routes.Route(n.api); n.UTMTesting {
			slog.Warn("InterUSS's test interfaces are open", "tenant", tenant)
			utm.Testing{Routes: routes, Version: n.version, Log: n.log, Intake: points}.Route(ctx)
		}
		n.runExchange(tenant, routes.RemoteID, points)
	}
	return nil
}

func (n *node) runExchange(tenant string, remoteID *netrid.Provider, points *intake.Intake) {
	intents := process.IntentSupervisor{Executor: n.write, Registry: n.registry, Tenant: tenant}
	if n.Clustered() {
		intents.Patience = approvalPatience
	}
	conformance := process.ConformanceMonitor{Executor: n.write, Registry: n.registry, Tenant: tenant, Deviations: n.reads.Deviations}
	recording := n.recording
	if recording == nil { // a queue that is given no points only records what it is handed
		recording = recorder.NewQueue(n.log, n.registry, n.reads.Silence)
		n.own(recording)
	}
	n.runOnce("utm/"+tenant, intents.Run, conformance.Run, remoteID.Serve,
		func(ctx context.Context) { remoteID.Watch(ctx, points) }, func(ctx context.Context) { remoteID.Vet(ctx, recording.Meet) })
}
