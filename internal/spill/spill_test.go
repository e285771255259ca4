package spill_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"strings"
	"testing"

	"github.com/lowrank-go/lowrank/internal/spill"
	"github.com/lowrank-go/lowrank/matrix"
	"github.com/lowrank-go/lowrank/sparse"
)

func TestMatrixGivesBackItsBlocksOnEveryPass(t *testing.T) {
	want := matrix.New[float32](9, 3)
	for i := range 9 {
		want.Set(i, i%3, float32(i))
	}
	dir := t.TempDir()
	m, err := spill.NewMatrix[float32](dir, 3)
	if err != nil {
		t.Fatal(err)
	}
	csr := sparse.FromDense(want)
	for _, block := range []matrix.Matrix[float32]{csr.RowRange(0, 1), want.RowRange(1, 4), csr.RowRange(4, 9)} {
		if err := m.Append(t.Context(), block); err != nil {
			t.Fatal(err)
		}
	}
	if left, _ := os.ReadDir(dir); len(left) > 0 && runtime.GOOS != "windows" {
		t.Errorf("a kill would leave %v", left)
	}
	for range 2 {
		if got, err := matrix.Collect(t.Context(), m); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("got %v, %v", got, err)
		}
	}
	if err := m.Close(); err != nil {
		t.Error(err)
	}
}

func TestRecordsStopWhenCancelled(t *testing.T) {
	records, err := spill.NewRecords(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	for _, text := range []string{"", "bc", "d"} {
		if err := records.Append([]byte(text), []byte(text)); err != nil {
			t.Fatal(err)
		}
	}
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	var got []string
	err = records.Each(ctx, func(i int, record []byte) error {
		if got = append(got, string(record)); i == 1 {
			cancel()
		}
		return nil
	})
	if !errors.Is(err, context.Canceled) || !reflect.DeepEqual(got, []string{"", "bcbc"}) {
		t.Errorf("got %q, %v", got, err)
	}
	if err := records.Close(); err != nil {
		t.Error(err)
	}
}

func TestUnusableFolderIsNamed(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "absent")
	if _, err := spill.Create(dir); err == nil || !strings.Contains(err.Error(), dir) {
		t.Errorf("got %v", err)
	}
}
