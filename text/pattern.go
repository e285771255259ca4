package text

import (
	"context"
	"fmt"
	"regexp/syntax"
	"strings"
	"unicode/utf8"
)

// pattern is a compiled token pattern. Package regexp cannot run it, because its
// word boundaries know only ASCII; the matcher here runs the same instructions.
type pattern struct {
	steps   []step
	start   uint32
	choices int  // the number of alternations among the steps
	grouped bool // the token is the group, not the match
}

type step struct {
	syntax.Inst
	ascii  [utf8.RuneSelf]bool // the ASCII characters that it matches
	choice int                 // which alternation it is
}

// pythonClasses gives the meaning in Python of \w, \d and \s.
var pythonClasses = map[byte]string{'w': `\pL\pN_\x{2EBF0}-\x{2EE5D}`, 'd': `\p{Nd}`, 's': `\pZ\t-\r\x1c-\x1f\x85`}

func compilePattern(source string) (*pattern, error) {
	source = strings.TrimPrefix(source, "(?u)")
	if _, err := syntax.Parse(source, syntax.Perl); err != nil { // so that a message quotes what was written
		return nil, err
	}
	tree, err := syntax.Parse(widenClasses(source), syntax.Perl)
	if err != nil {
		return nil, err
	}
	if tree.MaxCap() > 1 {
		return nil, fmt.Errorf("it has %d capturing groups, want at most one", tree.MaxCap())
	}
	program, err := syntax.Compile(tree.Simplify())
	if err != nil {
		return nil, err
	}
	p := &pattern{steps: make([]step, len(program.Inst)), start: uint32(program.Start), grouped: tree.MaxCap() == 1}
	for i, inst := range program.Inst {
		p.steps[i] = step{Inst: inst, choice: p.choices}
		p.choices += count(inst.Op == syntax.InstAlt)
		for r := range p.steps[i].ascii {
			p.steps[i].ascii[r] = inst.MatchRune(rune(r))
		}
	}
	return p, nil
}

// widenClasses spells out \w, \d, \s and their opposites in a valid expression.
func widenClasses(source string) string {
	var out strings.Builder
	inClass := false
	for len(source) > 0 {
		n := 1
		switch {
		case strings.HasPrefix(source, `\Q`):
			quoted, _, _ := strings.Cut(source, `\E`)
			n = len(quoted)
		case source[0] == '\\' && len(source) > 1 && strings.IndexByte("wdsWDS", source[1]) >= 0:
			ranges := classRanges(source[1])
			if !inClass {
				ranges = "[" + ranges + "]"
			}
			out.WriteString(ranges)
			source = source[2:]
			continue
		case source[0] == '\\':
			n = min(2, len(source))
		case inClass && strings.HasPrefix(source, "[:") && strings.Contains(source[2:], ":]"):
			n = strings.Index(source[2:], ":]") + 4
		case source[0] == '[' && !inClass: // a bracket that comes first in a class is a member
			inClass = true
			n = len(source) - len(strings.TrimPrefix(strings.TrimPrefix(source[1:], "^"), "]"))
		case source[0] == ']':
			inClass = false
		}
		out.WriteString(source[:n])
		source = source[n:]
	}
	return out.String()
}

// classRanges lists the members of the class with the given letter, for use in brackets.
func classRanges(letter byte) string {
	members, ok := pythonClasses[letter]
	if !ok {
		members = "^" + pythonClasses[letter-'A'+'a']
	}
	tree, _ := syntax.Parse("["+members+"]", syntax.Perl) // the three classes are valid
	var ranges strings.Builder
	for i := 0; i < len(tree.Rune); i += 2 {
		fmt.Fprintf(&ranges, `\x{%x}-\x{%x}`, tree.Rune[i], tree.Rune[i+1])
	}
	return ranges.String()
}

// matcher backtracks, but tries each alternation once at each place in a
// document, so its time is linear in the text for any pattern.
type matcher struct {
	tried   []uint64
	pending []thread
}

type thread struct {
	step, at uint32
	group    span
}

// appendMatches appends the tokens that p finds in text, or only some once ctx is done.
func (m *matcher) appendMatches(ctx context.Context, spans []span, p *pattern, text []byte) []span {
	m.tried = resize(m.tried, (len(text)+1)*p.choices/64+1)
	clear(m.tried)
	for start, look := 0, piece; start < len(text); {
		if start > look {
			if look = start + piece; ctx.Err() != nil {
				break
			}
		}
		end, token := m.match(p, text, uint32(start))
		if end == 0 {
			_, size := utf8.DecodeRune(text[start:])
			start += size
			continue
		}
		if token[0] < token[1] {
			spans = append(spans, token)
		}
		start = end
		for bit := end * p.choices; bit < (end+1)*p.choices; bit++ { // these led to a match, not to failure
			m.tried[bit/64] &^= 1 << (bit % 64)
		}
	}
	return spans
}

// match returns the end and the token of the preferred match from start that is
// not empty, or 0.
func (m *matcher) match(p *pattern, text []byte, start uint32) (end int, token span) {
	m.pending = m.pending[:0]
	for t := (thread{step: p.start, at: start}); ; {
		s, alive := &p.steps[t.step], true
		t.step = s.Out
		switch s.Op {
		case syntax.InstAlt:
			bit := uint(t.at)*uint(p.choices) + uint(s.choice)
			if alive = m.tried[bit/64]>>(bit%64)&1 == 0; alive {
				m.tried[bit/64] |= 1 << (bit % 64)
				m.pending = append(m.pending, thread{s.Arg, t.at, t.group})
			}
		case syntax.InstRune, syntax.InstRune1, syntax.InstRuneAny, syntax.InstRuneAnyNotNL:
			r, size := utf8.DecodeRune(text[t.at:])
			alive = size == 1 && s.ascii[r%utf8.RuneSelf] || size > 1 && s.MatchRune(r)
			t.at += uint32(size)
		case syntax.InstEmptyWidth:
			alive = syntax.EmptyOp(s.Arg)&^boundaries(text, t.at) == 0
		case syntax.InstCapture:
			t.group[s.Arg%2] = t.at
		case syntax.InstMatch:
			if !p.grouped {
				t.group = span{start, t.at}
			}
			if alive = false; t.at > start {
				return int(t.at), t.group
			}
		default:
			alive = s.Op == syntax.InstNop
		}
		if !alive {
			if len(m.pending) == 0 {
				return 0, span{}
			}
			t, m.pending = m.pending[len(m.pending)-1], m.pending[:len(m.pending)-1]
		}
	}
}

// boundaries returns the assertions that hold between two characters.
func boundaries(text []byte, at uint32) syntax.EmptyOp {
	return syntax.EmptyOpContext(standIn(utf8.DecodeLastRune(text[:at])), standIn(utf8.DecodeRune(text[at:])))
}

// standIn returns a character that package syntax classes as Python classes r.
func standIn(r rune, size int) rune {
	switch {
	case size == 0:
		return -1
	case size > 1 && classOf(r)&wordy != 0:
		return 'a'
	}
	return r
}
