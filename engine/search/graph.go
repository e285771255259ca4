package search

import (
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
)

// graph links each document of the pool to those most like it, by the cosine of their weights.
type graph struct {
	links [][neighbors]link

	places  []int32 // the weigher's; also, while grouping, each column's group from 1
	entries []entry // of all documents; once grouped, column is the group
	ends    []int   // of each document's entries
	columns []uint32
	starts  []int32 // of each group among members
	members []link  // of the groups: the documents that have a column, with their weights
	cosines []float32
}

type link struct {
	to     int32
	weight float32
}

func (g *graph) link(r *ranker, pool []pairwise.Match) {
	g.weigh(r, pool)
	g.group()
	g.links, g.cosines = resized(g.links, len(pool)), resized(g.cosines, len(pool))
	start := 0
	for i, end := range g.ends {
		cosines := g.cosines
		clear(cosines)
		for _, e := range g.entries[start:end] {
			for _, member := range g.members[g.starts[e.column]:g.starts[e.column+1]] {
				cosines[member.to] += e.weight * member.weight
			}
		}
		cosines[i], start = 0, end
		var nearest [neighbors]link
		for j, cosine := range cosines {
			if cosine > nearest[neighbors-1].weight {
				at := neighbors - 1
				for ; at > 0 && cosine > nearest[at-1].weight; at-- {
					nearest[at] = nearest[at-1]
				}
				nearest[at] = link{int32(j), cosine}
			}
		}
		g.links[i] = nearest
	}
}

func (g *graph) weigh(r *ranker, pool []pairwise.Match) {
	w := r.space.weigher(g.places)
	g.places, g.entries, g.ends = w.places, g.entries[:0], g.ends[:0]
	for _, match := range pool {
		v, row := r.locate(match.Index)
		kept := len(g.entries)
		g.entries = w.appendRow(g.entries, weighedPart{v.part, v.columnOf}, row)
		for _, e := range g.entries[kept:] {
			if g.entries[kept] = e; e.weight >= leastWeight {
				kept++
			}
		}
		g.entries, g.ends = g.entries[:kept], append(g.ends, kept)
	}
}

// group lists the documents by column.
func (g *graph) group() {
	g.columns, g.starts = g.columns[:0], append(g.starts[:0], 0, 0)
	for e, x := range g.entries {
		if g.places[x.column] == 0 {
			g.columns, g.starts = append(g.columns, x.column), append(g.starts, 0)
			g.places[x.column] = int32(len(g.columns))
		}
		group := g.places[x.column] - 1
		g.entries[e].column = uint32(group)
		g.starts[group+2]++
	}
	for group, column := range g.columns {
		g.places[column] = 0
		g.starts[group+2] += g.starts[group+1]
	}
	g.members = resized(g.members, len(g.entries))
	start := 0
	for i, end := range g.ends {
		for _, e := range g.entries[start:end] {
			next := &g.starts[e.column+1] // ends as the start of the group after
			g.members[*next] = link{int32(i), e.weight}
			*next++
		}
		start = end
	}
}

// spread raises the scores of documents whose neighbours score better. None falls, and
// none passes the best, so a document that matches well is never lost among its like.
func (g *graph) spread(pool []pairwise.Match) {
	own, next := slices.Clone(pool), make([]float64, len(pool))
	for range spreadRounds {
		for i := range pool {
			gain, weights := 0.0, doubt
			for _, l := range &g.links[i] {
				weights += float64(l.weight)
				gain += float64(l.weight) * max(0, pool[l.to].Similarity-own[i].Similarity)
			}
			next[i] = own[i].Similarity + spreadShare*gain/weights
		}
		for i, score := range next {
			pool[i].Similarity = score
		}
	}
}

// resized returns n elements with any values, in the memory of x if it has room.
func resized[E any](x []E, n int) []E { return slices.Grow(x[:0], n)[:n] }
