package lowrank_test

import (
	"go/doc"
	"go/parser"
	"go/token"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// conformance holds only tests.
var withoutExample = []string{"conformance"}

func TestPublicPackagesHaveACommentAndAnExample(t *testing.T) {
	output, err := exec.CommandContext(t.Context(), "go", "list", "-f", "{{.Name}} {{.ImportPath}} {{.Doc}}", "./...").Output()
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(output)) {
		words := strings.SplitN(line, " ", 3)
		folder, below := strings.CutPrefix(words[1], module)
		if !below || words[0] == "main" || slices.Contains(strings.Split(folder, "/"), "internal") {
			continue
		}
		if !strings.HasPrefix(words[2], "Package "+words[0]+" ") {
			t.Errorf("%s has no package comment", folder)
		}
		if !slices.Contains(withoutExample, folder) && !hasCheckedExample(t, folder) {
			t.Errorf("%s has no Example with an Output", folder)
		}
	}
}

func hasCheckedExample(t *testing.T, folder string) bool {
	t.Helper()
	paths, err := filepath.Glob(filepath.Join(folder, "*_test.go"))
	if err != nil {
		t.Fatal(err)
	}
	return slices.ContainsFunc(paths, func(path string) bool {
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.ParseComments)
		if err != nil {
			t.Fatal(err)
		}
		return slices.ContainsFunc(doc.Examples(file), func(e *doc.Example) bool { return e.Output != "" })
	})
}
