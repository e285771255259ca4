package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/lowrank-go/lowrank/cmd/lowrank/internal/option"
	"github.com/lowrank-go/lowrank/cmd/lowrank/internal/report"
	"github.com/lowrank-go/lowrank/files"
	"github.com/lowrank-go/lowrank/matrix"
	"github.com/lowrank-go/lowrank/pairwise"
)

type neighborFlags struct {
	n                 int
	radius            float64
	metric            pairwise.Metric
	output, distances string
	reading           reading
}

func (s *session) neighbors() *cobra.Command {
	cmd := &cobra.Command{
		Use: "neighbors X [QUERIES]", Short: "The rows of X that are nearest to each query, exactly",
		Long: "List the rows of X that are nearest to each query, nearest first, by their ids or else their index from 0.\n" +
			"Without QUERIES, each row of X is a query and is not its own neighbour.",
		Example: "  lowrank neighbors vectors.npy queries.npy -n 5 --metric cosine -o nearest.csv --distances distances.csv",
	}
	o := new(neighborFlags)
	f := option.Under(cmd, methodFlags)
	f.Int(&o.n, 1, "number,n", "neighbours of each query (default 10, or all of a smaller X)")
	f.Float(&o.radius, option.NonNegative, "radius", "list all rows within this distance, as a line of query and row for each")
	f.Enum(&o.metric, "metric", "the distance, or dot for the largest inner products", append(slices.Clone(metricNames), "dot")...)
	f.Under(outputFlags).String(&o.output, "output,o", "write the neighbours to `FILE` (default CSV on standard output)")
	f.Under(outputFlags).String(&o.distances, "distances", "write their distances, or inner products, to `FILE`")
	o.reading.declareKeep(f.Under(outputFlags))
	o.reading.declare(f.Under(inputFlags), numbers|unlabelled)
	return s.command(cmd, func(ctx context.Context, args []string) error {
		if err := s.usage(f.OneOf("number", "radius"), f.OneOf("keep", "radius"), f.Only(o.metric != pairwise.Dot, "is for a distance, and not --metric dot", "radius")); err != nil {
			return err
		}
		if o.distances == "" {
			o.output = s.orStdout(o.output)
		}
		if err := o.reading.checkKeep(cmp.Or(o.output, o.distances)); err != nil {
			return err
		}
		first, single, err := s.openPair(ctx, args, o.reading, matrixFile("-o", o.output), matrixFile("--distances", o.distances))
		if err != nil {
			return err
		}
		if single {
			return neighbors[float32](ctx, s, o, first, args[1:])
		}
		return neighbors[float64](ctx, s, o, first, args[1:])
	})
}

func neighbors[T matrix.Float](ctx context.Context, s *session, o *neighborFlags, first *input, others []string) error {
	p, err := readPair[T](ctx, s, first, others)
	if err != nil {
		return err
	}
	rows, cols := p.x.Dims()
	candidates, which := rows, "row"
	if p.y == nil {
		candidates, which = rows-1, "other row"
	}
	n := cmp.Or(o.n, max(1, min(10, candidates)))
	byRadius := s.flags(methodFlags).Given("radius")
	var found [][]pairwise.Neighbor[T]
	switch {
	case byRadius:
		found, err = pairwise.Within(ctx, p.x, p.y, T(o.radius), o.metric)
	case n > candidates:
		return fmt.Errorf("%s: -n is %d, and a query has only %s to choose from", first.name, n, report.Of(candidates, which))
	default:
		found, err = pairwise.Nearest(ctx, p.x, p.y, n, o.metric)
	}
	if err != nil {
		return s.explain(err, first)
	}

	var indices []int
	var distances []T
	for query, near := range found {
		for _, neighbor := range near {
			if byRadius {
				indices = append(indices, query)
			}
			if o.metric == pairwise.Dot {
				neighbor.Distance = 0 - neighbor.Distance
			}
			indices, distances = append(indices, neighbor.Index), append(distances, neighbor.Distance)
		}
	}
	r := newReport(rows, cols, n, "exact")
	r.Set("n_queries", len(found))
	r.Set("n_pairs", len(distances))
	r.Set("metric", o.metric.String())
	by, valueName := o.metric.String()+" distance", "distance"
	if o.metric == pairwise.Dot {
		by, valueName = "inner product", "dot"
	}
	among := fmt.Sprintf("%s among %s, by %s", report.Of(len(found), "query row"), describeShape(rows, cols), by)
	r.Headline = "The " + report.Count(n) + " nearest to each of " + among
	indexWidth, distanceWidth := n, n
	if byRadius {
		indexWidth, distanceWidth = 2, 1
		r.Set("n_components", 0)
		r.Headline = report.Of(len(distances), "neighbour") + " of " + among
	}

	header := func(prefix string) (names files.Names) {
		if queries := p.second.names; (queries.IDs != nil || queries.Fields != nil || first.names.IDs != nil) && !byRadius {
			names.IDName, names.IDs, names.Fields = queries.IDName, queries.IDs, queries.Fields
			for i := range n {
				names.Columns = append(names.Columns, prefix+strconv.Itoa(i+1))
			}
		}
		return names
	}
	s.outputs.add(o.output, func(ctx context.Context, w io.Writer) error {
		names, ids := header("neighbor"), slices.Repeat([][]string{first.names.IDs}, indexWidth)
		if byRadius {
			names.Columns, ids[0] = []string{"query", "neighbor"}, p.second.names.IDs
		}
		if ids[0] == nil && first.names.IDs == nil || !files.KeepsNames(o.output) {
			return files.WriteIndices(ctx, w, o.output, indexWidth, indices, header("neighbor"))
		}
		names.Fields, names.Columns = slices.Concat(names.Fields, idFields(names.Columns, ids, indices)), nil
		return files.WriteMatrix(ctx, w, o.output, matrix.New[T](len(indices)/indexWidth, 0), names)
	})
	distanceNames := header(valueName)
	if byRadius && (first.names.IDs != nil || p.second.names.IDs != nil) { // its lines go with those of -o
		distanceNames.Columns = []string{"distance"}
	}
	addMatrix(s, o.distances, rowsOf(distances, distanceWidth), distanceNames)
	return s.finish(ctx, r, first)
}

// idFields turns rows of indices into the named columns of ids. Where a column has no
// ids, its indices stay.
func idFields(names []string, ids [][]string, indices []int) []files.Field {
	fields := make([]files.Field, len(names))
	for k, name := range names {
		fields[k] = files.Field{Name: name, Values: make([]string, len(indices)/len(names))}
		for i := range fields[k].Values {
			if index := indices[i*len(names)+k]; ids[k] == nil {
				fields[k].Values[i] = strconv.Itoa(index)
			} else {
				fields[k].Values[i] = ids[k][index]
			}
		}
	}
	return fields
}
