package merkle

import (
	"bytes"
	"crypto/hkdf"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"strings"
	"time"

	"golang.org/x/mod/sumdb/note"
	"golang.org/x/mod/sumdb/tlog"
)

// Key signs one line of checkpoints. It is derived from the secret key and their origin, which is drawn at random
// for the first and otherwise only ever taken from a genuine one. So whoever deletes them all gets another key.
type Key struct {
	Signer   note.Signer
	Verifier note.Verifier
	Public   string
}

// KeyOf returns the key that signed the first of the checkpoints that stems from this secret, or nil.
func KeyOf(secret string, checkpoints ...Checkpoint) *Key {
	for _, c := range checkpoints {
		if key, err := deriveKey(secret, c.Origin); err == nil && c.SignedBy(key.Verifier) {
			return key
		}
	}
	return nil
}

func newKey(secret string) (*Key, error) {
	return deriveKey(secret, "skyledger-"+strings.ToLower(rand.Text()[:16]))
}

func deriveKey(secret, origin string) (*Key, error) {
	seed, err := hkdf.Key(sha256.New, []byte(secret), nil, "checkpoints of "+origin, 32)
	if err != nil {
		return nil, err
	}
	private, public, err := note.GenerateKey(bytes.NewReader(seed), origin)
	signer, signerErr := note.NewSigner(private)
	verifier, verifierErr := note.NewVerifier(public)
	return &Key{signer, verifier, public}, errors.Join(err, signerErr, verifierErr)
}

func (k *Key) checkpoint(size int64, root tlog.Hash) (c Checkpoint, err error) {
	c = Checkpoint{Origin: k.Signer.Name(), Size: size, Root: root, SignedAt: time.Now().UTC().Truncate(time.Second)}
	c.Note, err = note.Sign(&note.Note{Text: c.text()}, k.Signer)
	return c, err
}
