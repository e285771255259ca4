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
	choices int       // the number of alternations among the steps
	grouped bool      // the token is the group, not the match
	opens   [256]bool // the bytes that a match may begin with
	whole   bool      // a match may hold white space or be anchored, so a document cannot be cut
}

type step struct {
	syntax.Inst
	ascii  [256]bool // the ASCII characters that it matches, or that a greedy loop over one character takes
	choice int       // which alternation it is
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
		if body := program.Inst[inst.Out]; inst.Op == syntax.InstAlt && int(body.Out) == i {
			inst = body
		}
		for r := range utf8.RuneSelf {
			p.steps[i].ascii[r] = takesRune(inst.Op) && inst.MatchRune(rune(r))
			p.whole = p.whole || p.steps[i].ascii[r] && cutsAt(byte(r))
		}
		if inst.Op == syntax.InstEmptyWidth && syntax.EmptyOp(inst.Arg)&^(syntax.EmptyWordBoundary|syntax.EmptyNoWordBoundary) != 0 {
			p.whole = true
		}
	}
	p.findOpenings(p.start, make([]bool, len(p.steps)))
	return p, nil
}

func takesRune(op syntax.InstOp) bool {
	return op == syntax.InstRune || op == syntax.InstRune1 || op == syntax.InstRuneAny || op == syntax.InstRuneAnyNotNL
}

// findOpenings adds to p.opens what step i and those after it can take first.
func (p *pattern) findOpenings(i uint32, seen []bool) {
	if seen[i] {
		return
	}
	seen[i] = true
	switch s := &p.steps[i]; {
	case takesRune(s.Op):
		for b := range p.opens {
			p.opens[b] = p.opens[b] || s.ascii[b] || b >= utf8.RuneSelf && utf8.RuneStart(byte(b))
		}
	case s.Op == syntax.InstAlt:
		p.findOpenings(s.Out, seen)
		p.findOpenings(s.Arg, seen)
	case s.Op != syntax.InstMatch && s.Op != syntax.InstFail:
		p.findOpenings(s.Out, seen)
	}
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
	pending []fallback
}

// fallback is the second way of an alternation, still to be tried at each place
// from end-1 down to first.
type fallback struct {
	step, first, end uint32
	group            span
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
		if !p.opens[text[start]] {
			start++
			continue
		}
		end, token := m.match(p, text, uint32(start))
		if end == 0 {
			start++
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
	for next, at := p.start, start; ; {
		s, alive := &p.steps[next], true
		next = s.Out
		switch s.Op {
		case syntax.InstAlt:
			var marked uint32
			if marked, alive = m.visit(p, s, text, at); marked > at {
				m.pending, at = append(m.pending, fallback{s.Arg, at, marked, token}), marked-1
			}
		case syntax.InstRune, syntax.InstRune1, syntax.InstRuneAny, syntax.InstRuneAnyNotNL:
			r, size := utf8.DecodeRune(text[at:])
			alive = size == 1 && s.ascii[r%utf8.RuneSelf] || size > 1 && s.MatchRune(r)
			at += uint32(size)
		case syntax.InstEmptyWidth:
			alive = holds(syntax.EmptyOp(s.Arg), text, at)
		case syntax.InstCapture:
			token[s.Arg%2] = at
		case syntax.InstMatch:
			if !p.grouped {
				token = span{start, at}
			}
			if alive = false; at > start {
				return int(at), token
			}
		default:
			alive = s.Op == syntax.InstNop
		}
		if alive {
			continue
		}
		if len(m.pending) == 0 {
			return 0, span{}
		}
		last := &m.pending[len(m.pending)-1]
		last.end--
		if next, at, token = last.step, last.end, last.group; last.end == last.first {
			m.pending = m.pending[:len(m.pending)-1]
		}
	}
}

// visit marks an alternation as tried from at on, and returns the first place that
// it did not mark. A greedy loop over one character so runs through ASCII in one
// call. If alive, the alternation's first way goes on from the last place marked.
func (m *matcher) visit(p *pattern, s *step, text []byte, at uint32) (end uint32, alive bool) {
	tried, stride := m.tried, uint(p.choices)
	for bit := uint(at)*stride + uint(s.choice); tried[bit/64]>>(bit%64)&1 == 0; bit, at = bit+stride, at+1 {
		tried[bit/64] |= 1 << (bit % 64)
		if int(at) == len(text) || !s.ascii[text[at]] {
			return at + 1, true
		}
	}
	return at, false
}

// holds reports whether an assertion is true between two characters.
func holds(assertion syntax.EmptyOp, text []byte, at uint32) bool {
	if assertion == syntax.EmptyWordBoundary && at > 0 && int(at) < len(text) && text[at-1]|text[at] < utf8.RuneSelf {
		return asciiWord[text[at-1]] != asciiWord[text[at]]
	}
	return assertion&^syntax.EmptyOpContext(standIn(utf8.DecodeLastRune(text[:at])), standIn(utf8.DecodeRune(text[at:]))) == 0
}

var asciiWord = func() (word [256]bool) {
	for b := range utf8.RuneSelf {
		word[b] = syntax.IsWordChar(rune(b))
	}
	return word
}()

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
