package lab

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
)

// ReleasedCommit is the release whose users, manifests and stored state must keep working.
const ReleasedCommit = "aaba9d2019973111d91fd5f097786e4766266446"

// Recording reports whether tests are asked to write their test data anew, from the release.
func Recording() bool { return os.Getenv("IMAGETRACK_RECORD") != "" }

// HasRelease reports whether the checkout's history holds the release. That of a
// shallow clone or a source archive does not.
func HasRelease() bool {
	return gitCommand(Root(), "-c", "safe.directory=*", "cat-file", "-e", ReleasedCommit+"^{commit}").Run() == nil
}

// ReleasedSource unpacks the release, and returns its folder.
func ReleasedSource(t T) string {
	t.Helper()
	if !HasRelease() {
		t.Fatalf("this checkout lacks the commit %s: run git fetch --unshallow, or use a full clone", ReleasedCommit)
	}
	source, archive := t.TempDir(), filepath.Join(t.TempDir(), "release.tar")
	Git(t, Root(), "-c", "safe.directory=*", "archive", "--output="+archive, ReleasedCommit)
	Output(t, exec.CommandContext(t.Context(), "tar", "-xf", archive, "-C", source))
	return source
}

// ReleasedBinary builds the imagetrack command from ReleasedSource, with the Go
// flags of the environment, so that its dependencies come from the build cache.
func ReleasedBinary(t T, source string) string {
	t.Helper()
	binary := filepath.Join(t.TempDir(), "imagetrack")
	cmd := exec.CommandContext(t.Context(), "go", "build", "-buildvcs=false", "-o", binary, "./cmd/imagetrack")
	cmd.Dir = source
	Output(t, cmd)
	return binary
}

// Restore writes an object's JSON straight into etcd, as restoring a backup
// does, so that it keeps its UID, generation, status and field managers. The key
// is the API server's, such as /registry/pods/dev/web-0.
func (c *Cluster) Restore(t T, key string, object []byte) {
	t.Helper()
	body, err := json.Marshal(map[string][]byte{"key": []byte(key), "value": object})
	must(t, err)
	request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, c.etcd+"/v3/kv/put", bytes.NewReader(body))
	must(t, err)
	response, err := http.DefaultClient.Do(request)
	must(t, err)
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		answer, _ := io.ReadAll(response.Body)
		t.Fatalf("restoring %s: etcd answers %s: %s", key, response.Status, answer)
	}
}
