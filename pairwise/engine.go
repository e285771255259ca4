package pairwise

import (
	"context"
	"fmt"
	"sync"

	"github.com/lowrank-go/lowrank/internal/backend"
	"github.com/lowrank-go/lowrank/internal/check"
	"github.com/lowrank-go/lowrank/internal/linalg"
	"github.com/lowrank-go/lowrank/internal/parallel"
	"github.com/lowrank-go/lowrank/matrix"
	"github.com/lowrank-go/lowrank/work"
)

const (
	tileRows       = 96
	tasksPerWorker = 16      // enough for all workers to finish together
	taskWork       = 1 << 21 // multiply-adds that repay a task
	entryWork      = 24      // the cost of finishing an entry, in multiply-adds
	reportWork     = 1 << 28 // multiply-adds from which a job reports progress
)

const comparing = "comparing rows"

// method is a way to compute the tiles of a job. Its result for a pair of rows
// does not depend on their order or on their place in a tile.
// That makes results symmetric, ties exact, and the thread count irrelevant.
type method[T matrix.Float] interface {
	// Prepare finds the norms of rows lo to hi-1 of x. Separate ranges may run at once.
	Prepare(lo, hi int)
	NewTiler() tiler[T]
}

// tiler computes tiles for one goroutine.
type tiler[T matrix.Float] interface {
	// Load prepares rows lo to hi-1 of y, at most the job's width.
	Load(lo, hi int)
	// Fill sets dst to the results between rows of x from first on, at most
	// tileRows, and the loaded rows.
	Fill(dst backend.Mat[T], first int)
}

// job is a checked request for all pairs between the rows of x and of y.
type job[T matrix.Float] struct {
	formula
	x, y               matrix.Matrix[T]
	self               bool    // y is x
	rows, cols, depth  int     // the shape of the result, and the columns of x and y
	largestX, largestY float64 // magnitudes

	method   method[T]
	width    int // of a tile
	pairWork int // rough multiply-adds for one pair
}

// newJob checks the shapes and the measure. Reading the data is left to scan,
// so that a caller can refuse a job for other reasons first.
func newJob[T matrix.Float](x, y matrix.Matrix[T], m Measure) (*job[T], error) {
	j := &job[T]{x: x, y: y, self: y == nil}
	if j.self {
		j.y = x
	}
	var err error
	if j.rows, j.depth, err = check.Data(x, 1); err != nil {
		return nil, err
	}
	var depth int
	if j.cols, depth, err = check.Data(j.y, 1); err != nil {
		return nil, err
	}
	if depth != j.depth {
		return nil, fmt.Errorf("%w: one matrix has %d columns and the other %d", matrix.ErrShape, j.depth, depth)
	}
	j.formula, err = resolve[T](m, depth)
	return j, err
}

// scan makes sure that the data is finite. An error calls x and y by the given names.
func (j *job[T]) scan(ctx context.Context, xName, yName string) (err error) {
	if j.largestX, err = j.x.MaxAbs(ctx); err != nil || j.self {
		j.largestY = j.largestX
		return inMatrix(xName, err, !j.self)
	}
	j.largestY, err = j.y.MaxAbs(ctx)
	return inMatrix(yName, err, true)
}

func inMatrix(name string, err error, ambiguous bool) error {
	if err == nil || !ambiguous {
		return err
	}
	return fmt.Errorf("%s: %w", name, err)
}

// prepare readies the job for sweep.
func (j *job[T]) prepare(ctx context.Context) error {
	if err := j.scan(ctx, "x", "y"); err != nil {
		return err
	}
	return j.plan(ctx)
}

// plan chooses the method and prepares the rows of x.
func (j *job[T]) plan(ctx context.Context) error {
	j.choose()
	grain := max(filterRows, parallel.Grain(j.pairWork))
	return parallel.Ranges(ctx, j.rows, grain, func(_, lo, hi int) error {
		j.method.Prepare(lo, hi)
		return nil
	})
}

func (j *job[T]) choose() {
	if x, y, ok := j.dense(); ok {
		j.method = newDenseMethod(j, x, y)
	} else {
		j.method = newSparseMethod(j)
	}
	j.width = min(j.width, j.cols)
}

func (j *job[T]) dense() (x, y backend.Mat[T], ok bool) {
	denseX, xOK := j.x.(*matrix.Dense[T])
	denseY, yOK := j.y.(*matrix.Dense[T])
	if !xOK || !yOK {
		return x, y, false
	}
	return linalg.Raw(denseX), linalg.Raw(denseY), true
}

// region is the rows i0 to i1-1 and columns j0 to j1-1 of the result.
type region struct{ i0, i1, j0, j1 int }

// worker is a tiler with room for one tile.
type worker[T matrix.Float] struct {
	job     *job[T]
	tiler   tiler[T]
	loaded  int // the first of the loaded rows, or -1
	scratch []T
}

func (j *job[T]) newWorker() *worker[T] {
	return &worker[T]{job: j, tiler: j.method.NewTiler(), loaded: -1}
}

// compute sets dst to the tile r, which starts at a multiple of the job's width.
func (w *worker[T]) compute(dst backend.Mat[T], r region) {
	if w.loaded != r.j0 {
		w.tiler.Load(r.j0, r.j1)
		w.loaded = r.j0
	}
	w.tiler.Fill(dst, r.i0)
	if w.job.self && w.job.distance && w.job.basis != product {
		for i := max(r.i0, r.j0); i < min(r.i1, r.j1); i++ {
			dst.Row(i - r.i0)[i-r.j0] = 0 // even the cosine distance of a row of zeros
		}
	}
}

// tile returns the tile r, valid until the next call.
func (w *worker[T]) tile(r region) backend.Mat[T] {
	tile := scratchMat(&w.scratch, r.i1-r.i0, r.j1-r.j0)
	w.compute(tile, r)
	return tile
}

func scratchMat[T matrix.Float](scratch *[]T, rows, cols int) backend.Mat[T] {
	*scratch = resized(*scratch, rows*cols)
	return backend.Mat[T]{Rows: rows, Cols: cols, Stride: cols, Data: *scratch}
}

// workerSet makes a worker for each goroutine that turns up.
type workerSet[T matrix.Float] []*worker[T]

func newWorkers[T matrix.Float](ctx context.Context) workerSet[T] {
	return make(workerSet[T], parallel.Workers(ctx))
}

func (c workerSet[T]) get(j *job[T], worker int) *worker[T] {
	if c[worker] == nil {
		c[worker] = j.newWorker()
	}
	return c[worker]
}

// sweep calls visit on tiles that cover rows lo to hi-1 of the result or, with
// upper, at least their part on and above the diagonal. A task goes down one
// strip of columns, so that it loads those rows of y once.
func (j *job[T]) sweep(ctx context.Context, c workerSet[T], lo, hi int, upper bool, visit func(*worker[T], region) error) error {
	strips, entries := ceilDiv(j.cols, j.width), (hi-lo)*j.cols
	perTask := max(1, taskWork/(j.pairWork+entryWork))
	wanted := min(tasksPerWorker*len(c), ceilDiv(entries, perTask))
	if upper && strips >= 3*len(c) { // their heights differ, which evens out the workers' shares
		wanted = min(wanted, strips)
	}
	bandRows := roundUp(ceilDiv(hi-lo, ceilDiv(wanted, strips)), tileRows)
	bands := ceilDiv(hi-lo, bandRows)
	group := max(1, min(strips/wanted, perTask/((hi-lo)*j.width))) // strips to a task, when each is slight
	tasks := ceilDiv(strips, group) * bands
	progress := newProgress(j, comparing, tasks, hi-lo == j.rows)
	return parallel.For(ctx, tasks, func(worker, task int) error {
		w, first, top := c.get(j, worker), task/bands*group, lo+task%bands*bandRows
		for strip := first; strip < min(strips, first+group); strip++ {
			r, end := region{j0: strip * j.width}, min(hi, top+bandRows)
			if upper {
				r.j0 = (strips - 1 - strip) * j.width // the tallest strips first
				end = min(end, r.j0+j.width)
			}
			r.j1 = min(j.cols, r.j0+j.width)
			if err := eachTile(ctx, r, top, end, tileRows, func(r region) error { return visit(w, r) }); err != nil {
				return err
			}
		}
		progress.step(ctx)
		return nil
	})
}

// eachTile visits rows lo to hi-1 of the columns of strip, in tiles of the given height.
func eachTile(ctx context.Context, strip region, lo, hi, height int, visit func(region) error) error {
	for i := lo; i < hi; i += height {
		if err := ctx.Err(); err != nil {
			return err
		}
		if err := visit(region{i, min(hi, i+height), strip.j0, strip.j1}); err != nil {
			return err
		}
	}
	return nil
}

// progress counts finished tasks. It is nil for a job too short to report on.
type progress struct {
	sync.Mutex
	stage       string
	done, total int
}

func newProgress[T matrix.Float](j *job[T], stage string, tasks int, wanted bool) *progress {
	if !wanted || float64(j.rows)*float64(j.cols)*float64(j.pairWork+entryWork) < reportWork {
		return nil
	}
	return &progress{stage: stage, total: tasks}
}

func (p *progress) step(ctx context.Context) {
	if p != nil {
		p.Lock()
		defer p.Unlock()
		p.done++
		work.Report(ctx, p.stage, p.done, p.total)
	}
}

func ceilDiv(n, unit int) int { return (n + unit - 1) / unit }
func roundUp(n, unit int) int { return ceilDiv(n, unit) * unit }

func named(err error) error { return check.Named("pairwise", err) }
