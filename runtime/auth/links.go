package auth

import (
	"context"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base32"
	"encoding/binary"
	"errors"
	"time"

	"pinflow/runtime/store"
)

// LinkLifetime is how long a sign-in link works.
const LinkLifetime = 15 * time.Minute

const (
	// usedLinkKind holds when each used link was made, until it has expired.
	usedLinkKind store.Kind = "used-link"

	// A link's token is the time it was made, some random bytes, and the signature of both.
	timeBytes      = 8
	signedBytes    = timeBytes + 6
	signatureBytes = 16
)

// linkEncoding has only letters and digits, so that no terminal takes a link's end for punctuation.
var linkEncoding = base32.StdEncoding.WithPadding(base32.NoPadding)

// LinkKey signs sign-in links. Whoever has it can make one without the store, which the server keeps locked.
type LinkKey string

// NewLinkKey gives a random key.
func NewLinkKey() LinkKey { return LinkKey(rand.Text() + rand.Text()) }

// NewToken gives the secret part of a new link.
func (k LinkKey) NewToken() string {
	signed := make([]byte, signedBytes)
	binary.BigEndian.PutUint64(signed, uint64(time.Now().UnixNano()))
	rand.Read(signed[timeBytes:])
	return k.sign(signed)
}

func (k LinkKey) sign(signed []byte) string {
	mac := hmac.New(sha256.New, []byte(k))
	mac.Write(signed)
	return linkEncoding.EncodeToString(append(signed[:signedBytes:signedBytes], mac.Sum(nil)[:signatureBytes]...))
}

// verify gives when a token was made. It compares texts, so that no token has a second spelling.
func (k LinkKey) verify(token string) (made time.Time, err error) {
	data, err := linkEncoding.DecodeString(token)
	if k == "" || err != nil || len(data) < signedBytes || !hmac.Equal([]byte(token), []byte(k.sign(data[:signedBytes]))) {
		return made, ErrLinkInvalid
	}
	return time.Unix(0, int64(binary.BigEndian.Uint64(data))), nil
}

// UseLink spends a link's token on a session of the Admin who joined first.
func (a *Auth) UseLink(ctx context.Context, token string) (Session, error) {
	made, err := a.linkKey.verify(token)
	if err != nil {
		return Session{}, err
	}
	users, err := a.team(ctx)
	if err != nil {
		return Session{}, err
	}
	owner, _ := users.firstAdmin("")
	if time.Since(made).Abs() >= LinkLifetime || made.Before(owner.value.PasswordSet) {
		return Session{}, ErrLinkExpired
	}
	used, err := readAll[time.Time](ctx, a.documents, usedLinkKind)
	if err != nil {
		return Session{}, err
	}
	changes := deletions(usedLinkKind, used, func(made time.Time) bool { return time.Since(made) >= LinkLifetime })
	changes = append(changes, write(usedLinkKind, digest(token), made, store.Absent))
	s, err := a.startSession(ctx, owner, true, changes...)
	if errors.Is(err, store.ErrConflict) {
		err = ErrLinkUsed
	}
	return s, err
}
