package lowrank_test

import (
	"go/ast"
	"go/doc"
	"go/parser"
	"go/token"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// These hold only tests.
var withoutExample = []string{"conformance", "soak"}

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

func TestPublicSignaturesNameNoInternalType(t *testing.T) {
	for pkg := range list(t, "Imports") {
		folder := strings.TrimPrefix(pkg, module)
		if slices.Contains(strings.Split(folder, "/"), "internal") || layerOf(t, pkg) == len(layers)-1 {
			continue
		}
		names, err := filepath.Glob(filepath.Join(folder, "*.go"))
		if err != nil {
			t.Fatal(err)
		}
		for _, name := range slices.DeleteFunc(names, func(name string) bool { return strings.HasSuffix(name, "_test.go") }) {
			for _, mention := range internalMentions(t, name) {
				t.Errorf("%s exports a declaration with %s", name, mention)
			}
		}
	}
}

// internalMentions returns the types of internal packages that a file's exported declarations name.
func internalMentions(t *testing.T, name string) (mentions []string) {
	t.Helper()
	file, err := parser.ParseFile(token.NewFileSet(), name, nil, 0)
	if err != nil {
		t.Fatal(err)
	}
	internal := map[string]bool{}
	for _, spec := range file.Imports {
		internal[path.Base(strings.Trim(spec.Path.Value, `"`))] = strings.Contains(spec.Path.Value, "/internal/")
	}
	ast.FileExports(file)
	var visit func(ast.Node) bool
	visit = func(node ast.Node) bool {
		switch node := node.(type) {
		case *ast.FuncDecl:
			if node.Recv == nil || exportedReceiver(node.Recv) {
				ast.Inspect(node.Type, visit)
			}
			return false
		case *ast.ValueSpec:
			return node.Type != nil
		case *ast.SelectorExpr:
			if owner, ok := node.X.(*ast.Ident); ok && internal[owner.Name] {
				mentions = append(mentions, owner.Name+"."+node.Sel.Name)
			}
		}
		return true
	}
	ast.Inspect(file, visit)
	return mentions
}

func exportedReceiver(receiver *ast.FieldList) bool {
	for node := range ast.Preorder(receiver.List[0].Type) {
		if name, ok := node.(*ast.Ident); ok {
			return name.IsExported()
		}
	}
	return false
}
