package main

import (
	"errors"
	"os"
	"path/filepath"

	"github.com/lowrank-go/lowrank/engine/lsa"
	"github.com/lowrank-go/lowrank/files"
	"github.com/lowrank-go/lowrank/matrix"
)

func init() {
	fileRow := func(name, job, input, extension string, rows int, run func(*trial) []float64, p peer) row {
		if p.Must == 0 {
			name = "sweep/" + name
		}
		return row{
			Name: name, Job: job, Input: input, Rows: rows, Args: map[string]any{"extension": extension},
			Run: run, Peers: []peer{p}, Tolerance: 1e-14,
		}
	}
	read := func(name, job, input, extension, peerName string, must float64) row {
		return fileRow("files/read-"+name, "Read "+job, input, extension, 0, readFile[float64], peer{Name: peerName, Func: "files.read", Must: must})
	}
	write := func(name, job, input, extension string, rows int, peerName string) row {
		return fileRow("files/write-"+name, "Write "+job, input, extension, rows, writeFile, peer{Name: peerName, Func: "files.write"})
	}
	gzipped := read("csv-gz", "20,003 Vectors as .csv.gz, float32", "vectors-part.csv.gz", ".gz", "pandas", 0)
	gzipped.Run, gzipped.Float32 = readFile[float32], true
	embeddings := fileRow("files/read-parquet", "Read a million embeddings of 384 float32 from Parquet", "embeddings-1m.parquet", ".parquet", 0,
		readFile[float32], peer{Name: "pyarrow", Func: "parquet.read_embeddings", Must: 1})
	embeddings.Float32 = true
	add(
		read("csv-integers", "Fashion as CSV", "fashion.csv", ".csv", "pandas", 2),
		read("csv-floats", "50,000 Vectors as CSV", "vectors.csv", ".csv", "pandas", 2),
		read("csv-narrow", "300,007 rows of an id and three numbers as CSV", "narrow.csv", ".csv", "pandas", 0),
		gzipped,
		embeddings,
		read("npy", "Fashion as .npy", "fashion.npy", ".npy", "numpy", 0),
		read("npz", "GCIDE's tf-idf as .npz", "gcide.npz", ".npz", "scipy", 0),
		read("npz-compressed", "WordNet's tf-idf as compressed .npz", "wordnet-compressed.npz", ".npz", "scipy", 0),
		read("npz-csc", "WordNet's tf-idf as CSC .npz, into CSR", "wordnet-csc.npz", ".npz", "scipy", 0),
		read("mtx", "GCIDE's tf-idf as Matrix Market", "gcide.npz", ".mtx", "scipy", 0),
		read("mtx-by-columns", "WordNet's tf-idf as Matrix Market by columns", "wordnet-by-columns.mtx", ".mtx", "scipy", 0),
		read("svmlight", "GCIDE's tf-idf as svmlight", "gcide.npz", ".svm", "scikit-learn", 0),
		write("csv", "10,000 Vectors as CSV", "vectors.npy", ".csv", 10_000, "pandas"),
		write("npy", "Vectors as .npy", "vectors.npy", ".npy", 0, "numpy"),
		write("npz", "GCIDE's tf-idf as .npz", "gcide.npz", ".npz", 0, "scipy"),
		write("mtx", "GCIDE's tf-idf as Matrix Market", "gcide.npz", ".mtx", 0, "scipy"),
		write("mtx-array", "10,000 Vectors as Matrix Market", "vectors.npy", ".mtx", 10_000, "scipy"),
		row{
			Name: "sweep/files/read-jsonl", Job: "Read Chinese manual pages as JSON Lines", Input: "chinese.jsonl",
			Run: readTexts, Peers: []peer{{Name: "Python's json", Func: "files.read_texts"}},
		},
		row{
			Name: "sweep/files/load-model", Job: "Load an LSA model of WordNet", Input: "wordnet-lsa.lowrank",
			Run: loadLSA, Peers: []peer{{Name: "pickle", Func: "files.load_model"}}, Tolerance: 1e-6,
		},
	)
}

func (t *trial) scratchFile() string {
	return filepath.Join(t.scratch, "matrix"+t.Args["extension"].(string))
}

func readFile[T matrix.Float](t *trial) []float64 {
	path := t.path()
	if filepath.Ext(path) != t.Args["extension"] {
		path = t.scratchFile()
		must(0, files.Save(t.ctx, path, load[float64](t), files.Names{}))
	}
	return firstRows(timed(t, func() (*files.Table[T], error) { return files.Load[T](t.ctx, path, files.Options{}) }).X, 2)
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

// readTexts answers with the length of each text in bytes.
func readTexts(t *trial) (lengths []float64) {
	corpus := timed(t, func() (*files.Corpus, error) {
		in := must(files.Open(t.ctx, t.path(), files.Options{}))
		corpus, err := files.ReadTexts(t.ctx, in)
		return corpus, errors.Join(err, in.Close())
	})
	for _, text := range corpus.Texts {
		lengths = append(lengths, float64(len(text)))
	}
	return lengths
}

func loadLSA(t *trial) []float64 {
	return timed(t, func() (*lsa.Model[float64], error) { return lsa.Load[float64](t.path()) }).SVD().SingularValues()
}
