# Settings of your own, such as CONTROLLER_GEN or IMAGE, go in local.mk, which Git ignores.
-include local.mk

CONTROLLER_GEN ?= go tool -modfile=testbin/go.mod controller-gen

.PHONY: generate
generate: ## Write the deep copies, the CRD and the RBAC rules from the Go source
	$(CONTROLLER_GEN) object crd paths=./api/... output:crd:dir=config/crd
	$(CONTROLLER_GEN) rbac:roleName=imagetrack paths=./controllers/... output:rbac:dir=config/rbac
