package lowrank_test

import (
	"os"
	"os/exec"
	"path"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/lowrank-go/lowrank/"

// layers lists the folders from the bottom up. A package belongs to the longest
// folder that holds it, and may import its own layer and those below.
var layers = [][]string{
	{"internal/backend", "internal/memory", "internal/openblas", "internal/parallel", "internal/simd", "internal/spmm", "internal/vec", "nprand", "work"},
	{"matrix"},
	{"internal/linalg", "sparse"},
	{"engine/solver", "internal"},
	{"files", "lanczos", "native", "pairwise", "randomized", "text"},
	{"engine"},
	{"chart", "datasets"},
	{"bench", "cmd", "conformance", "examples", "soak"},
}

func layerOf(t *testing.T, pkg string) int {
	t.Helper()
	for folder := strings.TrimPrefix(pkg, module); folder != "."; folder = path.Dir(folder) {
		if layer := slices.IndexFunc(layers, func(folders []string) bool { return slices.Contains(folders, folder) }); layer >= 0 {
			return layer
		}
	}
	t.Fatalf("%s is in no layer", pkg)
	return 0
}

// list maps each package below the root to a list field of "go list", merged over both builds.
func list(t *testing.T, field string) map[string][]string {
	t.Helper()
	if packages, ok := listed[field]; ok {
		return packages
	}
	packages := map[string][]string{}
	for _, tags := range []string{"", "openblas"} {
		cmd := exec.CommandContext(t.Context(), "go", "list", "-tags", tags, "-f", `{{.ImportPath}} {{join .`+field+` " "}}`, "./...")
		cmd.Stderr = os.Stderr
		output, err := cmd.Output()
		if err != nil {
			t.Fatal(err)
		}
		for line := range strings.Lines(string(output)) {
			if words := strings.Fields(line); strings.HasPrefix(words[0], module) {
				packages[words[0]] = slices.Compact(slices.Sorted(slices.Values(append(packages[words[0]], words[1:]...))))
			}
		}
	}
	if len(packages[module+"matrix"]) == 0 {
		t.Fatalf("go list gave no %s for package matrix", field)
	}
	listed[field] = packages
	return packages
}

var listed = map[string]map[string][]string{}

func TestImportsGoDownward(t *testing.T) {
	for pkg, imports := range list(t, "Imports") {
		layer := layerOf(t, pkg)
		for _, imported := range imports {
			if strings.HasPrefix(imported, module) && layerOf(t, imported) > layer {
				t.Errorf("%s imports %s, which is above it", pkg, imported)
			}
		}
	}
}

func TestModelsImportNoKernel(t *testing.T) {
	for pkg, imports := range list(t, "Imports") {
		for _, kernels := range []string{"internal/simd", "internal/openblas"} {
			if strings.HasPrefix(pkg, module+"engine") && slices.Contains(imports, module+kernels) {
				t.Errorf("%s imports %s", pkg, kernels)
			}
		}
	}
}

func TestModelsLinkNoTableFormat(t *testing.T) {
	for pkg, deps := range list(t, "Deps") {
		for _, dep := range deps {
			if strings.HasPrefix(pkg, module+"engine") && (strings.Contains(dep, "parquet") || strings.Contains(dep, "excelize")) {
				t.Errorf("%s depends on %s", pkg, dep)
			}
		}
	}
}

func TestLibraryHasNoProgramDependencies(t *testing.T) {
	unwanted := []string{"github.com/spf13/", "github.com/schollz/progressbar", "gonum.org/v1/plot", "github.com/apache/beam"}
	for pkg, deps := range list(t, "Deps") {
		if pkg == module+"chart" || layerOf(t, pkg) == len(layers)-1 {
			continue
		}
		for _, prefix := range unwanted {
			if slices.ContainsFunc(deps, func(dep string) bool { return strings.HasPrefix(dep, prefix) }) {
				t.Errorf("%s depends on %s", pkg, prefix)
			}
		}
	}
}

// "go install" refuses a module that replaces another.
func TestModuleReplacesNothing(t *testing.T) {
	text, err := os.ReadFile("go.mod")
	if err != nil {
		t.Fatal(err)
	}
	if strings.Contains(string(text), "=>") {
		t.Error("go.mod has a replace directive")
	}
}
