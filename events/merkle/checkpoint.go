package merkle

import (
	"bytes"
	"crypto/hkdf"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"golang.org/x/mod/sumdb/note"
	"golang.org/x/mod/sumdb/tlog"
)

// Checkpoint says what the log held at one time. It is a signed note of four lines, as its fields are.
type Checkpoint struct {
	Origin   string // names the key
	Size     int64
	Root     tlog.Hash
	SignedAt time.Time

	Note []byte
}

// ParseCheckpoint does not check the signature.
func ParseCheckpoint(signed []byte) (Checkpoint, error) {
	text, _, _ := strings.Cut(string(signed), "\n\n")
	if lines := strings.Split(text, "\n"); len(lines) == 4 {
		size, sizeErr := strconv.ParseUint(lines[1], 10, 62)
		root, rootErr := tlog.ParseHash(lines[2])
		at, timeErr := time.Parse(time.RFC3339, lines[3])
		if errors.Join(sizeErr, rootErr, timeErr) == nil {
			return Checkpoint{lines[0], int64(size), root, at, signed}, nil
		}
	}
	return Checkpoint{}, errors.New("it is not a checkpoint, as GET /audit/checkpoint gives one")
}

// OpenCheckpoint parses a checkpoint that the key must have signed.
func OpenCheckpoint(signed []byte, key note.Verifier) (Checkpoint, error) {
	c, err := ParseCheckpoint(signed)
	if err == nil && !c.SignedBy(key) {
		err = fmt.Errorf("the checkpoint of %s does not bear the signature of key %s+%08x", c.Origin, key.Name(), key.KeyHash())
	}
	return c, err
}

// SignedBy reports whether the key has signed exactly what the fields say.
func (c *Checkpoint) SignedBy(key note.Verifier) bool {
	opened, err := note.Open(c.Note, note.VerifierList(key))
	return err == nil && opened.Text == c.text()
}

// CheckExtends checks a proof that the log at this checkpoint begins with all that it held at an older one.
func (c *Checkpoint) CheckExtends(older *Checkpoint, proof tlog.TreeProof) error {
	if older.Size > 0 && tlog.CheckTree(proof, c.Size, c.Root, older.Size, older.Root) != nil {
		return fmt.Errorf("the log of %d events does not extend the checkpoint of %d, signed %s", c.Size, older.Size, older.SignedAt.Format(time.RFC3339))
	}
	return nil
}

func (c *Checkpoint) text() string {
	return fmt.Sprintf("%s\n%d\n%s\n%s\n", c.Origin, c.Size, c.Root, c.SignedAt.UTC().Format(time.RFC3339))
}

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
