package search

import (
	"math"
	"slices"

	"github.com/lowrank-go/lowrank/pairwise"
)

const (
	neighbors = 5
	// A document rises toward its better neighbours, by spreadShare of the weighted mean
	// of their leads. doubt is added to the weights' sum, so that faint links move it little.
	spreadShare, doubt = 0.9, 0.3
	spreadRounds       = 3

	// leastWeight leaves the commonest terms out of the cosines, which they cost most and change least.
	leastWeight = 0.04
	// unitWeight is 1 in a signature. A cosine times its square fits 32 bits beside a place in the pool.
	unitWeight = 1<<12 - 1
)

// signature is a document's heaviest terms in the space, each as weight<<16 | column, and
// then zeros. With it, comparing two documents costs the same however long they are.
type signature [48]uint32

// set fills s from a document's weights. It returns spare, which it may have grown.
func (s *signature) set(entries []entry, spare []uint32) []uint32 {
	spare = spare[:0]
	for _, e := range entries {
		if e.weight >= leastWeight {
			spare = append(spare, uint32(e.weight*unitWeight)<<16|e.column)
		}
	}
	if len(spare) > len(s) {
		slices.Sort(spare)
	}
	copy(s[:], spare[max(0, len(spare)-len(s)):])
	return spare
}

// graph links each document of the pool to those most like it, by the cosine of their signatures.
type graph struct {
	links   [poolSize][neighbors]link
	cosines [poolSize][poolSize]uint32 // times the square of unitWeight

	// The documents so far that have a column are a list among members. 0 ends a list.
	last    [math.MaxUint16 + 1]uint16
	members [1 + poolSize*len(signature{})]member
}

type link struct {
	to     uint8
	weight float32
}

type member struct{ previous, document, weight, column uint16 }

func (g *graph) link(r *ranker, pool []pairwise.Match) {
	g.compare(r, pool)
	for i := range pool {
		// The five largest keys, kept in order without a branch. Of equals, the earlier document wins.
		var a, b, c, d, e uint32
		for j, cosine := range g.cosines[i][:len(pool)] {
			key := cosine<<8 | uint32(^uint8(j))
			a, key = max(a, key), min(a, key)
			b, key = max(b, key), min(b, key)
			c, key = max(c, key), min(c, key)
			d, key = max(d, key), min(d, key)
			e = max(e, key)
		}
		for n, key := range [neighbors]uint32{a, b, c, d, e} {
			g.links[i][n] = link{min(^uint8(key), poolSize-1), float32(key>>8) / (unitWeight * unitWeight)}
		}
	}
}

// compare fills in the cosines, with zeros on the diagonal.
func (g *graph) compare(r *ranker, pool []pairwise.Match) {
	count := uint16(0)
	for i, match := range pool {
		v, row := r.locate(match.Index)
		cosines := &g.cosines[i]
		clear(cosines[:i+1])
		for _, key := range &v.signatures[row] {
			if key == 0 {
				break
			}
			column, weight := uint16(key), key>>16
			for at := g.last[column]; at != 0; {
				m := &g.members[at]
				cosines[m.document] += weight * uint32(m.weight)
				at = m.previous
			}
			count++
			m := &g.members[count]
			m.previous, m.document, m.weight, m.column = g.last[column], uint16(i), uint16(weight), column
			g.last[column] = count
		}
		for j, cosine := range cosines[:i] {
			g.cosines[j][i] = cosine
		}
	}
	for _, m := range g.members[1 : 1+count] {
		g.last[m.column] = 0
	}
}

// spread raises the scores of documents whose neighbours score better. None falls, and
// none passes the best, so a document that matches well is never lost among its like.
func (g *graph) spread(pool []pairwise.Match) {
	var own, now, next [poolSize]float64
	for i, match := range pool {
		own[i], now[i] = match.Similarity, match.Similarity
	}
	for range spreadRounds {
		for i := range pool {
			gain, weights := 0.0, doubt
			for _, l := range &g.links[i] {
				weights += float64(l.weight)
				gain += float64(l.weight) * max(0, now[l.to]-own[i])
			}
			next[i] = own[i] + spreadShare*gain/weights
		}
		now = next
	}
	for i := range pool {
		pool[i].Similarity = now[i]
	}
}
