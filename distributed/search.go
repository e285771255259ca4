package distributed

import (
	"cmp"
	"context"
	"encoding/gob"
	"fmt"
	"slices"

	"github.com/lowrank-go/lowrank/engine/lsa"
	"github.com/lowrank-go/lowrank/matrix"
)

func init() { gob.Register(searchStep{}) }

// Hit is a document that [Search] found.
type Hit struct {
	Path  string  // the shard that holds its vector
	Row   int     // in that shard, counted from 0
	ID    string  // if the shard has a column of ids
	Score float64 // the cosine with the query
}

// Search returns the n documents nearest to the query, best first, as [lsa.Model.Search] would.
// The shards are the vectors that [Transform] wrote with the same LSA model file.
func Search(ctx context.Context, in Shards, model, query string, n int) ([]Hit, error) {
	return within(ctx, in, nil, func(s *session) (hits []Hit, err error) {
		st := searchStep{Reader: s.reader(), Query: query, N: n}
		var m *lsa.Model[float64]
		if m, st.Model, err = loadModel(ctx, modelFile{Path: model}, lsa.Load[float64]); err != nil {
			return nil, err
		}
		_, k := m.Dims()
		if _, err := m.SearchAmong(ctx, matrix.New[float64](0, k), query, n); err != nil {
			return nil, err // a bad query costs no job
		}
		err = s.pass(ctx, "searching", st, 1, func(_ int, data []byte) error {
			hits, err = decode[[]Hit](data)
			return err
		})
		return hits, err
	})
}

type searchStep struct {
	Reader reader
	Model  modelFile
	Query  string
	N      int
}

func (st searchStep) run(ctx context.Context, s *shard) ([][]byte, error) {
	m, _, err := loadModel(ctx, st.Model, lsa.Load[float64])
	if err != nil {
		return nil, err
	}
	var hits []Hit
	names, err := st.Reader.table(ctx, s, func(block matrix.Matrix[float64]) error {
		vectors, ok := block.(*matrix.Dense[float64])
		if !ok {
			return fmt.Errorf("%w: it holds a sparse matrix, and not the vectors of an LSA model", matrix.ErrData)
		}
		found, err := m.SearchAmong(ctx, vectors, st.Query, st.N)
		for _, hit := range found {
			hits = append(hits, Hit{Path: s.Name, Row: s.Rows + hit.Index, Score: hit.Score})
		}
		hits, s.Rows = st.best(hits), s.Rows+vectors.Rows()
		return err
	})
	if err != nil {
		return nil, err
	}
	for i := 0; i < len(hits) && names.IDs != nil; i++ {
		hits[i].ID = names.IDs[hits[i].Row]
	}
	share, err := encode(hits)
	return [][]byte{share}, err
}

// best keeps ties in the order of the corpus.
func (st searchStep) best(hits []Hit) []Hit {
	slices.SortStableFunc(hits, func(a, b Hit) int { return cmp.Compare(b.Score, a.Score) })
	return hits[:min(st.N, len(hits))]
}

func (st searchStep) merge(_ context.Context, shares [][]byte, _ bool) ([]byte, error) {
	lists, err := decodeEach(shares, decode[[]Hit])
	if err != nil {
		return nil, err
	}
	return encode(st.best(slices.Concat(lists...)))
}
