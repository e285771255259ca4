package nmf_test

import (
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/lowrank-go/lowrank/engine/nmf"
	"github.com/lowrank-go/lowrank/engine/tsvd"
	"github.com/lowrank-go/lowrank/internal/testkit"
	"github.com/lowrank-go/lowrank/matrix"
	"github.com/lowrank-go/lowrank/sparse"
	"github.com/lowrank-go/lowrank/text"
)

func reloaded(t *testing.T, m *nmf.Model[float64]) *nmf.Model[float64] {
	t.Helper()
	path := filepath.Join(t.TempDir(), "m.lowrank")
	if err := m.Save(path); err != nil {
		t.Fatal(err)
	}
	return testkit.Must(nmf.Load[float64](path))
}

// Each user mostly watches one of four genres, and its first films most. The last films of
// each are obscure and rated highest, so they would lead a list by prediction alone.
func TestRecommendationsBeatThePopularColumns(t *testing.T) {
	const users, films, genres, n = 240, 160, 4, 5
	ctx, rng, held := t.Context(), rand.New(rand.NewPCG(1, 2)), matrix.New[float64](users, films)
	known := sparse.FromDense(testkit.Fill[float64](users, films, func(i, j int) float64 {
		chance := 1 / (1 + float64(j)/30)
		if i%genres != j%genres {
			chance /= 20
		}
		switch u := rng.Float64(); {
		case u < chance/5:
			held.Set(i, j, 1)
		case u < chance && i > 0: // user 0 is new
			return float64(2 + 3*j/films + rng.IntN(2))
		}
		return 0
	}))
	precision := func(lists [][]nmf.Prediction) (hits float64) {
		for i, list := range lists {
			for _, p := range list {
				if hits += held.At(i, p.Column) / (users * n); known.At(i, p.Column) != 0 {
					t.Fatalf("user %d has rated film %d", i, p.Column)
				}
			}
		}
		return hits
	}
	popular := make([][]nmf.Prediction, users)
	for i := range popular {
		for j := 0; len(popular[i]) < n; j++ {
			if known.At(i, j) == 0 {
				popular[i] = append(popular[i], nmf.Prediction{Column: j})
			}
		}
	}
	masked := reloaded(t, testkit.Must(nmf.Fit(ctx, known, nmf.Config{Components: 3, Missing: nmf.EmptyMissing, MaxIterations: 20})))
	for name, lists := range map[string][][]nmf.Prediction{
		"svd": testkit.Must(testkit.Must(tsvd.Fit(ctx, known, tsvd.Config{Components: genres})).Recommend(ctx, known, n)),
		"nmf": testkit.Must(masked.Recommend(ctx, known, n)),
	} {
		if got, base := precision(lists), precision(popular); got < 1.6*base {
			t.Errorf("%s: the precision is %.3f, and that of the popular films %.3f", name, got, base)
		}
		if first := lists[0][0].Column; first > films/4 {
			t.Errorf("%s: a new user is offered the obscure film %d", name, first)
		}
	}
}

// The pattern of these gaps expects none of them to be filled, and so says nothing of their order.
func TestRegularGapsAreRankedByPrediction(t *testing.T) {
	x := testkit.Fill[float64](30, 20, func(i, j int) float64 { return float64(min(1, (i+j)%4) * (i + 9) * (j + 9)) })
	model := testkit.Must(nmf.Fit(t.Context(), x, nmf.Config{Components: 1, Missing: nmf.ZeroMissing}))
	for i, list := range testkit.Must(model.Recommend(t.Context(), x, 99)) {
		if len(list) != 5 || !slices.IsSortedFunc(list, func(a, b nmf.Prediction) int { return b.Column - a.Column }) {
			t.Errorf("row %d: %v", i, list)
		}
	}
}

func TestRatingsByName(t *testing.T) {
	x := testkit.Rows([]float64{1, 2, 3}, []float64{2, 0, 6}, []float64{3, 6, 0})
	model := testkit.Must(nmf.Fit(t.Context(), x, nmf.Config{Components: 1, Missing: nmf.ZeroMissing}))
	ratings := reloaded(t, testkit.Must(model.WithRatings(t.Context(), x, []string{"ann", "bob", "cy"}, []string{"a", "b", "c"}))).Ratings()
	testkit.Close(t, "a gap, one above the range, a new column, a new row and both",
		[]float64{ratings.Predict("bob", "b"), ratings.Predict("cy", "c"), ratings.Predict("cy", "?"), ratings.Predict("?", "a"), ratings.Predict("?", "?")},
		[]float64{4, 6, 4.5, 2, 23.0 / 7}, 1e-3, 0)
	testkit.CloseMatrix(t, "completed", testkit.Must(model.Complete(t.Context(), x)), testkit.Rows([]float64{1, 2, 3}, []float64{2, 4, 6}, []float64{3, 6, 6}), 1e-3, 0)

	_, err := model.WithRatings(t.Context(), x, nil, nil)
	testkit.Fails(t, err, matrix.ErrShape, "names")
	_, err = testkit.Must(nmf.Fit(t.Context(), x, nmf.Config{Components: 1})).Complete(t.Context(), x)
	testkit.Fails(t, err, matrix.ErrConfig, "Missing")
}

func TestStopWordsSuitTheDocuments(t *testing.T) {
	for _, c := range []struct {
		documents     []string
		languages     []text.Language
		dropped, kept string
	}{
		{[]string{"the ship is on the sea", "they die in the war of 1812"}, []text.Language{text.English}, "the 1812 whereas", "die war"},
		{[]string{"die Katze war auf dem Dach", "der Hund ist in der Hütte"}, []text.Language{text.German}, "die war", "the katze"},
		{slices.Repeat([]string{"copyright ship", "copyright bread"}, 50), nil, "copyright", "ship"},
		{[]string{"404 500 error", "200 404"}, nil, "", "404"},
		{[]string{"to be or not to be"}, nil, "", "to"},
	} {
		words, languages, err := nmf.StopWords(c.documents)
		isStop := func(word string) bool { return slices.Contains(words, word) }
		if err != nil || !slices.Equal(languages, c.languages) || slices.ContainsFunc(strings.Fields(c.kept), isStop) || len(slices.DeleteFunc(strings.Fields(c.dropped), isStop)) > 0 {
			t.Errorf("%q: got %v, %d words, %v", c.documents[0], languages, len(words), err)
		}
	}
}
