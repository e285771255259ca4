package decompose

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/lowrank-go/lowrank/internal/linalg"
	"github.com/lowrank-go/lowrank/internal/spmm"
	"github.com/lowrank-go/lowrank/internal/vec"
	"github.com/lowrank-go/lowrank/matrix"
	"github.com/lowrank-go/lowrank/sparse"
)

// A direction is null if rounding alone can account for its singular value. Rounding is in
// proportion to the columns that the direction is made of, and not to the largest value.

// Null returns a copy of the singular values, with 0 for those of null directions, which
// it moves to the end of both. It is for a decomposition that was computed elsewhere.
func (m *Matrix[T]) Null(ctx context.Context, values []float64, vectors *matrix.Dense[T]) ([]float64, error) {
	values = slices.Clone(values)
	return values, zeroNull(ctx, m, values, vectors, make([]float64, len(values)))
}

// zeroNull sets the value and the error of each null direction to 0, and moves it to the end.
func zeroNull[W, T matrix.Float](ctx context.Context, m *Matrix[T], values []float64, vectors *matrix.Dense[W], errors []float64) error {
	ofArithmetic, ofData := 16*0x1p-52*math.Sqrt(float64(max(m.Dims()))), 4*linalg.Epsilon[T]()
	least, largest := m.columnRange()
	var suspects []int
	for c, value := range values[:min(len(values), vectors.Cols())] {
		// A value that its route has lost says nothing of its direction.
		if value > max(ofArithmetic, ofData)*largest || value == 0 && errors[c] != 0 && largest > 0 {
			continue
		}
		weighted := linalg.Vector[float64](vectors.Col(c))
		floats.Mul(weighted, m.Spread)
		switch size := max(least, m.rootRows()*floats.Norm(weighted, 2)); {
		case value <= ofArithmetic*size:
			values[c], errors[c] = 0, 0
		case value <= ofData*size:
			suspects = append(suspects, c)
		}
	}
	explained, err := explainedByData(ctx, m, vectors, suspects, ofData)
	if err != nil {
		return err
	}
	for i, c := range suspects {
		if explained[i] {
			values[c], errors[c] = 0, 0
		}
	}
	moveZerosLast(values, vectors, errors)
	for c := m.shape.Rows - 1; m.centered && c < len(values); c++ { // centred rows span one direction fewer than their number
		values[c], errors[c] = 0, 0
	}
	return nil
}

// columnRange returns the least and the largest norm among the columns of A that are not zero.
func (m *Matrix[T]) columnRange() (least, largest float64) {
	largest = vec.MaxAbs(m.Spread)
	least = largest
	for _, spread := range m.Spread {
		if spread > 0 && spread < least {
			least = spread
		}
	}
	return least * m.rootRows(), largest * m.rootRows()
}

// explainedByData reports, for some of the vectors, whether changing each entry of float32
// data by the given share could make the singular value vanish. To first order such a change
// moves it by at most share·|u|ᵀ·|X|·|v|, in which one extreme row has no weight.
// If the rows cannot be read, the columns' norms have already said so.
func explainedByData[W, T matrix.Float](ctx context.Context, m *Matrix[T], vectors *matrix.Dense[W], which []int, share float64) ([]bool, error) {
	explained := slices.Repeat([]bool{true}, len(which))
	if len(which) == 0 || m.x == nil {
		return explained, nil
	}
	v, magnitudes := matrix.New[float64](m.shape.Cols, len(which)), matrix.New[float64](m.shape.Cols, len(which))
	offsets := make([]float64, len(which))
	for j, mean := range m.means() {
		for i, c := range which {
			weight := float64(vectors.At(j, c)) * m.Factors[j]
			v.Row(j)[i], magnitudes.Row(j)[i] = weight, math.Abs(weight)
			offsets[i] += mean * weight
		}
	}
	excess := make([]float64, len(which)) // σ² less σ times that bound
	var scoreTile, boundTile spmm.Tile[float64]
	copies := converted[float64, T]{matrix.Chunks(m.x, 1+1<<18/len(which))}
	err := copies.Blocks(ctx, func(_ int, block matrix.Matrix[float64]) error {
		rows, _ := block.Dims()
		scores, bounds := linalg.FromRaw(scoreTile.Shaped(rows, len(which))), linalg.FromRaw(boundTile.Shaped(rows, len(which)))
		if err := block.Mul(ctx, scores, v); err != nil {
			return err
		}
		dropSigns(block)
		err := block.Mul(ctx, bounds, magnitudes)
		for r := range rows {
			for i, score := range scores.Row(r) {
				score = math.Abs(score - offsets[i])
				excess[i] += score * (score - share*bounds.At(r, i))
			}
		}
		return err
	})
	for i := range explained {
		explained[i] = excess[i] <= 0
	}
	return explained, err
}

// dropSigns replaces the entries of a block of [converted] with their magnitudes.
func dropSigns(block matrix.Matrix[float64]) {
	var entries []float64
	if csr, ok := block.(*sparse.CSR[float64]); ok {
		_, _, entries = csr.Raw()
	} else {
		entries, _ = block.(*matrix.Dense[float64]).Data()
	}
	for e, v := range entries {
		entries[e] = math.Abs(v)
	}
}

// moveZerosLast restores the descending order of values, some of which have become 0.
func moveZerosLast[W matrix.Float](values []float64, vectors *matrix.Dense[W], errors []float64) {
	next := 0
	for c, value := range values[:min(len(values), vectors.Cols())] {
		if value == 0 {
			continue
		}
		if c != next {
			values[next], values[c], errors[next], errors[c] = value, 0, errors[c], errors[next]
			for i := range vectors.Rows() {
				row := vectors.Row(i)
				row[next], row[c] = row[c], row[next]
			}
		}
		next++
	}
}

// zeroUnresolved is [zeroNull] for an iteration in precision W, which resolves no value
// below the rounding of the largest. It returns false if it cannot tell whether those are null.
func zeroUnresolved[W, E, T matrix.Float](ctx context.Context, m *Matrix[T], values []float64, vectors *matrix.Dense[E]) (bool, error) {
	resolution := 16 * linalg.Epsilon[W]() * values[0]
	if m.x != nil {
		if vec.Single[W]() { // float64 is still to be tried
			return values[len(values)-1] > resolution || m.Total == 0, nil
		}
		if err := zeroNull(ctx, m, values, vectors, make([]float64, len(values))); err != nil {
			return false, err
		}
		if least, _ := m.columnRange(); least < 1e3*resolution { // a real component can be that small
			return values[len(values)-1] > 0, nil
		}
	}
	for c, value := range values {
		if value <= resolution {
			values[c] = 0
		}
	}
	return true, nil
}
