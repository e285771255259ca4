package main

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"gonum.org/v1/gonum/stat"

	"github.com/lowrank-go/lowrank/chart"
)

const (
	beginMarker = "<!-- bench:begin -->"
	endMarker   = "<!-- bench:end -->"
)

// headlines are the rows of the page, each with how its fastest peer differs from lowrank.
var headlines = []struct{ row, job, peerRuns string }{
	{"lsa/process", "Text to LSA, k = 100, whole process", "randomized SVD; mostly one thread"},
	{"tfidf", "tf-idf", "one thread"},
	{"svd/auto", "Sparse SVD to 0.1%, k = 100", "sparse products on one thread"},
	{"svd/lanczos", "The same to 1e-10", "sparse products on one thread"},
	{"svd/few", "The same, k = 10, one thread", "one vector a step"},
	{"pca/auto", "Dense PCA and scores, k = 50", ""},
	{"pca/float32", "The same in float32, 768 to 128 columns", ""},
	{"lda/fashion", "Linear discriminant analysis", "SVD of the data"},
	{"nmf/gcide", "NMF of text, k = 20", "another solver"},
	{"kpca/fashion", "Kernel PCA of 10,000 rows", ""},
	{"pairwise/euclidean-fashion", "Distances among 10,000 rows", ""},
	{"search/index", "Build a search index, whole process", "BM25 alone"},
	{"search/median", "Median query", "BM25 alone"},
	{"search/terms", "Query by terms alone", "through Python"},
	{"vectors/query", "Exact nearest embeddings, one query", "reads every row, on one thread"},
	{"vectors/batch", "The same, a batch", "reads every row"},
	{"vectors/kmeans", "k-means of embeddings, k = 200", "25 iterations"},
	{"files/read-csv-floats", "Read CSV", "one thread"},
	{"cluster/gcide-10", "LSA of ten times the text on two workers", "ARPACK, a job for each product"},
}

// publish updates the results file beside a Markdown page, and from it the page's chart and what stands between its markers.
func publish(page string, lines []line) error {
	base := strings.TrimSuffix(page, filepath.Ext(page))
	all, err := updateResults(base+".csv", lines)
	if err != nil {
		return err
	}
	old, err := os.ReadFile(page)
	if err != nil {
		return err
	}
	before, rest, _ := strings.Cut(string(old), beginMarker)
	_, after, found := strings.Cut(rest, endMarker)
	if !found {
		return fmt.Errorf("%s needs the lines %s and %s", page, beginMarker, endMarker)
	}
	fastest := againstFastest(all)
	table, bars := headlineTable(fastest)
	if len(bars.Names) > 0 {
		if err := chart.Save(base+".png", bars, chart.Config{}); err != nil {
			return err
		}
	}
	text := fmt.Sprintf("%s\n\n%s\n![The fastest peer's time over lowrank's](%s.png)\n\n%s\n%s\n", beginMarker, table, filepath.Base(base), means(fastest), endMarker)
	return os.WriteFile(page, []byte(before+text+strings.TrimPrefix(after, "\n")), 0o600)
}

// againstFastest returns each row's line against the fastest of its peers, worst first.
func againstFastest(all []record) (fastest []record) {
	for _, r := range slices.SortedStableFunc(slices.Values(all), func(a, b record) int { return cmp.Compare(a.number("ratio"), b.number("ratio")) }) {
		if r["ratio"] != "" && r["kind"] != againstSelf && !slices.ContainsFunc(fastest, func(f record) bool { return f["row"] == r["row"] }) {
			fastest = append(fastest, r)
		}
	}
	return fastest
}

func headlineTable(fastest []record) (string, chart.Bars) {
	text := "| Job | lowrank | Fastest peer | Its time | Ratio | How the peer differs |\n|---|--:|---|--:|--:|---|\n"
	bars := chart.Bars{Axes: chart.Axes{XLabel: "the fastest peer's time over lowrank's"}, Log: true, Unit: "×"}
	for _, h := range headlines {
		if i := slices.IndexFunc(fastest, func(r record) bool { return r["row"] == h.row }); i >= 0 {
			r := fastest[i]
			text += fmt.Sprintf("| %s | %s | %s | %s | %s | %s |\n", h.job, duration(r.number("seconds")), r["peer"], duration(r.number("peer_seconds")), times(r.number("ratio")), h.peerRuns)
			bars.Names, bars.Values = append(bars.Names, h.row), append(bars.Values, r.number("ratio"))
		}
	}
	return text, bars
}

func means(fastest []record) string {
	text := "| All rows, each against its fastest peer | Rows | Geometric mean | Median | Slower than the peer | Worst |\n|---|--:|--:|--:|--:|--:|\n"
	for _, kind := range [][2]string{{libraryCall, "Library calls that take the peer 2 ms or more"}, {tinyCall, "Shorter calls"}, {wholeProcess, "Whole processes"}} {
		var ratios []float64
		for _, r := range fastest {
			if r["kind"] == kind[0] {
				ratios = append(ratios, r.number("ratio"))
			}
		}
		if slower, _ := slices.BinarySearch(ratios, 1); len(ratios) > 0 {
			text += fmt.Sprintf("| %s | %d | **%s** | %s | %d | %s |\n", kind[1], len(ratios), times(stat.GeometricMean(ratios, nil)), times(ratios[len(ratios)/2]), slower, times(ratios[0]))
		}
	}
	return text
}
