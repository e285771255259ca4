package lsa

import (
	"github.com/lowrank-go/lowrank/engine/tfidf"
	"github.com/lowrank-go/lowrank/engine/tsvd"
	"github.com/lowrank-go/lowrank/files/archive"
	"github.com/lowrank-go/lowrank/matrix"
)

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
