package distributed

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/lowrank-go/lowrank/internal/plan"
	"github.com/lowrank-go/lowrank/work"
)

// A step is the work of one pass over the shards. It is registered with gob, and must give
// the same bytes whenever it runs. It holds no pointer, since its printed form names its result.
type step interface {
	// run returns the shard's share of each part of the result, and may add to what is known of the shard.
	run(ctx context.Context, s *shard) (parts [][]byte, err error)
	// merge joins the shares of one part from consecutive shards. It is final once they cover all shards.
	merge(ctx context.Context, shares [][]byte, final bool) ([]byte, error)
}

// shard is one input file, and what earlier passes have found.
type shard struct {
	Index      int
	Name       string  // as the pattern gave it
	Path       string  // absolute, since workers run in other folders
	Sum        *digest // of the file, once it has been read
	Rows, Cols int
	Columns    []string
	Notices    []string
	Stored     string // the file of its rows as blocks
	StoredSum  digest
}

// limits are the sizes that work is cut to.
type limits struct {
	FanIn      int           // shares that one merge takes
	PartBytes  int           // in one part of a product
	BlockBytes int           // of text or numbers that a worker handles at a time
	BlockSize  int           // vectors in one product: more take fewer passes, and more memory
	DirectCols int           // the widest data that is factored in one pass
	JobPasses  int           // passes in one job: more take fewer jobs, and a longer pipeline
	Patience   time.Duration // for which a job waits for the driver
}

var defaultLimits = limits{
	FanIn: 8, PartBytes: 32 << 20, BlockBytes: 32 << 20, BlockSize: 32, DirectCols: plan.ShardedDirectCols,
	JobPasses: 12, Patience: 2 * time.Minute,
}

// roundsInPass counts one round for the shards, and one for each level of merges but the last, which is the driver's.
func (l limits) roundsInPass(shares int) int {
	if shares <= l.FanIn {
		return 1
	}
	return 1 + l.roundsInPass((shares+l.FanIn-1)/l.FanIn)
}

// task is a step on one shard, or a merge of one part. Its results are files, so it may run twice.
type task struct {
	Step   step
	Shard  *shard   // nil for a merge
	Inputs []string // of a merge
	Part   int      // of a merge
	Output string
}

// partFile names one part of a share or a result. Part 0 is the list of shards, and a step's own follow.
func partFile(name string, part int) string { return fmt.Sprint(name, ".", part) }

// lastFile returns the file whose presence shows that the task is done.
func (t task) lastFile() string { return partFile(t.Output, t.Part) }

func (t task) do(ctx context.Context) error {
	if t.Shard == nil {
		_, err := t.merge(ctx, false)
		return err
	}
	parts, err := t.Step.run(ctx, t.Shard)
	for i := 0; i < len(parts) && err == nil; i++ {
		err = writeBytes(ctx, partFile(t.Output, i+1), parts[i])
	}
	if err != nil {
		return err
	}
	return writeValue(ctx, t.lastFile(), []shard{*t.Shard})
}

// merge writes the merged part, and returns it.
func (t task) merge(ctx context.Context, final bool) (merged []byte, err error) {
	shares := make([][]byte, len(t.Inputs))
	for i, input := range t.Inputs {
		if shares[i], err = readBytes(ctx, partFile(input, t.Part)); err != nil {
			return nil, err
		}
	}
	if t.Part == 0 {
		merged, err = concatenate[shard](shares)
	} else {
		merged, err = t.Step.merge(ctx, shares, final)
	}
	if err != nil {
		return nil, err
	}
	return merged, writeBytes(ctx, t.lastFile(), merged)
}

// pass runs a step on every shard, and passes each of the result's parts to take. The result
// stays in the work folder, where a driver that is started again finds it.
func (s *session) pass(ctx context.Context, stage string, st step, parts int, take func(part int, data []byte) error) error {
	name := fmt.Sprintf("pass-%d-%s", s.passes, fingerprint(st))
	result, scratch := s.file(name), s.file(name+"-shares")
	written, err := entries(ctx, s.folder)
	if err != nil {
		return err
	}
	finished := slices.Contains(written, partFile(name, parts))
	part := func(i int) ([]byte, error) { return readBytes(ctx, partFile(result, i)) }
	if finished {
		stage += ", done before"
	}
	work.Report(ctx, stage, s.passes, 0)
	if !finished {
		shares, err := s.shares(ctx, st, parts, scratch)
		if err != nil {
			return err
		}
		part = func(i int) ([]byte, error) {
			return task{Step: st, Inputs: shares, Part: i, Output: result}.merge(ctx, true)
		}
	}
	for i := 0; i <= parts; i++ {
		data, err := part(i)
		switch {
		case err != nil:
		case i == 0:
			s.shards, err = decode[[]shard](data)
		default:
			err = take(i-1, data)
		}
		if err != nil {
			return err
		}
	}
	s.passes++
	removeFolder(ctx, scratch)
	return nil
}

// shares runs a step on every shard, and merges the shares in a tree until one merge is left.
// A Beam combiner would add them in any order. The tree gives the same bits on every run.
func (s *session) shares(ctx context.Context, st step, parts int, folder string) (shares []string, err error) {
	var tasks []task
	for i := range s.shards {
		shares = append(shares, fmt.Sprintf("%s/0-%d", folder, i))
		tasks = append(tasks, task{Step: st, Shard: &s.shards[i], Output: shares[i]})
	}
	for level := 1; ; level++ {
		if err := s.round(ctx, folder, tasks); err != nil || len(shares) <= s.limits.FanIn {
			return shares, err
		}
		groups := slices.Collect(slices.Chunk(shares, s.limits.FanIn))
		shares, tasks = nil, nil
		for i, group := range groups {
			shares = append(shares, fmt.Sprintf("%s/%d-%d", folder, level, i))
			for part := range parts + 1 {
				tasks = append(tasks, task{Step: st, Inputs: group, Part: part, Output: shares[i]})
			}
		}
	}
}

// concatenate merges shares that are lists.
func concatenate[V any](shares [][]byte) ([]byte, error) {
	lists, err := decodeEach(shares, decode[[]V])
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
