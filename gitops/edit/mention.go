package edit

import (
	"regexp"
	"slices"
	"strings"

	"imagetrack.dev/imagetrack/internal/image"
)

// maxMentions is how many words of one file are tried as references.
const maxMentions = 10_000

const (
	mentionInYAML    = "in this form it is not pinned: if the value ends with the reference, mark the line with # imagetrack: pin"
	mentionElsewhere = "in this form it is not pinned: take it from an image key in a YAML or JSON file, or write the digest by hand"
)

// sighting is a reference at an offset of the text.
type sighting struct {
	offset int
	ref    image.Ref
}

var (
	// commentStart finds where a comment begins, in any of the searched languages.
	commentStart = regexp.MustCompile(`(?:^|\s)(?:#|//)`)
	// port matches the tags that make HOST:PORT the likelier reading of a name with no slash.
	port = regexp.MustCompile(`^(80|443|[0-9]{4,5})$`)
)

// mentionsIn finds the words of the form NAME:TAG that the finder has not accounted for.
func mentionsIn(text string, found findings, message string) []Mention {
	quiet := slices.Grow(found.quiet, len(found.sites))
	for _, s := range found.sites {
		if s.whole != nil {
			quiet = append(quiet, s.whole.span())
		}
	}
	slices.SortFunc(quiet, func(a, b span) int { return a.start - b.start })
	sightings, tried := found.mentions, 0
	code := codeCursor{text: text}
	for word := nextTagged(text, 0); word.end > 0 && tried < maxMentions; word = nextTagged(text, word.end) {
		for len(quiet) > 0 && quiet[0].end <= word.start {
			quiet = quiet[1:]
		}
		if len(quiet) > 0 && quiet[0].start < word.end || !code.holds(word.start) {
			continue
		}
		tried++
		if ref, ok := mentioned(text, word); ok {
			sightings = append(sightings, sighting{word.start, ref})
		}
	}
	slices.SortStableFunc(sightings, func(a, b sighting) int { return a.offset - b.offset })
	var mentions []Mention
	lines := lineCounter{text: text}
	for _, s := range sightings {
		mentions = append(mentions, Mention{Line: lines.at(s.offset), Ref: detach(s.ref), Message: message})
	}
	return slices.Compact(mentions)
}

// nextTagged returns the next word that has a colon between a name and a tag, or the zero span.
func nextTagged(text string, from int) span {
	for colon := indexFrom(text, from, ":"); colon+1 < len(text); colon = indexFrom(text, colon+1, ":") {
		if colon == from || !inSegment(text[colon-1]) || !image.ValidTag(text[colon+1:colon+2]) {
			continue
		}
		word := span{colon, colon}
		for word.start > from && inReference(text[word.start-1]) {
			word.start--
		}
		for word.end < len(text) && inReference(text[word.end]) {
			word.end++
		}
		return word
	}
	return span{}
}

func mentioned(text string, word span) (image.Ref, bool) {
	if rest := text[word.end:]; strings.HasPrefix(rest, "$") || strings.HasPrefix(rest, "{") || strings.HasPrefix(rest, "%") {
		return image.Ref{}, false
	}
	spelled := strings.TrimRight(text[word.start:word.end], ".:")
	for _, lead := range []string{":-", dockerScheme} {
		if i := strings.LastIndex(spelled, lead); i >= 0 {
			spelled = spelled[i+len(lead):]
		}
	}
	ref, ok := parseRef(spelled)
	isHost := !strings.Contains(ref.Name, "/") && port.MatchString(ref.Tag)
	return ref, ok && ref.Tag != "" && !isHost && strings.Trim(ref.Name, "0123456789.-") != ""
}

// codeCursor tells code from comments and ignored lines, for offsets that never decrease.
type codeCursor struct {
	text string
	// code and end are where the code of the current line ends, and the line itself.
	code, end int
}

func (c *codeCursor) holds(offset int) bool {
	if offset < c.end {
		return offset < c.code
	}
	start := strings.LastIndexAny(c.text[:offset], "\r\n") + 1
	c.end = len(c.text)
	if length := strings.IndexAny(c.text[offset:], "\r\n"); length >= 0 {
		c.end = offset + length
	}
	line := c.text[start:c.end]
	c.code = c.end
	if strings.ContainsAny(line, "#") || strings.Contains(line, "//") {
		if at := commentStart.FindStringIndex(line); at != nil {
			c.code = start + at[0]
		}
	}
	// A line that is continued can have no comment, so the marker may stand alone above it.
	before := strings.TrimRight(c.text[:start], "\r\n")
	above := before[strings.LastIndexAny(before, "\r\n")+1:]
	if ignoreMarker.MatchString(c.text[c.code:c.end]) || isComment(above) && ignoreMarker.MatchString(above) {
		c.code = start
	}
	return offset < c.code
}
