package values

import (
	"crypto/rand"
	"encoding/base64"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"pinflow/runtime/disk"
)

// KeyFile is the name of the key's file in the data folder.
const KeyFile = "secret.key"

// KeySize is the length of the key in bytes.
const KeySize = 32

// LoadKey gives the key that secrets are encrypted under: the value of
// PINFLOW_SECRET_KEY if there is one, else the key file, made on first use.
func LoadKey(dataDir, fromEnvironment string) ([]byte, error) {
	if fromEnvironment != "" {
		return decodeKey("PINFLOW_SECRET_KEY", fromEnvironment)
	}
	path := filepath.Join(dataDir, KeyFile)
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		if err := createKeyFile(path); err != nil {
			return nil, fmt.Errorf("cannot create the secret key: %w", err)
		}
		text, err = os.ReadFile(path)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot read the secret key: %w", err)
	}
	return decodeKey(path, string(text))
}

func decodeKey(source, text string) ([]byte, error) {
	key, err := base64.StdEncoding.DecodeString(strings.TrimSpace(text))
	if err != nil || len(key) != KeySize {
		return nil, fmt.Errorf("%s must hold a secret key of %d bytes in base64", source, KeySize)
	}
	return key, nil
}

func createKeyFile(path string) error {
	dir := filepath.Dir(path)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	file, err := os.CreateTemp(dir, KeyFile+".*") // mode 0600
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	key := make([]byte, KeySize)
	rand.Read(key)
	_, err = fmt.Fprintln(file, base64.StdEncoding.EncodeToString(key))
	if err := errors.Join(err, file.Sync(), file.Close()); err != nil {
		return err
	}
	// Unlike a rename, a link never replaces a key that another process made meanwhile.
	if err := os.Link(file.Name(), path); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	return disk.SyncFolder(os.Open(dir))
}
