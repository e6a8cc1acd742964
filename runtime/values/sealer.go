package values

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/hkdf"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
)

// sealer encrypts secrets, and names typed ones.
type sealer struct {
	aead      cipher.AEAD
	namingKey []byte
}

// sealedSecret is a secret at rest.
type sealedSecret struct {
	Binding Binding `json:"binding,omitzero"`
	Sealed  []byte  `json:"sealed"`
}

func newSealer(key []byte) (*sealer, error) {
	if len(key) != KeySize {
		return nil, fmt.Errorf("the secret key has %d bytes, and needs %d", len(key), KeySize)
	}
	keys, err := hkdf.Expand(sha256.New, key, "pinflow secrets", 2*KeySize)
	if err != nil {
		return nil, err
	}
	block, err := aes.NewCipher(keys[:KeySize])
	if err != nil {
		return nil, err
	}
	aead, err := cipher.NewGCMWithRandomNonce(block)
	return &sealer{aead: aead, namingKey: keys[KeySize:]}, err
}

// label ties a text to a binding. As associated data it keeps a sealed value
// from being moved to another name or destination in the store.
func label(text string, b Binding) []byte {
	return fmt.Appendf(nil, "%q%q%q", text, b.Type, b.Destination)
}

func (s *sealer) seal(name string, plain secret) []byte {
	sealed := s.aead.Seal(nil, nil, []byte(plain.value), label(name, plain.binding))
	data, _ := json.Marshal(sealedSecret{Binding: plain.binding, Sealed: sealed}) // text and bytes always encode
	return data
}

func (s *sealer) open(name string, data []byte) (secret, error) {
	var stored sealedSecret
	if err := json.Unmarshal(data, &stored); err != nil {
		return secret{}, err
	}
	value, err := s.aead.Open(nil, nil, stored.Sealed, label(name, stored.Binding))
	return secret{value: string(value), binding: stored.Binding}, err
}

// name follows from a typed secret, so the same one is stored once and another
// never replaces it. Without the key the name says nothing of the value.
func (s *sealer) name(typed secret) string {
	mac := hmac.New(sha256.New, s.namingKey)
	mac.Write(label(typed.value, typed.binding))
	return typedPrefix + hex.EncodeToString(mac.Sum(nil)[:10])
}
