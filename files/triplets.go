package files

import (
	"cmp"
	"context"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/lowrank-go/lowrank/internal/npy"
	"github.com/lowrank-go/lowrank/matrix"
	"github.com/lowrank-go/lowrank/sparse"
)

var (
	rowKeyName    = regexp.MustCompile(`^(?i:(user|customer|row|doc|document)[ _.-]?(id)?)$`)
	columnKeyName = regexp.MustCompile(`^(?i:(item|movie|product|book|song|track|artist|col|column|term|word)[ _.-]?(id)?)$`)
)

// checkNotTriplets refuses a table that seems to have a line for each cell: its first
// two columns are named so, or it holds ratings and none is missing.
func (l *layout) checkNotTriplets() error {
	o := l.opts
	if len(o.Columns)+len(o.Categorical)+o.Width > 0 || o.Numeric || len(l.columns) < 3 || len(l.columns) > 4 || l.kind(2) != numbers || l.columns[1].taken {
		return nil
	}
	var pairs []string
	for _, r := range l.records {
		if len(r.cells) < 3 || slices.ContainsFunc(r.cells[:3], isMissing) {
			return nil
		}
		pairs = append(pairs, string(r.cells[0])+"\x00"+string(r.cells[1]))
	}
	isKey := func(j int) bool { return l.kind(j) == prose || wholeNumbers(columnOf(l.records, j)) != nil }
	named := rowKeyName.MatchString(l.name(0)) && columnKeyName.MatchString(l.name(1))
	shaped := o.Ratings && !repeats(pairs) && repeats(columnOf(l.records, 0)) && !slices.Contains(cellTexts(columnOf(l.records, 2)), "0")
	if !isKey(0) || !isKey(1) || !named && !shaped {
		return nil
	}
	return badData("each line may be one cell of a sparse matrix ({Triplets} %s,%s,%s) or a row of features ({Numeric})", l.reference(0), l.reference(1), l.reference(2))
}

// hasTriplets reports whether the table is to be read as a line for each cell.
func (l *layout) hasTriplets() bool {
	if o := l.opts; o.Triplets == nil && o.MatchTriplets != nil && o.Columns == nil {
		if _, err := l.resolve("MatchTriplets", o.MatchTriplets...); err == nil && (l.names != nil && !isNumber([]byte(o.MatchTriplets[0]), '.') || len(l.columns) != o.Width) {
			o.Triplets = o.MatchTriplets
		}
	}
	return l.opts.Triplets != nil
}

// chooseTriplets gives the columns their roles in a table with a line for each cell.
func (l *layout) chooseTriplets() error {
	columns, err := l.resolve("Triplets", l.opts.Triplets...)
	if err != nil {
		return err
	}
	if len(columns) > 3 || len(slices.Compact(slices.Sorted(slices.Values(columns)))) < len(columns) {
		return because(matrix.ErrConfig, "{Triplets} needs two or three different columns")
	}
	if l.opts.Transpose {
		columns[0], columns[1] = columns[1], columns[0]
	}
	l.ids, l.item = l.keepText(columns[0]), l.keepText(columns[1])[0]
	for _, j := range columns[2:] {
		_ = l.addFeature(j) // it is not taken
		l.columns[j].onlyNumbers = l.opts.NA == nil
	}
	return l.chooseDecimalMark()
}

// keys numbers the names of rows or of columns as they come.
type keys struct {
	codes map[string]uint32
	names []string
}

func (k *keys) code(name string) uint32 {
	code, found := k.codes[name]
	if !found {
		name, code = strings.Clone(name), uint32(len(k.names))
		k.codes[name], k.names = code, append(k.names, name)
	}
	return code
}

// sort orders the names, as numbers if all are whole numbers, so that the order of the
// lines does not matter. It returns the place of each code.
func (k *keys) sort() []uint32 {
	if slices.ContainsFunc(k.names, func(name string) bool { return strings.Trim(name, "0123456789") != "" }) {
		slices.Sort(k.names)
	} else {
		slices.SortFunc(k.names, compareNumerals)
	}
	return k.placesAmong(k.names)
}

// compareNumerals orders whole numbers of any length.
func compareNumerals(a, b string) int { return cmp.Or(cmp.Compare(len(a), len(b)), cmp.Compare(a, b)) }

const noPlace = math.MaxUint32

// placesAmong returns the place of each code's name in names, or noPlace.
func (k *keys) placesAmong(names []string) []uint32 {
	places := slices.Repeat([]uint32{noPlace}, len(k.names))
	for place, name := range names {
		if code, found := k.codes[name]; found {
			places[code] = uint32(place)
		}
	}
	return places
}

// readTriplets reads a table with a line for each cell. The entries wait in a spool,
// each as row<<32 | column and then its value, until all names are known.
func readTriplets[T matrix.Float](ctx context.Context, l *layout, table tableFormat, room room, names *Names) (matrix.Source[T], error) {
	if err := l.chooseTriplets(); err != nil {
		return nil, err
	}
	rows, cols := keys{codes: map[string]uint32{}}, keys{codes: map[string]uint32{}}
	spooled, incomplete := l.in.newSpool(), 0
	var packed []uint64
	err := l.scan(ctx, table, func(_ int, b *block) error {
		packed = packed[:0]
		values, items := valuesOf[T](b), b.cellsOf(l.item)
		for i, row := range b.cellsOf(l.ids[0]) {
			value := 1.0
			if len(values) > 0 {
				value = float64(values[i])
			}
			if row == "" || items[i] == "" || math.IsNaN(value) && l.opts.DropIncomplete {
				incomplete++
				continue
			}
			packed = append(packed, uint64(rows.code(row))<<32|uint64(cols.code(items[i])), math.Float64bits(value))
		}
		_, err := spooled.Write(npy.View[byte](packed))
		return err
	})
	if err != nil {
		return nil, err
	}
	if rows.names == nil {
		return nil, errNoRows
	}
	l.in.noticeIncomplete(incomplete)
	rowPlaces, colPlaces := rows.sort(), cols.sort()
	*names = Names{IDName: l.name(l.ids[0]), IDs: rows.names, Columns: cols.names}
	if known := l.opts.Match; len(known) > 0 {
		names.Columns, colPlaces = known, cols.placesAmong(known)
		switch unknown := count(colPlaces, noPlace); {
		case unknown == len(colPlaces) && !l.opts.MatchNothing:
			return nil, because(matrix.ErrShape, "the model knows none of the values of %s, such as %s; its own are %s", l.title(l.item), quote(cols.names[0]), list(known))
		case unknown > 0:
			l.in.notice("%s of %s left out, as the model has no such column", countOf(unknown, "value"), l.title(l.item))
		}
	} else if l.opts.Width > 0 {
		return nil, because(matrix.ErrShape, "the model's columns have no names, so {Triplets} cannot be matched to them")
	}
	l.in.idColumn, l.in.tripletNames = l.idReference(), names
	return gatherTriplets[T](ctx, l, room, spooled, rowPlaces, colPlaces)
}

// gatherTriplets builds the matrix. Repeated cells add up, which for ratings is an error.
func gatherTriplets[T matrix.Float](ctx context.Context, l *layout, room room, spooled *spool, rowPlaces, colPlaces []uint32) (matrix.Source[T], error) {
	names := l.in.tripletNames
	file, size := spooled.contents()
	var packed []uint64
	var t triplets[T]
	each := func(use func() error) error {
		for at := int64(0); at < size; at += 16 * piece {
			if _, err := file.ReadAt(npy.View[byte](resize(&packed, int(min(size-at, 16*piece))/8)), at); err != nil {
				return err
			}
			t.clear()
			for e := 0; e < len(packed); e += 2 {
				if j := colPlaces[uint32(packed[e])]; j != noPlace {
					t.add(rowPlaces[packed[e]>>32], j, T(math.Float64frombits(packed[e+1])))
				}
			}
			if err := cmp.Or(use(), ctx.Err()); err != nil {
				return err
			}
		}
		return nil
	}
	all, perRow := newSorter[T](l.in, room, len(names.IDs), len(names.Columns), int(size/16)), make([]int, len(names.IDs))
	if err := each(func() error {
		for _, i := range t.rows {
			perRow[i]++
		}
		return all.add(&t)
	}); err != nil {
		return nil, err
	}
	x, err := all.finish(ctx)
	if err != nil || !l.opts.Ratings || len(l.features) == 0 {
		return x, err
	}
	return x, eachCSR(ctx, x, func(first int, block *sparse.CSR[T]) error {
		for i := range block.Rows() {
			if indices, _ := block.Row(i); len(indices) == perRow[first+i] {
				continue
			}
			seen := map[uint32]bool{}
			return each(func() error {
				for e, j := range t.cols {
					if int(t.rows[e]) == first+i && seen[j] {
						return badData("%s has two ratings of %s; keep one line for each pair", quote(names.IDs[first+i]), quote(names.Columns[j]))
					}
					seen[j] = seen[j] || int(t.rows[e]) == first+i
				}
				return nil
			})
		}
		return nil
	})
}
