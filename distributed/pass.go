package distributed

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"

	"github.com/lowrank-go/lowrank/internal/plan"
)

// A step is the work of one pass over the shards, which is one Beam job. It is
// registered with gob, and must give the same bytes whenever it runs.
type step interface {
	// run returns the shard's share of each part of the result, and may add to what is known of the shard.
	run(ctx context.Context, s *shard) (parts [][]byte, err error)
	// merge joins the shares of one part from consecutive shards. It is final once they cover all shards.
	merge(ctx context.Context, shares [][]byte, final bool) ([]byte, error)
}

// shard is one input file, and what earlier passes have found.
type shard struct {
	Index      int
	Path       string
	Sum        *digest // of the file, once it has been read
	Rows, Cols int
	Columns    []string
	Notices    []string
	Stored     string // the file of its rows as blocks
	StoredSum  digest
}

// limits are the sizes that work is cut to.
type limits struct {
	FanIn        int // shares that one merge takes
	ElementBytes int // in one Beam element
	BlockBytes   int // of text or numbers that a worker handles at a time
	BlockSize    int // vectors in one product: more take fewer passes, and more memory
	DirectCols   int // the widest data that is factored in one pass
}

var defaultLimits = limits{FanIn: 8, ElementBytes: 4 << 20, BlockBytes: 32 << 20, BlockSize: 32, DirectCols: plan.ShardedDirectCols}

// task is what the workers know of a pass.
type task struct {
	Step   step
	Shards int
	Output string // the prefix of the result's files
	Limits limits
}

// Part 0 of every result is the list of shards, and a step's own parts follow.
func (p *task) partFile(part int) string { return fmt.Sprintf("%s.%d", p.Output, part) }

// piece is a stretch of one share. It travels as one []byte, which is the only
// type that Beam's coders copy whole.
type piece struct {
	part   int
	origin int // the shard, and higher in the tree the group, that the share is from
	offset int
	size   int // of the whole share
	data   []byte
}

const pieceHeader = 4 * 8

func (p piece) element() []byte {
	return slices.Concat(memoryOf([]int64{int64(p.part), int64(p.origin), int64(p.offset), int64(p.size)}), p.data)
}

func pieceOf(element []byte) piece {
	var header [4]int64
	copy(memoryOf(header[:]), element)
	return piece{int(header[0]), int(header[1]), int(header[2]), int(header[3]), element[pieceHeader:]}
}

func init() {
	register.DoFn3x1[context.Context, []byte, func(string, []byte), error](&runFn{})
	register.DoFn4x1[context.Context, string, func(*[]byte) bool, func(string, []byte), error](&mergeFn{})
	register.Emitter2[string, []byte]()
	register.Iter1[[]byte]()
}

// build returns the pipeline that runs the step on every shard and merges the shares in a tree.
//
// A Beam combiner would add the shares in any order. The tree fixes the order, so
// the result has the same bits on every run, and it knows each share by its origin,
// so one that a retry delivers twice counts once and one that is lost is an error.
func (p *task) build(shards []shard) (*beam.Pipeline, error) {
	encoded, err := encode(p)
	if err != nil {
		return nil, err
	}
	elements := make([][]byte, len(shards))
	for i, s := range shards {
		if elements[i], err = encode(s); err != nil {
			return nil, err
		}
	}
	pipeline, scope := beam.NewPipelineWithRoot()
	pieces := beam.ParDo(scope, &runFn{Plan: encoded}, beam.Reshuffle(scope, beam.CreateList(scope, elements)))
	for origins := p.Shards; ; origins = (origins + p.Limits.FanIn - 1) / p.Limits.FanIn {
		pieces = beam.ParDo(scope, &mergeFn{Plan: encoded, Origins: origins}, beam.GroupByKey(scope, pieces))
		if origins <= p.Limits.FanIn {
			// The last level emits nothing. But Prism polls a stage whose output nobody
			// takes in a busy loop, which starves the stage itself for minutes.
			beam.GroupByKey(scope, pieces)
			return pipeline, nil
		}
	}
}

// send emits a share in pieces, keyed by the merge that takes it.
func (p *task) send(emit func(string, []byte), part, origin int, share []byte) {
	key := fmt.Sprint(part, origin/p.Limits.FanIn)
	for offset := 0; offset == 0 || offset < len(share); offset += p.Limits.ElementBytes {
		emit(key, piece{part, origin, offset, len(share), share[offset:min(len(share), offset+p.Limits.ElementBytes)]}.element())
	}
}

type runFn struct{ Plan []byte }

func (f *runFn) ProcessElement(ctx context.Context, element []byte, emit func(string, []byte)) (err error) {
	defer func() { err = mark(err) }()
	p, err := decode[task](f.Plan)
	if err != nil {
		return err
	}
	s, err := decode[shard](element)
	if err != nil {
		return err
	}
	parts, err := p.Step.run(ctx, &s)
	if err != nil {
		return err
	}
	if element, err = encode([]shard{s}); err != nil {
		return err
	}
	for part, share := range slices.Insert(parts, 0, element) {
		p.send(emit, part, s.Index, share)
	}
	return nil
}

// mergeFn is one level of the tree. The last level writes the result's files.
type mergeFn struct {
	Plan    []byte
	Origins int // how many shares of each part the level below makes
}

func (f *mergeFn) ProcessElement(ctx context.Context, _ string, next func(*[]byte) bool, emit func(string, []byte)) (err error) {
	defer func() { err = mark(err) }()
	p, err := decode[task](f.Plan)
	if err != nil {
		return err
	}
	var pieces []piece
	for element := []byte(nil); next(&element); element = nil {
		pieces = append(pieces, pieceOf(element))
	}
	part, group, final := pieces[0].part, pieces[0].origin/p.Limits.FanIn, f.Origins <= p.Limits.FanIn
	shares, err := assemble(pieces, min(p.Limits.FanIn, f.Origins-group*p.Limits.FanIn))
	if err != nil {
		return err
	}
	var merged []byte
	if part == 0 {
		merged, err = mergeShardLists(shares)
	} else {
		merged, err = p.Step.merge(ctx, shares, final)
	}
	switch {
	case err != nil:
		return err
	case final:
		return writeBytes(ctx, p.partFile(part), merged)
	}
	p.send(emit, part, group, merged)
	return nil
}

// assemble returns the shares that pieces make, in order of origin and each once.
func assemble(pieces []piece, want int) ([][]byte, error) {
	order := func(a, b piece) int { return cmp.Or(cmp.Compare(a.origin, b.origin), cmp.Compare(a.offset, b.offset)) }
	slices.SortFunc(pieces, order)
	var shares, stretches [][]byte
	var length int
	for _, p := range slices.CompactFunc(pieces, func(a, b piece) bool { return order(a, b) == 0 }) {
		if p.offset != length {
			break
		}
		if stretches, length = append(stretches, p.data), length+len(p.data); length == p.size {
			shares, stretches, length = append(shares, bytes.Join(stretches, nil)), nil, 0
		}
	}
	if len(shares) != want {
		return nil, fmt.Errorf("the runner delivered %d of %d shares of a result whole", len(shares), want)
	}
	return shares, nil
}

func mergeShardLists(shares [][]byte) ([]byte, error) {
	lists, err := decodeEach(shares, decode[[]shard])
	if err != nil {
		return nil, err
	}
	return encode(slices.Concat(lists...))
}

func decodeEach[V any](shares [][]byte, decode func([]byte) (V, error)) (values []V, err error) {
	values = make([]V, len(shares))
	for i := 0; i < len(shares) && err == nil; i++ {
		values[i], err = decode(shares[i])
	}
	return values, err
}

// noParts is embedded in a step whose only results are files.
type noParts struct{}

func (noParts) merge(context.Context, [][]byte, bool) ([]byte, error) { return nil, nil }
