package files

import (
	"context"
	"slices"

	"github.com/lowrank-go/lowrank/matrix"
)

// ReadPairs reads the row and the column that each line of a table names, in the order of
// the lines. The first two names of Options.Triplets, or else of MatchTriplets, say where
// those stand. Any value is ignored, and a pair may come twice.
func ReadPairs(ctx context.Context, in *Input) (rows, columns Field, err error) {
	rows, columns, err = readPairs(ctx, in)
	return rows, columns, in.named(ctx, err)
}

func readPairs(ctx context.Context, in *Input) (rows, columns Field, err error) {
	o, format := in.opts, in.format
	if format == Lines {
		format = CSV
	}
	if o.Triplets == nil {
		o.Triplets = o.MatchTriplets
	}
	if len(o.Triplets) < 2 || !format.isTable() {
		return rows, columns, because(matrix.ErrConfig, "it must be a table whose lines each name a row and a column, with {Triplets} to say where")
	}
	if err := in.begin(format, false); err != nil {
		return rows, columns, err
	}
	o.Triplets = slices.Clone(o.Triplets[:2])
	l, table, err := in.openLayout(ctx, &o, false)
	if err == nil {
		err = l.chooseTriplets()
	}
	if err != nil {
		return rows, columns, err
	}
	rows.Name, columns.Name = l.name(l.ids[0]), l.name(l.item)
	err = l.scan(ctx, table, func(_ int, b *block) error {
		rows.Values = append(rows.Values, b.cellsOf(l.ids[0])...)
		columns.Values = append(columns.Values, b.cellsOf(l.item)...)
		return nil
	})
	if err == nil && rows.Values == nil {
		err = errNoRows
	}
	return rows, columns, err
}

// Triplets reports whether the matrix that was read had a line for each cell.
func (in *Input) Triplets() bool { return in.tripletNames != nil }
