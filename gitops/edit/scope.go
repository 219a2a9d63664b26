package edit

import (
	"sort"
	"unicode"
	"unicode/utf8"
)

// scope relates the text inside a block scalar to the text around it. The nil
// scope is the file itself.
type scope struct {
	outer *scope
	runs  []run
}

// run starts a stretch in which both texts agree.
type run struct{ inner, outer int }

// newScope aligns a block scalar's body with its source, which starts at offset
// in the outer text. Indentation and folding change white space only.
func newScope(outer *scope, body, outerText string, offset int) *scope {
	s := &scope{outer: outer, runs: []run{{0, offset}}}
	for i, j := 0, offset; i < len(body) && j < len(outerText); {
		if body[i] == outerText[j] && (body[i] < utf8.RuneSelf || sameRune(body[i:], outerText[j:])) {
			if last := s.runs[len(s.runs)-1]; last.outer-last.inner != j-i {
				s.runs = append(s.runs, run{i, j})
			}
			_, size := utf8.DecodeRuneInString(body[i:])
			i, j = i+size, j+size
			continue
		}
		inner, innerSize := utf8.DecodeRuneInString(body[i:])
		c, size := utf8.DecodeRuneInString(outerText[j:])
		switch {
		case !unicode.IsSpace(c) && !unicode.IsSpace(inner):
			// An escape that asYAML11 respelled.
			i, j = i+innerSize, j+size
		case unicode.IsSpace(c) && (!unicode.IsSpace(inner) || inner == '\n'):
			j += size
		default:
			i += innerSize
		}
	}
	return s
}

func sameRune(a, b string) bool {
	x, _ := utf8.DecodeRuneInString(a)
	y, _ := utf8.DecodeRuneInString(b)
	return x == y
}

// inFile returns the file offset of the byte at offset.
func (s *scope) inFile(offset int) int {
	for ; s != nil; s = s.outer {
		i := sort.Search(len(s.runs), func(i int) bool { return s.runs[i].inner > offset })
		r := s.runs[max(i-1, 0)]
		offset += r.outer - r.inner
	}
	return offset
}

// after returns the file offset just after the byte before offset. It differs
// from inFile at the end of a line.
func (s *scope) after(offset int) int { return s.inFile(offset-1) + 1 }

func (s *scope) depth() int {
	if s == nil {
		return 0
	}
	return 1 + s.outer.depth()
}
