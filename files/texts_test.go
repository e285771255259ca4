package files_test

import (
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/lowrank-go/lowrank/files"
	"github.com/lowrank-go/lowrank/matrix"
)

func TestTexts(t *testing.T) {
	for _, c := range []struct {
		name, content string
		opts          files.Options
		texts, ids    string
	}{
		{name: "a.txt", content: "\uFEFFone, two\r\n\r\nthree", texts: "one, two||three"},
		{name: "a.txt", content: "one\rtwo\r", texts: "one|two"},
		{name: "a.txt", content: "10 3:16\n", texts: "10 3:16"},
		{name: "a.txt", content: "\xfe\xff\x00a\x00\n\x82\x39", texts: "a|船"},
		{name: "a.txt", content: "caf\xe9\n", opts: files.Options{Encoding: "cp1252"}, texts: "café"},
		{name: "a.txt", content: "caf\xe9\n", opts: files.Options{Encoding: "utf-8"}, texts: "caf\uFFFD"},
		{name: "a.JSONL", content: "{\"text\":\"caf\\u00e9\\n\"}\r\n \n{\"n\":[{\"text\":1}],\"Text\":null}\n\"bare\"", texts: "café\n||bare", ids: "1|3|4"},
		{name: "a", content: `{"id":12345678901234567890,"body":"x"}`, opts: files.Options{ID: "id"}, texts: "x", ids: "12345678901234567890"},
		{name: "a.csv", content: "id,text\n7,\"a,\n\"\"b\"\"\"\n8,\n9,c; d\n", texts: "a,\n\"b\"||c; d", ids: "7|8|9"},
		{name: "a.csv", content: "key;body;stars\nk1;good, cheap;5\nk2;bad;1\n", opts: files.Options{ID: "key"}, texts: "good, cheap|bad", ids: "k1|k2"},
		{name: "a.csv", content: "review\nfine; ok\nbad; no\nso; so\n", texts: "fine; ok|bad; no|so; so", ids: "2|3|4"},
		{name: "a.csv", content: ",text\n0,the cat\n1,a dog\n", texts: "the cat|a dog", ids: "0|1"},
		{name: "a.csv", content: ",body\n7,the cat\n3,a dog\n", texts: "the cat|a dog", ids: "7|3"},
		{name: "a.tsv", content: "ham\t\"Hi\" she said, 5\" tall\nspam\twin\n", opts: files.Options{Text: "2"}, texts: "\"Hi\" she said, 5\" tall|win", ids: "1|2"},
		{name: "a.csv", content: "id,text\n7,a\n9,b\n", opts: files.Options{ID: files.None}, texts: "a|b", ids: "2|3"},
		{name: "a.csv", content: "user_id,text\n7,a\n7,b\n", texts: "a|b", ids: "2|3"},
		{name: "a.csv", content: "text\na cat\n\"\"\na dog\n", texts: "a cat||a dog", ids: "2|3|4"},
		{name: "a.csv", content: "the cat sat on a mat\nthe dog ran\n", texts: "the cat sat on a mat|the dog ran", ids: "1|2"},
		{name: "a.csv", content: "title,body\nx,y\n", opts: files.Options{Text: "title,body"}, texts: "x\ny", ids: "2"},
		{name: "a.csv", content: "id,text\n1,\"one\ntwo, three\"\n", texts: "one\ntwo, three", ids: "1"},
		{name: "a.tsv", content: "id\ttext\n1\t\"a\n2\tb\"\n", opts: files.Options{Quotes: files.No}, texts: "\"a|b\"", ids: "1|2"},
		{name: "a.tsv", content: "id\ttext\n1\t\"a\n2\tb\"\n", opts: files.Options{Quotes: files.Yes}, texts: "a\n2\tb", ids: "1"},
		{name: "a.jsonl", content: `{"text":"x","id":"b"}` + "\n" + `{"id":5,"text":"y"}`, texts: "x|y", ids: "b|5"},
		{name: "a.jsonl", content: `{"_id":"b","title":"t","body":"x"}` + "\n" + `{"_id":"c","body":"y"}`, opts: files.Options{Text: "title,body"}, texts: "t\nx|\ny", ids: "b|c"},
		{name: "a.jsonl", content: `{"text":"x","y":null}` + "\n" + `{"text":"y","y":1}`, opts: files.Options{Label: "y", DropIncomplete: true}, texts: "y", ids: "2"},
		{name: "a", content: "title,body\nx,y\n", opts: files.Options{Text: "body", ID: "title"}, texts: "y", ids: "x"},
	} {
		path := create(t, c.name, c.content)
		got, err := files.ReadTexts(t.Context(), open(t, path, c.opts))
		if err != nil || strings.Join(got.Texts, "|") != c.texts || strings.Join(got.IDs, "|") != c.ids {
			t.Errorf("%q: got %q, %v", c.content, got, err)
			continue
		}
		var texts, ids []string
		for document, err := range files.Documents(t.Context(), open(t, path, c.opts)) {
			must(t, err)
			if texts = append(texts, document.Text); document.ID != "" {
				ids = append(ids, document.ID)
			}
		}
		if !slices.Equal(texts, got.Texts) || !slices.Equal(ids, got.IDs) {
			t.Errorf("%q one by one: got %q and %q", c.content, texts, ids)
		}
	}
}

func TestBadTexts(t *testing.T) {
	for _, c := range []struct{ name, content, says string }{
		{"a.txt", "", "empty"},
		{"a.txt", "fine\ncaf\xe9\n", "line 2: the text is not UTF-8"},
		{"a.jsonl", "{\"text\":\"a\"}\n{\"text\":\"b\",}\n", "line 2"},
		{"a.jsonl", `{"a":"x","b":"y"}`, `"a", "b" with Text`},
		{"a.jsonl", `{"text":["x"]}`, "want a string"},
		{"a.json", "[\n{}\n]", `no field "text"`},
		{"a.jsonl", `{"text":"a"}{"text":"b"}`, "follows it"},
		{"a.jsonl", `{"text":"a"`, "ends inside"},
		{"a.jsonl", "{\"id\":1,\"text\":\"a\"}\n{\"text\":\"b\"}\n", `line 2: there is no field "id"`},
		{"a.csv", "the cat sat\nthe dog ran\n", "Header no"},
		{"a.csv", "id,text\nd1,\"wait, he said\nd2,cranes\nd3,now\"\n", "Quotes no"},
		{"a.tsv", fixture(t, "tables/stray-quotes.tsv"), "lines 3 to 6 are one row"},
		{"a.csv", "a,b\nx,y\n", "Text"},
		{"a.npy", fixture(t, "plain-f8.npy"), "a matrix"},
	} {
		_, err := files.ReadTexts(t.Context(), open(t, create(t, c.name, c.content), files.Options{}))
		says(t, err, c.name, c.says)
	}
}

func TestLongLinesAndAnEarlyBreak(t *testing.T) {
	long := strings.Repeat("word ", 200_000)
	for document, err := range files.Documents(t.Context(), open(t, "-", piped(long+"\n"+long, files.Options{}))) {
		if must(t, err); document.Text != long {
			t.Errorf("the line has %d bytes", len(document.Text))
		}
		break
	}
}

func TestFolder(t *testing.T) {
	root := t.TempDir()
	for name, content := range map[string]string{
		"b.md": "bee", "a/x.md": "\xff\xfex\x00", "a/deep/y.txt": "caf\xe9", "empty.txt": "",
		"z.gz": written(t, "z.gz", matrix.New[float64](1, 1), files.Names{}), ".git/z.md": "hidden", "logo.png": "\x89PNG\x00\x00",
	} {
		must(t, os.MkdirAll(filepath.Dir(filepath.Join(root, name)), 0o700))
		must(t, os.WriteFile(filepath.Join(root, name), []byte(content), 0o600))
	}
	in := open(t, root, files.Options{})
	all, err := files.ReadTexts(t.Context(), in)
	must(t, err)
	if !slices.Equal(all.Texts, []string{"caf\uFFFD", "x", "bee", "", "0\n"}) || len(in.Notices()) != 2 {
		t.Errorf("got %q and the notices %q", all, in.Notices())
	}
	for glob, want := range map[string]string{"*.md": "a/x.md b.md", "a/*": "a/x.md", "a/**/*.txt": "a/deep/y.txt", "a/**": "a/deep/y.txt a/x.md"} {
		if got, err := files.ReadTexts(t.Context(), open(t, root, files.Options{Glob: glob})); err != nil || strings.Join(got.IDs, " ") != want {
			t.Errorf("%s: got %q, %v", glob, got, err)
		}
	}
	_, err = files.ReadTexts(t.Context(), open(t, root, files.Options{Glob: "*.rst"}))
	says(t, err, "no file", "*.rst")
}

func TestTextsPastTheLimitAreStreamedFromTheStart(t *testing.T) {
	content := "first\n" + strings.Repeat("some more words\n", 50_000)
	corpus, documents, err := files.StreamTexts(t.Context(), open(t, "-", piped(content, files.Options{})), 1<<19)
	if corpus != nil || err != nil {
		t.Fatalf("got a corpus, or %v", err)
	}
	var got strings.Builder
	for document, err := range documents {
		must(t, err)
		got.WriteString(document.Text + "\n")
	}
	if got.String() != content {
		t.Errorf("got %d bytes, want %d", got.Len(), len(content))
	}
	for _, err = range documents {
		break
	}
	says(t, err, "already")
}

func TestNumbersAreToldFromProse(t *testing.T) {
	for content, want := range map[string]bool{"a b\n1 2\n": true, "\xff\xfe1\x00 \x002\x00": true, "in 1910\nthe 3 ships\n": false} {
		if got := open(t, "-", piped(content, files.Options{})).LooksNumeric(); got != want {
			t.Errorf("%q: got %v", content, got)
		}
	}
}

func TestRecordsCarryTheirFields(t *testing.T) {
	for name, content := range map[string]string{
		"a.csv":   "id,Topic,tags,text\nx,sea,a,ship\ny,,,cat\n",
		"a.jsonl": `{"id":"x","Topic":"sea","tags":["a",null],"text":"ship"}` + "\n" + `{"id":"y","tags":null,"text":"cat"}`,
	} {
		path := create(t, name, content)
		in := open(t, path, files.Options{Fields: []string{"topic", "tags"}})
		var got []files.Record
		for record, err := range files.Records(t.Context(), in) {
			must(t, err)
			got = append(got, record)
		}
		want := []files.Record{{ID: "x", Text: "ship", Fields: map[string][]string{"topic": {"sea"}, "tags": {"a"}}}, {ID: "y", Text: "cat", Fields: map[string][]string{}}}
		if !reflect.DeepEqual(got, want) || in.IDColumn() != "id" {
			t.Errorf("%s: got %q, named by %q", name, got, in.IDColumn())
		}
		_, err := files.ReadTexts(t.Context(), open(t, path, files.Options{Fields: []string{"year"}}))
		says(t, err, `Fields "year"`)
	}
}
