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
