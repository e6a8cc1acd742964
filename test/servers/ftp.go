package servers

import (
	"crypto/tls"
	"encoding/pem"
	"fmt"
	"io/fs"
	"net"
	"net/http/httptest"
	"testing"

	ftpserver "github.com/fclairamb/ftpserverlib"
	"github.com/spf13/afero"
)

// FTPOptions make a server differ from the usual one, which insists on TLS after the greeting and on resumed sessions.
type FTPOptions struct {
	// Implicit is TLS from the first byte, and Plain no TLS.
	Implicit, Plain bool
	// Old has no MLSD, and renames onto no file.
	Old bool
}

// FTP starts an FTP server that takes User and Password.
func FTP(t testing.TB, options FTPOptions) *FileServer {
	t.Helper()
	s, listener := newFileServer(t, "ftp")
	encryption, authority := certificate()
	driver := &ftpDriver{server: s, options: options, encryption: encryption, settings: ftpserver.Settings{
		Listener: listener, TLSRequired: ftpserver.MandatoryEncryption, TLSSessionReuse: ftpserver.TLSSessionReuseRequired,
		DisableMLSD: options.Old, DisableMLST: options.Old, DisableActiveMode: true,
	}}
	address := "ftp://%s:%s@%s"
	if options.Implicit {
		address, driver.settings.TLSRequired = "ftps://%s:%s@%s", ftpserver.ImplicitEncryption
		driver.settings.Listener, driver.settings.TLSSessionReuse = tls.NewListener(listener, encryption), ftpserver.TLSSessionReuseUnchecked
	} else if options.Plain {
		address, driver.settings.TLSRequired, driver.settings.TLSSessionReuse = address+"?tls=off", ftpserver.ClearOrEncrypted, ftpserver.TLSSessionReuseUnchecked
	}
	s.settings = map[string]any{"Connection": fmt.Sprintf(address, User, Password, s.Address), "CaCertificate": authority}
	server := ftpserver.NewFtpServer(driver)
	must(t, server.Listen())
	go func() { _ = server.Serve() }()
	t.Cleanup(func() { _ = server.Stop() })
	return s
}

// certificate gives a server's TLS settings for 127.0.0.1, and the PEM that trusts them.
func certificate() (*tls.Config, string) {
	certified := httptest.NewTLSServer(nil)
	certified.Close()
	return &tls.Config{Certificates: certified.TLS.Certificates}, string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certified.Certificate().Raw}))
}

type ftpDriver struct {
	server     *FileServer
	options    FTPOptions
	settings   ftpserver.Settings
	encryption *tls.Config
}

func (d *ftpDriver) GetSettings() (*ftpserver.Settings, error)               { return &d.settings, nil }
func (d *ftpDriver) ClientConnected(ftpserver.ClientContext) (string, error) { return "ready", nil }
func (d *ftpDriver) ClientDisconnected(ftpserver.ClientContext)              {}

func (d *ftpDriver) GetTLSConfig() (*tls.Config, error) {
	if d.options.Plain {
		return nil, fs.ErrInvalid
	}
	return d.encryption, nil
}

// AuthUser quotes a wrong password, as a careless server may.
func (d *ftpDriver) AuthUser(_ ftpserver.ClientContext, user, password string) (ftpserver.ClientDriver, error) {
	if user != User || password != Password {
		return nil, fmt.Errorf("%s is not the password", password)
	}
	files := afero.NewBasePathFs(afero.NewOsFs(), d.server.Dir)
	if d.options.Old {
		return strictRenames{files}, nil
	}
	return files, nil
}

func (d *ftpDriver) WrapPassiveListener(listener net.Listener) (net.Listener, error) {
	return gatedListener{listener, d.server}, nil
}

type strictRenames struct{ afero.Fs }

func (s strictRenames) Rename(from, to string) error {
	if _, err := s.Stat(to); err == nil {
		return fs.ErrExist
	}
	return s.Fs.Rename(from, to)
}
