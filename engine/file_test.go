package engine_test

import (
	"archive/zip"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/lowrank-go/lowrank/engine"
	"github.com/lowrank-go/lowrank/files/archive"
	"github.com/lowrank-go/lowrank/internal/testkit"
	"github.com/lowrank-go/lowrank/internal/vec"
	"github.com/lowrank-go/lowrank/matrix"
)

var addFiles = flag.Bool("add-files", false, "write the files that testdata lacks")

func encode(t testing.TB, m engine.Model) []byte {
	t.Helper()
	var file bytes.Buffer
	if err := archive.Write(t.Context(), &file, m); err != nil {
		t.Fatal(err)
	}
	return file.Bytes()
}

func decode[T matrix.Float](ctx context.Context, file []byte) (engine.Model, error) {
	return archive.Read(ctx, bytes.NewReader(file), int64(len(file)), engine.Decode[T])
}

func survivesReload[T matrix.Float](t *testing.T, sub subject[T]) {
	m, path := sub.fitted(t), filepath.Join(t.TempDir(), "model")
	want, file := mustOutputs[T](t, m), encode(t, m)
	if err := os.WriteFile(path, file, 0o600); err != nil {
		t.Fatal(err)
	}
	if info, err := archive.Stat(path); err != nil || info != (archive.Info{Kind: m.Kind(), Float32: vec.Single[T]()}) {
		t.Errorf("the file says %+v; error %v", info, err)
	}
	loaded, err := engine.Load[T](path)
	if err != nil {
		t.Fatal(err)
	}
	testkit.Close(t, "reloaded", mustOutputs[T](t, loaded), want, 0, 0)
	if !bytes.Equal(encode(t, loaded), file) {
		t.Error("the reloaded model gives another file")
	}
	testkit.Close(t, "as float32", mustOutputs[float32](t, testkit.Must(engine.Load[float32](path))), want, 1e-3, 1e-3)
	testkit.Close(t, "as float64", mustOutputs[float64](t, testkit.Must(engine.Load[float64](path))), want, 1e-3, 1e-3)
}

// Files in testdata are never rewritten: every later release must load them.
func TestEarlierFilesStillLoad(t *testing.T) {
	for name, sub := range subjects[float64]() {
		stem := filepath.Join("testdata", fmt.Sprint("v", archive.Version), name)
		if len(testkit.Must(filepath.Glob("testdata/v*/"+name+".lowrank"))) > 0 {
			continue
		} else if !*addFiles {
			t.Errorf("testdata has no file of %s; run go test ./engine -add-files", name)
			continue
		}
		m := sub.fitted(t)
		want := append(testkit.Must(json.Marshal(mustOutputs[float64](t, m))), '\n')
		if err := errors.Join(os.MkdirAll(filepath.Dir(stem), 0o755), m.(interface{ Save(string) error }).Save(stem+".lowrank"), os.WriteFile(stem+".json", want, 0o644)); err != nil {
			t.Fatal(err)
		}
	}
	for _, path := range testkit.Must(filepath.Glob("testdata/v*/*.lowrank")) {
		t.Run(path, func(t *testing.T) {
			var want []float64
			m, err := engine.Load[float64](path)
			if err := errors.Join(err, json.Unmarshal(testkit.Must(os.ReadFile(strings.TrimSuffix(path, ".lowrank")+".json")), &want)); err != nil {
				t.Fatal(err)
			}
			testkit.Close(t, "outputs", mustOutputs[float64](t, m), want, 1e-9, 1e-9)
		})
	}
}

func TestDamageIsAnErrorOrHarmless(t *testing.T) {
	for name, sub := range subjects[float64]() {
		m := sub.fitted(t)
		file, want := encode(t, m), mustOutputs[float64](t, m)
		for at := 0; at < len(file); at += len(file)/15 + 1 {
			testkit.Fails(t, errorOf(decode[float64](t.Context(), file[:at])), archive.ErrDamaged)
			altered := slices.Clone(file)
			altered[at] ^= 0x10
			if loaded, err := decode[float64](t.Context(), altered); err == nil {
				testkit.Close(t, fmt.Sprintf("%s altered at %d", name, at), mustOutputs[float64](t, loaded), want, 0, 0)
			}
		}
	}
}

type entry struct {
	name    string
	content []byte
}

func unzip(file []byte) (entries []entry) {
	for _, f := range testkit.Must(zip.NewReader(bytes.NewReader(file), int64(len(file)))).File {
		entries = append(entries, entry{f.Name, testkit.Must(io.ReadAll(testkit.Must(f.Open())))})
	}
	return entries
}

// loadsSafely replaces one entry, with a valid checksum so that the model's own
// checks are reached. The file must be refused, or give a model that does not panic.
func loadsSafely(t *testing.T, entries []entry, replaced int, content []byte) {
	var file bytes.Buffer
	w := zip.NewWriter(&file)
	for i, e := range entries {
		if i == replaced {
			e.content = content
		}
		testkit.Must(testkit.Must(w.CreateHeader(&zip.FileHeader{Name: e.name, Method: zip.Store})).Write(e.content))
	}
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
	m, err := decode[float64](t.Context(), file.Bytes())
	if err != nil {
		testkit.Fails(t, err, matrix.ErrData)
		return
	}
	p, err := engine.AsPipeline[float64](m)
	if err != nil {
		t.Fatal(err)
	}
	if in, out := p.Dims(); max(in, out) < 1000 {
		s := newSample[float64]()
		s.x = testkit.G(3, in)
		_, _ = outputs(t.Context(), m, s)
		_, _ = p.Inverse(t.Context(), testkit.G(3, out))
		_ = p.TransformRow(make([]float64, out), s.dense().Row(0))
	}
}

func TestArraysThatDoNotFitTogetherAreSafe(t *testing.T) {
	for name, sub := range subjects[float64]() {
		t.Run(name, func(t *testing.T) {
			entries := unzip(encode(t, sub.fitted(t)))
			for i := range entries {
				for j := range min(len(entries), 6) {
					loadsSafely(t, entries, i, entries[(i+j)%len(entries)].content)
				}
			}
		})
	}
}

func FuzzLoad(f *testing.F) {
	var files [][]entry
	all := subjects[float64]()
	for _, name := range slices.Sorted(maps.Keys(all)) {
		entries := unzip(encode(f, all[name].fitted(f)))
		for i, e := range entries {
			f.Add(uint8(len(files)), uint8(i), e.content)
		}
		files = append(files, entries)
	}
	f.Fuzz(func(t *testing.T, file, replaced uint8, content []byte) {
		entries := files[int(file)%len(files)]
		loadsSafely(t, entries, int(replaced)%len(entries), content)
	})
}
