package text

import "context"

const (
	// sectionBytes is about how much of a long document is analysed at a time. Its
	// terms then stay in cache, and memory does not grow with its length.
	sectionBytes = 1 << 16
	// piece is how many terms or bytes of a longer section are handled between looks at the context.
	piece = 1 << 18
)

// each visits the terms of a document, some at a time.
func (s *scanner) each(ctx context.Context, a *Analyzer, document string, visit func(terms)) error {
	if err := checkLength(len(document)); err != nil {
		return err
	}
	s.start, s.carried = 0, terms{s.carried.text[:0], s.carried.spans[:0]}
	for {
		end := a.nextCut(document, s.start+sectionBytes)
		if err := s.scan(ctx, a, document[s.start:end]); err != nil {
			return err
		}
		for first := 0; first < len(s.spans); first += piece {
			if first > 0 && ctx.Err() != nil {
				return ctx.Err()
			}
			visit(terms{s.text, s.spans[first:min(first+piece, len(s.spans))]})
		}
		if end == len(document) {
			return nil
		}
		if err := ctx.Err(); err != nil {
			return err
		}
		s.start = end
		s.carry(&a.config)
	}
}

// nextCut returns the first place from i on where a cut changes no term, or the end.
// No rule of case, accents or words reaches across white space. Some patterns do,
// and the caller's function may, so those see the whole document.
func (a *Analyzer) nextCut(document string, i int) int {
	if a.pattern != nil && a.pattern.whole || a.config.Tokenize != nil {
		return len(document)
	}
	for ; i < len(document); i++ {
		if cutsAt(document[i]) {
			// Chars closes up white space, so what comes before must not be or become any.
			if before := document[i-1]; a.config.Unit != Chars || before > ' ' && before <= '~' {
				return i
			}
		}
	}
	return len(document)
}

func cutsAt(b byte) bool { return b == ' ' || b == '\n' || b == '\t' }

// carry keeps the last units of the section just scanned, for the n-grams that end in the next.
func (s *scanner) carry(c *Config) {
	if c.Unit == CharsInWords || c.NGrams[1] == 1 || len(s.spareSpans) == 0 {
		return
	}
	units := s.spareSpans[max(0, len(s.spareSpans)-(c.NGrams[1]-1)):]
	first := units[0][0]
	s.carried.text = append(s.carried.text[:0], s.text[first:]...)
	s.carried.spans = s.carried.spans[:0]
	for _, at := range units {
		s.carried.spans = append(s.carried.spans, span{at[0] - first, at[1] - first})
	}
}
