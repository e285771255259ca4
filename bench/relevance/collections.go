package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/lowrank-go/lowrank/engine/search"
)

type collection struct {
	name, folder string
	documents    []search.Document
	queries      []query
	depth        int
}

type query struct {
	Text     string
	Relevant []string
}

func judgedCollections(root string) (all []collection) {
	for _, path := range must(filepath.Glob(filepath.Join(root, "*", "queries.jsonl"))) {
		folder := filepath.Dir(path)
		all = append(all, collection{filepath.Base(folder), folder, readLines[search.Document](filepath.Join(folder, "documents.jsonl")), readLines[query](path), depth})
	}
	if len(all) == 0 {
		must(0, errors.New("no folder in "+root+" has a queries.jsonl"))
	}
	return all
}

func readLines[V any](path string) (values []V) {
	for line := range strings.Lines(string(must(os.ReadFile(path)))) {
		var v V
		must(0, json.Unmarshal([]byte(line), &v))
		values = append(values, v)
	}
	return values
}

// knownItems asks for 2,000 of the documents by name. Any document of that name is a right answer.
func knownItems(title string, texts, names []string) collection {
	c, named := collection{name: title, depth: 10}, map[string][]string{}
	for i, text := range texts {
		c.documents = append(c.documents, search.Document{ID: strconv.Itoa(i + 1), Text: text})
		named[names[i]] = append(named[names[i]], c.documents[i].ID)
	}
	for _, i := range rand.New(rand.NewPCG(1, 2)).Perm(len(texts)) { //nolint:gosec // a seeded sample
		if names[i] != "" && len(c.queries) < 2000 {
			c.queries = append(c.queries, query{names[i], named[names[i]]})
		}
	}
	return c
}

// headwords reads the benchmark's copy of GCIDE, in which a backslash follows the headword.
func headwords() collection {
	cache := cmp.Or(os.Getenv("XDG_CACHE_HOME"), filepath.Join(os.Getenv("HOME"), ".cache"))
	entries := slices.Collect(strings.Lines(string(must(os.ReadFile(filepath.Join(cache, "lowrank", "data", "gcide.txt"))))))
	names := make([]string, len(entries))
	for i, entry := range entries {
		if name, _, found := strings.Cut(entry[:min(len(entry), 50)], ` \`); found {
			names[i] = name
		}
	}
	return knownItems("GCIDE by headword", entries, names)
}

// functions reads those of Go's standard library, each with its comment.
func functions(ctx context.Context) collection {
	var texts, names []string
	root := os.DirFS(filepath.Join(string(output(ctx, "go", "env", "GOROOT")), "src"))
	must(0, fs.WalkDir(root, ".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && slices.Contains([]string{"cmd", "testdata", "vendor"}, entry.Name()) {
			return fs.SkipDir
		}
		if err != nil || !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go") {
			return err
		}
		source := must(fs.ReadFile(root, path))
		file := must(parser.ParseFile(token.NewFileSet(), path, source, parser.ParseComments|parser.SkipObjectResolution))
		for _, declaration := range file.Decls {
			if f, ok := declaration.(*ast.FuncDecl); ok {
				texts, names = append(texts, f.Doc.Text()+string(source[f.Pos()-file.FileStart:f.End()-file.FileStart])), append(names, f.Name.Name)
			}
		}
		return nil
	}))
	return knownItems("Go's functions by name", texts, names)
}
