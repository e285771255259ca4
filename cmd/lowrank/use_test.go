package main

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/spf13/pflag"

	"github.com/lowrank-go/lowrank/engine/pca"
	"github.com/lowrank-go/lowrank/matrix"
)

func hitIDs(t *testing.T, line string) (ids []string) {
	t.Helper()
	hits, ok := decode(t, line)["hits"].([]any)
	if !ok {
		t.Fatalf("no list of hits in %q", line)
	}
	for _, hit := range hits {
		id, _ := hit.(map[string]any)["id"].(string)
		ids = append(ids, id)
	}
	return ids
}

func TestSearchNamesDocumentsAsTheInputDid(t *testing.T) {
	inFolder(t)
	if err := os.MkdirAll("notes/food", 0o700); err != nil {
		t.Fatal(err)
	}
	write(t, "notes/sea.md", "a sailing ship")
	write(t, "notes/food/bread.md", "warm bread")
	write(t, "notes/skipped.txt", "sailing")
	write(t, "notes.jsonl", `{"key":"k1","body":"warm bread"}`+"\n"+`{"key":"k2","body":"a sailing ship"}`+"\n")
	for input, want := range map[string]string{
		"corpus.txt":                       "4",
		"notes --glob *.md":                "sea.md",
		"notes.jsonl --id key --text body": "k2",
		"notes.jsonl --id key --text body --threads 1 --memory 64MiB": "k2",
	} {
		succeed(t, "lsa "+input+" --model m.lowrank")
		equal(t, input, hitIDs(t, succeed(t, "search m.lowrank --json", "sailing ship"))[0], want)
	}
}

func TestSearchAnswersEveryLine(t *testing.T) {
	inFolder(t)
	succeed(t, "lsa corpus.txt --model m.lowrank")
	r := execute(t, "warm\r\nxylophone\ndeep", "search m.lowrank -n 1 --json")
	var answers []string
	for line := range strings.Lines(r.stdout) {
		answers = append(answers, fmt.Sprint(decode(t, line)["query"], " ", hitIDs(t, line)))
	}
	equal(t, "status", r.status, exitDone)
	equal(t, "answers", strings.Join(answers, "; "), "warm [5]; xylophone []; deep [6]")
	equal(t, "the notice names the line", strings.Contains(r.stderr, "line 2"), true)
	equal(t, "notices under --quiet", execute(t, "xylophone\n", "search m.lowrank --quiet").stderr, "")
}

func TestTransformMatchesColumnsByName(t *testing.T) {
	inFolder(t)
	succeed(t, "pca table.csv --id name --label kind --standardize -o scores.csv --model m.lowrank")
	want := strings.Split(strings.Split(read(t, "scores.csv"), "\n")[1], ",")[1:4]
	r := execute(t, "c,extra,a,b\n3,9,1,2\n", "transform m.lowrank - -o new.csv")
	equal(t, "status", r.status, exitDone)
	write(t, "want.csv", strings.Join(want, ",")+"\n")
	near(t, "scores", load(t, "new.csv"), load(t, "want.csv"), 1e-12)
}

func TestInverseRestoresTheInput(t *testing.T) {
	inFolder(t)
	succeed(t, "pca table.csv --id name --label kind --standardize --whiten -o scores.csv --model m.lowrank")
	equal(t, "header", firstLine(succeed(t, "inverse m.lowrank scores.csv --id name --label kind")), "name,a,b,c,kind")
	succeed(t, "inverse m.lowrank scores.csv -o back.npy")
	near(t, "rows", load(t, "back.npy"), []float64{1, 2, 3, 2, 1, 5, 4, 4, 1}, 1e-12)

	m, err := loadModel[float64](t.Context(), "m.lowrank", decodeSteps[float64])
	if err != nil {
		t.Fatal(err)
	}
	succeed(t, "transform m.lowrank table.csv -o scores.npy")
	save(t, "blocks.npy", restored[float64]{m, matrix.Chunks(rowsOf(load(t, "scores.npy"), 3), 2)})
	near(t, "rows restored in blocks", load(t, "blocks.npy"), load(t, "back.npy"), 1e-12)
}

func TestRecommendPredictsEmptyCells(t *testing.T) {
	inFolder(t)
	succeed(t, "nmf ratings.csv --id user -k 1 --missing empty --model m.lowrank")
	var picks []string
	for line := range strings.Lines(succeed(t, "recommend m.lowrank ratings.csv --id user")) {
		cells := strings.Split(strings.TrimSpace(line), ",")
		picks = append(picks, cells[0]+" "+cells[2])
	}
	equal(t, "picks", strings.Join(picks, "; "), "user column; ann one; di three")
	succeed(t, "recommend m.lowrank ratings.csv --id user -o predictions.npy")
	near(t, "1 and 12 within the range seen", load(t, "predictions.npy"), []float64{2, 9}, 1e-3)
}

func TestDistancesAndNeighbors(t *testing.T) {
	inFolder(t)
	write(t, "x.csv", "0,0\n3,4\n6,8\n0,1\n")
	write(t, "y.csv", "3,3\n")
	write(t, "named.csv", "place,north,east\nhome,0,0\nshop,3,4\n")
	write(t, "swapped.csv", "place,east,north\npark,4,3\n")
	for line, want := range map[string]string{
		"distances y.csv x.csv --metric manhattan":                    "6,1,8,5\n",
		"distances y.csv x.csv --kernel linear":                       "0,21,42,3\n",
		"distances named.csv --id place":                              "place,home,shop\nhome,0,5\nshop,5,0\n",
		"distances named.csv swapped.csv --id place":                  "place,park\nhome,5\nshop,0\n",
		"neighbors x.csv -n 1":                                        "3\n3\n1\n0\n",
		"neighbors x.csv y.csv":                                       "1,3,0,2\n",
		"neighbors x.csv --radius 1":                                  "0,3\n3,0\n",
		"neighbors x.csv y.csv -n 2 --metric chebyshev --distances -": "1,3\n",
	} {
		equal(t, line, succeed(t, line), want)
	}
	for _, line := range []string{"distances x.csv -o d.npy --plot d.svg", "neighbors x.csv -o n.npy"} {
		near(t, line, summary(t, line).numbers("n_samples"), []float64{4}, 0)
	}
}

// The counts are those of scikit-learn's pipelines on the same split.
func TestEvaluateScoresEachMethod(t *testing.T) {
	inFolder(t)
	correct := map[any]any{}
	results, _ := summary(t, "evaluate @wine -k 2 --plot accuracy.svg")["results"].([]any)
	for _, result := range results {
		row, _ := result.(map[string]any)
		correct[row["method"]] = row["correct"]
	}
	equal(t, "methods", len(correct), 8)
	for method, want := range map[string]float64{"pca": 50, "svd": 50, "lda": 54, "kpca": 53} {
		equal(t, method, correct[method], any(want))
	}
	write(t, "reviews.csv", "review,mood\n"+strings.Repeat("a fine warm film,good\na dull cold film,bad\n", 5))
	equal(t, "text is classified", strings.Contains(succeed(t, "evaluate reviews.csv --text review --label mood"), "100.00%"), true)
}

func TestInfoVersionAndCompletion(t *testing.T) {
	info := summary(t, "info --threads 1")
	equal(t, "threads", info["threads"], any(1.0))
	equal(t, "the backend is known", info["backend"] == "openblas" || info["backend"] == "gonum", true)
	equal(t, "--version", succeed(t, "--version"), fmt.Sprintln("lowrank version", info["version"]))
	equal(t, "completions", strings.HasPrefix(succeed(t, "__complete lda x --solver", ""), "auto\nsvd\neigen\n"), true)
	equal(t, "a script for bash", strings.Contains(succeed(t, "completion bash"), "complete "), true)
}

// Every name in a list of choices must be one that the library knows.
func TestEveryChoiceParses(t *testing.T) {
	for _, cmd := range new(session).root().Commands() {
		cmd.Flags().VisitAll(func(f *pflag.Flag) {
			complete, ok := cmd.GetFlagCompletionFunc(f.Name)
			if !ok {
				return
			}
			choices, _ := complete(cmd, nil, "")
			for _, choice := range choices {
				if err := f.Value.Set(choice); err != nil {
					t.Errorf("%s --%s %s: %v", cmd.Name(), f.Name, choice, err)
				}
			}
		})
	}
}

func TestManualNamesEveryCommandAndFlag(t *testing.T) {
	manual := read(t, "../../docs/cli.md")
	for _, cmd := range new(session).root().Commands() {
		equal(t, "the manual has "+cmd.Name(), strings.Contains(manual, "`"+cmd.Name()), true)
		cmd.Flags().VisitAll(func(f *pflag.Flag) {
			equal(t, "the manual has --"+f.Name, strings.Contains(manual, "--"+f.Name), true)
		})
	}
}

func TestTermsNamedLikeIDsAndLabelsReadBack(t *testing.T) {
	inFolder(t)
	write(t, "notes.csv", "id,text,label\nn1,the id of a label,u\nn2,an index of the zoo,v\nn3,a zoo,u\nn4,the zoo label,v\n")
	write(t, "notes.txt", "the id of a label\nan index of the zoo\na zoo\nthe zoo label\n")
	for input, flags := range map[string]string{"notes.txt": "", "notes.csv --id id --label label": " --label label"} {
		succeed(t, "tfidf "+input+" -o weights.csv")
		columns := summary(t, "svd weights.csv --model m.lowrank -o fitted.csv"+flags)["columns"]
		equal(t, input, fmt.Sprint(columns), "[an id index label of the zoo]")
		succeed(t, "transform m.lowrank weights.csv -o first.csv"+flags)
		first, _, _ := strings.Cut(read(t, "first.csv"), "\n")
		equal(t, input, strings.HasPrefix(read(t, "fitted.csv"), first+"\n"), true)
	}
}

func TestAPackageLoadsWhatTheCommandSaved(t *testing.T) {
	inFolder(t)
	if out := succeed(t, "pca table.csv --id name --label kind -k 2 --model m.lowrank"); !strings.Contains(out, "a, b, c\n") {
		t.Errorf("the summary does not name the columns: %s", out)
	}
	m, err := pca.Load[float64]("m.lowrank")
	if err != nil {
		t.Fatal(err)
	}
	equal(t, "the mean of a", fmt.Sprintf("%.3f", m.Mean()[0]), "1.833")
	succeed(t, "pca bare.csv --standardize --model m.lowrank")
	if _, err = pca.Load[float64]("m.lowrank"); !strings.Contains(fmt.Sprint(err), "engine.LoadPipeline") {
		t.Errorf("got %v, want the call that reads a pipeline", err)
	}
}
