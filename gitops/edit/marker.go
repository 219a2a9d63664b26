package edit

import (
	"cmp"
	"encoding/json"
	"iter"
	"regexp"
	"sort"
	"strings"

	"imagetrack.dev/imagetrack/internal/image"
)

const fluxKey = "$imagepolicy"

// The parts of a reference that a Flux marker can ask for.
const (
	partWhole  = "whole"
	partName   = "name"
	partTag    = "tag"
	partDigest = "digest"
)

var (
	ignoreMarker = regexp.MustCompile(`[#\s]imagetrack:\s*ignore($|[^\w-])`)
	pinMarker    = regexp.MustCompile(`#\s*imagetrack:\s*pin(?:\s+([^\s#]+)|$|\s)`)
)

// marker is what a comment says about the values on its line.
type marker struct {
	ignore, pin bool
	// repository is the argument of pin.
	repository image.Ref
	// policy and part come from a Flux marker.
	policy, part string
}

func parseMarker(comment string) marker {
	m := marker{ignore: ignoreMarker.MatchString(comment)}
	if match := pinMarker.FindStringSubmatch(comment); match != nil {
		m.pin = true
		if ref, ok := parseRef(match[1]); ok {
			m.repository = ref.With("", "")
		}
	}
	if brace := strings.IndexByte(comment, '{'); brace >= 0 {
		var flux struct {
			Policy string `json:"$imagepolicy"`
		}
		if json.NewDecoder(strings.NewReader(comment[brace:])).Decode(&flux) == nil {
			m.policy, m.part = splitPolicy(flux.Policy)
		}
	}
	return m
}

// splitPolicy splits NAMESPACE:NAME[:PART]. Both results are empty for anything else.
func splitPolicy(s string) (policy, part string) {
	switch fields := strings.SplitN(s, ":", 4); {
	case len(fields) == 2:
		return s, partWhole
	case len(fields) == 3 && (fields[2] == partName || fields[2] == partTag || fields[2] == partDigest):
		return fields[0] + ":" + fields[1], fields[2]
	default:
		return "", ""
	}
}

// or fills in what m does not say from other.
func (m marker) or(other marker) marker {
	return marker{
		ignore:     m.ignore || other.ignore,
		pin:        m.pin || other.pin,
		repository: cmp.Or(m.repository, other.repository),
		policy:     cmp.Or(m.policy, other.policy),
		part:       cmp.Or(m.part, other.part),
	}
}

// prefixIn returns what precedes the reference in a marked value, such as --image=.
func (m marker) prefixIn(text string) string {
	if !m.pin && m.part != partWhole {
		return ""
	}
	prefix := text[:strings.LastIndexByte(text, '=')+1]
	if strings.HasPrefix(text[len(prefix):], dockerScheme) {
		prefix += dockerScheme
	}
	return prefix
}

// markers finds the marker on the line of any offset. YAML parsers attach
// comments to nodes by guesswork, so they are read from the text instead.
type markers struct {
	text  string
	lines []markedLine
}

type markedLine struct {
	start, end int
	// from is the end of the line's last quoted scalar: a # before it starts no comment.
	from   int
	marker *marker
}

func findMarkers(text string) *markers {
	m := &markers{text: text}
	if !strings.Contains(text, "imagetrack:") && !strings.Contains(text, fluxKey) {
		return m
	}
	for start, line := range lines(text) {
		if strings.Contains(line, "imagetrack:") || strings.Contains(line, fluxKey) {
			m.lines = append(m.lines, markedLine{start: start, end: start + len(line), from: start})
		}
	}
	return m
}

func (m *markers) line(offset int) *markedLine {
	i := sort.Search(len(m.lines), func(i int) bool { return m.lines[i].end >= offset })
	if i == len(m.lines) || m.lines[i].start > offset {
		return nil
	}
	return &m.lines[i]
}

// quoted notes the span of a quoted scalar.
func (m *markers) quoted(start, end int) {
	for _, offset := range []int{start, end} {
		if line := m.line(offset); line != nil {
			line.from = max(line.from, min(end, line.end))
		}
	}
}

func (m *markers) at(offset int) marker {
	line := m.line(offset)
	if line == nil {
		return marker{}
	}
	if line.marker == nil {
		line.marker = new(parseMarker(commentIn(m.text[line.from:line.end])))
	}
	return *line.marker
}

// commentIn returns the comment in a line that has no quoted scalar.
func commentIn(line string) string {
	for i := 1; i < len(line); i++ {
		if line[i] == '#' && strings.IndexByte(" \t\"'", line[i-1]) >= 0 {
			return line[i:]
		}
	}
	return ""
}

// lines yields each line's offset and its text without the line end.
func lines(text string) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		for start := 0; start < len(text); {
			length := strings.IndexAny(text[start:], "\r\n")
			if length < 0 {
				length = len(text) - start
			}
			if !yield(start, text[start:start+length]) {
				return
			}
			start += length + 1
			if strings.HasPrefix(text[start-1:], "\r\n") {
				start++
			}
		}
	}
}
