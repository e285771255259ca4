package main

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/lowrank-go/lowrank/internal/testkit"
)

func TestNeighborsByInnerProduct(t *testing.T) {
	inFolder(t)
	succeed(t, "neighbors bare.csv -n 2 --metric dot -o near.csv --distances dots.csv")
	equal(t, "neighbours", read(t, "near.csv"), "3,1\n3,0\n1,0\n1,0\n")
	equal(t, "products", read(t, "dots.csv"), "23,19\n36,19\n17,15\n36,23\n")
}

func TestPairsGoByIDsOrNumbers(t *testing.T) {
	inFolder(t)
	write(t, "rows.csv", "id,a,b\n=x,1,0\n\"y,z\",2,0\nw,0,1\nv,3,4\n")
	write(t, "copies.txt", "the ship sails\nbread\n\nSails the ship!\n")
	equal(t, "ids", succeed(t, "pairs rows.csv --id id --above 0.8"), "first,second,cosine\n'=x,\"y,z\",1\nw,v,0.8\n")
	equal(t, "rows", succeed(t, "pairs rows.csv --id none --columns a,b --above 1"), "first,second,cosine\n0,1,1\n")
	equal(t, "documents", succeed(t, "pairs copies.txt --above 0.5"), "first,second,cosine\n1,4,1\n")
	near(t, "count", summary(t, "pairs rows.csv --id id --above 0").numbers("n_pairs"), []float64{6}, 0)
	near(t, "count", summary(t, "pairs bare.csv --above 1 -o none.tsv").numbers("n_pairs"), []float64{0}, 0)
	equal(t, "no pairs", read(t, "none.tsv"), "first\tsecond\tcosine\n")
}

func TestKMeansOfATable(t *testing.T) {
	inFolder(t)
	o := summary(t, "kmeans @iris -k 3 --basis centres.csv")
	near(t, "scikit-learn's fit", append(o.numbers("inertia"), o.numbers("n_iter")...), []float64{78.85566582597731, 7}, 1e-9)
	again := summary(t, "kmeans @iris --init centres.csv")
	near(t, "from its own centres", append(again.numbers("inertia"), again.numbers("n_iter")...), []float64{78.85566582597731, 1}, 1e-9)

	near(t, "the default on few rows", summary(t, "kmeans bare.csv").numbers("sizes"), []float64{1, 1, 1, 1}, 0)

	succeed(t, "kmeans table.csv --id name --label kind -k 2 --standardize -o clusters.csv --model m.lowrank --plot clusters.svg")
	equal(t, "header", firstLine(read(t, "clusters.csv")), "name,cluster,kind")
	equal(t, "predictions", strings.Replace(succeed(t, "predict m.lowrank table.csv --id name --label kind"), "prediction", "cluster", 1), read(t, "clusters.csv"))
	equal(t, "distances", firstLine(succeed(t, "transform m.lowrank table.csv --id name")), "name,cluster0,cluster1")
}

func TestKMeansNamesClustersOfText(t *testing.T) {
	inFolder(t)
	write(t, "topics.txt", strings.Replace(corpusText, "\n\n", "\n", 1))
	o := summary(t, "kmeans topics.txt -k 2 --restarts 5 --stop-words english -o clusters.csv --model m.lowrank --plot terms.svg --basis centres.csv")
	clusters := strings.Fields(read(t, "clusters.csv"))
	equal(t, "predictions", strings.Join(strings.Fields(succeed(t, "predict m.lowrank topics.txt"))[1:], " "), strings.Join(clusters[1:], " "))
	terms := o["top_terms"].([]any)
	sea := int(clusters[1][0] - '0')
	equal(t, "terms", fmt.Sprint(terms[sea].([]any)[:2], terms[1-sea].([]any)[2:]), "[sea ship] [warm]")
	equal(t, "terms of the file", fmt.Sprint(summary(t, "inspect m.lowrank")["top_terms"]), fmt.Sprint(terms))
}

func TestKMeansOfAStream(t *testing.T) {
	inFolder(t)
	save(t, "rows.npy", testkit.Normal[float64](1, 20_000, 100))
	want := summary(t, "kmeans rows.npy -k 3 --max-iter 3 -q -o held.npy").numbers("inertia")
	near(t, "inertia", summary(t, "kmeans rows.npy -k 3 --max-iter 3 -q -o streamed.npy --memory 64MiB --threads 2").numbers("inertia"), want, 1e-12)
	equal(t, "clusters", read(t, "streamed.npy") == read(t, "held.npy"), true)
}

func TestVectorCommandsRefuseBadInput(t *testing.T) {
	inFolder(t)
	save(t, "nan.npy", rowsOf([]float64{1, 2, 3, 4, 5, math.NaN()}, 3))
	write(t, "narrow.csv", "1,2\n3,4\n")
	for line, want := range map[string]string{
		"pairs bare.csv":                             "--above is missing",
		"pairs bare.csv --above 1.5":                 "from -1 to 1",
		"pairs bare.csv --above 0.5 -o pairs.npy":    "use .csv or .tsv",
		"pairs bare.csv --above 0.5 --min-df 2":      "is for text",
		"pairs nan.npy --above 0.5":                  "[1, 2] is NaN",
		"kmeans nan.npy -k 2":                        "[1, 2] is NaN",
		"kmeans bare.csv -k 5":                       "-k is 5, want 1 to 4, the number of rows",
		"kmeans bare.csv --init narrow.csv":          "--init is 2×2, want 2×3",
		"kmeans corpus.txt --hash 9 --plot p.png":    "--hash keeps no terms",
		"kmeans corpus.txt -k 2 --standardize":       "is for a matrix",
		"neighbors bare.csv --metric dot --radius 1": "is for a distance",
	} {
		if r := execute(t, "", line); r.status == exitDone || !strings.Contains(r.stderr, want) || r.stdout != "" {
			t.Errorf("lowrank %s: status %d, %q and %q, want an error with %q", line, r.status, r.stdout, r.stderr, want)
		}
	}
}
