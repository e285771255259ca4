package files_test

import (
	"errors"
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"golang.org/x/text/encoding/unicode"

	"github.com/lowrank-go/lowrank/files"
	"github.com/lowrank-go/lowrank/matrix"
)

const flowers = "id,length,mass,class\na1,5.1,1200.5,setosa\na2,-4.9,14,café\na3,0.47,13,setosa\n"

func TestCSVAsPeopleSaveIt(t *testing.T) {
	replace := func(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(flowers) }
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(replace(",", "\t", "\n", "\r\n"))
	must(t, err)
	quoted := strings.TrimSuffix(`"`+replace(",", `","`, "\n", "\"\n\""), `"`)
	want := files.Names{
		Columns: []string{"length", "mass"}, IDName: "id", IDs: []string{"a1", "a2", "a3"},
		LabelName: "class", Labels: []string{"setosa", "café", "setosa"},
	}
	for name, content := range map[string]string{
		"plain":               flowers,
		"byte-order mark":     "\uFEFF" + flowers,
		"UTF-16":              utf16,
		"CRLF":                replace("\n", "\r\n"),
		"CR":                  replace("\n", "\r"),
		"no final newline":    strings.TrimSpace(flowers),
		"decimal commas":      replace(",", ";", ".", ","),
		"quoted commas":       replace("5.1", `"5,1"`, "1200.5", `"1200,5"`, "-4.9", `"-4,9"`, "0.47", `"0,47"`),
		"semicolons":          replace(",", ";"),
		"bars":                replace(",", "|"),
		"aligned by spaces":   replace(",", "   ", "\n", " \n  "),
		"all quoted":          quoted,
		"padded":              replace(",", " , "),
		"exponents":           replace("5.1", "+51E-1", "14", "1.4e+01", "-4", "−4"),
		"decomposed accent":   replace("é", "e\u0301"),
		"blank rows":          "\n\n" + replace("a2", " \n,,,\na2") + "\n,,,\n",
		"trailing delimiters": replace("\n", ",\n"),
		"some trailing":       replace("setosa\n", "setosa,\n", "café\n", "café,\n"),
		"spacer column":       replace(",mass", ",,mass", ",1200", ",,1200", ",14", ",,14", ",13", ",,13"),
		"title":               "Flowers, 2024\n\n" + flowers,
		"padded title":        "Flowers,,,\n,,,\n" + flowers,
		"export details":      "Exported,2024-01-01\nRows,3\nBy,lab,north\n\n" + flowers,
		"comments":            "# made by a script\n# in, four, comma, parts\n# " + flowers,
		"Excel's hint":        "sep=;\n" + replace(",", ";"),
	} {
		t.Run(name, func(t *testing.T) {
			in := open(t, create(t, "FLOWERS.CSV", content), files.Options{Label: "Class"})
			got, err := files.ReadTable[float64](t.Context(), in)
			must(t, err)
			if diff := cmp.Diff(want, got.Names) + cmp.Diff([][]float64{{5.1, 1200.5}, {-4.9, 14}, {0.47, 13}}, rowsOf(t, got.X)); diff != "" {
				t.Error(diff)
			}
			if notices := strings.Join(in.Notices(), "\n"); !strings.Contains(notices, `("id") is taken for row ids`) {
				t.Errorf("the notices are %q", notices)
			}
		})
	}
}

func TestCSVHeadersAndColumns(t *testing.T) {
	nan := math.NaN()
	for _, c := range []struct {
		content      string
		opts         files.Options
		columns, ids string
		rows         [][]float64
		notice       string
	}{
		{content: "1,2\n3,4\n", rows: [][]float64{{1, 2}, {3, 4}}},
		{content: "7\n", rows: [][]float64{{7}}},
		{content: "x\n1\n2\n", columns: "x", rows: [][]float64{{1}, {2}}},
		{content: "1,5;2\n3;4,5\n", rows: [][]float64{{1.5, 2}, {3, 4.5}}},
		{content: "Title\n1,2,3\n4,5,6\n", rows: [][]float64{{1, 2, 3}, {4, 5, 6}}, notice: "starts on line 2"},
		{content: "a,b\nTrue,2\nFalse,4\n", columns: "a b", rows: [][]float64{{1, 2}, {0, 4}}},
		{content: ",a\n0,5\n1,6\n", columns: "a", ids: "0 1", rows: [][]float64{{5}, {6}}, notice: "row ids"},
		{content: ",0,1\n0,5,6\n1,7,8\n", columns: "0 1", ids: "0 1", rows: [][]float64{{5, 6}, {7, 8}}, notice: "row ids"},
		{content: "\"\",\"a\",\"b\"\n\"1\",5,6\n\"2\",7,8\n", columns: "a b", ids: "1 2", rows: [][]float64{{5, 6}, {7, 8}}, notice: "row ids"},
		{content: "\"a\" \"b\"\n\"1\" 5 6\n\"2\" 7 8\n", columns: "a b", ids: "1 2", rows: [][]float64{{5, 6}, {7, 8}}, notice: "row ids"},
		{content: "Unnamed: 0,userId,grid\n0,17,5\n1,18,6\n", columns: "grid", ids: "0 1", rows: [][]float64{{5}, {6}}, notice: "left out"},
		{content: "a,Patient No\n1,70412\n2,31005\n1,55210\n", columns: "a", ids: "70412 31005 55210", rows: [][]float64{{1}, {2}, {1}}, notice: "row ids"},
		{content: "a,zip_code\n1,70412\n2,70412\n1,55210\n", columns: "a zip_code", rows: [][]float64{{1, 70412}, {2, 70412}, {1, 55210}}},
		{content: "mass,index\n3,1.52\n4,1.33\n", columns: "mass index", rows: [][]float64{{3, 1.52}, {4, 1.33}}},
		{content: "id,a\n1.1,5\n1.2,6\n", columns: "a", ids: "1.1 1.2", rows: [][]float64{{5}, {6}}, notice: "row ids"},
		{content: "user_id,a\n0,5\n0,6\n", columns: "a", ids: "0 0", rows: [][]float64{{5}, {6}}, notice: "row ids"},
		{content: "cat,id,label,zoo\n1,0,0,2\n0,0,0,1\n", columns: "cat id label zoo", rows: [][]float64{{1, 0, 0, 2}, {0, 0, 0, 1}}},
		{content: "0,1\n2,3\n4,5\n", rows: [][]float64{{0, 1}, {2, 3}, {4, 5}}},
		{content: "1,9\n2,9\n3,9\n4,9\n5,9\n", rows: [][]float64{{1, 9}, {2, 9}, {3, 9}, {4, 9}, {5, 9}}},
		{content: "land,2019,2020\nPeru,1,2\n", opts: files.Options{ID: "land"}, columns: "2019 2020", ids: "Peru", rows: [][]float64{{1, 2}}},
		{content: "400,500\n1,2\n", opts: files.Options{Header: files.WithHeader}, columns: "400 500", rows: [][]float64{{1, 2}}},
		{content: "a,b\nc,d\n1,2\n", opts: files.Options{SkipRows: 1}, columns: "c d", rows: [][]float64{{1, 2}}},
		{content: "id,a,b\n1,2,3\n", opts: files.Options{Columns: []string{"3", "id"}}, columns: "b id", rows: [][]float64{{3, 1}}},
		{content: "a,b,note\n1,2,\"x,\ny\"\n", opts: files.Options{Drop: []string{"note"}}, columns: "a b", rows: [][]float64{{1, 2}}},
		{content: "B,note,a,a\n1,x,2,3\n", opts: files.Options{Match: []string{"a", "a", "b"}}, columns: "a a B", rows: [][]float64{{2, 3, 1}}},
		{content: "1,2\n", opts: files.Options{Match: []string{"b", "a"}}, rows: [][]float64{{1, 2}}},
		{content: "1,,\n,,\nNA,2,3\n", opts: files.Options{Missing: true}, rows: [][]float64{{1, nan, nan}, {nan, nan, nan}, {nan, 2, 3}}},
		{content: "a;b\n1,234;5\n", opts: files.Options{Decimal: files.DecimalComma}, columns: "a b", rows: [][]float64{{1.234, 5}}},
		{content: "\xe9t\xe9,b\n1,2\n", opts: files.Options{Encoding: "latin1"}, columns: "été b", rows: [][]float64{{1, 2}}},
		{content: "x\n1,5\n2\n3,25\n", columns: "x", rows: [][]float64{{1.5}, {2}, {3.25}}},
		{content: "x\n7,5\n3,25\n", opts: files.Options{Delimiter: ','}, rows: [][]float64{{7, 5}, {3, 25}}, notice: "starts on line 2"},
		{content: "\"x\"\n\"1\" 5.5\n\"2\" 6\n", columns: "x", ids: "1 2", rows: [][]float64{{5.5}, {6}}, notice: "row ids"},
		{content: ",400.5,300\n0,5,6\n1,7,8\n", columns: "400.5 300", ids: "0 1", rows: [][]float64{{5, 6}, {7, 8}}, notice: "row ids"},
		{content: "a,b\n1,2\n,\n3,4\n", columns: "a b", rows: [][]float64{{1, 2}, {3, 4}}},
		{content: "a,b\n1,2\n\n3,4\n,\n", columns: "a b", rows: [][]float64{{1, 2}, {3, 4}}},
		{content: "9,101\n9,102\n9,103\n9,104\n9,105\n", rows: [][]float64{{9, 101}, {9, 102}, {9, 103}, {9, 104}, {9, 105}}},
		{content: "a;b\n1.200;3\n0.900;4\n", columns: "a b", rows: [][]float64{{1.2, 3}, {0.9, 4}}},
		{content: "x\n\"1,5\"\n\"2,5\"\n", columns: "x", rows: [][]float64{{1.5}, {2.5}}},
	} {
		in := open(t, "-", piped(c.content, c.opts))
		got, err := files.ReadTable[float64](t.Context(), in)
		if err != nil {
			t.Errorf("%q: %v", c.content, err)
			continue
		}
		notices := strings.Join(in.Notices(), "\n")
		if strings.Join(got.Columns, " ") != c.columns || strings.Join(got.IDs, " ") != c.ids || !cmp.Equal(c.rows, rowsOf(t, got.X), cmpopts.EquateNaNs()) ||
			!strings.Contains(notices, c.notice) || c.notice == "" && notices != "" {
			t.Errorf("%q: got %v, %+v and the notices %q", c.content, rowsOf(t, got.X), got.Names, notices)
		}
	}
}

func TestCSVFaultsNameThePlaceAndTheRemedy(t *testing.T) {
	for _, c := range []struct {
		content string
		opts    files.Options
		says    []string
	}{
		{content: flowers, says: []string{"data.csv: line 2, column 4", `"setosa"`, "Label"}},
		{content: "a,b\n1,2\n3,\n", says: []string{"line 3, column 2", "empty", "Drop b"}},
		{content: "a,b\n1,2\n3,NaN\n", says: []string{"line 3, column 2", "missing"}},
		{content: "a,b\n1,2\n3,-inf\n", says: []string{"line 3, column 2", "infinite"}},
		{content: "a,b\n1,2\n3,1e999\n", says: []string{"line 3, column 2", "too large"}},
		{content: "a,b\n1,2\n3,0x10\n", says: []string{"line 3, column 2", "not a number"}},
		{content: "a,b\n1,2\n3\n4,5\n", says: []string{"line 3, column 2", "1 cells"}},
		{content: "a,b\n1,2\n3,4,5\n4,5\n", says: []string{"line 3, column 3", "3 cells"}},
		{content: "a,b,c\n1,2\n3,4\n", says: []string{"line 2", "2 cells"}},
		{content: "1,2,3\n4,5\n6,7\n", says: []string{"line 1", "3 cells"}},
		{content: "1,x,3\n4,5,6\n7,8,9\n", says: []string{"line 1, column 2", "Header yes"}},
		{content: "1.5,x\n4,5\n7,8\n", says: []string{"line 1, column 2"}},
		{content: ",2,3\n4,5,6\n7,8,9\n", says: []string{"line 1, column 1", "empty"}},
		{content: "a,b\ncm,g\n1,2\n3,4\n", says: []string{"line 2, column 1", `"cm"`}},
		{content: "a\tb\n1,200\t3\n", says: []string{`"1,200"`, "Decimal comma"}},
		{content: "a,b\n1,2\n3,\"4\n5,6\n", says: []string{"line 3, column 2", "quote"}},
		{content: "a,b\n1,caf\xe9\n", opts: files.Options{Label: "b"}, says: []string{"line 2, column 2", "Encoding"}},
		{content: "\xe9,b\n1,2\n", says: []string{"line 1", "Encoding"}},
		{content: "1\x00,\x002\x00\n\x003\x00,\x004\x00", says: []string{"utf-16le"}},
		{content: "a,b\n1,\x1b[31m\n", says: []string{`\x1b`}},
		{content: flowers, opts: files.Options{Label: "kind"}, says: []string{`Label "kind"`, `"class"`}},
		{content: flowers, opts: files.Options{Match: []string{"mass", "width"}}, says: []string{`"width"`}},
		{content: flowers, opts: files.Options{Glob: "*"}, says: []string{"Glob does not apply"}},
		{content: "a,b\n", says: []string{"no rows"}},
		{content: "", says: []string{"no rows"}},
	} {
		t.Run(c.content, func(t *testing.T) {
			_, err := files.Load[float64](t.Context(), create(t, "data.csv", c.content), c.opts)
			says(t, err, c.says...)
		})
	}
}

// Quoted line breaks, wherever they fall among the chunks, must neither split a row nor upset the line numbers.
func TestCSVAcrossChunks(t *testing.T) {
	const rows = 12_000
	var text strings.Builder
	text.WriteString("id,x,note\n")
	for i := range rows {
		fmt.Fprintf(&text, "\"r\"\"\n%d,\",%d,5\" nail\n", i, i)
	}
	opts := files.Options{Drop: []string{"note"}}
	got, err := files.Load[float32](t.Context(), "-", piped(text.String(), opts))
	must(t, err)
	x := rowsOf(t, got.X)
	for i := range rows {
		if x[i][0] != float32(i) || got.IDs[i] != fmt.Sprintf("r\"\n%d,", i) {
			t.Fatalf("row %d is %q, %v", i, got.IDs[i], x[i])
		}
	}
	_, err = files.Load[float32](t.Context(), "-", piped(text.String()+"a,1e39,\n"+text.String(), opts))
	if place, ok := errors.AsType[*files.Error](err); !ok || place.Line != 2*rows+2 || place.Column != 2 || !errors.Is(err, matrix.ErrNotFinite) {
		t.Errorf("got %v", err)
	}
}

func TestNamesStayTextAndReadBack(t *testing.T) {
	x, err := matrix.FromRows([][]float64{{1, 1e-7}, {-0.25, 1e21}})
	must(t, err)
	names := files.Names{Columns: []string{"=SUM(A1)", `a,"b"`}, IDs: []string{"@x", "-1"}, LabelName: "class", Labels: []string{"+y", "two\nlines"}}
	text := written(t, "-", x, names)
	if want := ",'=SUM(A1),\"a,\"\"b\"\"\",class\n'@x,1,1e-07,'+y\n-1,-0.25,1e+21,\"two\nlines\"\n"; text != want {
		t.Errorf("got %q, want %q", text, want)
	}
	got, err := files.Load[float64](t.Context(), "-", piped(text, files.Options{Label: "class"}))
	must(t, err)
	if diff := cmp.Diff(names, got.Names); diff != "" {
		t.Error(diff)
	}
}

func TestPlaceCountsLinesAndColumnsOfTheFile(t *testing.T) {
	in := open(t, "-", piped("Title\nid,a,b\n\"two\nlines\",1,2\n\ny,3,4\nz,5,6\n", files.Options{}))
	_, err := files.ReadTable[float64](t.Context(), in)
	must(t, err)
	if got := in.Place(0, 0) + "; " + in.Place(2, 1); got != `line 3, column 2 ("a"); line 7, column 3 ("b")` {
		t.Errorf("got %s", got)
	}
}

func TestEndlessRowIsRefused(t *testing.T) {
	_, err := files.Load[float64](t.Context(), "-", piped(strings.Repeat(",", 5<<20), files.Options{}))
	says(t, err, "line 1", "limit")
}

// Bare numbers take a path of their own, which must give way at any cell.
func TestCSVRowsOfAnyFormAmongPlainOnes(t *testing.T) {
	forms := []string{"%d,%d.5,-%de1\n", "%d,%d.5,-%de1\r\n", "%d, %d.5 ,-%de1\n", "\"%d\",%d.5,\"-%de1\"\n", "\n+%d,%d.5,-%de1,\n"}
	text, want := []byte("a,b,c\n"), [][]float64(nil)
	for i := range 3000 {
		form := forms[0]
		if i%97 < len(forms) {
			form = forms[i%97]
		}
		text, want = fmt.Appendf(text, form, i%7, i, i+1), append(want, []float64{float64(i % 7), float64(i) + 0.5, -10 * float64(i+1)})
	}
	in := open(t, "-", piped(string(text), files.Options{}))
	got, err := files.ReadTable[float64](t.Context(), in)
	must(t, err)
	if diff := cmp.Diff(want, rowsOf(t, got.X)) + cmp.Diff(`line 3032, column 2 ("b")`, in.Place(2999, 1)); diff != "" {
		t.Error(diff)
	}
	_, err = files.Load[float64](t.Context(), "-", piped(string(text)+"1,2\n3,4,5,6\n"+string(text[6:]), files.Options{}))
	says(t, err, "line 3033", "the row has 2 cells")
}
