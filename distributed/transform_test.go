package distributed

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/lowrank-go/lowrank/engine/lsa"
	"github.com/lowrank-go/lowrank/engine/pipeline"
	"github.com/lowrank-go/lowrank/engine/scale"
	"github.com/lowrank-go/lowrank/files"
	"github.com/lowrank-go/lowrank/internal/testkit"
	"github.com/lowrank-go/lowrank/matrix"
)

func TestTransformWritesEachShardsRows(t *testing.T) {
	texts, folder := corpus(600), t.TempDir()
	m, model := testkit.Must(lsa.Fit(t.Context(), texts, lsa.Config{Components: 4})), filepath.Join(folder, "model")
	ok(t, m.Save(model))
	outputs, err := Transform(t.Context(), shardText(t, texts, 1, 450, 450), model, filepath.Join(folder, "new", "*.npy"))
	ok(t, err)
	var blocks []*matrix.Dense[float64]
	for _, output := range slices.Delete(slices.Clone(outputs), 2, 3) { // the third has no rows
		blocks = append(blocks, testkit.Must(files.Load[float64](t.Context(), output, files.Options{})).X.(*matrix.Dense[float64]))
	}
	testkit.CloseMatrix(t, "vectors", stack(blocks...), testkit.Must(m.Transform(t.Context(), texts)), 0, 1e-14)
	if want := filepath.Join(folder, "new", "part3.npy"); outputs[3] != want {
		t.Errorf("the last output is %s, want %s", outputs[3], want)
	}
}

func TestSearchOfTheVectorsIsThatOfOneMachine(t *testing.T) {
	texts, folder := append(corpus(600), "isolated"), t.TempDir()
	m, model := testkit.Must(lsa.Fit(t.Context(), texts, lsa.Config{Components: 6})), filepath.Join(folder, "model")
	ok(t, m.Save(model))
	outputs := testkit.Must(Transform(t.Context(), shardText(t, texts, 1, 450, 450), model, filepath.Join(folder, "*.npy")))
	in, firstRow := shardsIn(t, folder, "*.npy"), map[string]int{outputs[1]: 1, outputs[3]: 450}
	for _, n := range []int{7, 1000} {
		got, want := testkit.Must(Search(t.Context(), in, model, "w71 w75", n)), testkit.Must(m.Search("w71 w75", n))
		if len(got) != len(want) {
			t.Fatalf("%d hits, want %d", len(got), len(want))
		}
		scores := map[int]float64{}
		for _, hit := range want {
			scores[hit.Index] = hit.Score
		}
		for i, hit := range got {
			testkit.Close(t, "the score of its rank and of its document", []float64{hit.Score, hit.Score}, []float64{want[i].Score, scores[firstRow[hit.Path]+hit.Row]}, 0, 1e-12)
		}
	}
	_, err := Search(t.Context(), in, model, "absent", 3)
	testkit.Fails(t, err, lsa.ErrNoKnownTerm, "absent")
}

// savedScaler returns the file of a model that takes 1 from column a and 10 from column b.
func savedScaler(t *testing.T) string {
	scaler := testkit.Must(scale.Fit(t.Context(), testkit.Rows([]float64{0, 9}, []float64{2, 11}), scale.Config{}))
	model := filepath.Join(t.TempDir(), "model")
	ok(t, testkit.Must(pipeline.Assemble[float64]([]string{"a", "b"}, scaler)).Save(model))
	return model
}

func TestTransformMatchesColumnsByNameAndKeepsIDs(t *testing.T) {
	in := shardFiles(t, "one.csv", "b,name,a\n17,first,3\n", "two.csv", "name,a,b\nsecond,4,15\n")
	in.Read.ID = "name"
	outputs, err := Transform(t.Context(), in, savedScaler(t), filepath.Join(t.TempDir(), "*.csv"))
	ok(t, err)
	for i, want := range []struct {
		id  string
		row []float64
	}{{"first", []float64{2, 7}}, {"second", []float64{3, 5}}} {
		got := testkit.Must(files.Load[float64](t.Context(), outputs[i], files.Options{ID: "name"}))
		if row := got.X.(*matrix.Dense[float64]).Row(0); !slices.Equal(row, want.row) || !slices.Equal(got.IDs, []string{want.id}) {
			t.Errorf("got %v for %v, want %v", row, got.IDs, want)
		}
	}
}

func TestTransformReplacesNoShardAndNoOtherResult(t *testing.T) {
	const content = "a,b\n1,2\n"
	in, model := shardFiles(t, "x.csv", content, "x.txt", content), savedScaler(t)
	for output, mention := range map[string]string{"*.csv": "the shard", "*.npy": "that of", "all.npy": "needs one *"} {
		_, err := Transform(t.Context(), in, model, beside(in, output))
		testkit.Fails(t, err, matrix.ErrConfig, mention)
	}
	if got := string(testkit.Must(os.ReadFile(beside(in, "x.csv")))); got != content {
		t.Errorf("the shard is now %q", got)
	}
}
