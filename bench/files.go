package main

import (
	"errors"
	"os"
	"path/filepath"

	"github.com/lowrank-go/lowrank/files"
)

func init() {
	fileRow := func(name, job, input, extension string, rows int, run func(*trial) []float64, p peer) {
		add(row{
			Name: "files/" + name, Job: job, Input: input, Rows: rows, Args: map[string]any{"extension": extension},
			Run: run, Peers: []peer{p}, Tolerance: 1e-14,
		})
	}
	reader := func(name string, must float64) peer { return peer{Name: name, Func: "files.read", Must: must} }
	writer := func(name string) peer { return peer{Name: name, Func: "files.write"} }
	fileRow("read-csv-integers", "Read Fashion as CSV", "fashion.csv", ".csv", 0, readFile, reader("pandas", 2))
	fileRow("read-csv-floats", "Read 50,000 Vectors as CSV", "vectors.csv", ".csv", 0, readFile, reader("pandas", 2))
	fileRow("read-npy", "Read Fashion as .npy", "fashion.npy", ".npy", 0, readFile, reader("numpy", 0))
	fileRow("read-npz", "Read GCIDE's tf-idf as .npz", "gcide.npz", ".npz", 0, readFile, reader("scipy", 0))
	fileRow("read-mtx", "Read it as Matrix Market", "gcide.npz", ".mtx", 0, readFile, reader("scipy", 0))
	fileRow("read-svmlight", "Read it as svmlight", "gcide.npz", ".svm", 0, readFile, reader("scikit-learn", 0))
	fileRow("write-csv", "Write 10,000 Vectors as CSV", "vectors.npy", ".csv", 10_000, writeFile, writer("pandas"))
	fileRow("write-npz", "Write GCIDE's tf-idf as .npz", "gcide.npz", ".npz", 0, writeFile, writer("scipy"))
	fileRow("write-mtx", "Write it as Matrix Market", "gcide.npz", ".mtx", 0, writeFile, writer("scipy"))
}

func (t *trial) scratchFile() string {
	return filepath.Join(t.scratch, "matrix"+t.Args["extension"].(string))
}

func readFile(t *trial) []float64 {
	path := t.path()
	if filepath.Ext(path) != t.Args["extension"] {
		path = t.scratchFile()
		must(0, files.Save(t.ctx, path, load[float64](t), files.Names{}))
	}
	return firstRows(timed(t, func() (*files.Table[float64], error) { return files.Load[float64](t.ctx, path, files.Options{}) }).X, 2)
}

// writeFile does not sync the file, since the peers do not.
func writeFile(t *trial) []float64 {
	x := load[float64](t)
	timed(t, func() (int, error) {
		out := must(os.Create(t.scratchFile()))
		return 0, errors.Join(files.WriteMatrix(t.ctx, out, out.Name(), x, files.Names{}), out.Close())
	})
	return firstRows(must(files.Load[float64](t.ctx, t.scratchFile(), files.Options{})).X, 2)
}
