package main

import (
	"context"
	"slices"

	"github.com/lowrank-go/lowrank/cmd/lowrank/internal/option"
	"github.com/lowrank-go/lowrank/engine/impute"
	"github.com/lowrank-go/lowrank/engine/onehot"
	"github.com/lowrank-go/lowrank/engine/pipeline"
	"github.com/lowrank-go/lowrank/files"
	"github.com/lowrank-go/lowrank/files/archive"
	"github.com/lowrank-go/lowrank/matrix"
)

// preparation is the way from a file to a method's matrix. A model keeps it, so that
// new rows take the same way.
type preparation struct {
	layout  fileLayout
	columns []string        // the file's features, before any step
	steps   []pipeline.Part // one-hot encoding and imputing
}

// fileLayout is what a model remembers of its input, under the setting "input".
type fileLayout struct {
	ID        string          `json:"id,omitempty"`
	IndexBase files.IndexBase `json:"index_base,omitempty"`
	Triplets  []string        `json:"triplets,omitempty"`
}

type layoutSetting struct {
	Input fileLayout `json:"input"`
}

// withLayout is a model that is saved with the layout of its input.
type withLayout struct {
	archive.Model
	layout fileLayout
}

func (m withLayout) Encode(e *archive.Encoder) {
	m.Model.Encode(e)
	e.Settings(layoutSetting{m.layout})
}

// encoder is a one-hot model or a column transformer, of either precision.
type encoder interface {
	Categories() map[int][]string
	Names(input []string) []string
	Sources() []int
}

func (p *preparation) encoder() (e encoder, ok bool) {
	if len(p.steps) > 0 {
		e, ok = p.steps[0].(encoder)
	}
	return e, ok
}

// outputColumns returns the names of the columns after the steps.
func (p *preparation) outputColumns() []string {
	if e, ok := p.encoder(); ok {
		return e.Names(p.columns)
	}
	return p.columns
}

// isPreparing reports whether a step belongs to a preparation.
func isPreparing(step pipeline.Part) bool { return step.Kind() == "onehot" || takesGaps(step) }

func takesGaps(step pipeline.Part) bool { return step.Kind() == "impute" || step.Kind() == "columns" }

// identity is what is left of a model that only prepares.
type identity[T matrix.Float] struct{ *pipeline.ColumnTransformer[T] }

func (identity[T]) Kind() string { return "identity" }

// splitPreparation divides a model into its preparation and the steps after that.
func splitPreparation[T matrix.Float](all *pipeline.Model[T], layout fileLayout) (preparation, *pipeline.Model[T], error) {
	parts, first := all.Parts(), 0
	for first < len(parts) && isPreparing(parts[first]) && (first == 0 || parts[first].Kind() == "impute") {
		first++
	}
	p, rest := preparation{layout, all.Columns(), parts[:first]}, parts[first:]
	if first == 0 {
		return p, all, nil
	}
	if len(rest) == 0 {
		_, width := all.Dims()
		same, err := pipeline.NewColumnTransformer(width, pipeline.Branch[T]{Columns: upTo(width)})
		if err != nil {
			return p, nil, err
		}
		rest = []pipeline.Part{identity[T]{same}}
	}
	m, err := pipeline.Assemble[T](p.outputColumns(), rest...)
	return p, m, err
}

// declarePreparation adds the flags of the steps, for a command that fits them.
func (r *reading) declarePreparation(f option.Set) {
	f.List(&r.Categorical, "one-hot", "make a column of 0 and 1 for each value of these `COLUMNS`").For("Categorical")
	f.Choice("impute", "fill missing values with their column's (default neither)", []string{"mean", "median"}, func(choice string) error {
		r.impute, r.Missing = new(impute.Strategy), true
		return r.impute.UnmarshalText([]byte(choice))
	}).For("Missing")
}

// follow has an input read and prepared as an earlier one was. width is that of the prepared rows.
func (r *reading) follow(p preparation, width int) {
	r.preparation, r.impute, r.Categorical = p, nil, nil
	r.Match, r.Width, r.MatchID = p.columns, width, p.layout.ID
	if len(p.steps) > 0 {
		r.Width, _ = p.steps[0].Dims()
	}
	if e, ok := p.encoder(); ok {
		r.MatchCategories = e.Categories()
	}
	r.MatchTriplets, r.MatchIndexBase = p.layout.Triplets, p.layout.IndexBase
	r.Missing = r.Missing || slices.ContainsFunc(p.steps, takesGaps)
}

// origin returns the preparation of an input that has been read.
func (in *input) origin() preparation {
	p := in.how.preparation
	p.layout = fileLayout{ID: in.file.IDColumn(), IndexBase: in.file.IndexBase(), Triplets: in.how.Triplets}
	if len(p.steps) == 0 {
		p.columns = in.names.Columns
	}
	return p
}

// place tells where a cell of the prepared matrix is in the file.
func (in *input) place(row, col int) string {
	if e, ok := in.how.preparation.encoder(); ok && in.isPrepared {
		if sources := e.Sources(); col < len(sources) {
			col = sources[col]
		}
	}
	return in.file.Place(row, col)
}

// fitPreparation fits the steps that the flags ask for to the rows x of in.
func fitPreparation[T matrix.Float](ctx context.Context, s *session, in *input, x matrix.Source[T]) error {
	p := &in.how.preparation
	if len(in.how.Categorical) == 0 && in.how.impute == nil {
		return nil
	}
	p.columns = in.names.Columns
	if len(in.how.Categorical) > 0 {
		m, err := onehot.Fit(ctx, x, onehot.Config{Categories: in.names.Categories})
		if err != nil {
			return s.explain(err, in)
		}
		p.steps = append(p.steps, m)
	}
	if in.how.impute == nil {
		return nil
	}
	x, err := prepared(ctx, s, in, x, false)
	if err != nil {
		return err
	}
	m, err := impute.Fit(ctx, x, impute.Config{Strategy: *in.how.impute, Memory: s.budget.forInput()})
	if err != nil {
		return s.explain(err, in)
	}
	p.steps, in.isPrepared = append(p.steps, m), false
	return nil
}

// prepared returns the rows x of in after its steps: in memory if hold is set, and
// otherwise computed as they are read.
func prepared[T matrix.Float](ctx context.Context, s *session, in *input, x matrix.Source[T], hold bool) (matrix.Source[T], error) {
	p := &in.how.preparation
	if len(p.steps) == 0 {
		return x, nil
	}
	steps, err := pipeline.Assemble[T](nil, p.steps...)
	if err != nil {
		return nil, err
	}
	if held, ok := x.(matrix.Matrix[T]); ok && hold {
		x, err = steps.Apply(ctx, held)
	} else {
		x, err = steps.TransformStream(x)
	}
	if err != nil {
		return nil, s.explain(err, in)
	}
	in.names.Columns, in.names.Categories, in.isPrepared = p.outputColumns(), nil, true
	return x, nil
}

// prepare is the last part of reading a matrix. mustHold says that the result is needed in memory.
func prepare[T matrix.Float](ctx context.Context, s *session, in *input, x matrix.Source[T], mustHold bool) (matrix.Source[T], error) {
	if in.how.splitsFirst {
		return x, nil
	}
	if err := fitPreparation(ctx, s, in, x); err != nil {
		return nil, err
	}
	if e, ok := in.how.preparation.encoder(); ok && !mustHold {
		return prepared(ctx, s, in, x, fitsInMemory(s, x, len(e.Sources())))
	}
	return prepared(ctx, s, in, x, true)
}
