package main

import (
	"cmp"
	"math"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/lowrank-go/lowrank/chart"
)

// expected reads scikit-learn's values for each walkthrough, as lines like those that it prints.
func expected() map[string][]string {
	lines, name := map[string][]string{}, ""
	for line := range strings.Lines(string(must(os.ReadFile("testdata/scikit-learn.txt")))) {
		if heading, ok := strings.CutPrefix(line, "# "); ok {
			name = strings.TrimSpace(heading)
		} else if line = strings.TrimSpace(line); line != "" && name != "" {
			lines[name] = append(lines[name], line)
		}
	}
	return lines
}

// agrees compares two lists of numbers. The wanted one may end in "±tolerance".
func agrees(got, want string) bool {
	want, tolerance, _ := strings.Cut(want, "±")
	limit, gotFields, wantFields := must(strconv.ParseFloat(cmp.Or(tolerance, "1e-9"), 64)), strings.Fields(got), strings.Fields(want)
	if len(gotFields) != len(wantFields) {
		return false
	}
	for i := range wantFields {
		g, w := must(strconv.ParseFloat(gotFields[i], 64)), must(strconv.ParseFloat(wantFields[i], 64))
		if !(math.Abs(g-w) <= limit*max(1, math.Abs(w))) {
			return false
		}
	}
	return true
}

func TestWalkthroughsGiveScikitLearnsValues(t *testing.T) {
	all := expected()
	for _, w := range walkthroughs {
		t.Run(w.name, func(t *testing.T) {
			if _, err := os.Stat(dictionaryPath); err != nil && (w.name == "text-projection" || w.name == "topics") {
				t.Skip("install dict-foldoc: ", err)
			}
			if _, err := os.Stat(embeddingsPath()); err != nil && w.name == "embeddings" {
				t.Skip("the benchmark makes the embeddings: ", err)
			}
			if len(all[w.name]) == 0 {
				t.Fatal("nothing is expected")
			}
			t.Parallel()
			var out strings.Builder
			folder := t.TempDir()
			w.run(t.Context(), report{&out, folder, "png", chart.Config{DPI: 36}})
			printed := map[string]string{}
			for line := range strings.Lines(out.String()) {
				name, values, _ := strings.Cut(line, ": ")
				printed[name] = values
			}
			for _, line := range all[w.name] {
				name, want, _ := strings.Cut(line, ": ")
				if name != "figures" && !agrees(printed[name], want) {
					t.Errorf("%s:\n got %swant %s", name, printed[name], want)
				}
				for figure := range strings.FieldsSeq(want) {
					if _, err := os.Stat(filepath.Join(folder, figure+".png")); name == "figures" && err != nil {
						t.Error(err)
					}
				}
			}
		})
	}
}
