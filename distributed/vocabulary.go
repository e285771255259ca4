package distributed

import (
	"context"
	"encoding/gob"
	"fmt"
	"hash/crc32"

	"github.com/lowrank-go/lowrank/engine/tfidf"
	"github.com/lowrank-go/lowrank/matrix"
	"github.com/lowrank-go/lowrank/text"
)

func init() { gob.Register(countStep{}) }

// maxTermParts bounds the number of elements, which is shards × parts.
const maxTermParts = 64

// termCounts is text.Frequencies on the wire, for the terms of one part.
type termCounts struct {
	Documents int64
	Terms     []string
	Counts    []text.Frequency
}

func (c *termCounts) add(term string, count text.Frequency) {
	c.Terms, c.Counts = append(c.Terms, term), append(c.Counts, count)
}

// countStep counts terms. A term's hash picks its part, so that no worker merges the whole vocabulary.
type countStep struct {
	Reader reader
	Text   text.Config
	MinDF  int
	Parts  int
}

func (st countStep) run(ctx context.Context, s *shard) ([][]byte, error) {
	analyzer, err := text.NewAnalyzer(st.Text)
	if err != nil {
		return nil, err
	}
	counter := analyzer.NewCounter()
	err = st.Reader.texts(ctx, s, func(texts, _ []string) error {
		_, err := counter.Add(ctx, texts)
		return err
	})
	if err != nil {
		return nil, err
	}
	all, err := counter.Frequencies(ctx)
	if err != nil {
		return nil, err
	}
	parts, shares := make([]termCounts, st.Parts), make([][]byte, st.Parts)
	for i := range all.Len() {
		parts[crc32.ChecksumIEEE([]byte(all.Term(i)))%uint32(st.Parts)].add(all.Term(i), all.At(i))
	}
	for i := 0; i < len(parts) && err == nil; i++ {
		parts[i].Documents = all.Documents()
		shares[i], err = encode(parts[i])
	}
	return shares, err
}

// merge drops the rare terms once their counts are final, so that the driver never sees them.
func (st countStep) merge(ctx context.Context, shares [][]byte, final bool) ([]byte, error) {
	parts, err := decodeEach(shares, decode[termCounts])
	if err != nil {
		return nil, err
	}
	var joined termCounts
	for _, part := range parts {
		joined = termCounts{joined.Documents + part.Documents, append(joined.Terms, part.Terms...), append(joined.Counts, part.Counts...)}
	}
	all, err := text.NewFrequencies(ctx, joined.Documents, joined.Terms, joined.Counts)
	if err != nil {
		return nil, err
	}
	merged := termCounts{Documents: all.Documents()}
	for i := range all.Len() {
		if !final || all.At(i).Documents >= int64(st.MinDF) {
			merged.add(all.Term(i), all.At(i))
		}
	}
	return encode(merged)
}

func checkVectorizer(config tfidf.Config) error {
	switch {
	case config.Text.Tokenize != nil:
		return fmt.Errorf("%w: workers cannot be sent Text.Tokenize; give it to text.Register and set Text.Registered", matrix.ErrConfig)
	case config.Hash != 0 && !config.NoIDF:
		return fmt.Errorf("%w: Hash needs NoIDF here", matrix.ErrConfig)
	}
	return config.Check()
}

// vectorizer learns the vocabulary and the idf in one pass.
func (s *session) vectorizer(ctx context.Context, config tfidf.Config) (*tfidf.Model[float64], error) {
	if err := checkVectorizer(config); err != nil {
		return nil, err
	}
	st := countStep{s.reader(), config.Text, config.MinDF, min(len(s.shards), maxTermParts)}
	var joined termCounts
	err := s.pass(ctx, "counting terms", st, st.Parts, func(_ int, data []byte) error {
		part, err := decode[termCounts](data)
		joined = termCounts{part.Documents, append(joined.Terms, part.Terms...), append(joined.Counts, part.Counts...)}
		return err
	})
	if err != nil {
		return nil, err
	}
	all, err := text.NewFrequencies(ctx, joined.Documents, joined.Terms, joined.Counts)
	if err != nil {
		return nil, err
	}
	return tfidf.FitFrequencies[float64](ctx, all, config)
}
