package dssstandin

import (
	"crypto/rand"
	"crypto/rsa"
	"encoding/base64"
	"math/big"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/golang-jwt/jwt/v5"
)

var key = sync.OnceValue(func() *rsa.PrivateKey {
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	if err != nil {
		panic(err)
	}
	return key
})

// Token signs the claims of an access token, as the authority would.
func Token(provider, audience, scopes string, lasts time.Duration) string {
	claims := jwt.MapClaims{"sub": provider, "aud": audience, "scope": scopes, "exp": time.Now().Add(lasts).Unix()}
	token, err := jwt.NewWithClaims(jwt.SigningMethodRS256, claims).SignedString(key())
	if err != nil {
		panic(err)
	}
	return token
}

// AuthURL is a provider's --utm-auth.
func (d *DSS) AuthURL(provider string) string {
	return strings.Replace(d.URL, "://", "://"+provider+":"+clientSecret+"@", 1) + "/token"
}

const clientSecret = "secret"

func routeAuth(mux *http.ServeMux) {
	mux.HandleFunc("POST /token", func(w http.ResponseWriter, r *http.Request) {
		provider, secret, _ := r.BasicAuth()
		if secret != clientSecret || r.FormValue("grant_type") != "client_credentials" {
			write(w, http.StatusUnauthorized, object{"error": "invalid_client"})
			return
		}
		write(w, http.StatusOK, object{"token_type": "Bearer", "access_token": Token(provider, r.FormValue("intended_audience"), r.FormValue("scope"), time.Hour)})
	})
	mux.HandleFunc("GET /.well-known/jwks.json", func(w http.ResponseWriter, _ *http.Request) {
		text := func(n *big.Int) string { return base64.RawURLEncoding.EncodeToString(n.Bytes()) }
		write(w, http.StatusOK, object{"keys": []object{{"kty": "RSA", "alg": "RS256", "n": text(key().N), "e": text(big.NewInt(int64(key().E)))}}})
	})
}

// callerOf returns the provider whose token a request has, and its scopes. The provider is empty unless one of those is wanted.
func callerOf(r *http.Request, wanted string) (provider string, scopes []string) {
	claims := jwt.MapClaims{}
	_, err := jwt.ParseWithClaims(strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "), claims,
		func(*jwt.Token) (any, error) { return &key().PublicKey, nil }, jwt.WithAudience("127.0.0.1"))
	scope, _ := claims["scope"].(string)
	if scopes = strings.Fields(scope); err != nil || !slices.Contains(scopes, wanted) {
		return "", nil
	}
	provider, _ = claims.GetSubject()
	return provider, scopes
}
