package auth

import (
	"context"
	"crypto/rand"
	"crypto/subtle"

	"golang.org/x/crypto/argon2"
	"golang.org/x/text/unicode/norm"
)

// passwordHash is an Argon2id hash with its costs, so that they can be raised for new passwords.
type passwordHash struct {
	Passes    uint32 `json:"passes"`
	MemoryKiB uint32 `json:"memoryKiB"`
	Salt      string `json:"salt"`
	Key       []byte `json:"key"`
}

func newHash() *passwordHash {
	return &passwordHash{Passes: 2, MemoryKiB: 19 << 10, Salt: rand.Text()}
}

func (a *Auth) derive(ctx context.Context, h *passwordHash, password string) ([]byte, error) {
	select {
	case a.hashing <- struct{}{}:
		defer func() { <-a.hashing }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	// Keyboards differ in how they compose the same letter.
	return argon2.IDKey(norm.NFC.Bytes([]byte(password)), []byte(h.Salt), h.Passes, h.MemoryKiB, 1, 32), nil
}

func (a *Auth) hashPassword(ctx context.Context, password string) (h *passwordHash, err error) {
	h = newHash()
	h.Key, err = a.derive(ctx, h, password)
	return h, err
}

// checkPassword takes as long without a hash as with one, so that its time does not tell which names exist.
func (a *Auth) checkPassword(ctx context.Context, h *passwordHash, password, source string) error {
	if err := a.guesses.take(source); err != nil {
		return err
	}
	if h == nil {
		h = newHash()
	}
	key, err := a.derive(ctx, h, password)
	if err != nil {
		return err
	}
	if subtle.ConstantTimeCompare(key, h.Key) != 1 {
		return ErrWrongPassword
	}
	a.guesses.forgive(source)
	return nil
}
