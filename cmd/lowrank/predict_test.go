package main

import (
	"strings"
	"testing"

	"github.com/lowrank-go/lowrank/datasets"
	"github.com/lowrank-go/lowrank/engine/logistic"
	"github.com/lowrank-go/lowrank/internal/testkit"
)

func TestPredictGivesClasses(t *testing.T) {
	inFolder(t)
	succeed(t, "lda table.csv --id name --label kind --standardize --model m.lowrank")
	write(t, "new.csv", "c,b,a,name\n1,4,4,high\n7,1,0,low\n")
	equal(t, "classes", succeed(t, "predict m.lowrank new.csv"), "name,prediction\nhigh,u\nlow,v\n")
	equal(t, "header", firstLine(succeed(t, "predict m.lowrank new.csv --probabilities")), "name,prediction,probability_u,probability_v")
	for _, output := range []string{"p.tsv", "p.parquet"} {
		succeed(t, "predict m.lowrank new.csv -o "+output)
	}

	// scikit-learn's LDA gets 147 of the 150 irises right.
	succeed(t, "lda @iris --model iris.lowrank")
	report := summary(t, "predict iris.lowrank @iris --probabilities")
	near(t, "accuracy", report.numbers("accuracy"), []float64{0.98}, 1e-12)
	probabilities, _ := report["probabilities"].([]any)
	near(t, "row 71", object{"p": probabilities[70]}.numbers("p"), []float64{0, 0.25, 0.75}, 0.01)
}

func TestTransformAndPredictNameEachOther(t *testing.T) {
	inFolder(t)
	iris := datasets.Iris[float64]()
	if err := testkit.Must(logistic.Fit(t.Context(), iris.X, iris.LabelNames(), logistic.Config{})).Save("logistic.lowrank"); err != nil {
		t.Fatal(err)
	}
	succeed(t, "pca @iris --model pca.lowrank")
	equal(t, "lines", strings.Count(succeed(t, "predict logistic.lowrank @iris"), "\n"), 151)
	for line, want := range map[string]string{"transform logistic.lowrank @iris": "lowrank predict", "predict pca.lowrank @iris": "lowrank transform"} {
		r := execute(t, "", line)
		equal(t, line, r.status == exitFailed && strings.Contains(r.stderr, want), true)
	}
}
