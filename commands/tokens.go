package commands

import (
	"crypto/rand"
	"strings"

	"github.com/skyledger/skyledger/domain"
	"github.com/skyledger/skyledger/registry"
)

// Grant is a new token.
type Grant struct {
	Token   string `json:"token,omitempty" doc:"Shown once. The answer to a retry leaves it out."`
	TokenID string `json:"tokenId" doc:"Names the token, to revoke it."`
}

func newGrant() Grant {
	return Grant{Token: registry.NewToken(), TokenID: strings.ToLower(rand.Text()[:12])}
}

func (g Grant) secret() []byte {
	if g.Token == "" {
		return nil
	}
	return registry.HashToken(g.Token)
}

// shown is the grant as an answer shows it. A replay names the token that the first try issued.
func (g Grant) shown(replayed bool, holder *domain.Keyring) Grant {
	if replayed {
		return Grant{TokenID: holder.Tokens[len(holder.Tokens)-1].ID}
	}
	return g
}
