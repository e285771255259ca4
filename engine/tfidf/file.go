package tfidf

import (
	"github.com/lowrank-go/lowrank/files/archive"
	"github.com/lowrank-go/lowrank/matrix"
	"github.com/lowrank-go/lowrank/text"
)

type settings struct {
	Config
	Fixed     bool `json:"fixed_vocabulary"`
	Columns   int  `json:"n_features"`
	Documents int  `json:"n_samples"`
	// TextRules is 2 if the text settings mean something that version 1 of the format lacks.
	TextRules int `json:"text_rules,omitempty"`
}

// Kind returns "tfidf", the model's name in a file.
func (*Model[T]) Kind() string { return "tfidf" }

// Encode implements [archive.Model].
func (m *Model[T]) Encode(e *archive.Encoder) {
	if m.config.Text.Tokenize != nil {
		e.Fail(named(badConfig("a model file cannot hold the function Tokenize: give it a name with text.Register, and set Registered")))
	}
	archive.SetPrecision[T](e)
	s := settings{Config: m.config, Fixed: m.fixed, Columns: m.columns, Documents: m.documents}
	switch c := &s.Text; {
	case m.indexer == nil:
	case c.Tokenizer == text.Unicode || c.FoldCase || c.Language != text.NoLanguage || c.KeepForms || c.SingleCharacters:
		s.TextRules = 2
		e.NeedVersion(2)
	case c.Tokenizer == text.UnicodeV1:
		c.Tokenizer = text.Unicode // its name in version 1
	}
	e.Settings(s)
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
	hasTerms := s.Hash == 0 && (d.Has("terms") || s.readsText())
	if s.TextRules == 0 && s.Text.Tokenizer == text.Unicode && (hasTerms || s.Hash != 0) {
		s.Text.Tokenizer = text.UnicodeV1
	}
	m, err := newModel[T](s.Config)
	if err != nil {
		return nil, named(err)
	}
	m.fixed, m.columns, m.documents = s.Fixed, s.Columns, s.Documents
	if hasTerms {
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
