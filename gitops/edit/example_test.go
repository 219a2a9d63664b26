package edit_test

import (
	"fmt"
	"strings"

	"imagetrack.dev/imagetrack/gitops/edit"
)

func ExampleApply() {
	ref, err := edit.ParseRef("team/app:dev")
	if err != nil {
		panic(err)
	}
	target := edit.Target{Repository: ref.Repository, Tag: ref.Tag, Digest: edit.Digest("sha256:" + strings.Repeat("9f2c", 16))}
	data := []byte("image: docker.io/team/app:dev # stays\n")
	if edit.NewScreen([]edit.Repository{ref.Repository}).Admits(data) {
		fmt.Printf("%s", edit.Apply("pod.yaml", data, []edit.Target{target}).Data)
	}
	// Output:
	// image: docker.io/team/app:dev@sha256:9f2c9f2c9f2c9f2c9f2c9f2c9f2c9f2c9f2c9f2c9f2c9f2c9f2c9f2c9f2c9f2c # stays
}
