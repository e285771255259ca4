package tfidf

import (
	"github.com/lowrank-go/lowrank/files/archive"
	"github.com/lowrank-go/lowrank/matrix"
)

type settings struct {
	Config
	Fixed     bool `json:"fixed_vocabulary"`
	Columns   int  `json:"n_features"`
	Documents int  `json:"n_samples"`
}

// Kind returns "tfidf", the model's name in a file.
func (*Model[T]) Kind() string { return "tfidf" }

// Encode implements [archive.Model].
func (m *Model[T]) Encode(e *archive.Encoder) {
	if m.config.Text.Tokenize != nil {
		e.Fail(named(badConfig("a model file cannot hold the function Tokenize: give it a name with text.Register, and set Registered")))
	}
	archive.SetPrecision[T](e)
	e.Settings(settings{m.config, m.fixed, m.columns, m.documents})
	if m.vocabulary != nil {
		archive.PutStrings(e, "terms", m.Terms())
	}
	if m.idf != nil {
		archive.PutVector(e, "idf", m.idf)
	}
}

// Decode reads what [Model.Encode] stored.
func Decode[T matrix.Float](d *archive.Decoder) (*Model[T], error) {
	var s settings
	d.Expect("tfidf")
	d.Settings(&s)
	d.Check(s.Columns > 0 && s.Documents >= 0, "it has %d columns and %d documents", s.Columns, s.Documents)
	d.Check(s.Hash == 0 || s.Hash == s.Columns && !d.Has("terms"), "its hashing does not match its columns")
	if err := d.Err(); err != nil {
		return nil, err
	}
	m, err := newModel[T](s.Config)
	if err != nil {
		return nil, named(err)
	}
	m.fixed, m.columns, m.documents = s.Fixed, s.Columns, s.Documents
	if s.Hash == 0 && (d.Has("terms") || s.readsText()) {
		d.Fail(m.setTerms(archive.Strings(d, "terms", s.Columns)))
	}
	if !s.NoIDF {
		m.idf = archive.Vector[float64](d, "idf", s.Columns)
	}
	if err := d.Err(); err != nil {
		return nil, err
	}
	return m, nil
}

// Save writes the model to a file.
func (m *Model[T]) Save(path string) error { return archive.Save(path, m) }

// Load reads a model that was saved in either precision.
func Load[T matrix.Float](path string) (*Model[T], error) { return archive.Load(path, Decode[T]) }
