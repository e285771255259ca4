package files_test

import (
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/lowrank-go/lowrank/files"
	"github.com/lowrank-go/lowrank/matrix"
	"github.com/lowrank-go/lowrank/sparse"
)

// shown reads a table and returns it as CSV with bars between its lines, or else the error.
func shown(t *testing.T, content string, opts files.Options) string {
	t.Helper()
	in, err := files.Open(t.Context(), "-", piped(content, opts))
	if err != nil {
		return "error: " + err.Error()
	}
	defer func() { must(t, in.Close()) }()
	table, err := files.StreamTable[float64](t.Context(), in)
	if err != nil {
		return "error: " + err.Error()
	}
	return strings.ReplaceAll(strings.TrimSpace(written(t, "-", table.X, table.Names)), "\n", "|")
}

type tableCase struct {
	content string
	opts    files.Options
	want    string // what shown returns, or "error: " and parts of the message with bars between
}

// checkTables reads each table in memory and from disk.
func checkTables(t *testing.T, cases []tableCase) {
	t.Helper()
	for _, c := range cases {
		for _, c.opts.Memory = range []int64{0, 40} {
			got := shown(t, c.content, c.opts)
			parts, fails := strings.CutPrefix(c.want, "error: ")
			if !fails && got != c.want || fails && (!strings.HasPrefix(got, "error: ") || slices.ContainsFunc(strings.Split(parts, "|"), func(part string) bool { return !strings.Contains(got, part) })) {
				t.Errorf("%q in %d bytes:\n got %s\nwant %s", c.content, c.opts.Memory, got, c.want)
				break
			}
		}
	}
}

func TestHeadersAreFoundOrAskedAbout(t *testing.T) {
	const either = "error: Header yes|Header no"
	years, twoIndices := fixture(t, "tables/years-fit.csv"), fixture(t, "tables/two-index-columns.csv")
	checkTables(t, []tableCase{
		{fixture(t, "tables/year-header.csv"), files.Options{ID: "1", Drop: []string{"2"}}, "Region Name,2019,2020,2021|Upper vale,5.5,5.9,6.4|Low moor,3.1,2.8,3|East fen,8.2,7.7,7.9|West ridge,4.4,4.9,4.1"},
		{"Source,survey,\n\nland,2019,2020\nPeru,1,2\nChad,3,5\n", files.Options{ID: "1"}, "land,2019,2020|Peru,1,2|Chad,3,5"},
		{"land,2019,2020,2021\nPeru,1990,2500,1800\nChad,2100,1700,2300\n", files.Options{ID: "1"}, "land,2019,2020,2021|Peru,1990,2500,1800|Chad,2100,1700,2300"},
		{"Ann,1950,2001\nBob,1920,1999\nCy,1931,2015\n", files.Options{ID: "1"}, ",x0,x1|Ann,1950,2001|Bob,1920,1999|Cy,1931,2015"},
		{fixture(t, "tables/r-table-years.tsv"), files.Options{}, ",2019,2020,2021|north,5.5,2.1,30|south,6.1,2.9,41|east,4.2,1.7,22|west,7.3,3.3,58"},
		{twoIndices, files.Options{}, ",len,wid|1/1,5.5,2.1|1/2,6.1,2.9|2/1,4.2,1.7|2/2,7.3,3.3"},
		{twoIndices, files.Options{SkipRows: files.SkipNone}, ",len,wid|1/1,5.5,2.1|1/2,6.1,2.9|2/1,4.2,1.7|2/2,7.3,3.3"},
		{"Title,,,\n,,,a\nx,y,z,1\nx,y,w,2\n", files.Options{Header: files.WithHeader}, ",a|x/y/z,1|x/y/w,2"},
		{"Title\na,b\n1,2\n3,4\n", files.Options{SkipRows: files.SkipNone}, "error: line 2"},
		{"ann,,,\nbob,1,2,3\ncy,2,1,1\n", files.Options{ID: "1", Missing: true}, ",x0,x1,x2|ann,NaN,NaN,NaN|bob,1,2,3|cy,2,1,1"},
		{"a,b\n1,2\n3,4\n\na,b\n5,6\n7,8\n9,1\n", files.Options{}, "error: line 5"},
		{years, files.Options{}, either},
		{years, files.Options{Columns: []string{"2022"}}, "2022|243|214|267|250"},
		{fixture(t, "tables/years-reordered.csv"), files.Options{Match: []string{"2020", "2021", "2022"}, Width: 3}, "2020,2021,2022|1423,171,243|1320,178,214"},
		{"400,410,420\n3,2,5\n5,1,2\n6,7,1\n", files.Options{}, either},
		{"s,400,410,420\na,.3,.2,.5\nb,.5,.1,.2\n", files.Options{ID: "1"}, either},
		{"1.5kg,2,3\n2.25,1,5\n4,4.5,1\n", files.Options{}, "error: line 1|Header yes"},
		{"code,2019,2020\n7,1,5\n4,4,1\n", files.Options{}, "code,2019,2020|7,1,5|4,4,1"},
		{"probe,101,57,300\nabc,1.5,2.5,3.1\nxyz,2.2,0.1,0.4\n", files.Options{ID: "1"}, either},
		{"shop,201901,201902,201903\na,1,2,3\nb,2,1,4\n", files.Options{ID: "1"}, either},
		{"gene,0,6,24\nabc,1,8,30\n", files.Options{ID: "1"}, "gene,0,6,24|abc,1,8,30"},
		{"ann,5,3,1\nbob,4,2,2\ncy,1,1,5\n", files.Options{ID: "1"}, ",x0,x1,x2|ann,5,3,1|bob,4,2,2|cy,1,1,5"},
		{",,2019,2020\n1,1,1,5.5\n1,2,2,6.1\n", files.Options{}, ",2019,2020|1/1,1,5.5|1/2,2,6.1"},
		{"0,1\n.5,2\n3,.4\n", files.Options{}, either},
		{"0\n1.5\n2.5\n", files.Options{}, either},
		{"0,1,2\n3,1,4\n1,5,9\n2,6,5\n", files.Options{}, either},
		{"0,1,2\n.5,2,1\n3,.4,1\n", files.Options{}, "0,1,2|0.5,2,1|3,0.4,1"},
		{"0,1,2\n1,0,1\n2,1,0\n", files.Options{}, "0,1,2|1,0,1|2,1,0"},
		{"1,2,3\n2,1,5\n4,4,1\n", files.Options{}, "1,2,3|2,1,5|4,4,1"},
	})
}

func TestRowsOfTotals(t *testing.T) {
	const table, rows, either = "id,x,y\na,1,2\nb,2,1\nc,8,9\n", "id,x,y|a,1,2|b,2,1|c,8,9", "error: line 5|Totals yes|Totals no"
	checkTables(t, []tableCase{
		{table + "All,11,12\n", files.Options{}, rows},
		{table + "Grand total:,11,12\n", files.Options{Drop: []string{"id"}}, "x,y|1,2|2,1|8,9"},
		{"id,x,y\na,1,2\nb,2,1\nNorth total,3,3\nc,8,9\nSouth total,8,9\nTotal,11,12\n", files.Options{}, rows},
		{table + "Total,11,12\n", files.Options{Totals: files.No}, rows + "|Total,11,12"},
		{table + "Total,5,5\n", files.Options{}, either},
		{table + "All,3.67,4\n", files.Options{}, either},
		{table + ",11,12\n", files.Options{}, either},
		{table + ",11,12\n", files.Options{Totals: files.Yes}, rows},
		{"id,x,y\nTotal,11,12\na,1,2\nb,2,1\nc,8,9\n", files.Options{}, "error: line 2|Totals yes"},
		{"id,x,y\nAll,11,12\na,1,2\nb,2,1\nc,8,9\n", files.Options{}, rows},
		{"id,x,y,All\na,1,2,3\nb,2,1,3\nAll,3,3,6\n", files.Options{}, "error: Drop All"},
		{"id,x,y\nall,1,2\ntotal,2,1\nship,8,9\n", files.Options{}, "id,x,y|all,1,2|total,2,1|ship,8,9"},
		{"1,2\n2,1\n3,3\n", files.Options{}, "1,2|2,1|3,3"},
	})
}

func TestPointsAndCommasInNumbers(t *testing.T) {
	const either = "error: Decimal point|Decimal comma"
	herds := fixture(t, "tables/thousands-point.tsv")
	checkTables(t, []tableCase{
		{herds, files.Options{}, either},
		{herds, files.Options{Decimal: files.DecimalComma}, "herds,cattle|19,2155|3,412|8,1020"},
		{herds, files.Options{Decimal: files.DecimalPoint}, "herds,cattle|19,2.155|3,412|8,1.02"},
		{"a\tb\n" + strings.Repeat("7\t5\n3\t2\n", 200) + "1\t2.155\n", files.Options{}, "error: line 402|Decimal comma"},
		{"a;b\n1.200;3\n", files.Options{}, either},
		{"a,b\n1.020,3\n412,1\n", files.Options{}, either},
		{"a,b\n1.125,3\n412,1\n", files.Options{}, "a,b|1.125,3|412,1"},
		{"a\tb\n1.125\t3.000\n4.120\t1.500\n", files.Options{}, either},
		{"1.125 3.000\n4.120 1.500\n", files.Options{}, "1.125,3|4.12,1.5"},
		{"a\tb\n1.125\t3\n4\t1.5\n", files.Options{}, "a,b|1.125,3|4,1.5"},
		{"a,b\n\"1,200\",\"1,200.5\"\n", files.Options{}, "a,b|1200,1200.5"},
		{"a;b\n1,5;1.200,5\n1 000;2\n", files.Options{}, "a,b|1.5,1200.5|1000,2"},
		{"a;b\n1,5;1.200\n", files.Options{}, "error: line 2|Decimal comma"},
		{"x\n7,5\n3,25\n", files.Options{}, "error: Decimal comma|Delimiter ,"},
		{"x\n7,5\n3,25\n", files.Options{Decimal: files.DecimalComma}, "x|7.5|3.25"},
		{"a,b\n1_000,2\n3,4\n", files.Options{}, "error: not a number"},
	})
}

func TestIDsLabelsAndGaps(t *testing.T) {
	serial := "t,x\n"
	for i := range 12 {
		serial += fmt.Sprintf("%d,%d\n", i+1, i%3)
	}
	const birds = "kind,home,size,sex\nA,north,1.5,f\nB,south,NA,m\nA,south,3,\nB,north,4,m\n"
	checkTables(t, []tableCase{
		{serial, files.Options{}, "error: ID t|ID none"},
		{serial, files.Options{ID: files.None}, strings.ReplaceAll(strings.TrimSpace(serial), "\n", "|")},
		{"patient,a\n70412,1\n31005,2\n55210,1\n", files.Options{}, "error: ID patient"},
		{"mass,index\n3,1\n4,2\n5,1\n", files.Options{}, "error: ID index"},
		{"a,Target\n5,1\n", files.Options{}, "error: Label Target|Label none"},
		{"a,Target\n5,1\n", files.Options{Label: files.None}, "a,Target|5,1"},
		{"key,a\nx,5\n", files.Options{Match: []string{"a"}, Width: 1, MatchID: "key"}, "key,a|x,5"},
		{"x,5\ny,6\n", files.Options{Width: 1, MatchID: "1"}, ",x0|x,5|y,6"},
		{"5\n6\n", files.Options{Width: 1, MatchID: "1"}, "5|6"},

		{fixture(t, "tables/missing-label.csv"), files.Options{Label: "g"}, "error: line 8|DropIncomplete|NA"},
		{"x,g\n1,NA\n2,EU\n", files.Options{Label: "g", NA: []string{""}}, "x,g|1,NA|2,EU"},
		{"x,g\n1,none\n2,N/A\n3,low\n", files.Options{Label: "g", DropIncomplete: true}, "x,g|1,none|3,low"},
		{"x,g\n1,1\n2,1.0\n", files.Options{Label: "g"}, "x,g|1,1|2,1"},
		{"x,g\n1,Red\n2,red\n", files.Options{Label: "g"}, "error: IgnoreCase yes|IgnoreCase no"},
		{"x,g\n1,Red\n2,red\n", files.Options{Label: "g", IgnoreCase: files.Yes}, "x,g|1,Red|2,Red"},
		{"x,g\n1,A\n2,a\n", files.Options{Label: "g"}, "x,g|1,A|2,a"},
		{"x\n1.5\n\"\"\n3.5\n", files.Options{}, "error: line 3|empty"},
		{"x,y\n1,-999\n2,3\n", files.Options{NA: []string{"-999"}, DropIncomplete: true}, "x,y|2,3"},
		{"x,y\n1,\n,3\n", files.Options{DropIncomplete: true}, "error: every row"},

		{birds, files.Options{}, `error: line 2, column 1 ("kind")|"home", "sex"|Line 3, column 3 ("size")`},
		{birds, files.Options{Numeric: true, DropIncomplete: true, Label: "kind"}, "size,kind|1.5,A|3,A|4,B"},
		{birds, files.Options{Numeric: true, Missing: true, Fields: []string{"sex", "home"}}, "sex,home,size|f,north,1.5|m,south,NaN|,south,3|m,north,4"},
		{birds, files.Options{Numeric: true, DropIncomplete: true, Categorical: []string{"sex"}}, "size,sex|1.5,0|4,1"},
		{birds, files.Options{Match: []string{"sex", "home"}, MatchCategories: map[int][]string{0: {"m"}, 1: nil}}, "sex,home|1,0|0,1|NaN,1|0,0"},
		{"x,day\n1,01.02.2024\n2,02.02.2024\n", files.Options{Numeric: true}, "x|1|2"},
		{"x,y\n1,2\n2,3\n3,oops\n", files.Options{Numeric: true}, `error: line 4|"oops"`},
		{"e[0],e[1],z\n1,2,3\n", files.Options{Columns: []string{"e"}}, "e[0],e[1]|1,2"},
	})
}

// Whatever the columns need, the options that the error proposes must then read the table.
func TestTheProposedRemedyWorks(t *testing.T) {
	for _, content := range []string{
		"name,kind,home,size,note\na,A,n,1.5,\nb,B,s,NA,\nc,,s,3,\nd,B,n,4,\n",
		"x,y,z\n1,,3\n,2,3\n1,2,\n",
		"patient,x,class\n70412,1,0\n31005,2,1\n55210,?,1\n",
		"x,y\ncm,g\n1,2\n3,1\n4,2\n",
		"colour,shape\nred,round\nred,flat\nblue,flat\n",
		"x,y\n1,2\n2,n.d.\n3,1\n4,2\n",
	} {
		_, err := files.Load[float64](t.Context(), "-", piped(content, files.Options{}))
		columns, ok := errors.AsType[*files.ColumnsError](err)
		if !ok {
			t.Errorf("%q: got %v", content, err)
		} else if got := shown(t, content, columns.Remedy); strings.HasPrefix(got, "error") {
			t.Errorf("%q with %+v: %s", content, columns.Remedy, got)
		}
	}
}

func TestTriplets(t *testing.T) {
	const ratings = "user,item,rating\nbob,10,5\nann,9,3\nbob,9,4\n"
	all := []string{"user", "item", "rating"}
	checkTables(t, []tableCase{
		{ratings, files.Options{Triplets: all}, "user,9,10|ann,3,0|bob,4,5"},
		{ratings, files.Options{Triplets: all, Transpose: true}, "item,ann,bob|9,3,4|10,0,5"},
		{ratings + "bob,9,1\n", files.Options{Triplets: all[:2]}, "user,9,10|ann,1,0|bob,2,1"},
		{ratings + "bob,9,1\n", files.Options{Triplets: all, Ratings: true}, `error: "bob" has two ratings of "9"`},
		{ratings + "cy,,1\n", files.Options{Triplets: all}, "error: line 5|empty"},
		{ratings + "cy,,1\ndi,9,NA\n", files.Options{Triplets: all, DropIncomplete: true}, "user,9,10|ann,3,0|bob,4,5"},
		{ratings, files.Options{MatchTriplets: all, Match: []string{"10", "11"}, Width: 2}, "user,10,11|ann,0,0|bob,5,0"},
		{"user,9,10\nann,3,1\n", files.Options{MatchTriplets: all, MatchID: "user", Match: []string{"10", "9"}, Width: 2}, "user,10,9|ann,1,3"},
		{ratings, files.Options{Triplets: all, Match: []string{"a"}, Width: 1}, "error: knows none"},
		{ratings, files.Options{Triplets: all, Label: "rating"}, "error: Label cannot go with Triplets"},
		{"ann tea 5\nbob tea 4\n", files.Options{Triplets: []string{"1", "2", "3"}}, ",tea|ann,5|bob,4"},
		{ratings, files.Options{ID: "user"}, "error: Triplets user,item,rating"},
		{"userId,movieId,rating,time\n1,5,4,9\n1,7,3,9\n", files.Options{}, "error: Triplets userId,movieId,rating"},
		{"7\t3\t5\n7\t1\t2\n9\t1\t4\n", files.Options{Ratings: true, Missing: true}, "error: Triplets 1,2,3"},
		{"7\t3\t5\n7\t1\t2\n9\t1\t4\n", files.Options{}, "7,3,5|7,1,2|9,1,4"},
	})
}

func TestTranspose(t *testing.T) {
	const genes = "gene,s1,s2,s3\nabc,1,NA,3\nxyz,4,5,6\n"
	checkTables(t, []tableCase{
		{genes, files.Options{Transpose: true, Missing: true}, ",abc,xyz|s1,1,4|s2,NaN,5|s3,3,6"},
		{genes, files.Options{Transpose: true, DropIncomplete: true}, ",abc,xyz|s1,1,4|s3,3,6"},
		{"gene,s1\nabc,1\nxyz,4\n", files.Options{Transpose: true, Match: []string{"xyz", "abc"}}, ",xyz,abc|s1,4,1"},
		{fixture(t, "tables/samples-in-columns.mtx"), files.Options{Transpose: true}, "2,0,0,1,0|0,6,1,0,1|3,0,0,0,4"},
	})
	x := random[float64](300, 70, 0.2)
	for name, src := range map[string]matrix.Source[float64]{"x.npy": x, "x.csv": x, "x.npz": sparse.FromDense(x)} {
		got, err := files.StreamTable[float64](t.Context(), open(t, create(t, name, written(t, name, src, files.Names{})), files.Options{Transpose: true, Memory: 20_000}))
		must(t, err)
		if _, held := got.X.(matrix.Matrix[float64]); held || !reflect.DeepEqual(rowsOf(t, got.X), rowsOf(t, x.Transpose())) {
			t.Errorf("%s: the transpose on disk is another matrix, or is in memory (%v)", name, held)
		}
	}
}

func TestPlacesCountTheRowsThatWereLeftOut(t *testing.T) {
	in := open(t, "-", piped("a,b\nNA,1\n2,3\n,4\n,5\n6,7\n", files.Options{DropIncomplete: true}))
	_, err := files.ReadTable[float64](t.Context(), in)
	must(t, err)
	if got := in.Place(0, 0) + "; " + in.Place(1, 1); got != `line 3, column 1 ("a"); line 6, column 2 ("b")` {
		t.Errorf("got %s", got)
	}
	array := written(t, "x.npy", matrix.View(3, 1, 1, []float64{1, math.NaN(), 3}), files.Names{})
	checkTables(t, []tableCase{{array, files.Options{DropIncomplete: true}, "1|3"}})
}

func TestSparseTextFormatsAsOtherProgramsWriteThem(t *testing.T) {
	checkTables(t, []tableCase{
		{fixture(t, "tables/one-percent.mtx"), files.Options{}, "0,1,1,0|1,0,0,1|1,0,0,1|0,1,1,0"},
		{fixture(t, "tables/float-field.mtx"), files.Options{}, "0.5,0,0|0,0,7|0,2.25,0|1,0,5"},
		{"\n%%matrixmarket MATRIX coordinate integer general\n  % note\n1 2 1\n1.0 2 7\n", files.Options{}, "0,7"},
		{fixture(t, "tables/label-weight.svm"), files.Options{}, "x0,x1,x2,x3,label|1,0,0,2,1|0,1,5,0,0|3,2,0,1,1"},
		{"0:0.5 1:1\n1:2 2:3\n", files.Options{}, "error: line 1|Label 1|Label none"},
		{"0:0.5 1:1\n1:2 2:3\n", files.Options{Label: "1"}, "x0,x1,label|1,0,0|0,3,1"},
		{"0:0.5 1:1\n1:2 2:3\n", files.Options{Label: files.None}, "x0,x1,x2,label|0.5,1,0,|0,2,3,"},
		{"1 1:2\n 1:1 2:3\n", files.Options{Format: files.SVMLight}, "x0,x1,label|2,0,1|1,3,"},
	})
}
