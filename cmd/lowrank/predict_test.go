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

func TestRatingsInTwoCommands(t *testing.T) {
	inFolder(t)
	write(t, "long.csv", "user,item,rating\nann,a,1\nann,b,2\nann,c,3\nbob,a,2\nbob,c,6\ncy,a,3\ncy,b,6\n")
	write(t, "pairs.csv", "item,user\nc,cy\nb,bob\nb,bob\nz,cy\na,zed\nz,zed\n")
	write(t, "new.csv", "user,item,rating\nzed,z,5\n")
	succeed(t, "nmf long.csv --triplets user,item,rating -k 1 --model nmf.lowrank")
	succeed(t, "svd long.csv --triplets user,item,rating --model svd.lowrank")
	succeed(t, "predict nmf.lowrank pairs.csv -o p.npy")
	near(t, "in the order of the lines", load(t, "p.npy"), []float64{6, 4, 4, 4.5, 2, 23.0 / 7}, 1e-3)
	equal(t, "header", firstLine(succeed(t, "predict nmf.lowrank long.csv --triplets user,item,rating")), "row,column,prediction")
	for model, header := range map[string]string{"nmf": "row,prediction,column", "svd": "row,score,column"} {
		lines := strings.Fields(succeed(t, "recommend "+model+".lowrank long.csv"))
		equal(t, model, len(lines) == 3 && lines[0] == header && strings.HasPrefix(lines[1], "bob,") && strings.HasSuffix(lines[1], ",b"), true)
		equal(t, model+" for a new user", strings.Count(succeed(t, "recommend "+model+".lowrank new.csv"), "zed,"), 3)
	}

	succeed(t, "nmf ratings.csv --id user -k 1 --missing empty --model wide.lowrank")
	succeed(t, "predict wide.lowrank ratings.csv -o full.npy")
	near(t, "a table's gaps", load(t, "full.npy"), []float64{2, 2, 3, 2, 4, 6, 3, 6, 9, 4, 8, 9}, 1e-3)
	write(t, "cells.csv", "who,what\nbob,two\ncy,one\n")
	near(t, "its cells", summary(t, "predict wide.lowrank cells.csv --triplets who,what").numbers("predictions"), []float64{4, 3}, 1e-3)
}

func TestTopicsAreReadable(t *testing.T) {
	inFolder(t)
	listed := succeed(t, "nmf corpus.txt -k 2 --top-terms 20 --top-documents 1")
	equal(t, "stop words are listed", strings.Contains(listed, " the,"), false)
	equal(t, "a document is listed", strings.Contains(listed, "2: bread and butter"), true)
	equal(t, "stop words on request", strings.Contains(succeed(t, "nmf corpus.txt -k 2 --stop-words none"), " the,"), true)
	best, _ := summary(t, "nmf corpus.txt -k 2 --top-documents 2")["top_documents"].([]any)
	equal(t, "lists of documents", len(best), 2)
}
