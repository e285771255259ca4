package text

import (
	"encoding/binary"
	"hash/maphash"
	"math"
	"math/bits"
	"math/rand/v2"
	"slices"

	"github.com/lowrank-go/lowrank/internal/memory"
)

const (
	absent = math.MaxUint32 // the id of a term that a table lacks
	inline = 11             // the longest term that is its own key
	long   = 0xFF << 24     // marks the key of a longer one
	batch  = 128            // terms that are hashed before any is looked up, so that the cache misses overlap
)

// The seeds are random so that no corpus can be made to collide. Ids, and so all
// results, do not depend on them.
var (
	longSeed           = maphash.MakeSeed()
	headSeed, tailSeed = rand.Uint64(), rand.Uint64() //nolint:gosec // the runtime's generator is ChaCha8
)

// slot is a key and an id. The key of a short term is its bytes and its length, so
// finding it touches one cache line. That of a long one is its hash.
type slot struct {
	head uint64
	tail uint32 // 0 in an empty slot
	id   uint32
}

// table numbers terms in order of arrival, by open addressing.
type table struct {
	list  *List
	slots []slot // a power of two in number
	shift uint
}

// keyMasks holds, for each length, the bits of the key that are the term's.
var keyMasks = func() (masks [inline + 1]slot) {
	for n := range masks {
		masks[n] = slot{head: 1<<(8*min(n, 8)) - 1, tail: 1<<(8*max(n-8, 0)) - 1}
	}
	return masks
}()

func (t *table) home(key slot) uint32 {
	hi, lo := bits.Mul64(key.head^headSeed, uint64(key.tail)^tailSeed)
	return uint32((hi ^ lo) * 0x9E3779B97F4A7C15 >> (t.shift & 63))
}

// prepare computes the keys of a batch, each with its home for an id.
func (t *table) prepare(keys []slot, text []byte, spans []span) {
	keys = keys[:len(spans)]
	for i, at := range spans {
		var key slot
		if n := at[1] - at[0]; n <= inline {
			b, mask := (*[12]byte)(text[at[0]:at[0]+12]), &keyMasks[n]
			key = slot{head: binary.LittleEndian.Uint64(b[:]) & mask.head, tail: binary.LittleEndian.Uint32(b[8:])&mask.tail | (n+1)<<24}
		} else {
			key = slot{head: maphash.Bytes(longSeed, text[at[0]:at[1]]), tail: long}
		}
		key.id = t.home(key)
		keys[i] = key
	}
}

// probe returns the slot of a prepared key, or the empty one where it belongs.
func (t *table) probe(key slot, text []byte, at span) *slot {
	for i := key.id; ; i = (i + 1) & uint32(len(t.slots)-1) {
		s := &t.slots[i]
		if s.tail == 0 || s.head == key.head && s.tail == key.tail && (key.tail != long || t.list.At(int(s.id)) == view(text[at[0]:at[1]])) {
			return s
		}
	}
}

// find returns the id of each term, or absent, in the memory of ids.
func (t *table) find(ids []uint32, in terms) []uint32 { return t.lookUp(ids, in, false) }

// findOne is find for one term.
func (t *table) findOne(term string) uint32 {
	var short [2 * slack]byte
	var key [1]slot
	text, at := slices.Grow(append(short[:0], term...), slack), span{0, uint32(len(term))}
	t.prepare(key[:], text, []span{at})
	if s := t.probe(key[0], text, at); s.tail != 0 {
		return s.id
	}
	return absent
}

// intern is find, with a new id for each new term.
func (t *table) intern(ids []uint32, in terms) []uint32 { return t.lookUp(ids, in, true) }

func (t *table) lookUp(ids []uint32, in terms, add bool) []uint32 {
	ids = resize(ids, len(in.spans))
	var keys [batch]slot
	for first := 0; first < len(ids); first += batch {
		spans := in.spans[first:min(first+batch, len(ids))]
		found := ids[first:][:len(spans)]
		if add {
			t.reserve(t.list.Len() + len(spans))
		}
		t.prepare(keys[:], in.text, spans)
		slots := t.slots
		for i, key := range keys[:len(spans)] {
			if s := &slots[key.id]; s.head == key.head && s.tail == key.tail && key.tail != long {
				found[i] = s.id
				continue
			}
			switch s := t.probe(key, in.text, spans[i]); {
			case s.tail != 0:
				found[i] = s.id
			case add:
				found[i] = uint32(t.list.Len())
				*s = slot{key.head, key.tail, found[i]}
				t.list.text, t.list.ends = roomFor(t.list.text, int(spans[i][1]-spans[i][0])), roomFor(t.list.ends, 1)
				t.list.Append(view(in.text[spans[i][0]:spans[i][1]]))
			default:
				found[i] = absent
			}
		}
	}
	return ids
}

// roomFor makes room for n more elements by doubling, which copies and leaves
// behind far less than append does for a large slice.
func roomFor[E any](x []E, n int) []E {
	if len(x)+n <= cap(x) {
		return x
	}
	return append(memory.Make[E](2*len(x) + n)[:0], x...)
}

// reserve keeps the table at most five eighths full with n terms.
func (t *table) reserve(n int) {
	if 8*n < 5*len(t.slots) {
		return
	}
	old, size := t.slots, bits.Len(uint(8*n/5+1))
	if old != nil && size < 19 { // a table of up to 8 MiB is cheaper to oversize than to grow twice
		size++
	}
	t.slots, t.shift = memory.Make[slot](1<<size), uint(64-size)
	for _, s := range old {
		if s.tail != 0 {
			i := t.home(s)
			for t.slots[i].tail != 0 {
				i = (i + 1) & uint32(len(t.slots)-1)
			}
			t.slots[i] = s
		}
	}
}

// tableOf returns the table in which a term's id is its place in list, and the
// last place that repeats an earlier term, or -1.
func tableOf(list *List) (t *table, repeat int) {
	t, repeat = &table{list: list}, -1
	t.reserve(list.Len())
	var in terms
	var keys [batch]slot
	for first := 0; first < list.Len(); first += batch {
		in.text, in.spans = in.text[:0], in.spans[:0]
		for i := first; i < min(first+batch, list.Len()); i++ {
			in.add(list.At(i))
		}
		in.text = slices.Grow(in.text, slack)
		t.prepare(keys[:], in.text, in.spans)
		for i, at := range in.spans {
			if s := t.probe(keys[i], in.text, at); s.tail == 0 {
				*s = slot{keys[i].head, keys[i].tail, uint32(first + i)}
			} else {
				repeat = first + i
			}
		}
	}
	return t, repeat
}
