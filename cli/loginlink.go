package cli

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/natefinch/atomic"
	"github.com/rs/zerolog"

	"pinflow/runtime/auth"
)

type loginLinkCommand struct {
	Data string `default:"data" placeholder:"DIR" help:"The server's data folder. Default: ${default}."`
}

func (*loginLinkCommand) Help() string {
	return fmt.Sprintf(`The link works once, within %.0f minutes. It signs in the Admin who joined first, without the password, and lets you set a new one. The server can keep running.

Examples:

	pinflow login-link
	pinflow login-link --data /var/lib/pinflow`, auth.LinkLifetime.Minutes())
}

func (c *loginLinkCommand) Run() error {
	links, err := readLinkFile(c.Data)
	if errors.Is(err, fs.ErrNotExist) {
		return wrongCall("no server has run on the data folder %s; name the server's folder with --data", c.Data)
	}
	if err == nil {
		_, err = fmt.Println(links.newLink())
	}
	return err
}

// linkFile is all that making a sign-in link takes. A server leaves it in its data folder.
type linkFile struct {
	// URL is where the editor was last served.
	URL string       `json:"url"`
	Key auth.LinkKey `json:"key"`
	// isNew says that no server has run on the folder before.
	isNew bool
}

func linkFilePath(dataDir string) string { return filepath.Join(dataDir, "login-link.json") }

func readLinkFile(dataDir string) (links linkFile, err error) {
	data, err := os.ReadFile(linkFilePath(dataDir))
	if err != nil {
		return links, fmt.Errorf("the key of sign-in links cannot be read: %w", err)
	}
	if json.Unmarshal(data, &links) != nil || links.Key == "" {
		return links, fmt.Errorf("%s is damaged; delete it and start the server again", linkFilePath(dataDir))
	}
	return links, nil
}

// keepLinkFile notes where the editor is served, and makes the key on first use.
func keepLinkFile(dataDir, url string) (linkFile, error) {
	links, err := readLinkFile(dataDir)
	if errors.Is(err, fs.ErrNotExist) {
		links, err = linkFile{Key: auth.NewLinkKey(), isNew: true}, nil
	}
	if err != nil || links.URL == url {
		return links, err
	}
	links.URL = url
	data, _ := json.Marshal(links) // texts always encode
	// A new file gets the mode 0600.
	if err := atomic.WriteFile(linkFilePath(dataDir), bytes.NewReader(data)); err != nil {
		return links, fmt.Errorf("the key of sign-in links cannot be kept: %w", err)
	}
	return links, nil
}

// newLink puts the token in the fragment, which no browser sends and so no log or link preview gets.
func (f linkFile) newLink() string { return f.URL + "/login#" + f.Key.NewToken() }

// announceEditor tells how to get into the editor.
func announceEditor(ctx context.Context, links linkFile, users *auth.Auth, log zerolog.Logger) {
	hasPassword, err := users.HasPassword(ctx)
	switch {
	case err != nil:
		log.Error().Err(err).Msg("Cannot tell whether a password is set")
	case hasPassword:
		log.Info().Str("editor", links.URL+"/").Msg("Sign in with your name and password")
	case isTerminal(os.Stderr):
		fmt.Fprintf(os.Stderr, "\n  Open the editor:\n\n    %s\n\n  The link works once, within %.0f minutes. \"pinflow login-link\" makes another.\n\n",
			links.newLink(), auth.LinkLifetime.Minutes())
	case links.isNew:
		// Logs are kept and read by others. A container's first start has no other way to its user, but a restart must not hand out a key.
		log.Info().Str("link", links.newLink()).Msgf("Open the editor with this link, which works once, within %.0f minutes", auth.LinkLifetime.Minutes())
	default:
		log.Info().Str("editor", links.URL+"/").Msg(`No password is set; "pinflow login-link" makes a link that signs you in`)
	}
}
