package files_test

import (
	"archive/zip"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/xuri/excelize/v2"

	"github.com/lowrank-go/lowrank/files"
	"github.com/lowrank-go/lowrank/internal/testkit"
	"github.com/lowrank-go/lowrank/matrix"
)

// Other programs wrote these files: see generate.py there.
const theirs = "testdata/formats/"

func contentOf(name string) string { return string(testkit.Must(os.ReadFile(theirs + name))) }

func alike(t *testing.T, what string, got, want any) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateNaNs(), cmpopts.EquateEmpty()); diff != "" {
		t.Errorf("%s (-want +got):\n%.1500s", what, diff)
	}
}

// zipOf returns a zip of names and contents in turn.
func zipOf(parts ...string) string {
	var out bytes.Buffer
	z := zip.NewWriter(&out)
	for i := 0; i < len(parts); i += 2 {
		testkit.Must(io.WriteString(testkit.Must(z.Create(parts[i])), parts[i+1]))
	}
	testkit.Must(0, z.Close())
	return out.String()
}

// claiming returns a zip whose one entry states the given size.
func claiming(name string, size uint64) string {
	var out bytes.Buffer
	z := zip.NewWriter(&out)
	testkit.Must(z.CreateRaw(&zip.FileHeader{Name: name, Method: zip.Deflate, UncompressedSize64: size}))
	testkit.Must(0, z.Close())
	return out.String()
}

func gzipOf(content string) string {
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	testkit.Must(io.WriteString(w, content))
	testkit.Must(0, w.Close())
	return out.String()
}

// workbookOf returns a workbook with the given cells, which are named as Sheet1!A1.
func workbookOf(cells map[string]any) string {
	book := excelize.NewFile()
	for place, value := range cells {
		sheet, cell, _ := strings.Cut(place, "!")
		testkit.Must(book.NewSheet(sheet))
		testkit.Must(0, book.SetCellDefault(sheet, cell, fmt.Sprint(value)))
	}
	return testkit.Must(book.WriteToBuffer()).String()
}

func TestEveryFormatGivesTheSameTable(t *testing.T) {
	csv := contentOf("table.csv")
	paths := []string{
		create(t, "one.zip", zipOf("data/", "", "data/table.csv", csv, "__MACOSX/data/._table.csv", "\x00", "README.txt", "Birds")),
		create(t, "nested.zip", zipOf("table.csv.gz", gzipOf(csv))),
		create(t, "parquet.zip", zipOf("table.parquet", contentOf("polars.parquet"))),
		create(t, "padded.csv.gz", gzipOf(csv[:999])+gzipOf(csv[999:])+strings.Repeat("\x00", 700)),
		create(t, "records.json.gz", gzipOf(contentOf("records.json"))),
	}
	for name := range strings.FieldsSeq(`pandas.parquet pandas-v2.parquet polars.parquet duckdb.parquet openpyxl.xlsx report.xlsx
		records.json records.jsonl table.csv.bz2 table-pzstd.csv.zst table-long.csv.zst`) {
		paths = append(paths, theirs+name)
	}
	for _, opts := range []files.Options{
		{Numeric: true, DropIncomplete: true, Label: "species"},
		{Missing: true, ID: "name", Fields: []string{"seen"}, Categorical: []string{"species"}, Memory: 1000},
		{Missing: true, Columns: []string{"MASS", "2"}, NA: []string{"3000"}},
	} {
		read := func(path string, opts files.Options) []any {
			table, err := files.StreamTable[float64](t.Context(), open(t, path, opts))
			if err != nil {
				t.Fatalf("%s: %v", path, err)
			}
			return []any{table.Names, rowsOf(t, table.X)}
		}
		want := read(theirs+"table.csv", opts)
		for _, path := range paths {
			alike(t, path, read(path, opts), want)
			alike(t, path+" piped", read("-", piped(string(testkit.Must(os.ReadFile(path))), opts)), want)
		}
	}
	opts := files.Options{Text: "species,seen", ID: "name"}
	want := testkit.Must(files.ReadTexts(t.Context(), open(t, theirs+"table.csv", opts)))
	for _, path := range paths {
		alike(t, path+" as texts", testkit.Must(files.ReadTexts(t.Context(), open(t, path, opts))), want)
	}
}

func TestPandasIndexNamesTheRows(t *testing.T) {
	table := testkit.Must(files.Load[float64](t.Context(), theirs+"pandas-index.parquet", files.Options{Numeric: true, Missing: true}))
	alike(t, "names", []any{table.IDs[129], table.Columns}, []any{"bird 129", []string{"length", "mass", "ringed"}})
}

func TestListsOfEmbeddings(t *testing.T) {
	want := testkit.Fill[float32](130, 5, func(i, j int) float64 { return float64(5*i+j) / 4 })
	var objects, arrays string
	for i := range 130 {
		list := strings.ReplaceAll(fmt.Sprint(want.Row(i)), " ", ", ")
		objects, arrays = objects+fmt.Sprintf(`{"emb": %s, "id": "d%d"}`+"\n", list, i), arrays+list+"\n"
	}
	paths := []string{create(t, "a.jsonl", objects)}
	for _, writer := range []string{"pandas", "polars", "duckdb", "half"} {
		paths = append(paths, theirs+writer+"-lists.parquet")
	}
	for i, path := range paths {
		in := open(t, path, files.Options{Columns: []string{"emb"}})
		alike(t, path+" is float32", in.Float32(), i > 0)
		table := testkit.Must(files.ReadTable[float32](t.Context(), in))
		alike(t, path, []any{rowsOf(t, table.X), table.IDs[129], table.Columns[4]}, []any{rowsOf(t, want), "d129", "emb[4]"})
	}
	for _, content := range []string{arrays, "[" + strings.ReplaceAll(strings.TrimSpace(arrays), "\n", ",") + "]"} {
		alike(t, "arrays", rowsOf(t, testkit.Must(files.Load[float32](t.Context(), "-", piped(content, files.Options{}))).X), rowsOf(t, want))
	}
}

func TestParquetTypes(t *testing.T) {
	for column, want := range map[string]string{
		"decimal": "-0.05", "uint32": "4294967295", "uint64": "18446744073709551615", "int8": "-7", "date": "1969-07-20", "time": "20:17:40.5",
		"moment": "1969-07-20 20:17:40.5", "uuid": "00000000-0000-0000-0000-0000000000ff", "nothing": "", "point.x": "1.5",
	} {
		corpus := testkit.Must(files.ReadTexts(t.Context(), open(t, theirs+"types.parquet", files.Options{Text: column, ID: files.None})))
		alike(t, column, corpus.Texts, []string{want, ""})
	}
	alike(t, "int96", testkit.Must(files.ReadTexts(t.Context(), open(t, theirs+"int96.parquet", files.Options{}))).Texts, []string{"1969-07-20 20:17:40.5", ""})

	load := func(columns ...string) (*files.Table[float64], error) {
		return files.Load[float64](t.Context(), theirs+"types.parquet", files.Options{Columns: columns, Missing: true, ID: files.None})
	}
	nan := math.NaN()
	alike(t, "nulls", rowsOf(t, testkit.Must(load("decimal", "gaps", "late")).X), [][]float64{{-0.05, 1, nan, nan, nan}, {nan, nan, nan, 3, 4}})
	_, err := load("ragged")
	says(t, err, "line 2", `"ragged"`, "has 2 numbers, and those before it have 1")
	_, err = load("tags")
	says(t, err, `"tags"`, "only lists of numbers")
}

func TestParquetComesBack(t *testing.T) {
	const rows = 7000 // over one row group of this width
	x := random[float32](rows, 310, 0.5)
	names := files.Names{IDName: "zone", LabelName: "c1", Fields: []files.Field{{Name: "note"}}}
	for i := range rows {
		names.IDs, names.Labels = append(names.IDs, fmt.Sprint("é", i)), append(names.Labels, fmt.Sprint("=", i%3))
		names.Fields[0].Values = append(names.Fields[0].Values, strings.Repeat("x", i%4))
	}
	for j := range x.Cols() {
		names.Columns = append(names.Columns, fmt.Sprint("c", j))
	}
	path := create(t, "x.parquet", written(t, "x.parquet", testkit.Stream(x, 999), names))
	names.LabelName = "c1_" // a feature has its name
	in := open(t, path, files.Options{ID: "zone", Label: "c1_", Fields: []string{"note"}, Memory: 1 << 20})
	alike(t, "is float32", in.Float32(), true)
	got := testkit.Must(files.StreamTable[float32](t.Context(), in))
	if _, held := got.X.(matrix.Matrix[float32]); held {
		t.Error("the matrix was not streamed")
	}
	alike(t, "names", got.Names, names)
	testkit.CloseMatrix(t, "values", testkit.Must(matrix.Collect(t.Context(), got.X)), x, 0, 0)

	var out bytes.Buffer
	must(t, files.WriteIndices(t.Context(), &out, "x.parquet", 1, []int{1 << 40, 0}, files.Names{}))
	alike(t, "indices", testkit.Must(files.ReadTexts(t.Context(), open(t, "-", piped(out.String(), files.Options{})))).Texts, []string{"1099511627776", "0"})
}

func TestParquetReadsOnlyTheColumnsInUse(t *testing.T) {
	content := []byte(written(t, "x.parquet", testkit.Rows([]float64{1, 2}, []float64{3, 4}), files.Names{}))
	copy(content[4:], "\xff\xff\xff\xff\xff\xff") // the first column's first page
	table := testkit.Must(files.Load[float64](t.Context(), "-", piped(string(content), files.Options{Drop: []string{"x0"}})))
	alike(t, "rows", rowsOf(t, table.X), [][]float64{{2}, {4}})
	_, err := files.Load[float64](t.Context(), "-", piped(string(content), files.Options{}))
	says(t, err, `"x0"`, "damaged")
}

func TestSmallTablesOfOtherFormats(t *testing.T) {
	two := workbookOf(map[string]any{"Sheet1!A1": "notes", "Data!B2": "a", "Data!C2": "b", "Data!B3": 0.1 + math.Nextafter(0.2, 1), "Data!C3": 2, "Data!B5": 3, "Data!C5": " 4 "})
	for _, c := range []struct {
		name, content string
		opts          files.Options
		want          [][]float64
	}{
		{"a.xlsx", two, files.Options{Sheet: "data"}, [][]float64{{0.1 + math.Nextafter(0.2, 1), 2}, {3, 4}}},
		{"a.xlsx", two, files.Options{Sheet: "2", SkipRows: 3, Columns: []string{"3"}}, [][]float64{{4}}},
		{"a.jsonl", `{"a":1,"b":true}` + "\n\n" + `{"b":"2.5","a":-1e2}`, files.Options{}, [][]float64{{1, 1}, {-100, 2.5}}},
		{"a.jsonl", `{"a":1}` + "\n" + `{"b":2,"a":null}`, files.Options{Missing: true}, [][]float64{{1, math.NaN()}, {math.NaN(), 2}}},
		{"a.jsonl", `{"a":1.234,"b":"2,5"}`, files.Options{Decimal: files.DecimalComma}, [][]float64{{1.234, 2.5}}},
		{"a.jsonl", `{"query":[1,2]}`, files.Options{}, [][]float64{{1, 2}}},
		{"a.json", "\uFEFF[[\"a\",\"b\"],\r\n[1,2],\r\n[3,4]]\r\n", files.Options{}, [][]float64{{1, 2}, {3, 4}}},
		{"a.json", "{\n \"a\": 1.5\n}\n{\n \"a\": 2\n}\n", files.Options{}, [][]float64{{1.5}, {2}}},
		{"a.npz", contentOf("coords.npz"), files.Options{}, [][]float64{{0, 2, 0}, {3, 0, 4}}},
		{"a.csv", "PAR1,BZh9\n1,2\n", files.Options{}, [][]float64{{1, 2}}},
	} {
		table, err := files.Load[float64](t.Context(), create(t, c.name, c.content), c.opts)
		must(t, err)
		alike(t, c.name, rowsOf(t, table.X), c.want)
	}
}

func TestOtherFormatsAreRefusedWithTheCause(t *testing.T) {
	many := strings.Repeat(`{"a":1.5,"v":[1,2]}`+"\n", 100)
	wide := map[string]any{"Sheet1!C150": "note"}
	for i := 1; i <= 150; i++ {
		wide[fmt.Sprint("Sheet1!A", i)] = 0.5
	}
	book, parquet := contentOf("openpyxl.xlsx"), contentOf("pandas.parquet")
	sheet := strings.Index(book, "xl/worksheets/sheet1.xml") + 2000
	for _, c := range [][3]string{
		{"a.h5", "\x89HDF\r\n\x1a\n\x00", "HDF5 file, which lowrank does not read; convert it with"},
		{"a.csv", "ARROW1\x00\x00", "a.csv').to_parquet"},
		{"a'$(b).csv", "ARROW1\x00\x00", "read_feather('FILE')"},
		{"a.rds", gzipOf("X\n\x00\x00\x00\x03"), "readRDS"},
		{"a.xls", "\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1", "soffice"},
		{"a.orc", "ORC" + strings.Repeat("\x00", 9), "read_orc"},
		{"a.ods", zipOf("mimetype", "", "content.xml", ""), "OpenDocument"},
		{"a.zip", zipOf("a.csv", "1\n", "b.csv", "2\n"), `2 files, "a.csv", "b.csv"`},
		{"a.zip", zipOf("a.zip", zipOf("a.csv", "1\n")), "a zip inside a zip"},
		{"a.parquet.zst", "\x28\xb5\x2f\xfd\x00\x38" + strings.Repeat("\x02\x00\x10a", 3000), "the limit past 256"}, // each block repeats a byte 2¹⁷ times
		{"a.zip", claiming("a.csv", 1<<30), "the limit past 512"},
		{"a.xlsx", claiming("xl/workbook.xml", 1<<27), "the limit past 64"},
		{"a.xlsx", claiming("xl/workbook.xml", 1<<40), "the limit is 2"},
		{"a.xlsx", book[:sheet] + "\x00\x00" + book[sheet+2:], "damaged"},
		{"a.xlsx", book[:sheet], "cut short"},
		{"a.xlsx", workbookOf(map[string]any{"Sheet1!A1": 1, "More!A1": 2}), `"Sheet1", "More"; choose one with Sheet`},
		{"a.xlsx", workbookOf(nil), "no rows"},
		{"a.xlsx", workbookOf(wide), `line 150, column 3: "note" lies beside the table`},
		{"a.parquet", parquet[:len(parquet)-9], "cut short"},
		{"a.csv.bz2", contentOf("table.csv.bz2")[:500], "cut short"},
		{"a.csv.gz", gzipOf("1\n") + "\x00\x00 more text", "damaged"},
		{"a.json", `{"a":{"0":1,"1":2},"b":{"0":3,"1":4}}`, `orient="records"`},
		{"a.json", `{"a":[1,2],"b":[3,4]}`, `orient="records"`},
		{"a.json", `[{"a":1},{"a":2}`, "record 3 is not JSON at byte 17: it is cut short"},
		{"a.json", `[{"a":1}][{"a":2}]`, "more follows"},
		{"a.json", `[[1,2],[3,4],[5]]`, "line 3: the row has 1 cells"},
		{"a.json", `[]`, "no rows"},
		{"a.jsonl", `{"a":NaN}`, "write null"},
		{"a.jsonl", many + `{"a":1,"v":[1,2],"b":2}`, `line 101: the first 100 records have no field "b"`},
		{"a.jsonl", many + `{"a":1,"v":[1,2,3]}`, "a list of 2 numbers"},
	} {
		_, err := files.Load[float64](t.Context(), create(t, c[0], c[1]), files.Options{})
		says(t, err, c[2])
		checkKind(t, err)
	}
}

func TestJSONMayBeNumbersOrTexts(t *testing.T) {
	for content, want := range map[string]bool{
		`{"a":1,"kind":"cat"}`: true, `[[1,2]]`: true, `{"v":[` + strings.Repeat("1,", 50_000) + "1]}": true,
		`{"a":1,"text":"cat"}`: false, `[{"year":1,"body":"a cat"}]`: false, `{"id":1,"body":"cat"}`: false, `["cat"]`: false,
		`{"year":1,"body":"` + strings.Repeat("a ", 50_000) + `"}`: false,
	} {
		alike(t, content[:min(len(content), 30)], open(t, create(t, "a.json", content), files.Options{}).LooksNumeric(), want)
	}
}

func TestModelsLinkNoLibraryOfTables(t *testing.T) {
	linked, err := exec.CommandContext(t.Context(), "go", "list", "-tags", "openblas", "-deps", "../engine/...").Output()
	if failed, ok := errors.AsType[*exec.ExitError](err); ok {
		t.Fatal(string(failed.Stderr))
	}
	must(t, err)
	if all := string(linked); !strings.Contains(all, "lowrank/engine/pca") || strings.Contains(all, "parquet") || strings.Contains(all, "excelize") {
		t.Errorf("the packages under engine link:\n%s", all)
	}
}

// Damage goes into the parts of a workbook, since a checksum would catch it in the zip.
func TestDamagedFilesFailCleanly(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	damage := func(content string) string {
		damaged := []byte(content)
		for range 1 + rng.IntN(3) {
			damaged[rng.IntN(len(damaged))] = content[rng.IntN(len(content))]
		}
		return string(damaged)
	}
	var parts []string
	book := contentOf("report.xlsx")
	for _, entry := range testkit.Must(zip.NewReader(strings.NewReader(book), int64(len(book)))).File {
		parts = append(parts, entry.Name, string(testkit.Must(io.ReadAll(testkit.Must(entry.Open())))))
	}
	for round := range testkit.Seeds(10) {
		changed := slices.Clone(parts)
		part := 2*round%len(parts) + 1
		changed[part] = damage(parts[part])
		contents := []string{zipOf(changed...)}
		for name := range strings.FieldsSeq("types.parquet pandas-v2.parquet pandas-lists.parquet duckdb.parquet duckdb-lists.parquet records.json") {
			contents = append(contents, damage(contentOf(name)))
		}
		for _, content := range contents {
			_, err := files.Load[float64](t.Context(), "-", piped(content, files.Options{Numeric: true, Missing: true}))
			checkKind(t, err)
		}
	}
}

func FuzzParquet(f *testing.F) {
	fuzzFormat(f, files.Parquet, contentOf("types.parquet"), contentOf("duckdb-lists.parquet"))
}

func FuzzJSONTable(f *testing.F) {
	fuzzFormat(f, files.JSONLines, `[{"a":1,"b":[2,null]},{"id":"x","b":[]}]`, "[\"a\",\"b\"]\n[1,2]\n[3,null]\n")
}
