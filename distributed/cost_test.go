package distributed

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/lowrank-go/lowrank/engine/tfidf"
	"github.com/lowrank-go/lowrank/internal/testkit"
)

// BenchmarkWorker times each step on one shard, without Beam, and reports the bytes
// that it sends. The shard is GCIDE, which "make bench" leaves in the cache.
func BenchmarkWorker(b *testing.B) {
	ctx, path := b.Context(), filepath.Join(testkit.Must(os.UserCacheDir()), "lowrank", "data", "gcide.txt")
	if _, err := os.Stat(path); err != nil {
		b.Skip(err)
	}
	testkit.Must(within(ctx, Shards{Pattern: path}, nil, func(s *session) (any, error) {
		vectorizer := s.file("vectorizer.lowrank")
		if err := save(ctx, vectorizer, testkit.Must(s.vectorizer(ctx, tfidf.Config{}))); err != nil {
			return nil, err
		}
		if err := s.store(ctx, vectorizer); err != nil {
			return nil, err
		}
		_, cols := s.dims()
		image := func(name string, width int) imageOf {
			return imageOf{B: testkit.Must(s.share(ctx, name, testkit.Normal[float64](1, cols, width), name == "block")), BlockBytes: s.limits.BlockBytes}
		}
		for _, c := range []struct {
			name string
			step step
		}{
			{"count", countStep{Reader: s.reader(), Parts: maxTermParts}},
			{"store", storeStep{Reader: s.reader(), Vectorizer: vectorizer, Prefix: s.file("again-")}},
			{"average", momentsStep{cols}},
			{"multiply", gramStep{image("block", s.limits.BlockSize), cols, true}},
			{"factor", triangleStep{image("basis", 100)}},
		} {
			b.Run(c.name, func(b *testing.B) {
				var sent int
				for b.Loop() {
					one := s.shards[0]
					sent = 0
					for _, share := range testkit.Must(c.step.run(ctx, &one)) {
						sent += len(share)
					}
				}
				b.ReportMetric(float64(sent)/1e6, "MB-sent")
				b.ReportMetric(float64(s.shards[0].StoredSum.Size)/1e6, "MB-stored")
			})
		}
		return nil, nil
	}))
}
