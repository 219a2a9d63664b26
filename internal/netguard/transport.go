package netguard

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"time"

	"imagetrack.dev/imagetrack/internal/plaintext"
)

// ErrBadCertificate marks a CA bundle or client certificate that does not parse.
var ErrBadCertificate = errors.New("unusable certificate")

// TLS holds PEM material, all of it optional.
type TLS struct {
	// CA is trusted besides the system's roots.
	CA []byte
	// Cert and Key are a client certificate.
	Cert, Key []byte
}

func (t TLS) config() (*tls.Config, error) {
	config := &tls.Config{MinVersion: tls.VersionTLS12}
	// Behind a byte order mark, the first PEM block would be passed over.
	t.CA, t.Cert, t.Key = plaintext.Decode(t.CA), plaintext.Decode(t.Cert), plaintext.Decode(t.Key)
	if len(t.CA) > 0 {
		roots, err := x509.SystemCertPool()
		if err != nil {
			roots = x509.NewCertPool()
		}
		if !roots.AppendCertsFromPEM(t.CA) {
			return nil, fmt.Errorf("%w: ca.crt holds no PEM certificate", ErrBadCertificate)
		}
		config.RootCAs = roots
	}
	if len(t.Cert) > 0 || len(t.Key) > 0 {
		pair, err := tls.X509KeyPair(t.Cert, t.Key)
		if err != nil {
			return nil, fmt.Errorf("%w: tls.crt and tls.key must be a matching PEM pair: %w", ErrBadCertificate, err)
		}
		config.Certificates = []tls.Certificate{pair}
	}
	return config, nil
}

// Transport is a connection pool that checks every request with its guard, and
// so also every redirect and token realm. It honours the proxy variables.
type Transport struct {
	guard Guard
	pool  *http.Transport
}

// Transport returns a new connection pool. Keep it for as long as its TLS holds.
func (g Guard) Transport(material TLS) (*Transport, error) {
	config, err := material.config()
	if err != nil {
		return nil, err
	}
	return &Transport{guard: g, pool: &http.Transport{
		Proxy:                  http.ProxyFromEnvironment,
		DialContext:            dialer().DialContext,
		TLSClientConfig:        config,
		ForceAttemptHTTP2:      true,
		HTTP2:                  &http.HTTP2Config{SendPingTimeout: 30 * time.Second},
		TLSHandshakeTimeout:    dialTimeout,
		MaxIdleConnsPerHost:    16,
		IdleConnTimeout:        150 * time.Second,
		MaxResponseHeaderBytes: 256 << 10,
	}}, nil
}

// RoundTrip implements http.RoundTripper.
func (t *Transport) RoundTrip(request *http.Request) (*http.Response, error) {
	if err := t.guard.Check(Address(request.URL)); err != nil {
		if request.Body != nil {
			_ = request.Body.Close()
		}
		return nil, err
	}
	return t.pool.RoundTrip(request)
}

var defaultPorts = map[string]string{"https": "443", "http": "80", "ssh": "22"}

// Port returns a URL's port, or else that of its scheme.
func Port(u *url.URL) string { return cmp.Or(u.Port(), defaultPorts[u.Scheme]) }

// Address returns the HOST:PORT that a URL leads to.
func Address(u *url.URL) string { return net.JoinHostPort(u.Hostname(), Port(u)) }

// CloseIdleConnections releases the pool's connections.
func (t *Transport) CloseIdleConnections() { t.pool.CloseIdleConnections() }
