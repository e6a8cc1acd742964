package remote

import (
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/crypto/ssh"
)

// sshKeys are the keys of an SFTP connection, as they were given.
type sshKeys struct{ host, private, passphrase string }

var (
	// keyAlgorithms are in OpenSSH's order, so that the fingerprint shown is the one that ssh shows.
	keyAlgorithms = []string{
		ssh.KeyAlgoED25519, ssh.KeyAlgoECDSA256, ssh.KeyAlgoECDSA384, ssh.KeyAlgoECDSA521, ssh.KeyAlgoRSASHA512, ssh.KeyAlgoRSASHA256, ssh.KeyAlgoRSA,
	}
	fingerprint = regexp.MustCompile(`SHA256:[A-Za-z0-9+/]{43}`)
	publicKey   = regexp.MustCompile(`AAAA[A-Za-z0-9+/]{60,}=*`)
	// A paste into a one-line field loses the line breaks that PEM needs.
	flatKey = regexp.MustCompile(`(-----BEGIN [A-Z ]+-----)([^-]+)(-----END [A-Z ]+-----)`)
)

// fingerprintsIn reads fingerprints, and public keys as ssh-keyscan and known_hosts have them.
func fingerprintsIn(text string) ([]string, error) {
	found := fingerprint.FindAllString(text, -1)
	for _, encoded := range publicKey.FindAllString(text, -1) {
		blob, _ := base64.StdEncoding.DecodeString(encoded) // what does not decode does not parse
		if key, err := ssh.ParsePublicKey(blob); err == nil {
			found = append(found, ssh.FingerprintSHA256(key))
		}
	}
	if found == nil && text != "" {
		return nil, errors.New("give a fingerprint (SHA256: and 43 characters), or the server's public key")
	}
	return found, nil
}

// signIn sends no credential before the server has shown a trusted key. A server has
// one key of each type and shows one at a time, so after a stranger the others are asked for.
func (k sshKeys) signIn(to Server, wires *wires) (ssh.Conn, error) {
	trusted, err := fingerprintsIn(k.host)
	if err != nil {
		return nil, fmt.Errorf("HostKey: %w", err)
	}
	config := &ssh.ClientConfig{User: to.user, HostKeyAlgorithms: slices.Clone(keyAlgorithms)}
	if config.Auth, err = k.methods(to.password); err != nil {
		return nil, err
	}
	var stranger error
	for {
		shown, err := handshake(to, wires, config, trusted)
		switch {
		case shown.trusted && err != nil && strings.Contains(err.Error(), "unable to authenticate"):
			return nil, &refusal{text: "the server refused the login; check the user, and the password or PrivateKey"}
		case shown.trusted, shown.key == nil && stranger == nil:
			return shown.conn, err
		case shown.key == nil:
			return nil, stranger
		case trusted == nil:
			return nil, fmt.Errorf("HostKey is not set. If the server's owner confirms this fingerprint, paste it there: %s", ssh.FingerprintSHA256(shown.key))
		case stranger == nil:
			stranger = fmt.Errorf("the server's key is not the one in HostKey, so this may be another server. "+
				"Only if its owner confirms this fingerprint, paste it there: %s", ssh.FingerprintSHA256(shown.key))
		}
		before := len(config.HostKeyAlgorithms)
		config.HostKeyAlgorithms = slices.DeleteFunc(config.HostKeyAlgorithms, func(algorithm string) bool {
			return algorithm == shown.key.Type() || shown.key.Type() == ssh.KeyAlgoRSA && strings.HasPrefix(algorithm, "rsa-")
		})
		if left := len(config.HostKeyAlgorithms); left == 0 || left == before {
			return nil, stranger
		}
	}
}

// greeting is how far one handshake got.
type greeting struct {
	key     ssh.PublicKey
	trusted bool
	conn    ssh.Conn
}

func handshake(to Server, wires *wires, base *ssh.ClientConfig, trusted []string) (shown greeting, err error) {
	wire, err := wires.dial(to.address())
	if err != nil {
		return shown, err
	}
	// The callback runs on the library's goroutine, and again whenever the session's keys are renewed.
	first, config := make(chan greeting, 1), *base
	config.HostKeyCallback = func(_ string, _ net.Addr, key ssh.PublicKey) error {
		seen := greeting{key: key, trusted: slices.Contains(trusted, ssh.FingerprintSHA256(key))}
		select {
		case first <- seen:
		default:
		}
		if !seen.trusted {
			return errors.New("the server's key has changed")
		}
		return nil
	}
	conn, channels, requests, err := ssh.NewClientConn(wire, to.address(), &config)
	if len(first) > 0 {
		shown = <-first
	}
	if err == nil {
		shown.conn = ssh.NewClient(conn, channels, requests)
	}
	return shown, err
}

func (k sshKeys) methods(password string) (methods []ssh.AuthMethod, err error) {
	if k.private != "" {
		signer, err := k.signer()
		if err != nil {
			return nil, fmt.Errorf("PrivateKey: %w", err)
		}
		methods = append(methods, ssh.PublicKeys(signer))
	}
	if password == "" {
		return methods, nil
	}
	// Some servers take a password only as the answer to a prompt.
	answer := func(_, _ string, prompts []string, _ []bool) ([]string, error) {
		return slices.Repeat([]string{password}, len(prompts)), nil
	}
	return append(methods, ssh.Password(password), ssh.KeyboardInteractive(answer)), nil
}

func (k sshKeys) signer() (ssh.Signer, error) {
	text := []byte(strings.TrimSpace(k.private))
	if part := flatKey.FindStringSubmatch(k.private); part != nil {
		text = []byte(part[1] + "\n" + strings.Join(strings.Fields(part[2]), "") + "\n" + part[3])
	}
	signer, err := ssh.ParsePrivateKey(text)
	_, locked := errors.AsType[*ssh.PassphraseMissingError](err)
	switch {
	case locked && k.passphrase == "":
		return nil, errors.New("it is locked: set Passphrase")
	case locked:
		if signer, err = ssh.ParsePrivateKeyWithPassphrase(text, []byte(k.passphrase)); err != nil {
			return nil, errors.New("the Passphrase does not unlock it")
		}
	case err != nil:
		return nil, errors.New("this is no private key in OpenSSH or PEM form; paste the whole file, and export a PuTTY key as OpenSSH first")
	}
	return signer, nil
}

func startSubsystem(channel ssh.Channel, requests <-chan *ssh.Request, name string) error {
	go ssh.DiscardRequests(requests)
	go func() { _, _ = io.Copy(io.Discard, channel.Stderr()) }()
	started, err := channel.SendRequest("subsystem", true, ssh.Marshal(struct{ Name string }{name}))
	if err == nil && !started {
		err = &refusal{text: "the server offers this user no SFTP"}
	}
	return err
}
