package lsa

import (
	"github.com/lowrank-go/lowrank/engine/tfidf"
	"github.com/lowrank-go/lowrank/engine/tsvd"
	"github.com/lowrank-go/lowrank/files/archive"
	"github.com/lowrank-go/lowrank/matrix"
	"github.com/lowrank-go/lowrank/text"
)

type settings struct {
	Entries int `json:"nnz"`
}

// Kind returns "lsa", the model's name in a file.
func (*Model[T]) Kind() string { return "lsa" }

// Encode implements [archive.Model].
func (m *Model[T]) Encode(e *archive.Encoder) {
	e.Settings(settings{m.entries})
	e.Part("tfidf", m.vectorizer)
	e.Part("svd", m.svd)
	archive.PutSource(e, "vectors", m.Vectors())
	if ids := m.IDs(); ids != nil {
		archive.PutStrings(e, "ids", ids)
	}
}

// Decode reads what [Model.Encode] stored. Under archive.LoadInPlace, or if they take
// over a quarter of the machine's memory, the documents' vectors stay in the file.
func Decode[T matrix.Float](d *archive.Decoder) (*Model[T], error) {
	m, err := DecodeSteps[T](d)
	if err != nil {
		return nil, err
	}
	var s settings
	d.Settings(&s)
	vectors := archive.InPlace[T](d, "vectors", archive.Any, m.segments.components)
	var ids *text.List
	if documents, _ := vectors.Dims(); d.Has("ids") {
		ids = text.ListOf(archive.Strings(d, "ids", documents))
	}
	if err := d.Err(); err != nil {
		return nil, err
	}
	m.entries, m.segments = s.Entries, m.segments.with(vectors, ids)
	return m, nil
}

// DecodeSteps is [Decode] without the documents, which it does not read. The model
// maps new text, in memory that does not depend on the size of the corpus.
func DecodeSteps[T matrix.Float](d *archive.Decoder) (*Model[T], error) {
	d.Expect("lsa")
	vectorizer, err := tfidf.Decode[T](d.Part("tfidf"))
	if err != nil {
		return nil, err
	}
	svd, err := tsvd.Decode[T](d.Part("svd"))
	if err != nil {
		return nil, err
	}
	m, err := assemble(vectorizer, svd)
	if d.Fail(err); err != nil {
		return nil, d.Err()
	}
	return m, nil
}

// Save writes the model to a file.
func (m *Model[T]) Save(path string) error { return archive.Save(path, m) }

// Load reads a model that was saved in either precision.
func Load[T matrix.Float](path string) (*Model[T], error) { return archive.Load(path, Decode[T]) }
