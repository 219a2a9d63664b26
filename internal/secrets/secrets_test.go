package secrets_test

import (
	"context"
	"errors"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"imagetrack.dev/imagetrack/internal/secrets"
)

// reader answers each Get with its current state, and counts them.
type reader struct {
	client.Reader

	password string
	err      error
	gets     int
}

func (r *reader) Get(_ context.Context, key client.ObjectKey, object client.Object, _ ...client.GetOption) error {
	r.gets++
	if secret, ok := object.(*corev1.Secret); ok {
		secret.Data = map[string][]byte{"password": []byte(key.Namespace + ":" + r.password)}
	}
	return r.err
}

func TestASecretIsReadAgainOnlyForAFresherAnswerOrAfterAnOutage(t *testing.T) {
	api := &reader{password: "old"}
	store := secrets.NewStore(api)
	var anyAge time.Time
	fresh := time.Now().Add(time.Hour)
	expect := func(namespace string, notBefore time.Time, want string, wantErr error, wantGets int) {
		t.Helper()
		data, err := store.Data(t.Context(), namespace, "git-auth", notBefore)
		if got := string(data["password"]); got != want || !errors.Is(err, wantErr) || api.gets != wantGets {
			t.Fatalf("got %q and %v after %d reads, want %q and %v after %d", got, err, api.gets, want, wantErr, wantGets)
		}
	}

	expect("dev", anyAge, "dev:old", nil, 1)
	api.password = "new"
	expect("dev", anyAge, "dev:old", nil, 1)
	expect("prod", anyAge, "prod:new", nil, 2)
	expect("dev", fresh, "dev:new", nil, 3)

	// An outage is not remembered, and an absence is.
	api.err = apierrors.NewServiceUnavailable("down")
	expect("dev", fresh, "", secrets.ErrUnreadable, 4)
	expect("dev", anyAge, "dev:new", nil, 4)
	api.err = apierrors.NewNotFound(corev1.Resource("secrets"), "git-auth")
	expect("dev", fresh, "", secrets.ErrNotFound, 5)
	expect("dev", anyAge, "", secrets.ErrNotFound, 5)
}
