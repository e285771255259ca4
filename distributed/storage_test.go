//go:build unix

package distributed

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/lowrank-go/lowrank/engine/tsvd"
	"github.com/lowrank-go/lowrank/internal/testkit"
)

func TestSaveKeepsPermissionsAndLinks(t *testing.T) {
	folder := t.TempDir()
	link, target := filepath.Join(folder, "link"), filepath.Join(folder, "target")
	ok(t, os.WriteFile(target, []byte("old"), 0o600))
	ok(t, os.Symlink("target", link))
	ok(t, Save(t.Context(), link, testkit.Must(tsvd.Fit(t.Context(), testkit.B(6, 4), tsvd.Config{}))))
	if mode := testkit.Must(os.Stat(target)).Mode(); mode != 0o600 || testkit.Must(os.Readlink(link)) != "target" {
		t.Errorf("the model has mode %v, or its link is gone", mode)
	}
	_, err := tsvd.Load[float64](target)
	ok(t, err)
}
