package cli

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/natefinch/atomic"
	"github.com/rs/zerolog"
)

func tokenPath(dataDir string) string { return filepath.Join(dataDir, "admin-token") }

// readToken gives the token kept in a data folder, or "" if there is none.
func readToken(dataDir string) (string, error) {
	data, err := os.ReadFile(tokenPath(dataDir))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", fmt.Errorf("the admin token cannot be read: %w", err)
	}
	return strings.TrimSpace(string(data)), nil
}

// adminToken gives PINFLOW_ADMIN_TOKEN, or else the data folder's token, which it makes on first use.
func adminToken(dataDir string, log zerolog.Logger) (string, error) {
	if token := strings.TrimSpace(os.Getenv("PINFLOW_ADMIN_TOKEN")); token != "" {
		return token, nil
	}
	token, err := readToken(dataDir)
	if err != nil {
		return "", err
	}
	if token == "" {
		token = rand.Text()
		// A new file gets the mode 0600.
		if err := atomic.WriteFile(tokenPath(dataDir), strings.NewReader(token+"\n")); err != nil {
			return "", fmt.Errorf("the admin token cannot be kept: %w", err)
		}
	}
	log.Info().Str("file", tokenPath(dataDir)).Msg("The admin token is in a file")
	return token, nil
}
