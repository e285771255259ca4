package main

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/lowrank-go/lowrank/internal/testkit"
)

const recordsJSONL = `{"key":"a","title":"Ships","body":"the ship sails the sea","topic":"sea","tags":["old","wet"]}
{"key":"b","title":"Bread","body":"warm bread and butter","topic":"food"}
{"key":"c","title":"Galley","body":"bread on a sailing ship","topic":"food","tags":["wet"]}
{"key":"d","title":"Hamlet","body":"to be or not to be","topic":"play"}
`

func found(t *testing.T, line string, query ...string) string {
	t.Helper()
	return strings.Join(hitIDs(t, succeed(t, "search m.lowrank --json "+line, query...)), " ")
}

func withIndex(t *testing.T) {
	t.Helper()
	inFolder(t)
	write(t, "records.jsonl", recordsJSONL)
	equal(t, "documents", summary(t, "index records.jsonl --id key --text title,body --fields topic,tags --model m.lowrank")["n_samples"], any(4.0))
}

func TestIndexIsSearched(t *testing.T) {
	withIndex(t)
	for line, want := range map[string]string{
		"ships":                    "a c",
		"ships --offset 1":         "c",
		"ships --where topic=food": "c",
		"bread --where tags=wet":   "c",
		"bread --where topic=none": "",
		"ship --where tags=wet --where topic=sea --where topic=play": "a",
		"not":      "d",
		"--like b": "c",
	} {
		equal(t, line, found(t, "--rank terms "+line), want)
	}
	equal(t, "hybrid", found(t, "-n 1 galley"), "c")
	equal(t, "unknown words", fmt.Sprint(decode(t, succeed(t, "search m.lowrank --json", "the Ship xylophone"))["unknown"]), "[xylophone]")
	equal(t, "inspected", summary(t, "inspect m.lowrank")["kind"], any("index"))
	equal(t, "related words", len(summary(t, "related m.lowrank ship -n 2")["terms"].([]any)), 2)
}

func TestLSAModelAnswersAsAnIndex(t *testing.T) {
	inFolder(t)
	succeed(t, "lsa corpus.txt --model m.lowrank")
	equal(t, "like", found(t, "--like 2 -n 1"), "5")
	equal(t, "second page", found(t, "butter -n 1 --offset 1"), strings.Fields(found(t, "butter"))[1])
	equal(t, "related", strings.Fields(succeed(t, "related m.lowrank bread -n 1"))[1], "butter")
}

func TestUpdateReadsAsIndexDid(t *testing.T) {
	withIndex(t)
	write(t, "new.jsonl", `{"key":"a","title":"Zebra","body":"stripes"}`+"\n"+`{"key":"e","title":"","body":"a ship","topic":"sea"}`+"\n")
	o := summary(t, "update m.lowrank new.jsonl --delete c")
	equal(t, "changes", fmt.Sprint(o["added"], o["replaced"], o["deleted"], o["drift"].(float64) > 0), "1 1 1 true")
	equal(t, "new word", found(t, "zebras -n 1"), "a")
	equal(t, "ships", found(t, "ship --rank terms --where topic=sea --where topic=food"), "e")
	equal(t, "drift after a refit", summary(t, "update m.lowrank --refit")["drift"], any(0.0))

	// Lines have no names, so they are added after the others.
	succeed(t, "index corpus.txt --model m.lowrank")
	write(t, "more.txt", "a zebra\n")
	succeed(t, "update m.lowrank more.txt --delete 6")
	equal(t, "added line", found(t, "zebra -n 1"), "7")
}

func TestFailedUpdateLeavesTheIndex(t *testing.T) {
	withIndex(t)
	whole := read(t, "m.lowrank")
	write(t, "cut.lowrank", whole[:len(whole)/2])
	write(t, "twice.jsonl", recordsJSONL+recordsJSONL)
	succeed(t, "lsa corpus.txt --model lsa.lowrank")
	succeed(t, "index corpus.txt --model empty.lowrank")
	succeed(t, "update empty.lowrank --delete 1,2,3,4,5,6")
	testkit.Must(0, os.Mkdir("notes", 0o750))
	write(t, "notes/a.md", "a ship")
	succeed(t, "index notes --model notes.lowrank")
	before := listFolder(t)
	for _, c := range []struct {
		status     int
		line, want string
	}{
		{1, "update m.lowrank --delete a,z", `m.lowrank: no document has the id "z"`},
		{1, "update m.lowrank twice.jsonl --delete a", `twice.jsonl: documents 1 and 5 both have the id "a"`},
		{1, "update m.lowrank --delete a,b,c,d --refit", "holds no documents"},
		{1, "update m.lowrank corpus.txt", `--id "key"`},
		{1, "update notes.lowrank notes/a.md", "give the folder"},
		{2, "update m.lowrank", "nothing to do"},
		{1, "update lsa.lowrank --refit", "not a search index"},
		{1, "update cut.lowrank --refit", "not a whole model file"},
		{1, "search empty.lowrank ship", "holds no documents"},
		{1, "search m.lowrank ship --where colour=red", `unknown field "colour": the index has topic, tags`},
		{1, "search m.lowrank --like z", `no document has the id "z"`},
		{1, "search m.lowrank xylophone", "knows no word"},
		{2, "search m.lowrank ship --like a", "in place of QUERY"},
		{1, "search lsa.lowrank ship --rank terms", "lowrank index"},
		{1, "related m.lowrank xylophone", "does not know the word"},
		{1, "transform m.lowrank corpus.txt", "search index"},
		{2, "index corpus.txt --language klingon --model m.lowrank", "english"},
		{1, "index records.jsonl --text body --fields colour --model m.lowrank", "colour"},
		{2, "index corpus.txt", "--model is missing"},
		{1, "lsa twice.jsonl --id key --text body", `both have the id "a"`},
	} {
		if r := execute(t, "", c.line); r.status != c.status || !strings.Contains(r.stderr, c.want) {
			t.Errorf("lowrank %s: status %d and %q, want %d and %q", c.line, r.status, r.stderr, c.status, c.want)
		}
	}
	equal(t, "the index is as it was", read(t, "m.lowrank") == whole, true)
	equal(t, "no file is left", slices.Equal(listFolder(t), before), true)
}

func TestUpdatesAtOnceLoseNothing(t *testing.T) {
	inFolder(t)
	succeed(t, "index corpus.txt --model m.lowrank")
	var updates sync.WaitGroup
	for i := range 8 {
		updates.Go(func() { equal(t, "status", execute(t, fmt.Sprint("zebra", i), "update m.lowrank -").status, exitDone) })
	}
	updates.Wait()
	equal(t, "documents", summary(t, "inspect m.lowrank")["n_samples"], any(14.0))
}
