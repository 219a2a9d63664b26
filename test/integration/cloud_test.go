package integration

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"imagetrack.dev/imagetrack/api/v1alpha1"
	"imagetrack.dev/imagetrack/test/lab"
)

const ecrHost = "123456789012.dkr.ecr.eu-west-1.amazonaws.com"

func cloudTrack(name, ref, endpoint string) *v1alpha1.ImageTrack {
	track := lab.Track(name, ref)
	track.Spec.Registry = &v1alpha1.Registry{Endpoint: endpoint, RegistryAccess: v1alpha1.RegistryAccess{Provider: v1alpha1.ProviderAWS}}
	return track
}

// TestCloudIdentityOpensECRAndNothingElse points the operator at stand-ins: one
// for ECR's API, and a proxy that leads ECR's host name to a local registry and
// refuses every other. It is not parallel, since operators inherit the environment.
func TestCloudIdentityOpensECRAndNothingElse(t *testing.T) {
	registry := lab.StartRegistry(t, lab.RegistryOptions{Username: "AWS", Password: "issued"})
	config, authority := certificateFor(t, ecrHost)
	_, front := lab.StartTap(t, registry.Tap, config)
	proxy, proxyAddress := lab.StartTap(t, tunnelTo(ecrHost+":443", front), nil)
	api, apiAddress := lab.StartTap(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !strings.Contains(r.Header.Get("Authorization"), "Credential=operator/") {
			http.Error(w, `{"__type": "AccessDeniedException"}`, http.StatusBadRequest)
			return
		}
		_, _ = fmt.Fprintf(w, `{"authorizationData": [{"authorizationToken": %q, "expiresAt": %d}]}`,
			base64.StdEncoding.EncodeToString([]byte("AWS:issued")), time.Now().Add(12*time.Hour).Unix())
	}), nil)
	cluster.Binary(t) // is built before the proxy is set
	for name, value := range map[string]string{
		"HTTPS_PROXY": "http://" + proxyAddress, "NO_PROXY": "localhost", "AWS_ENDPOINT_URL": "http://" + apiAddress,
		"AWS_ACCESS_KEY_ID": "operator", "AWS_SECRET_ACCESS_KEY": "secret", "AWS_EC2_METADATA_DISABLED": "true",
	} {
		t.Setenv(name, value)
	}
	digest, ref := registry.Push("app:dev", lab.Image{}), ecrHost+"/app:dev"
	ns := cluster.Namespace(t)
	ns.SetSecret("ca", map[string][]byte{"ca.crt": authority})
	track := cloudTrack("app", ref, "")
	track.Spec.Registry.CertSecretRef = &v1alpha1.SecretRef{Name: "ca"}
	ns.Create(track, cloudTrack("diverted", ref, registry.Host), cloudTrack("foreign", registry.Ref("app:dev"), ""))

	operator := ns.StartOperator()
	awaitExplained(t, ns, "app", v1alpha1.ConditionReady, "", "needs the operator's --cloud-auth")
	ns.WaitForCondition("app", v1alpha1.ConditionStalled, metav1.ConditionTrue, "")
	if requests := len(api.Requests()) + len(proxy.Requests()) + len(registry.Requests()); requests > 0 {
		t.Errorf("%d requests without --cloud-auth", requests)
	}
	operator.Stop()

	ns.StartOperator("--cloud-auth")
	awaitPinned(ns, "app", digest)
	for _, name := range []string{"diverted", "foreign"} {
		awaitExplained(t, ns, name, v1alpha1.ConditionReady, "", registry.Host+" is not a registry of provider aws")
	}
	if signIns := len(api.Requests()); signIns != 1 {
		t.Errorf("%d sign-ins, want one", signIns)
	}
}

// certificateFor returns a server's settings with a self-signed certificate, and that in PEM.
func certificateFor(t *testing.T, host string) (*tls.Config, []byte) {
	t.Helper()
	public, private, err := ed25519.GenerateKey(nil)
	if err != nil {
		t.Fatal(err)
	}
	template := &x509.Certificate{DNSNames: []string{host}, NotAfter: time.Now().Add(time.Hour)}
	der, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	if err != nil {
		t.Fatal(err)
	}
	config := &tls.Config{Certificates: []tls.Certificate{{Certificate: [][]byte{der}, PrivateKey: private}}, MinVersion: tls.VersionTLS12}
	return config, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der})
}

// tunnelTo is a proxy that connects those who ask for name to address.
func tunnelTo(name, address string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodConnect || r.Host != name {
			w.WriteHeader(http.StatusForbidden)
			return
		}
		server, err := new(net.Dialer).DialContext(r.Context(), "tcp", address)
		if err != nil {
			w.WriteHeader(http.StatusBadGateway)
			return
		}
		defer server.Close()
		client, _, err := http.NewResponseController(w).Hijack()
		if err != nil {
			return
		}
		defer client.Close()
		_, _ = io.WriteString(client, "HTTP/1.1 200 OK\r\n\r\n")
		go func() { _, _ = io.Copy(client, server) }()
		_, _ = io.Copy(server, client)
	}
}
