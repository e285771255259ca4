package distributed

import (
	"context"
	"encoding/gob"

	"github.com/lowrank-go/lowrank/internal/backend"
	"github.com/lowrank-go/lowrank/internal/linalg"
	"github.com/lowrank-go/lowrank/internal/vec"
	"github.com/lowrank-go/lowrank/matrix"
)

func init() {
	gob.Register(gramStep{})
	gob.Register(triangleStep{})
}

// image is the rows of (A - 1·meanᵀ)·B for one shard A, as a matrix.Source.
type image struct {
	shard      *shard
	mean, b    *matrix.Dense[float64] // mean may be nil
	blockBytes int
}

// imageOf describes an image to the workers.
type imageOf struct {
	Mean, B    shared
	BlockBytes int
}

func (of imageOf) load(ctx context.Context, s *shard) (im image, err error) {
	im = image{shard: s, blockBytes: of.BlockBytes}
	if im.mean, err = of.Mean.load(ctx); err == nil {
		im.b, err = of.B.load(ctx)
	}
	return im, err
}

func (im image) Dims() (rows, cols int) { return im.shard.Rows, im.b.Cols() }

func (im image) Blocks(ctx context.Context, visit func(int, matrix.Matrix[float64]) error) error {
	return im.each(ctx, func(first int, _ matrix.Operator[float64], z *matrix.Dense[float64]) error { return visit(first, z) })
}

// each visits the centred blocks, each with its product with B.
func (im image) each(ctx context.Context, visit func(first int, a matrix.Operator[float64], z *matrix.Dense[float64]) error) error {
	height := max(1, min(im.shard.Rows, im.blockBytes/(8*im.b.Cols())))
	products := matrix.New[float64](height, im.b.Cols())
	return matrix.Chunks(im.shard, height).Blocks(ctx, func(first int, block matrix.Matrix[float64]) error {
		a, err := im.center(block)
		if err != nil {
			return err
		}
		rows, _ := a.Dims()
		z := products.Slice(0, rows, 0, im.b.Cols())
		if err := a.Mul(ctx, z, im.b); err != nil {
			return err
		}
		return visit(first, a, z)
	})
}

// center subtracts from a dense block in place, so that an offset costs no digits, and keeps a sparse one sparse.
func (im image) center(block matrix.Matrix[float64]) (matrix.Operator[float64], error) {
	if im.mean == nil {
		return block, nil
	}
	dense, ok := block.(*matrix.Dense[float64])
	if !ok {
		return matrix.Center(block, im.mean.Row(0))
	}
	for i := range dense.Rows() {
		vec.Axpy(dense.Row(i), -1, im.mean.Row(0))
	}
	return dense, nil
}

// gramStep finds AᵀA·B, in parts of SlabRows rows.
//
// Centring would fill the rows of columns that a sparse shard lacks. So a sparse block adds
// its uncentred transpose times the image, and the image's sum is one more part, for the driver to centre with.
type gramStep struct {
	Image    imageOf
	SlabRows int
	Single   bool // shares travel in float32
}

func (st gramStep) run(ctx context.Context, s *shard) (parts [][]byte, err error) {
	im, err := st.Image.load(ctx, s)
	if err != nil {
		return nil, err
	}
	cols, width := im.b.Dims()
	sum, term := matrix.New[float64](cols+1, width), matrix.New[float64](cols+1, width)
	var earlier blockSums
	err = im.each(ctx, func(_ int, a matrix.Operator[float64], z *matrix.Dense[float64]) error {
		clear(term.Row(cols))
		if centered, ok := a.(*matrix.Centered[float64]); ok {
			a, _ = centered.Parts()
			for i := range z.Rows() {
				vec.Axpy(term.Row(cols), 1, z.Row(i))
			}
		}
		if err := a.MulTrans(ctx, term.Slice(0, cols, 0, width), z); err != nil {
			return err
		}
		return earlier.add(ctx, sum, term)
	})
	for i := 0; i < len(earlier.levels) && err == nil; i++ {
		err = backend.Add(ctx, linalg.Raw(sum), linalg.Raw(earlier.levels[i]))
	}
	for lo := 0; lo < cols; lo += st.SlabRows {
		parts = append(parts, pack(st.slab(sum.Slice(0, cols, 0, width), lo), st.Single))
	}
	return append(parts, pack(sum.Slice(cols, cols+1, 0, width), st.Single)), err
}

// blockSums holds the earlier parts of a long sum. No matrix takes more than mostTerms
// additions before it moves up a level, so the error grows only with the logarithm of their number.
type blockSums struct {
	terms  int
	levels []*matrix.Dense[float64]
}

const mostTerms = 256

// add adds term to sum. The total is sum and all the levels.
func (s *blockSums) add(ctx context.Context, sum, term *matrix.Dense[float64]) error {
	err := backend.Add(ctx, linalg.Raw(sum), linalg.Raw(term))
	s.terms++
	for level, n := 0, s.terms; n%mostTerms == 0 && err == nil; level, n = level+1, n/mostTerms {
		if level == len(s.levels) {
			s.levels = append(s.levels, matrix.New[float64](sum.Dims()))
		}
		err = backend.Add(ctx, linalg.Raw(s.levels[level]), linalg.Raw(sum))
		clear(linalg.Raw(sum).Data)
		sum = s.levels[level]
	}
	return err
}

func (st gramStep) slab(m *matrix.Dense[float64], lo int) *matrix.Dense[float64] {
	return m.Slice(lo, min(m.Rows(), lo+st.SlabRows), 0, m.Cols())
}

func (st gramStep) merge(_ context.Context, shares [][]byte, _ bool) ([]byte, error) {
	sum, err := unpackSum(shares)
	if err != nil {
		return nil, err
	}
	return pack(sum, st.Single), nil
}

// gram sets dst = AᵀA·b, where A is the rows less the mean, if there is one.
func (s *session) gram(ctx context.Context, dst, b *matrix.Dense[float64], mean *sharedRow, single bool) error {
	file, err := s.share(ctx, "block", b, single)
	if err != nil {
		return err
	}
	defer remove(ctx, file.Path)
	st := gramStep{imageOf{B: file, BlockBytes: s.limits.BlockBytes}, max(1, s.limits.PartBytes/(8*b.Cols())), single}
	if mean != nil {
		st.Image.Mean = mean.file
	}
	slabs := (b.Rows() + st.SlabRows - 1) / st.SlabRows
	return s.pass(ctx, "multiplying", st, slabs+1, func(part int, data []byte) error {
		switch m, err := unpack(data); {
		case err != nil:
			return err
		case part < slabs:
			return linalg.Copy(ctx, st.slab(dst, part*st.SlabRows), m)
		case mean != nil:
			return linalg.Gemm(ctx, true, false, -1, mean.row, m, 1, dst)
		}
		return nil
	})
}

// sharedRow is a row that both the driver and the workers have.
type sharedRow struct {
	row  *matrix.Dense[float64]
	file shared
}

// triangleStep finds the R of A·B = Q·R. The R of two stacked triangles is that of all their rows.
type triangleStep struct{ Image imageOf }

func (st triangleStep) run(ctx context.Context, s *shard) ([][]byte, error) {
	im, err := st.Image.load(ctx, s)
	if err != nil {
		return nil, err
	}
	r := matrix.New[float64](im.b.Cols(), im.b.Cols())
	if s.Rows > 0 {
		if r, err = linalg.Triangle(ctx, im); err != nil {
			return nil, err
		}
	}
	return [][]byte{pack(r, false)}, nil
}

func (triangleStep) merge(ctx context.Context, shares [][]byte, _ bool) ([]byte, error) {
	triangles, err := decodeEach(shares, unpack)
	if err != nil {
		return nil, err
	}
	r, err := linalg.Triangle(ctx, stack(triangles...))
	if err != nil {
		return nil, err
	}
	return pack(r, false), nil
}

// stack returns the rows of blocks of one width, one below another.
func stack(blocks ...*matrix.Dense[float64]) *matrix.Dense[float64] {
	all := backend.Mat[float64]{Cols: blocks[0].Cols(), Stride: blocks[0].Cols()}
	for _, block := range blocks {
		for i := range block.Rows() {
			all.Rows, all.Data = all.Rows+1, append(all.Data, block.Row(i)...)
		}
	}
	return linalg.FromRaw(all)
}

// triangle returns the R of A·b = Q·R, where A is the rows less mean.
func (s *session) triangle(ctx context.Context, b *matrix.Dense[float64], mean shared) (r *matrix.Dense[float64], err error) {
	file, err := s.share(ctx, "basis", b, false)
	if err != nil {
		return nil, err
	}
	err = s.pass(ctx, "factoring", triangleStep{imageOf{mean, file, s.limits.BlockBytes}}, 1, func(_ int, data []byte) error {
		r, err = unpack(data)
		return err
	})
	return r, err
}
