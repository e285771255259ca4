package main

import (
	"fmt"
	"math"
	"os"
	"strings"
	"testing"

	"github.com/lowrank-go/lowrank/engine"
	"github.com/lowrank-go/lowrank/engine/tsvd"
)

// birdsCSV is made up, in the form of the Palmer penguins.
const birdsCSV = `species,island,bill,flipper,mass,sex
Adelie,Torgersen,39.1,181,3750,male
Adelie,Biscoe,37.8,174,3400,female
Adelie,Torgersen,NA,NA,NA,NA
Adelie,Dream,40.9,184,3900,NA
Gentoo,Biscoe,46.1,211,4500,female
Gentoo,Biscoe,50.0,230,5700,male
Gentoo,Biscoe,48.7,210,4450,female
Chinstrap,Dream,46.5,192,3500,female
Chinstrap,Dream,51.3,193,3650,male
Chinstrap,Dream,52.7,197,3725,male
`

// amongTables runs the test in a copy of the folder of awkward tables.
func amongTables(t *testing.T) {
	t.Helper()
	folder := t.TempDir()
	if err := os.CopyFS(folder, os.DirFS("../../files/testdata/tables")); err != nil {
		t.Fatal(err)
	}
	t.Chdir(folder)
	write(t, "birds.csv", birdsCSV)
}

func TestAwkwardTablesGiveTheRightValues(t *testing.T) {
	amongTables(t)
	for line, want := range map[string][]float64{
		"pca year-header.csv --id 1 --drop 2":     {6.360808, 0.715423, 0.588045},
		"pca r-table-years.tsv":                   {27.111269},
		"pca two-index-columns.csv":               {2.549117, 0.299173},
		"pca two-index-columns.csv --skip-rows 0": {2.549117, 0.299173},
		"svd label-weight.svm":                    {5.133961, 3.987233},
		"svd one-percent.mtx":                     {2, 2},
		"svd float-field.mtx":                     {8.622183, 2.25},
	} {
		near(t, line, summary(t, line).numbers("singular_values"), want, 1e-6)
	}
	for _, line := range []string{"pca margins.csv --id name", "pca samples-in-columns.mtx --transpose", "svd long-ratings.csv --triplets user,item,rating"} {
		near(t, line, summary(t, line).numbers("n_samples"), []float64{3}, 0)
	}
}

func TestAmbiguousTablesNameTheFlags(t *testing.T) {
	amongTables(t)
	for line, want := range map[string]string{
		"pca years-fit.csv":                                            "--header yes|--header no",
		"pca thousands-point.tsv":                                      "--decimal point|--decimal comma",
		"tfidf stray-quotes.tsv --id id":                               "--quotes yes|--quotes no",
		"pca samples.csv --drop sample --labels samples-labels.csv":    "--id COLUMN|--id none",
		"pca samples.csv --id sample --labels samples-labels-typo.csv": `"s1"`,
		"lda missing-label.csv --label g":                              "line 8|--drop-incomplete|--na",
		"nmf long-ratings.csv --missing empty":                         "--triplets user,item,rating",
		"pca birds.csv --numeric --keep sex -o z.npy":                  "--keep",
		"pca birds.csv --impute mean --drop-incomplete":                "exclude each other",
		"nmf birds.csv --one-hot island --numeric --impute mean --standardize --drop bill --na 181,174,184,211,230,210,192,193,197 --columns flipper": `("flipper")|no value`,
	} {
		r := execute(t, "", line)
		for part := range strings.SplitSeq(want, "|") {
			if r.status == exitDone || !strings.Contains(r.stderr, part) {
				t.Errorf("lowrank %s: got %+v, want an error with %q", line, r, part)
			}
		}
	}
}

func TestOneErrorListsTheColumnsAndACommandThatWorks(t *testing.T) {
	amongTables(t)
	for _, line := range []string{"pca birds.csv", "lda birds.csv", "nmf birds.csv", "distances birds.csv", "pca birds.csv --label sex", "pca birds.csv --columns island,mass"} {
		message, command, _ := strings.Cut(execute(t, "", line).stderr, "\n  lowrank ")
		if !strings.Contains(message, `"island"`) || !strings.Contains(message, `"mass"`) || !strings.HasPrefix(command, line) {
			t.Fatalf("lowrank %s: got %q and the command %q", line, message, command)
		}
		succeed(t, command)
	}
	equal(t, "a word for the shell", shellWord("it's $x"), `'it'\''s $x'`)
}

func TestNumericColumnsOfCompleteRows(t *testing.T) {
	amongTables(t)
	r := execute(t, "", "pca birds.csv --numeric --drop-incomplete --standardize --label species -k 1 --keep sex -o -")
	if !strings.Contains(r.stderr, `left out: "island"`) || !strings.Contains(r.stderr, "1 row with missing values") {
		t.Errorf("the notices are %q", r.stderr)
	}
	write(t, "clean.csv", strings.Replace(birdsCSV, "Adelie,Torgersen,NA,NA,NA,NA\n", "", 1))
	equal(t, "scores", r.stdout, succeed(t, "pca clean.csv --drop island --standardize --label species -k 1 --keep sex -o -"))
	equal(t, "header", firstLine(r.stdout), "sex,pc1,species")
}

func TestTheModelKeepsItsFillsAndCategories(t *testing.T) {
	amongTables(t)
	const flags = " birds.csv --label species --one-hot island,sex --impute median"
	succeed(t, "scale"+flags+" --no-mean --no-std --model m.lowrank")
	write(t, "new.csv", "sex,mass,island,flipper,bill\nmale,,Anvers,200,\n,4000,Dream,,40\n")
	equal(t, "new rows", succeed(t, "transform m.lowrank new.csv"),
		"island_Biscoe,island_Dream,island_Torgersen,bill,flipper,mass,sex_female,sex_male,sex_nan\n0,0,0,46.5,200,3750,0,1,0\n0,1,0,40,193,4000,0,0,1\n")

	scores := succeed(t, "pca"+flags+" --standardize -k 2 --model m.lowrank -o -")
	equal(t, "the training rows again", succeed(t, "transform m.lowrank birds.csv --label species"), scores)
	equal(t, "steps", fmt.Sprint(summary(t, "inspect m.lowrank")["steps"]), "[onehot impute scale pca]")
	write(t, "scores.csv", scores)
	equal(t, "restored columns", strings.Count(firstLine(succeed(t, "inverse m.lowrank scores.csv")), ","), 8)
	if m, err := engine.LoadPipeline[float64]("m.lowrank"); err != nil || len(m.Columns()) != 5 {
		t.Errorf("Go loads it with the error %v", err)
	}

	write(t, "twice.csv", birdsCSV+strings.SplitN(birdsCSV, "\n", 2)[1])
	succeed(t, "evaluate twice.csv --label species --one-hot island,sex --impute mean")
	equal(t, "neighbours", succeed(t, "neighbors birds.csv new.csv --label species --one-hot island,sex --impute median -n 1"), "2\n3\n")
}

func TestPreparedRowsStream(t *testing.T) {
	t.Chdir(t.TempDir())
	var table strings.Builder
	table.WriteString("x,kind\n")
	for i := range 20_000 {
		fmt.Fprintf(&table, "%.3f,k%d\n", []float64{math.Sin(float64(i)), math.NaN()}[i%13/12], i*i%199)
	}
	write(t, "wide.csv", table.String())
	const line = "pca wide.csv --one-hot kind --impute median -k 2"
	near(t, "streamed", summary(t, line+" --memory 72MiB").numbers("singular_values"), summary(t, line).numbers("singular_values"), 1e-3)
}

func TestIDsAreIDsEverywhere(t *testing.T) {
	amongTables(t)
	succeed(t, "lsa documents.csv --model lsa.lowrank")
	if hits := succeed(t, "search lsa.lowrank -n 1 --json", "sailing ship"); !strings.Contains(hits, `"id":"2"`) {
		t.Errorf("got %s", hits)
	}
	equal(t, "documents", firstLine(succeed(t, "transform lsa.lowrank documents.csv --keep title"))[:9], "id,title,")
	equal(t, "neighbours", succeed(t, "neighbors numeric-ids.csv --id name -n 1"), "name,neighbor1\n3,1\n2,0\n1,3\n0,2\n")
	equal(t, "pairs", succeed(t, "neighbors samples.csv --id sample --radius 2"), "query,neighbor\nS1,S2\nS2,S1\nS3,S4\nS4,S3\n")
	succeed(t, "distances samples.csv --id sample --plot d.svg")
	equal(t, "ids on the axes", strings.Count(read(t, "d.svg"), ">S3<"), 2)

	scores := succeed(t, "pca samples.csv --id sample --labels samples-labels.csv --model pca.lowrank -o -")
	if lines := strings.Split(scores, "\n"); !strings.HasPrefix(lines[1], "S1,") || !strings.HasSuffix(lines[1], ",normal") {
		t.Errorf("got %s", scores)
	}
	equal(t, "the model's ids", succeed(t, "transform pca.lowrank samples.csv --labels samples-labels.csv"), scores)
}

func TestTheModelKeepsTheLayoutOfItsInput(t *testing.T) {
	amongTables(t)
	succeed(t, "svd base-train.svm --model svd.lowrank")
	succeed(t, "transform svd.lowrank base-test.svm -o z.npy")
	near(t, "scores", load(t, "z.npy"), []float64{4.7195, -1.6770, 2.8543, 0.9317}, 1e-4)
	if _, err := tsvd.Load[float64]("svd.lowrank"); err != nil {
		t.Error(err)
	}

	scores := strings.SplitAfter(succeed(t, "pca years-fit.csv --header yes --model years.lowrank -o -"), "\n")
	equal(t, "columns by name", succeed(t, "transform years.lowrank years-reordered.csv"), strings.Join(scores[:3], ""))

	write(t, "long.csv", "who,what,stars\nann,tea,5\nann,jam,3\nbob,tea,4\nbob,pie,1\ncy,jam,2\ncy,pie,5\n")
	succeed(t, "nmf long.csv --triplets who,what,stars --missing empty -k 1 --model long.lowrank")
	if lines := strings.Split(succeed(t, "recommend long.lowrank long.csv"), "\n"); lines[0] != "row,prediction,column" || !strings.HasSuffix(lines[1], ",pie") {
		t.Errorf("got %q", lines)
	}
	succeed(t, "nmf ratings.mtx -k 2 --model plain.lowrank")
	equal(t, "an unmasked fit", firstLine(succeed(t, "recommend plain.lowrank ratings.mtx")), "row,score,column")
}
