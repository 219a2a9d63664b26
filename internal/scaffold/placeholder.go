package scaffold

import (
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"imagetrack.dev/imagetrack/internal/image"
	"imagetrack.dev/imagetrack/internal/plaintext"
)

var (
	// variableName matches what a script would substitute, such as IMAGE_TAG.
	variableName = regexp.MustCompile(`^_*[A-Z]+(_+[A-Z0-9]+)+_*$|^__.+__$|^_*(TAG|VERSION|SHA|COMMIT|REGISTRY|REPO|REPOSITORY|IMAGE)_*$`)
	// fillIn matches the words that ask to be replaced.
	fillIn = regexp.MustCompile(`(?i)(^|[-_./])(placeholder|(change|replace|set|fix)[-_]?me|todo|tbd|x{3,}|` +
		`(to|will)[-_]?be[-_]?(replaced|set)|your[-_]?(registry|repo|image|org|project|tag|username))($|[-_./])`)
)

// official are the better known of Docker Hub's own images, which alone need no owner in their name.
var official = strings.Fields(`adminer almalinux alpine amazoncorretto amazonlinux archlinux bash buildpack-deps busybox caddy cassandra
	centos chronograf cirros clickhouse clojure composer consul couchbase couchdb crate dart debian docker drupal eclipse-mosquitto
	eclipse-temurin elasticsearch elixir emqx erlang fedora flink fluentd gcc ghost golang gradle groovy haproxy haskell hello-world httpd
	influxdb irssi jetty joomla julia kapacitor kibana kong logstash mariadb matomo maven mediawiki memcached mongo mongo-express monica
	mono mysql nats neo4j nextcloud nginx node odoo openjdk oraclelinux percona perl photon php phpmyadmin postfixadmin postgres pypy
	python r-base rabbitmq redis redmine registry rethinkdb rockylinux ros ruby rust solr sonarqube spark storm swift teamspeak telegraf
	tomcat traefik ubuntu unit varnish vault wordpress xwiki yourls zookeeper`)

// placeholder says why a reference seems to stand in for one that a tool fills in. It is empty for any other.
func (c *Checkout) placeholder(ref image.Ref) string {
	host, _, hasOwner := strings.Cut(ref.Name, "/")
	switch {
	case variableName.MatchString(ref.Tag) || fillIn.MatchString(ref.Tag):
		return "its tag waits to be replaced"
	case hasOwner && variableName.MatchString(host) || fillIn.MatchString(ref.Name):
		return "its name waits to be replaced"
	case ref.Tag != image.DefaultTag || ref.Digest != "":
		return ""
	case slices.Contains(c.Artifacts, ref.Name):
		return "Skaffold builds it and fills in the tag"
	case !hasOwner && !slices.Contains(official, ref.Name):
		return "it has no registry, owner or tag, and is no well-known image of Docker Hub"
	default:
		return ""
	}
}

// Artifacts returns the names of the images that a Skaffold configuration builds.
func Artifacts(data []byte) []string {
	type build struct {
		Artifacts []struct{ Image string }
	}
	var names []string
	decoder := yaml.NewDecoder(strings.NewReader(string(plaintext.Decode(data))))
	for {
		var config struct {
			Build    build
			Profiles []struct{ Build build }
		}
		if decoder.Decode(&config) != nil {
			return names
		}
		for _, profile := range config.Profiles {
			config.Build.Artifacts = append(config.Build.Artifacts, profile.Build.Artifacts...)
		}
		for _, artifact := range config.Build.Artifacts {
			names = append(names, artifact.Image)
		}
	}
}
