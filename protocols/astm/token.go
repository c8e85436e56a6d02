package astm

import (
	"context"
	"crypto"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"github.com/golang-jwt/jwt/v5"
	lru "github.com/hashicorp/golang-lru/v2"
	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"

	"github.com/skyledger/skyledger/domain"
)

// The scopes of the two standards.
const (
	ScopeCoordination    = "utm.strategic_coordination"
	ScopeConformance     = "utm.conformance_monitoring_sa"
	ScopeReadConstraints = "utm.constraint_processing"
	ScopeSetConstraints  = "utm.constraint_management"
	ScopeArbitration     = "utm.availability_arbitration"
	ScopeServeRemoteID   = "rid.service_provider"
	ScopeDisplayRemoteID = "rid.display_provider"
)

const (
	tokenTimeout = 5 * time.Second
	// clockSlack is how far the standards let two clocks differ.
	clockSlack = 5 * time.Second
	// keptTokens bounds the cache, since peers choose its keys.
	keptTokens = 1024
)

// Tokens gets access tokens from the authority's server, and keeps each until it expires.
type Tokens struct {
	endpoint *url.URL
	client   *http.Client
	sources  *lru.Cache[[2]string, oauth2.TokenSource]
}

// NewTokens uses the client credentials grant if the URL has a user and a password. Otherwise it asks by GET, as test servers expect.
func NewTokens(endpoint *url.URL) *Tokens {
	sources, _ := lru.New[[2]string, oauth2.TokenSource](keptTokens) // the size is valid
	return &Tokens{endpoint, &http.Client{Timeout: tokenTimeout}, sources}
}

// For returns a token that only one host will take. The scopes are separated by spaces.
func (t *Tokens) For(host, scopes string) (string, error) {
	key := [2]string{host, scopes}
	source, known := t.sources.Get(key)
	if !known {
		source = oauth2.ReuseTokenSource(nil, grant{t, host, scopes})
		t.sources.Add(key, source)
	}
	token, err := source.Token()
	if err != nil {
		return "", fmt.Errorf("get a token: %w", err)
	}
	return token.AccessToken, nil
}

type grant struct {
	*Tokens
	audience, scopes string
}

// Token implements oauth2.TokenSource.
func (g grant) Token() (token *oauth2.Token, err error) {
	endpoint, params := *g.endpoint, url.Values{"intended_audience": {g.audience}, "audience": {g.audience}}
	if user := endpoint.User; user != nil {
		endpoint.User = nil
		secret, _ := user.Password()
		config := clientcredentials.Config{ClientID: user.Username(), ClientSecret: secret, TokenURL: endpoint.String(), Scopes: strings.Fields(g.scopes), EndpointParams: params}
		token, err = config.Token(context.WithValue(context.Background(), oauth2.HTTPClient, g.client))
	} else {
		params.Set("scope", g.scopes)
		endpoint.RawQuery = strings.TrimPrefix(endpoint.RawQuery+"&"+params.Encode(), "&")
		token = new(oauth2.Token)
		err = send(context.Background(), g.client, http.MethodGet, endpoint.String(), "", nil, token)
	}
	if err != nil {
		return nil, err
	}
	// A server need not say how long its token lasts, but the token does.
	var claims jwt.RegisteredClaims
	if _, _, err := jwt.NewParser().ParseUnverified(token.AccessToken, &claims); err != nil || claims.ExpiresAt == nil {
		return nil, errors.New("the server's token is not a JWT with an expiry")
	}
	token.Expiry = claims.ExpiresAt.Time
	return token, nil
}

// Verifier checks the tokens that others bring.
type Verifier struct {
	keys     oidc.KeySet
	audience string
}

// NewVerifier takes tokens for one host. Keys is the URL of a JWK set, or a PEM file with an RSA public key.
func NewVerifier(keys, audience string) (*Verifier, error) {
	if strings.HasPrefix(keys, "https://") || strings.HasPrefix(keys, "http://") {
		ctx := oidc.ClientContext(context.Background(), &http.Client{Timeout: tokenTimeout})
		return &Verifier{oidc.NewRemoteKeySet(ctx, keys), audience}, nil
	}
	text, err := os.ReadFile(keys)
	if err != nil {
		return nil, err
	}
	key, err := jwt.ParseRSAPublicKeyFromPEM(text)
	return &Verifier{&oidc.StaticKeySet{PublicKeys: []crypto.PublicKey{key}}, audience}, err
}

// Caller returns the provider that made a request, whose token must have one of the scopes.
func (v *Verifier) Caller(r *http.Request, scopes ...string) (string, error) {
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if !strings.EqualFold(scheme, "Bearer") {
		return "", domain.Refuse(domain.Unauthenticated, "invalid_token", "send an access token as Authorization: Bearer")
	}
	payload, err := v.keys.VerifySignature(r.Context(), token)
	if err != nil {
		return "", domain.Refuse(domain.Unauthenticated, "invalid_token", "the token's signature could not be verified")
	}
	var claims struct {
		jwt.RegisteredClaims
		Scope string `json:"scope"`
	}
	if err = json.Unmarshal(payload, &claims); err == nil {
		err = jwt.NewValidator(jwt.WithAudience(v.audience), jwt.WithExpirationRequired(), jwt.WithLeeway(clockSlack)).Validate(claims)
	}
	switch {
	case err != nil:
		return "", domain.Refuse(domain.Unauthenticated, "invalid_token", "%v", err)
	case claims.Subject == "":
		return "", domain.Refuse(domain.Unauthenticated, "invalid_token", "the token names no subject")
	case !slices.ContainsFunc(strings.Fields(claims.Scope), func(s string) bool { return slices.Contains(scopes, s) }):
		return "", domain.Refuse(domain.Forbidden, "missing_scope", "the token needs the scope %s", strings.Join(scopes, " or "))
	}
	return claims.Subject, nil
}
