package main

import (
	"context"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/lowrank-go/lowrank/cmd/lowrank/internal/report"
	"github.com/lowrank-go/lowrank/engine"
	"github.com/lowrank-go/lowrank/engine/agglo"
	"github.com/lowrank-go/lowrank/engine/kmeans"
	"github.com/lowrank-go/lowrank/engine/kpca"
	"github.com/lowrank-go/lowrank/engine/lda"
	"github.com/lowrank-go/lowrank/engine/lsa"
	"github.com/lowrank-go/lowrank/engine/nmf"
	"github.com/lowrank-go/lowrank/engine/pca"
	"github.com/lowrank-go/lowrank/engine/pipeline"
	"github.com/lowrank-go/lowrank/engine/randproj"
	"github.com/lowrank-go/lowrank/engine/scale"
	"github.com/lowrank-go/lowrank/engine/tfidf"
	"github.com/lowrank-go/lowrank/engine/tsvd"
	"github.com/lowrank-go/lowrank/files/archive"
	"github.com/lowrank-go/lowrank/matrix"
)

// model is a fitted model of any kind, as a pipeline.
type model[T matrix.Float] struct {
	*pipeline.Model[T]
	searchable *lsa.Model[T] // the same steps with the documents' vectors, or nil
	origin     preparation   // what comes before those steps
}

// loadModel reads a model file with decode, such as engine.Decode.
func loadModel[T matrix.Float](ctx context.Context, path string, decode func(*archive.Decoder) (engine.Model, error)) (m model[T], err error) {
	var saved layoutSetting
	loaded, err := archive.LoadInPlace(ctx, path, func(d *archive.Decoder) (engine.Model, error) {
		d.Settings(&saved)
		return decode(d)
	})
	if err != nil {
		return m, err
	}
	m.searchable, _ = loaded.(*lsa.Model[T])
	if m.Model, err = engine.AsPipeline[T](loaded); err != nil {
		return m, err
	}
	m.origin, m.Model, err = splitPreparation(m.Model, saved.Input)
	return m, err
}

// decodeSteps is engine.Decode that leaves out an LSA model's documents.
func decodeSteps[T matrix.Float](d *archive.Decoder) (engine.Model, error) {
	if d.Kind() == "lsa" {
		return lsa.DecodeSteps[T](d)
	}
	return engine.Decode[T](d)
}

// saved returns the simplest model that holds all of m, so that a package's own
// Load reads the file wherever it can.
func (m model[T]) saved() (all archive.Model, err error) {
	switch parts := m.Parts(); {
	case m.searchable != nil:
		all = m.searchable
	case len(m.origin.steps) > 0:
		all, err = pipeline.Assemble[T](m.origin.columns, slices.Concat(m.origin.steps, parts)...)
	case len(parts) == 1 && m.Columns() == nil:
		all = parts[0]
	default:
		all = m.Model
	}
	if !reflect.ValueOf(m.origin.layout).IsZero() {
		all = withLayout{all, m.origin.layout}
	}
	return all, err
}

// stream returns the transformed rows of x, which are computed as they are read.
func (m model[T]) stream(x matrix.Source[T]) (matrix.Source[T], error) {
	// A pipeline bounds only its dense blocks, but a projection nearly fills sparse ones.
	if projection, ok := pipeline.Find[*randproj.Model[T]](m.Model); ok {
		_, k := projection.Dims()
		x = matrix.Chunks(x, max(1, 1<<19/k))
	}
	return m.TransformStream(x)
}

// inputNames returns the terms or the names of the input's columns, or nil.
func (m model[T]) inputNames() []string {
	if vectorizer := m.Vectorizer(); vectorizer != nil {
		return vectorizer.Terms()
	}
	return m.Columns()
}

// view is what the commands show of a model. Most of it comes from the last step
// that finds components.
type view[T matrix.Float] struct {
	model[T]
	title, solver string
	samples       int    // 0 if the model does not know
	prefix        string // of the outputs' names; empty if they are the inputs'
	firstNumber   int    // of the outputs' names

	// name returns the name of a column of that step's input.
	name func(column int) string
	// details adds the method's own keys and lines.
	details func(r *report.Report)
	basis   func(ctx context.Context) (matrix.Source[T], error)
	figure  func(ctx context.Context, z matrix.Source[T], in *input) (figure, error)
	drawing drawing
}

func (m model[T]) view() *view[T] {
	v := &view[T]{model: m, solver: "none", firstNumber: 1, details: func(*report.Report) {}}
	if vectorizer := m.Vectorizer(); vectorizer != nil && vectorizer.Config().Hash == 0 {
		v.name = vectorizer.Term
	} else if columns := m.Columns(); columns != nil {
		v.name = func(j int) string { return columns[j] }
	}
	for _, part := range m.Parts() {
		step := *v
		if v.prefix != "" {
			step.name, step.firstNumber = v.outputName, 1
		}
		if step.show(part) {
			v = &step
		} else if v.title == "" {
			v.title = part.Kind()
		}
		if fitted, ok := part.(interface{ Samples() int }); ok {
			v.samples = max(v.samples, fitted.Samples())
		}
	}
	return v
}

// show makes part the subject of the view, if it is of a kind that has something to show.
func (v *view[T]) show(part pipeline.Part) bool {
	switch part := part.(type) {
	case *tfidf.Model[T]:
		v.showTFIDF(part)
	case *scale.Model[T]:
		if v.prefix != "" {
			return false
		}
		v.showScale(part)
	case *tsvd.Model[T]:
		v.showSVD(part)
	case *pca.Model[T]:
		v.showPCA(part)
	case *lda.Model[T]:
		v.showLDA(part)
	case *kpca.Model[T]:
		v.showKPCA(part)
	case *randproj.Model[T]:
		v.showProjection(part)
	case *nmf.Model[T]:
		v.showNMF(part)
	case *kmeans.Model[T]:
		v.showKMeans(part)
	case *agglo.Model[T]:
		v.showAgglomeration(part)
	default:
		return false
	}
	return true
}

func (v *view[T]) outputName(j int) string { return v.prefix + strconv.Itoa(j+v.firstNumber) }

// outputNames returns the names of the transformed columns, or nil.
func (v *view[T]) outputNames() []string {
	if v.prefix == "" {
		return v.inputNames()
	}
	_, out := v.Dims()
	names := make([]string, out)
	for j := range names {
		names[j] = v.outputName(j)
	}
	return names
}

// header returns the column names for the transformed rows of in. Bare numbers
// stay bare, but terms are always worth a header.
func (v *view[T]) header(in *input) []string {
	if in.named() || v.prefix == "" && v.Vectorizer() != nil {
		return v.outputNames()
	}
	return nil
}

// report returns the model's summary.
func (v *view[T]) report() *report.Report {
	in, out := v.Dims()
	r := newReport(v.samples, in, out, v.solver)
	rows, columns := "row", "column"
	if v.Vectorizer() != nil {
		rows, columns = "document", "term"
	}
	r.Headline = v.title + " of " + report.Of(v.samples, rows) + " × " + report.Of(in, columns)
	if v.samples == 0 {
		r.Set("n_samples", nil)
		r.Headline = v.title + " of " + report.Of(in, columns)
	}
	if v.prefix != "" {
		r.Headline += ", reduced to " + report.Count(out)
	}
	var steps []string
	for _, part := range slices.Concat(v.origin.steps, v.Parts()) {
		steps = append(steps, part.Kind())
	}
	r.Set("steps", steps)
	if len(steps) > 1 {
		r.Fact("steps", "%s", strings.Join(steps, ", "))
	}
	if v.solver != "none" {
		r.Fact("solver", "%s", v.solver)
	}
	if columns := v.Columns(); columns != nil {
		r.Set("columns", columns)
		r.Fact("columns", "%s", report.Join(columns, 200))
	}
	if v.searchable != nil && v.searchable.NNZ() > 0 {
		entryCount(v.searchable.NNZ())(r)
	}
	v.details(r)
	return r
}

// columnName returns the name of an input column, or else its number from 1.
func (v *view[T]) columnName(j int) string {
	if v.name == nil {
		return strconv.Itoa(j + 1)
	}
	return v.name(j)
}

// topCount is the number of terms or columns that are listed for a component.
const topCount = 10

// reportTop adds the leading terms or columns of each component.
func (v *view[T]) reportTop(r *report.Report, top [][]int) {
	names := make([][]string, len(top))
	for c, columns := range top {
		names[c] = make([]string, len(columns))
		for i, j := range columns {
			names[c][i] = v.columnName(j)
		}
	}
	if v.Vectorizer() != nil && v.name != nil {
		r.Set("top_terms", names)
		r.Words("top terms", names)
		return
	}
	r.Set("top_columns", names)
	r.Words("top columns", names)
}

func denseBasis[T matrix.Float](components func() *matrix.Dense[T]) func(context.Context) (matrix.Source[T], error) {
	return func(context.Context) (matrix.Source[T], error) { return components(), nil }
}

func describeShape(rows, cols int) string {
	return report.Of(rows, "row") + " × " + report.Of(cols, "column")
}
