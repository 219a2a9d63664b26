package edit

import (
	"slices"
	"strings"

	"imagetrack.dev/imagetrack/internal/helmvalues"
)

func isCompose(top entries) bool {
	known := []string{"version", "name", "include", "services", "networks", "volumes", "configs", "secrets", "models"}
	return !slices.ContainsFunc(top, func(e entry) bool {
		return !slices.Contains(known, e.name()) && !strings.HasPrefix(e.name(), "x-")
	})
}

// role is what the keys above a node make of it.
type role uint8

const (
	inOther role = iota
	inCompose
	inServices
	// inContainer is a container or a compose service, or a list of containers.
	inContainer
	// inEnv is a list or mapping of variables, and inEnvItem an item of the list.
	inEnv
	inEnvItem
	inImage
	inImages
	inLabels
	// inVolume is a list of volumes or one of them, and inVolumeImage its image.
	inVolume
	inVolumeImage
	// inKustomize is the kustomize options of an Argo CD Application, and inOverrides their images.
	inKustomize
	inOverrides
	// inJobServices is the services of a CI job, or one of them.
	inJobServices
	// inNamedServices is the same as a mapping.
	inNamedServices
)

type position struct {
	role role
	// ignored is set if the line of the mapping's own key is marked so.
	ignored bool
}

func (r role) under(key string) role {
	switch {
	case r == inCompose && key == "services":
		return inServices
	case r == inServices:
		return inContainer
	case r == inVolume && key == "image":
		return inVolumeImage
	case r == inKustomize && key == "images":
		return inOverrides
	case isImageKey(key) || r == inImages:
		return inImage
	case key == "volumes" || strings.HasSuffix(key, "Volumes"):
		return inVolume
	case key == "kustomize":
		return inKustomize
	case key == "images":
		return inImages
	case key == "labels" || key == "selector" || strings.HasSuffix(key, "Labels"):
		return inLabels
	case isEnvKey(key):
		return inEnv
	default:
		return inOther
	}
}

// isEnvKey accepts env, environment, extraEnv, envVars and their like.
func isEnvKey(key string) bool {
	for _, suffix := range []string{"Vars", "Variables", "s"} {
		key = strings.TrimSuffix(key, suffix)
	}
	return key == "env" || key == "environment" || strings.HasSuffix(key, "Env") || strings.HasSuffix(key, "Environment")
}

// surroundings is a mapping, with what is worked out once for all its entries.
type surroundings struct {
	entries
	role role
	// hasTag makes a bare name only a part of a reference.
	hasTag bool
	// known remembers the answers that take a search of the entries.
	known   map[string]bool
	release *helmvalues.Release
	// target is what the mapping, a patch, is aimed at.
	target string
}

// once answers a question about the mapping, which may repeat a key any number of times.
func (s *surroundings) once(question string, answer func() bool) bool {
	if s.known == nil {
		s.known = map[string]bool{}
	}
	if _, asked := s.known[question]; !asked {
		s.known[question] = answer()
	}
	return s.known[question]
}

var jobKeys = strings.Fields("script before_script after_script extends stage stages image variables rules needs tags cache " +
	"interruptible include runs-on steps")

// isJob reports whether the mapping is a CI job, or the defaults for some.
func (s *surroundings) isJob() bool {
	return s.once("job", func() bool {
		return s.has(jobKeys...) || len(s.entries) == 1
	})
}

// isHostedJob reports whether the mapping is a job of GitHub or Azure.
func (s *surroundings) isHostedJob() bool { return s.has("runs-on", "steps", "pool") }

func (s *surroundings) below(e entry) role {
	isList := e.value.resolve().kind == sequenceNode
	switch {
	case isContainersKey(e.name()) && isList:
		return inContainer
	case e.name() == "services" && isList && s.isJob():
		return inJobServices
	case e.name() == "services" && s.once("runs", s.isHostedJob):
		return inNamedServices
	default:
		return s.role.under(e.name())
	}
}
