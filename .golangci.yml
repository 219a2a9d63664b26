version: "2"

run:
  timeout: 20m

issues:
  max-issues-per-linter: 0
  max-same-issues: 0

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [imagetrack.dev/imagetrack]

linters:
  default: standard
  enable:
    - bidichk
    - bodyclose
    - copyloopvar
    - depguard
    - durationcheck
    - errname
    - errorlint
    - forcetypeassert
    - funlen
    - gocognit
    - gocritic
    - intrange
    - makezero
    - modernize
    - nilnesserr
    - nolintlint
    - reassign
    - revive
    - unconvert
    - unparam
    - usestdlibvars
    - wastedassign
  settings:
    funlen: {lines: 80, statements: 50}
    gocognit: {min-complexity: 30}
    gocritic:
      disabled-checks: [appendAssign]
    nolintlint: {require-explanation: true, require-specific: true}
    errcheck:
      check-type-assertions: true
    # Imports point one way: cmd → controllers, cli → I/O → pure → api.
    depguard:
      rules:
        image:
          files: ["**/internal/image/*.go", "**/internal/plaintext/*.go", "**/internal/netguard/*.go", "!$test"]
          deny:
            - {pkg: imagetrack.dev/imagetrack, desc: this package is at the bottom}
        api:
          files: ["**/api/v1alpha1/*.go", "!$test"]
          list-mode: strict
          allow:
            - $gostd
            - k8s.io/api/
            - k8s.io/apimachinery/
            - github.com/fluxcd/pkg/apis/meta
            - imagetrack.dev/imagetrack/internal/image
        pure:
          files:
            - "**/gitops/edit/*.go"
            - "**/internal/action/*.go"
            - "**/internal/commitmsg/*.go"
            - "**/internal/policy/*.go"
            - "**/internal/proposal/*.go"
            - "**/internal/rollout/*.go"
            - "!$test"
          list-mode: lax
          allow:
            - imagetrack.dev/imagetrack/gitops/forge # For its types.
            - imagetrack.dev/imagetrack/internal/commitmsg
            - imagetrack.dev/imagetrack/api/
            - imagetrack.dev/imagetrack/internal/image
            - imagetrack.dev/imagetrack/internal/plaintext
            - imagetrack.dev/imagetrack/internal/policy
          deny:
            - {pkg: imagetrack.dev/imagetrack, desc: a pure package imports only what is below it}
            - {pkg: os, desc: a pure package does no I/O}
            - {pkg: net$, desc: a pure package does no I/O}
            - {pkg: net/http, desc: a pure package does no I/O}
            - {pkg: k8s.io/client-go, desc: a pure package does no I/O}
            - {pkg: sigs.k8s.io/controller-runtime, desc: a pure package does no I/O}
        no-kubernetes-client:
          files: ["**/gitops/*.go", "**/gitops/*/*.go", "**/internal/registry/**", "**/internal/receiver/*.go", "!$test"]
          deny:
            - {pkg: k8s.io/client-go, desc: callers read Secrets and pass their bytes}
            - {pkg: sigs.k8s.io/controller-runtime, desc: callers read Secrets and pass their bytes}
        gitops:
          files: ["**/gitops/*.go", "**/gitops/*/*.go", "!$test"]
          deny:
            - {pkg: k8s.io, desc: gitops knows nothing of Kubernetes}
            - {pkg: imagetrack.dev/imagetrack/api, desc: gitops knows nothing of Kubernetes}
        below-the-top:
          files: [$all, "!**/cmd/imagetrack/*.go", "!**/internal/cli/*.go", "!**/internal/operator/*.go", "!**/internal/reference/*.go", "!${base-path}/test/**", "!$test"]
          deny:
            - {pkg: imagetrack.dev/imagetrack/controllers, desc: only the operator's wiring imports the controllers}
            - {pkg: imagetrack.dev/imagetrack/internal/operator, desc: only the command line starts the operator}
            - {pkg: imagetrack.dev/imagetrack/internal/cli, desc: only cmd imports the command line}
        product:
          files: ["**/api/v1alpha1/*.go", "**/cmd/imagetrack/*.go", "**/controllers/*.go", "**/gitops/**", "**/internal/**", "!$test"]
          deny:
            - {pkg: imagetrack.dev/imagetrack/test/, desc: the lab is for tests}
  exclusions:
    warn-unused: false
    presets: [std-error-handling]
    rules:
      # Tables and scenarios read best in one piece.
      - {path: _test\.go, linters: [funlen, gocognit, unparam]}
