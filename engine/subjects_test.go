package engine_test

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/lowrank-go/lowrank/engine"
	"github.com/lowrank-go/lowrank/engine/agglo"
	"github.com/lowrank-go/lowrank/engine/forest"
	"github.com/lowrank-go/lowrank/engine/impute"
	"github.com/lowrank-go/lowrank/engine/kmeans"
	"github.com/lowrank-go/lowrank/engine/kpca"
	"github.com/lowrank-go/lowrank/engine/lda"
	"github.com/lowrank-go/lowrank/engine/logistic"
	"github.com/lowrank-go/lowrank/engine/lsa"
	"github.com/lowrank-go/lowrank/engine/nmf"
	"github.com/lowrank-go/lowrank/engine/onehot"
	"github.com/lowrank-go/lowrank/engine/pca"
	"github.com/lowrank-go/lowrank/engine/pipeline"
	"github.com/lowrank-go/lowrank/engine/randproj"
	"github.com/lowrank-go/lowrank/engine/scale"
	"github.com/lowrank-go/lowrank/engine/solver"
	"github.com/lowrank-go/lowrank/engine/tfidf"
	"github.com/lowrank-go/lowrank/engine/tsvd"
	"github.com/lowrank-go/lowrank/internal/linalg"
	"github.com/lowrank-go/lowrank/internal/testkit"
	"github.com/lowrank-go/lowrank/matrix"
	"github.com/lowrank-go/lowrank/pairwise"
)

// subjects lists the models under contract. A new model adds one entry, named
// for its kind, and one more for each setting that takes another path.
func subjects[T matrix.Float]() map[string]subject[T] {
	rbf := pairwise.Kernel{Kind: pairwise.RBF, Gamma: 0.05}
	return map[string]subject[T]{
		"agglo":             unsupervised[T](agglo.Fit[T], agglo.Config{Components: 3}),
		"columns":           subject[T]{fit: fitBranches[T]}.takingNaN(),
		"forest":            supervised[T](forest.Fit[T, string], forest.Config{Trees: 3, Components: 2}),
		"impute":            unsupervised[T](impute.Fit[T], impute.Config{Strategy: impute.Median}).takingNaN(),
		"kmeans":            unsupervised[T](kmeans.Fit[T], kmeans.Config{Clusters: 3, Restarts: 2}),
		"kmeans-spherical":  unsupervised[T](kmeans.Fit[T], kmeans.Config{Clusters: 3, Spherical: true}),
		"kpca":              unsupervised[T](kpca.Fit[T], kpca.Config{Components: 2, Kernel: rbf, Inverse: true}),
		"kpca-landmarks":    unsupervised[T](kpca.Fit[T], kpca.Config{Components: 2, Kernel: rbf, Landmarks: 8}),
		"lda":               supervised[T](lda.Fit[T, string], lda.Config{}),
		"lda-shrunk":        supervised[T](lda.Fit[T, string], lda.Config{Solver: lda.Eigen, LedoitWolf: true}),
		"logistic":          supervised[T](logistic.Fit[T, string], logistic.Config{}),
		"lsa":               textual[T](lsa.FitAs[T], lsa.Config{Components: 2}),
		"nmf":               unsupervised[T](nmf.Fit[T], nmf.Config{Components: 2}),
		"nmf-divergence":    unsupervised[T](nmf.Fit[T], nmf.Config{Components: 2, Loss: nmf.KullbackLeibler, Iterations: 10}),
		"nmf-missing":       unsupervised[T](nmf.Fit[T], nmf.Config{Components: 2, Missing: nmf.ZeroMissing, Iterations: 10}).takingNaN(),
		"normalize":         {fit: func(context.Context, sample[T]) (engine.Model, error) { return scale.NewNormalizer[T](cols, scale.L2) }, learnsNothing: true},
		"onehot":            unsupervised[T](onehot.Fit[T], onehot.Config{Columns: []int{1}, Categories: map[int][]string{3: {"e", "d", "c", "b", "a"}}}).takingNaN(),
		"pca":               unsupervised[T](pca.Fit[T], pca.Config{Components: 3}),
		"pca-incremental":   unsupervised[T](pca.Fit[T], pca.Config{Components: 2, Solver: solver.Incremental}),
		"pca-whitened":      unsupervised[T](pca.Fit[T], pca.Config{Components: 2, Solver: solver.Lanczos, Whiten: true, Standardize: true}),
		"pipeline":          {fit: fitClassifierChain[T]},
		"pipeline-text":     {fit: fitTextChain[T], text: true},
		"randproj":          unsupervised[T](randproj.Fit[T], randproj.Config{Components: 3}),
		"randproj-gaussian": unsupervised[T](randproj.Fit[T], randproj.Config{Components: 3, Distribution: randproj.Gaussian}),
		"scale":             unsupervised[T](scale.Fit[T], scale.Config{}).takingNaN(),
		"scale-sparse":      unsupervised[T](scale.Fit[T], scale.Config{RejectNaN: true, NoMean: true}),
		"tfidf":             textual[T](tfidf.Fit[T], tfidf.Config{}),
		"tsvd":              unsupervised[T](tsvd.Fit[T], tsvd.Config{}),
		"tsvd-randomized":   unsupervised[T](tsvd.Fit[T], tsvd.Config{Solver: solver.Randomized, Seed: 1}),
	}
}

type subject[T matrix.Float] struct {
	fit                 func(context.Context, sample[T]) (engine.Model, error)
	text, learnsNothing bool
	takesNaN            bool // as a missing value
}

func (sub subject[T]) takingNaN() subject[T] {
	sub.takesNaN = true
	return sub
}

func unsupervised[T matrix.Float, X, C any, M engine.Model](fit func(context.Context, X, C) (M, error), config C) subject[T] {
	return supervised[T](func(ctx context.Context, x X, _ []string, config C) (M, error) { return fit(ctx, x, config) }, config)
}

func supervised[T matrix.Float, X, C any, M engine.Model](fit func(context.Context, X, []string, C) (M, error), config C) subject[T] {
	return subject[T]{fit: func(ctx context.Context, s sample[T]) (engine.Model, error) {
		x, _ := s.x.(X) // nil stays nil
		return fit(ctx, x, s.y, config)
	}}
}

func textual[T matrix.Float, C any, M engine.Model](fit func(context.Context, []string, C) (M, error), config C) subject[T] {
	return subject[T]{text: true, fit: func(ctx context.Context, s sample[T]) (engine.Model, error) { return fit(ctx, s.documents, config) }}
}

func fitClassifierChain[T matrix.Float](ctx context.Context, s sample[T]) (engine.Model, error) {
	return pipeline.Fit(ctx, pipeline.Data[T]{Rows: s.x, Labels: s.y, Columns: strings.Fields("a b c d e f")},
		pipeline.Use(scale.Fit[T], scale.Config{RejectNaN: true, NoMean: true}),
		pipeline.Supervised(lda.Fit[T, string], lda.Config{}),
		pipeline.Supervised(logistic.Fit[T, string], logistic.Config{}))
}

func fitTextChain[T matrix.Float](ctx context.Context, s sample[T]) (engine.Model, error) {
	return pipeline.Fit(ctx, pipeline.Data[T]{Corpus: s.documents},
		pipeline.Vectorize[T](tfidf.Config{}), pipeline.UseFused(tsvd.Fit[T], tsvd.FitTransform[T], tsvd.Config{}))
}

const rows, cols = 18, 6

// sample is the same few things as rows and as documents. The files in testdata were fitted on it.
type sample[T matrix.Float] struct {
	x         matrix.Matrix[T]
	y         []string
	documents []string
}

func newSample[T matrix.Float]() sample[T] {
	words, g := strings.Fields("cat dog fish ship sail naïve"), testkit.G(rows, cols)
	x := testkit.Fill[T](rows, cols, func(i, j int) float64 { return float64(int(g.At(i, j)) % 5) })
	s := sample[T]{x: x}
	for i := range rows {
		document := "the"
		for j, count := range x.Row(i) {
			document += strings.Repeat(" "+words[j], int(count))
		}
		s.y, s.documents = append(s.y, words[i%3]), append(s.documents, document)
	}
	return s
}

func (s sample[T]) dense() *matrix.Dense[T] {
	x, _ := s.x.(*matrix.Dense[T])
	return x
}

func (sub subject[T]) fitted(t testing.TB) engine.Model {
	t.Helper()
	m, err := sub.fit(t.Context(), newSample[T]())
	if err != nil {
		t.Fatal(err)
	}
	return m
}

// outputs returns all that a model of any kind makes of the sample: the
// transformed rows, and then the probabilities if it has classes.
func outputs[T matrix.Float](ctx context.Context, m engine.Model, s sample[T]) ([]T, error) {
	p, err := engine.AsPipeline[T](m)
	if err != nil {
		return nil, err
	}
	if p.Vectorizer() != nil {
		if s.x, err = p.Vectorizer().Transform(ctx, s.documents); err != nil {
			return nil, err
		}
	}
	z, err := p.Transform(ctx, s.x)
	if err != nil {
		return nil, err
	}
	if p.Classes() == nil {
		return linalg.Raw(z).Data, nil
	}
	probabilities, err := p.Probabilities(ctx, s.x)
	if err != nil {
		return nil, err
	}
	return append(linalg.Raw(z).Data, linalg.Raw(probabilities).Data...), nil
}

func mustOutputs[T matrix.Float](t testing.TB, m engine.Model) []T {
	t.Helper()
	values, err := outputs(t.Context(), m, newSample[T]())
	if err != nil {
		t.Fatal(err)
	}
	return values
}

func Example() {
	model, err := engine.LoadPipeline[float32]("testdata/v1/pipeline.lowrank")
	if err != nil {
		panic(err)
	}
	for _, part := range model.Parts() {
		in, out := part.Dims()
		fmt.Println(part.Kind(), in, out)
	}
	// Output:
	// scale 6 6
	// lda 6 2
	// logistic 2 3
}

func fitBranches[T matrix.Float](ctx context.Context, s sample[T]) (engine.Model, error) {
	scaler, err := scale.Fit[T](ctx, s.x, scale.Config{})
	if err != nil {
		return nil, err
	}
	return pipeline.NewColumnTransformer(cols, pipeline.Branch[T]{Columns: []int{2, 0}}, pipeline.Branch[T]{Columns: upTo(cols), Model: scaler})
}

func upTo(n int) (all []int) {
	for j := range n {
		all = append(all, j)
	}
	return all
}
