package chart

import (
	"cmp"
	"fmt"
	"image/color"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/lowrank-go/lowrank/matrix"
)

// Dendrogram is a tree of merges, or several, that grows to the right from a list of
// leaves. Up to 120 leaves are named. Beyond that the groups are, as many as fit.
type Dendrogram struct {
	Axes
	Names  []string // of the leaves
	Merges []Merge
	Labels []int    // for each leaf an index into Groups; a group's branches share a colour
	Groups []string // may be nil, with Labels
}

// Merge joins two nodes of a [Dendrogram]. Its n leaves are nodes 0 to n-1, and merge i
// makes node n+i. An agglo.Merge converts to it.
type Merge struct {
	Left, Right int
	Height      float64
}

const (
	maxNamedLeaves = 120
	severalGroups  = -1
)

// branch is a node with its place in the figure.
type branch struct {
	x, y  float64
	group int
}

func (d Dendrogram) layout(th *theme) (panel, error) {
	nodes, order, err := d.arrange()
	if err != nil {
		return panel{}, err
	}
	n, heights := len(order), []float64{0}
	for _, m := range d.Merges {
		heights = append(heights, m.Height)
	}
	if err := checkValues("Height", heights, len(heights)); err != nil {
		return panel{}, err
	}
	f := frame{xGrid: true, height: max(130, 40+nameHeight*vg.Length(n))}
	if n > maxNamedLeaves {
		f.height = 2 * plotHeight
	}
	ticks := d.ticks(nodes, order, float64(n)*float64(nameHeight/(f.height-40)))
	var widest vg.Length
	for i := range ticks {
		ticks[i].Label = th.fit(ticks[i].Label, smallSize, nameWidth)
		widest = max(widest, th.width(ticks[i].Label, smallSize))
	}
	f.width, f.yTicks = plotWidth+widest, func(Range, vg.Length) []plot.Tick { return ticks }
	f.Axes = d.or(Axes{XLabel: "Distance", XRange: Range{slices.Min(heights), rangeOf(heights, 0.04).Max}, YRange: Range{0.3 - float64(n), 0.7}})
	f.paint = func(a area) {
		stroke := func(group int, points ...vg.Point) {
			var shade color.Color = rule
			if group != severalGroups {
				shade = classColor(group)
			}
			a.StrokeLines(draw.LineStyle{Color: shade, Width: min(1.2, max(0.3, 300/vg.Length(n)))}, points)
		}
		for i, m := range d.Merges {
			left, right := nodes[m.Left], nodes[m.Right]
			stroke(nodes[n+i].group, a.clamped(left.x, left.y), a.clamped(m.Height, left.y), a.clamped(m.Height, right.y), a.clamped(right.x, right.y))
		}
		for _, leaf := range order {
			if at := nodes[leaf]; at.group != severalGroups && n <= maxNamedLeaves {
				classMarker(at.group).draw(a.Canvas, classColor(at.group), a.clamped(0, at.y), 2.6)
			}
		}
	}
	return f.layout(th)
}

// arrange places the nodes so that no branches cross, and returns the leaves from the top down.
func (d Dendrogram) arrange() (nodes []branch, order []int, err error) {
	n := len(d.Names)
	if n == 0 {
		return nil, nil, fmt.Errorf("%w: no Names", matrix.ErrEmpty)
	}
	if d.Labels != nil || d.Groups != nil {
		if err := checkLabels("Labels", d.Labels, n, len(d.Groups)); err != nil {
			return nil, nil, err
		}
	}
	nodes = make([]branch, n+len(d.Merges))
	merged := make([]bool, len(nodes))
	for i, m := range d.Merges {
		for _, child := range []int{m.Left, m.Right} {
			if child < 0 || child >= n+i || merged[child] {
				return nil, nil, fmt.Errorf("%w: Merges[%d] takes node %d, which is not yet made or is already merged", matrix.ErrData, i, child)
			}
			merged[child] = true
		}
	}
	var pending []int
	for node, isMerged := range slices.Backward(merged) {
		if !isMerged {
			pending = append(pending, node)
		}
	}
	for len(pending) > 0 {
		node := pending[len(pending)-1]
		if pending = pending[:len(pending)-1]; node >= n {
			pending = append(pending, d.Merges[node-n].Right, d.Merges[node-n].Left)
			continue
		}
		nodes[node], order = branch{0, -float64(len(order)), severalGroups}, append(order, node)
		if d.Labels != nil {
			nodes[node].group = d.Labels[node]
		}
	}
	for i, m := range d.Merges {
		left, right := nodes[m.Left], nodes[m.Right]
		if nodes[n+i] = (branch{m.Height, (left.y + right.y) / 2, left.group}); left.group != right.group {
			nodes[n+i].group = severalGroups
		}
	}
	return nodes, order, nil
}

// ticks names every leaf, or else the middle of each group that is room leaves below the last named.
func (d Dendrogram) ticks(nodes []branch, order []int, room float64) (ticks []plot.Tick) {
	for first, next := 0, 1; first < len(order); first, next = next, next+1 {
		name, group := d.Names[order[first]], nodes[order[first]].group
		if len(order) > maxNamedLeaves && group != severalGroups {
			for name = d.Groups[group]; next < len(order) && nodes[order[next]].group == group; {
				next++
			}
		}
		at := -float64(first+next-1) / 2
		if len(order) <= maxNamedLeaves || ticks == nil || ticks[len(ticks)-1].Value-at >= room {
			ticks = append(ticks, plot.Tick{Value: at, Label: cmp.Or(name, " ")})
		}
	}
	return ticks
}
