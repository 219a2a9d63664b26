package edit

import (
	"regexp"
	"slices"
	"strings"
)

// quotedLiteral captures the text of a double-quoted or a single-quoted value that has no escape or action.
const quotedLiteral = `"([^"\\\x01]+)"|'([^'\x01]+)'`

var (
	// blockValue captures any anchor or tag, the value, and a comment.
	blockValue = regexp.MustCompile(`^((?:[&!]\S*[ \t]+)*)(?:([^\s"'\x01,{}\[\]#|>]+)|(?:` + quotedLiteral + `)[ \t\x01]*?)` +
		`(?:[ \t]+(#.*)?)?$`)
	// flowToken captures an entry's key and value, or a comment. It passes over other quoted text.
	flowToken = regexp.MustCompile(`["']?([\w.-]+)(?:["'][ \t]*:|[ \t]*:[ \t])[ \t]*(?:([^\s"',{}\[\]]+)|` + quotedLiteral + `)` +
		`|[ \t](#.*)|"(?:[^"\\]|\\.)*"?|'[^']*'?`)
	// flowStart matches the start of a line, or of a value, that is in flow style.
	flowStart = regexp.MustCompile(`^[ \t\x01]*(?:-[ \t]+)*(?:[{\[]|` +
		`["']?[\w.-]+["']?[ \t]*:[ \t]*(?:[^\s"',{}\[\]]+|"[^"]*"|'[^']*')[ \t]*[,}\]])`)
)

// literal is a value in one line of a template that is spelled out, with no action.
type literal struct {
	key, parent string
	text        string
	// offset is that of text in its line.
	offset int
	marker marker
}

// valueIn completes l with the value that fills a line from an offset on, if one does.
func (l literal) valueIn(line string, offset int) []literal {
	match := blockValue.FindStringSubmatch(line[offset:])
	if match == nil {
		return nil
	}
	l.text, l.offset, l.marker = match[2]+match[3]+match[4], offset+len(match[1]), l.marker.or(parseMarker(match[5]))
	if match[2] == "" {
		l.offset++
	}
	if strings.Contains(match[1], "&") {
		// Its aliases may use a bare name as a repository.
		l.parent = ""
	}
	return []literal{l}
}

func startsFlow(text string) bool {
	return strings.HasPrefix(text, "{") || strings.HasPrefix(text, "[")
}

// flowLiterals returns the values of the entries in flow style from an offset of a line on.
func flowLiterals(line string, offset int, parent string) []literal {
	rest := line[offset:]
	if !flowStart.MatchString(rest) {
		return nil
	}
	var found []literal
	for _, at := range flowToken.FindAllStringSubmatchIndex(rest, -1) {
		if comment := at[10]; comment >= 0 && parseMarker(rest[comment:]).ignore {
			return nil
		}
		after := strings.TrimLeft(rest[at[1]:], " \t")
		if at[2] < 0 || after != "" && !strings.ContainsRune(",}]#", rune(after[0])) {
			continue
		}
		// Of the three groups for a value, only one has matched.
		start, end := max(at[4], at[6], at[8]), max(at[5], at[7], at[9])
		found = append(found, literal{key: rest[at[2]:at[3]], parent: parent, text: rest[start:end], offset: offset + start})
	}
	if slices.ContainsFunc(found, func(l literal) bool { return l.key == "kind" && isProtected("", l.text) }) {
		return nil
	}
	if slices.ContainsFunc(found, func(l literal) bool { return isTagKey(l.key) }) {
		// With a tag beside it, a bare name is only part of a reference.
		for i := range found {
			found[i].parent = ""
		}
	}
	return found
}
