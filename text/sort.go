package text

import (
	"context"
	"encoding/binary"
	"slices"
	"strings"

	"github.com/lowrank-go/lowrank/internal/memory"
	"github.com/lowrank-go/lowrank/internal/parallel"
)

const (
	keyBytes     = 7            // bytes of a string in a sort key; the eighth counts those left
	radixFrom    = 48           // fewer items are sorted by insertion
	compareAfter = 8 * keyBytes // strings that agree this far are compared whole
)

// ranked is a string of a list on its way to its place in order.
type ranked struct {
	key    uint64
	index  uint32
	repeat bool // it equals the one before
}

// sortList returns the strings of l in byte order, which is code point order.
// It is a radix sort, most significant byte first, on seven bytes at a time.
func sortList(ctx context.Context, l *List) ([]ranked, error) {
	items, spare := memory.Make[ranked](l.Len()), memory.Make[ranked](l.Len())
	err := parallel.Each(ctx, len(items), 16, func(lo, hi int) {
		for i := lo; i < hi; i++ {
			items[i] = ranked{key: sortKey(l.At(i)), index: uint32(i)}
		}
	})
	if err != nil || len(items) < parallel.Grain(16) {
		sortRanked(l, items, spare, 0, 56)
		return items, err
	}
	ends := distribute(items, spare, 56)
	return items, parallel.For(ctx, len(ends)-1, func(_, b int) error {
		sortRanked(l, items[ends[b]:ends[b+1]], spare[ends[b]:ends[b+1]], 0, 48)
		return nil
	})
}

func sortKey(s string) uint64 {
	if len(s) > keyBytes {
		return binary.BigEndian.Uint64([]byte(s[:8]))&^0xFF | 8
	}
	key := uint64(len(s))
	for i := range len(s) {
		key |= uint64(s[i]) << (56 - 8*i)
	}
	return key
}

// sortRanked sorts strings that agree on depth bytes, and on their keys above shift.
func sortRanked(l *List, items, spare []ranked, depth, shift int) {
	sortByKey(items, spare, shift)
	for lo, hi := 0, 1; lo < len(items); lo, hi = hi, hi+1 {
		for hi < len(items) && items[hi].key == items[lo].key {
			hi++
		}
		switch tied := items[lo:hi]; {
		case len(tied) == 1:
		case tied[0].key&0xFF <= keyBytes:
			for i := range tied[1:] {
				tied[i+1].repeat = true
			}
		case depth >= compareAfter:
			compare := func(a, b ranked) int { return strings.Compare(l.At(int(a.index)), l.At(int(b.index))) }
			slices.SortFunc(tied, compare)
			for i := range tied[1:] {
				tied[i+1].repeat = compare(tied[i], tied[i+1]) == 0
			}
		default:
			for i := range tied {
				tied[i].key = sortKey(l.At(int(tied[i].index))[depth+keyBytes:])
			}
			sortRanked(l, tied, spare[lo:hi], depth+keyBytes, 56)
		}
	}
}

func sortByKey(items, spare []ranked, shift int) {
	if len(items) < radixFrom {
		for i, item := range items {
			for ; i > 0 && items[i-1].key > item.key; i-- {
				items[i] = items[i-1]
			}
			items[i] = item
		}
		return
	}
	ends := distribute(items, spare, shift)
	for b := 0; shift > 0 && b < len(ends)-1; b++ {
		if lo, hi := ends[b], ends[b+1]; hi-lo > 1 {
			sortByKey(items[lo:hi], spare[lo:hi], shift-8)
		}
	}
}

// distribute orders items by one byte of their keys. Byte b then runs from ends[b] to ends[b+1].
func distribute(items, spare []ranked, shift int) (ends [257]uint32) {
	next := (*[256]uint32)(ends[1:])
	for i := range items {
		next[uint8(items[i].key>>(shift&63))]++
	}
	var start uint32
	for b, n := range next {
		next[b], start = start, start+n
	}
	for _, item := range items {
		b := uint8(item.key >> (shift & 63))
		spare[next[b]] = item
		next[b]++
	}
	copy(items, spare)
	return ends
}
