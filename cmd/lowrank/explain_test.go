package main

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/stat"

	"github.com/lowrank-go/lowrank/datasets"
	"github.com/lowrank-go/lowrank/files"
	"github.com/lowrank-go/lowrank/internal/testkit"
)

func contains(t *testing.T, what, text string, wanted ...string) {
	t.Helper()
	for _, want := range wanted {
		if !strings.Contains(text, want) {
			t.Errorf("%s lacks %q", what, want)
		}
	}
}

// drawn returns the SVG that a command draws.
func drawn(t *testing.T, line string) string {
	t.Helper()
	succeed(t, line+" --plot figure.svg")
	return read(t, "figure.svg")
}

func TestLoadingsAreCorrelationsUnderStandardize(t *testing.T) {
	inFolder(t)
	succeed(t, "pca @wine -k 2 --standardize --loadings loadings.csv -o scores.npy")
	wine, scores := datasets.Wine[float64](), rowsOf(load(t, "scores.npy"), 2)
	table := testkit.Must(files.Load[float64](t.Context(), "loadings.csv", files.Options{ID: "column"}))
	equal(t, "names", fmt.Sprint(table.Columns, table.IDs), fmt.Sprint([]string{"pc1", "pc2"}, wine.Columns))
	got := make([]float64, 2)
	for j, name := range wine.Columns {
		table.X.CopyRow(got, j)
		near(t, name, got, []float64{stat.Correlation(wine.X.Col(j), scores.Col(0), nil), stat.Correlation(wine.X.Col(j), scores.Col(1), nil)}, 1e-10)
	}
}

func TestSummaryNamesAColumnThatDominatesByItsUnits(t *testing.T) {
	contains(t, "the summary", succeed(t, "pca @wine"), "proline alone is 99.96%", "--standardize, or --drop proline", "+proline")
	for _, line := range []string{"pca @wine --standardize", "pca @iris", "pca @digits -k 2"} {
		equal(t, line, summary(t, line)["dominant_column"], nil)
	}
}

func TestOutliersAreFoundHoweverTheRowsAreHeld(t *testing.T) {
	inFolder(t)
	noise, text := testkit.Normal[float64](1, 300, 5), "a,b,c,d\nNA,1,1,1\n"
	for i := range noise.Rows() {
		row := noise.Row(i)
		if i == 200 {
			row[0], row[3] = 0, 30 // within the column's range, but off the line
		}
		text += fmt.Sprintf("%f,%f,%f,%f\n", 20*row[0]+row[1], 20*row[0]+row[2], 20*row[0]+row[3], 20*row[0]+row[4])
	}
	write(t, "line.csv", text)
	for flags, measure := range map[string]string{
		"-k 1": "reconstruction", "-k 1 --standardize -o z.csv": "reconstruction", "-k 1 --standardize --memory 1GiB": "reconstruction",
		"": "mahalanobis", "--whiten --float32": "mahalanobis",
	} {
		got := summary(t, "pca line.csv --drop-incomplete --outliers 3 "+flags)
		list := got["outliers"].([]any)
		worst := object(list[0].(map[string]any))
		equal(t, flags, fmt.Sprintln(len(list), worst["row"], worst["name"], worst["column"], got["outlier_distance"]), "3 201 line 203 c "+measure+"\n")
		if flags == "-k 1" {
			near(t, "distance", worst.numbers("distance"), []float64{30 * math.Sqrt(0.75)}, 0.05)
		}
	}
	contains(t, "the figure", drawn(t, "pca line.csv --drop-incomplete -k 2 --outliers 300"), ">line ")
}

func TestLDARanksColumnsFreeOfUnits(t *testing.T) {
	inFolder(t)
	wine := datasets.Wine[float64]()
	for i := range wine.X.Rows() {
		wine.X.Row(i)[2] *= 1e-4
		wine.X.Row(i)[6] *= 1e3
	}
	if err := files.Save(t.Context(), "units.csv", wine.X, files.Names{Columns: wine.Columns, LabelName: "class", Labels: wine.LabelNames()}); err != nil {
		t.Fatal(err)
	}
	equal(t, "top columns", fmt.Sprint(summary(t, "lda units.csv --label class")["top_columns"]), fmt.Sprint(summary(t, "lda @wine")["top_columns"]))
}

func TestFiguresShowWhatTheyPromise(t *testing.T) {
	inFolder(t)
	for line, wanted := range map[string][]string{
		"pca @iris --plot-components 3,2":            {">PC 3 (1.7%)", ">PC 2 (5.3%)", ">petal width (cm)"},
		"pca @digits -k 2 --biplot":                  {"with 15 of 64 columns"},
		"pca @wine --label proline --drop class":     {">proline<", ">1000<"},
		"lda @breast-cancer":                         {">Rows<", ">benign<"},
		"agglomerate @wine -k 3":                     {">magnesium<", "ward linkage"},
		"distances @iris":                            {">versicolor<"},
		"nmf @digits -k 20 --max-iter 5 --seed 1 -q": {">Part 20<"},
	} {
		contains(t, line, drawn(t, line), wanted...)
	}
	if strings.Contains(drawn(t, "pca @iris --biplot=false"), "petal") {
		t.Error("--biplot=false draws arrows")
	}
	for _, flags := range []string{"--plot p.svg --plot-components 1,5", "--plot p.svg --plot-components 2,2", "--plot-components 1,2", "--biplot"} {
		equal(t, flags, execute(t, "", "pca @iris "+flags).status, exitUsage)
	}
}

func TestThinningKeepsFarAndMarkedRows(t *testing.T) {
	z := testkit.Normal[float32](1, 3*maxPoints, 2)
	z.Set(1000, 0, 50)
	z.Set(200_002, 1, -20)
	p := testkit.Must(collectPoints[float32](t.Context(), z, []int{0, 1}, []int{77}))
	var far []int
	for _, i := range p.far(2) {
		far = append(far, p.rows[i])
	}
	equal(t, "points, far rows and the marked one", fmt.Sprint(len(p.rows), far, slices.Contains(p.rows, 77)), "100000 [1000 200002] true")
}
