package spmm

import (
	"context"
	"math"
	"slices"

	"github.com/lowrank-go/lowrank/internal/memory"
	"github.com/lowrank-go/lowrank/internal/parallel"
	"github.com/lowrank-go/lowrank/internal/simd"
)

// Places plans a counting sort of entries that come in parts, each with the rows that
// keys returns. It fills in the rows' offsets, and returns for each part where its
// next entry of each row goes.
func Places[K int | uint32](ctx context.Context, offsets []int64, parts int, keys func(part int) []K) ([][]int64, error) {
	rows, next := len(offsets)-1, make([][]int64, parts)
	err := parallel.For(ctx, parts, func(_, part int) error {
		counts := memory.Make[int64](rows)
		for _, i := range keys(part) {
			counts[i]++
		}
		next[part] = counts
		return nil
	})
	if err != nil {
		return nil, err
	}
	for i := range rows {
		at := offsets[i]
		for _, counts := range next {
			counts[i], at = at, at+counts[i]
		}
		offsets[i+1] = at
	}
	return next, nil
}

// Group returns a copy of checked entries, by row and otherwise in their order.
func Group[K int | uint32, T simd.Float](ctx context.Context, rows int, is, js []K, values []T) (Rows[T], error) {
	n := len(is)
	a := Rows[T]{memory.Make[int64](rows + 1), memory.Make[uint32](n), memory.Make[T](n)}
	parts := min(parallel.Parts(ctx, n, 4), 1+n/(4*rows+1))
	next, err := Places(ctx, a.Offsets, parts, func(part int) []K {
		lo, hi := parallel.Part(n, parts, part)
		return is[lo:hi]
	})
	if err != nil {
		return a, err
	}
	return a, parallel.For(ctx, parts, func(_, part int) error {
		lo, hi := parallel.Part(n, parts, part)
		place(a.Indices, a.Values, next[part], is[lo:hi], js[lo:hi], values[lo:hi])
		return nil
	})
}

func place[K int | uint32, T simd.Float](indices []uint32, values []T, next []int64, is, js []K, from []T) {
	for e, i := range is {
		at := next[i]
		indices[at], values[at], next[i] = uint32(js[e]), from[e], at+1
	}
}

// Sort puts each row's entries in the order of their columns, in place. It leaves
// alone a row of more than 2³² entries.
func (a Rows[T]) Sort(ctx context.Context) error {
	return parallel.Each(ctx, a.Len(), 16*(1+a.Entries()/max(1, a.Len())), func(lo, hi int) {
		var sorter rowSorter[T]
		for i := lo; i < hi; i++ {
			sorter.sort(a.Indices[a.Offsets[i]:a.Offsets[i+1]], a.Values[a.Offsets[i]:a.Offsets[i+1]])
		}
	})
}

type rowSorter[T simd.Float] struct {
	keys   []uint64 // column<<32 | place in the row
	values []T
}

func (s *rowSorter[T]) sort(indices []uint32, values []T) {
	const short = 48 // up to here, counting each entry's rank beats a sort's missed branches
	if len(indices) > math.MaxUint32+1 || slices.IsSorted(indices) {
		return
	}
	s.keys, s.values = slices.Grow(s.keys[:0], len(indices))[:len(indices)], append(s.values[:0], values...)
	keys := s.keys
	for e, j := range indices {
		keys[e] = uint64(j)<<32 | uint64(e)
	}
	if len(keys) > short {
		slices.Sort(keys)
	}
	for rank, key := range keys {
		if len(keys) <= short {
			rank = countBelow(keys, key)
		}
		indices[rank], values[rank] = uint32(key>>32), s.values[key&math.MaxUint32]
	}
}

func countBelow(keys []uint64, limit uint64) (n int) {
	for _, key := range keys {
		if key < limit {
			n++
		}
	}
	return n
}
