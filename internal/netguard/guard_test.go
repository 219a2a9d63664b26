package netguard

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
)

func TestCheckFollowsTheAllowList(t *testing.T) {
	guard, err := New([]string{"git.example.com", "*.corp.example", "reg.example:5000", "[::1]"})
	if err != nil {
		t.Fatal(err)
	}
	for address, allowed := range map[string]bool{
		"git.example.com:22": true, "GIT.example.com.": true, "a.b.corp.example:443": true, "reg.example:5000": true, "[::1]:80": true,
		"reg.example:443": false, "corp.example": false, "git.example.com.evil.example": false,
	} {
		if err := guard.Check(address); (err == nil) != allowed {
			t.Errorf("Check(%q) = %v, want allowed %v", address, err, allowed)
		}
	}
	if _, err := New([]string{"https://a.example"}); err == nil {
		t.Error("a URL was taken for a host pattern")
	}
}

func TestLinkLocalAddressesAreRefusedBeforeAndAfterResolution(t *testing.T) {
	for _, address := range []string{
		"169.254.169.254:80", "[fe80::1%eth0]:22", "[::ffff:169.254.0.1]:443", "[fd00:ec2::254]:80", "0.0.0.0:80",
	} {
		if err := (Guard{}).Check(address); !errors.Is(err, ErrHostNotAllowed) {
			t.Errorf("Check(%q) = %v", address, err)
		}
		if err := checkResolved("tcp", address, nil); !errors.Is(err, ErrHostNotAllowed) {
			t.Errorf("checkResolved(%q) = %v", address, err)
		}
	}
}

func TestRedirectsAreChecked(t *testing.T) {
	var reached atomic.Bool
	other := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { reached.Store(true) }))
	defer other.Close()
	first := httptest.NewServer(http.RedirectHandler(other.URL, http.StatusFound))
	defer first.Close()

	guard, _ := New([]string{first.Listener.Addr().String()})
	transport, err := guard.Transport(TLS{})
	if err != nil {
		t.Fatal(err)
	}
	request, _ := http.NewRequestWithContext(t.Context(), http.MethodGet, first.URL, nil)
	response, err := (&http.Client{Transport: transport}).Do(request)
	if err == nil {
		_ = response.Body.Close()
	}
	if !errors.Is(err, ErrHostNotAllowed) || reached.Load() {
		t.Errorf("error %v, reached the other server: %v", err, reached.Load())
	}
}

func TestMalformedCertificatesAreErrors(t *testing.T) {
	for _, material := range []TLS{{CA: []byte("junk")}, {Cert: []byte("junk")}} {
		if _, err := (Guard{}).Transport(material); !errors.Is(err, ErrBadCertificate) {
			t.Errorf("Transport(%q) = %v", material, err)
		}
	}
}
