package main

import (
	"fmt"
	"math"
	"reflect"
	"strings"
	"testing"
)

// methods lists each fitting command with an input, its other flags, and its own JSON keys.
var methods = []struct{ name, input, flags, keys string }{
	{"tfidf", "corpus.txt", "", "nnz"},
	{"lsa", "corpus.txt", "-k 2", "nnz singular_values explained_variance explained_variance_ratio residual top_terms"},
	{"svd", "@iris", "", "singular_values explained_variance explained_variance_ratio residual"},
	{"pca", "@iris", "-k 3 --standardize", "singular_values explained_variance explained_variance_ratio residual mean noise_variance"},
	{"lda", "@iris", "", "explained_variance_ratio eigenvalues classes"},
	{"kpca", "@iris", "--kernel rbf -k 1", "eigenvalues"},
	{"project", "@iris", "-k 2", ""},
	{"nmf", "bare.csv", "-k 2", "reconstruction_err n_iter"},
	{"nmf", "corpus.txt", "-k 2", "reconstruction_err n_iter nnz top_terms"},
	{"agglomerate", "@iris", "", "labels"},
	{"scale", "@iris", "", "mean scale"},
}

func TestEveryMethodReportsSavesAndDraws(t *testing.T) {
	for _, m := range methods {
		t.Run(m.name+" "+m.input, func(t *testing.T) {
			inFolder(t)
			fit := fmt.Sprint(m.name, " ", m.input, " ", m.flags)
			fitted := summary(t, fit+" --seed 1 --threads 2 -o fit.npy --model m.lowrank --plot figure.svg")
			stored := summary(t, "inspect m.lowrank")
			for key := range strings.FieldsSeq("n_samples n_features n_components solver backend " + m.keys) {
				if fitted[key] == nil {
					t.Errorf("the fit has no %s", key)
				}
				if key != "nnz" && !reflect.DeepEqual(fitted[key], stored[key]) {
					t.Errorf("%s is %v after the fit, and %v in the model", key, fitted[key], stored[key])
				}
			}
			seconds, _ := fitted["seconds"].(map[string]any)
			for _, stage := range []string{"read", "fit", "write"} {
				equal(t, "values of seconds."+stage, len(object(seconds).numbers(stage)), 1)
			}
			equal(t, "the figure is SVG", strings.Contains(read(t, "figure.svg"), "<svg"), true)

			succeed(t, "transform m.lowrank "+m.input+" -o later.npy")
			rows := load(t, "fit.npy")
			equal(t, "values", float64(len(rows)), fitted.numbers("n_samples")[0]*fitted.numbers("n_components")[0])
			near(t, "transformed later", load(t, "later.npy"), rows, 1e-9)
			succeed(t, fit+" --seed 1 --float32 -o single.npy")
			equal(t, "the output is float32", strings.Contains(read(t, "single.npy"), "'<f4'"), true)
			equal(t, "the summary", firstLine(succeed(t, "inspect m.lowrank")), firstLine(succeed(t, fit)))
		})
	}
}

func TestDefaultsFitTinyInput(t *testing.T) {
	inFolder(t)
	write(t, "one.csv", "1\n2\n4\n")
	write(t, "one.txt", "ship\n")
	for _, line := range []string{"svd one.csv", "pca one.csv", "nmf one.csv", "agglomerate one.csv", "scale one.csv", "lsa one.txt", "nmf one.txt"} {
		near(t, line, summary(t, line).numbers("n_components"), []float64{1}, 0)
	}
}

// The values are scikit-learn's.
func TestFlagsReachTheMethod(t *testing.T) {
	inFolder(t)
	write(t, "six.csv", "-1,-1\n-2,-1\n-3,-2\n1,1\n2,1\n3,2\n")
	write(t, "stop.txt", "The\nSEA\n")
	for _, c := range []struct {
		line, key string
		want      []float64
	}{
		{"pca six.csv", "singular_values", []float64{6.3006123197, 0.5498039618}},
		{"pca six.csv --batch-size 2", "explained_variance", []float64{7.9395431207, 0.0604568793}},
		{"pca @iris --standardize", "explained_variance_ratio", []float64{0.7296244541, 0.2285076179}},
		{"pca @iris --standardize --rule kaiser", "n_components", []float64{1}},
		{"pca @iris --standardize --variance 0.95", "n_components", []float64{2}},
		{"pca @iris --drop 1,2", "n_features", []float64{2}},
		{"lda @iris --priors 1,1,2", "priors", []float64{0.25, 0.25, 0.5}},
		{"kpca six.csv --kernel poly --degree 1 --gamma 1 --coef0 0", "eigenvalues", []float64{6.3006123197 * 6.3006123197}},
		{"scale six.csv --no-std", "scale", []float64{1, 1}},
		{"tfidf corpus.txt", "n_features", []float64{12}},
		{"tfidf corpus.txt --min-df 3", "n_features", []float64{2}},
		{"tfidf corpus.txt --min-df 0.5", "n_features", []float64{2}},
		{"tfidf corpus.txt --max-df 1", "n_features", []float64{6}},
		{"tfidf corpus.txt --max-df 1.0", "n_features", []float64{12}},
		{"tfidf corpus.txt --stop-words stop.txt", "n_features", []float64{10}},
		{"tfidf corpus.txt --stop-words english", "n_features", []float64{8}},
		{"tfidf corpus.txt --ngrams 5,5", "n_features", []float64{2}},
		{"tfidf corpus.txt --hash 64", "n_features", []float64{64}},
		{"nmf bare.csv -k 2 --max-iter 7 --tol 0", "n_iter", []float64{7}},
		{"agglomerate @digits -k 32 --grid 8x8", "labels", []float64{9, 9, 31, 1, 27, 17, 0, 8, 9, 24}},
	} {
		near(t, c.line, summary(t, c.line).numbers(c.key), c.want, 1e-9)
	}
}

func TestIterationsImplyTheRandomizedSolver(t *testing.T) {
	last := func(flags string) float64 {
		o := summary(t, "svd @wine --standardize -k 3 "+flags)
		equal(t, "solver with "+flags, o["solver"], any("randomized"))
		return o.numbers("singular_values")[2]
	}
	if none, some, wider := last("--iterations 0 --oversamples 0"), last("--oversamples 0"), last("--iterations 0"); !(none < some && none < wider) {
		t.Errorf("no iterations and no oversamples give %v; the defaults of each give %v and %v", none, some, wider)
	}
}

func TestNamesReachTheOutputs(t *testing.T) {
	inFolder(t)
	scores := succeed(t, "pca table.csv --id name --label kind -k 2 -o - --basis basis.csv")
	equal(t, "header", firstLine(scores), "name,pc1,pc2,kind")
	equal(t, "lines, with no summary among them", strings.Count(scores, "\n"), 7)
	equal(t, "header of the basis", firstLine(read(t, "basis.csv")), "a,b,c")
	equal(t, "lines for bare numbers", strings.Count(succeed(t, "pca bare.csv -o -"), "\n"), 4)
	equal(t, "header of scaled rows", firstLine(succeed(t, "scale table.csv --id name --drop kind -o -")), "name,a,b,c")

	succeed(t, "tfidf corpus.txt --min-df 3 --vocabulary-out terms.txt -o weights.csv")
	equal(t, "terms", read(t, "terms.txt"), "sea\nthe\n")
	equal(t, "header of the weights", firstLine(read(t, "weights.csv")), "sea,the")
	near(t, "columns of a given vocabulary", summary(t, "tfidf corpus.txt --vocabulary terms.txt").numbers("n_features"), []float64{2}, 0)

	write(t, "classes.txt", "u\nv\nu\nv\n")
	equal(t, "classes", fmt.Sprint(summary(t, "lda bare.csv --columns 1 --labels classes.txt")["classes"]), "[u v]")
}

func TestFloat32InputImpliesFloat32(t *testing.T) {
	inFolder(t)
	succeed(t, "scale bare.csv --float32 -o single.npy")
	succeed(t, "pca single.npy --model m.lowrank")
	equal(t, "precision", summary(t, "inspect m.lowrank")["precision"], any("float32"))
	succeed(t, "pca single.npy --float32=false --model m.lowrank")
	equal(t, "precision", summary(t, "inspect m.lowrank")["precision"], any("float64"))
}

func TestStandardizeKeepsSparseInputSparse(t *testing.T) {
	inFolder(t)
	succeed(t, "tfidf corpus.txt -o sparse.npz")
	succeed(t, "tfidf corpus.txt -o dense.npy")
	want := summary(t, "pca dense.npy -k 2 --standardize").numbers("explained_variance")
	near(t, "variances", summary(t, "pca sparse.npz -k 2 --standardize").numbers("explained_variance"), want, 1e-9)
}

func TestOverflowIsNullInJSON(t *testing.T) {
	r := execute(t, "1e160,2e160\n3e160,1e160\n5e160,7e160\n", "pca - -k 1 --json")
	o := decode(t, r.stdout)
	equal(t, "variances", fmt.Sprint(o["explained_variance"]), "[<nil>]")
	equal(t, "the singular value is finite", math.IsInf(o.numbers("singular_values")[0], 0), false)
}
