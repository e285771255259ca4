package main

import (
	"math"
	"slices"

	"github.com/lowrank-go/lowrank/cmd/lowrank/internal/report"
	"github.com/lowrank-go/lowrank/engine/pca"
	"github.com/lowrank-go/lowrank/engine/pipeline"
	"github.com/lowrank-go/lowrank/engine/scale"
	"github.com/lowrank-go/lowrank/files"
	"github.com/lowrank-go/lowrank/matrix"
)

// maxBiplotColumns is the most columns for which a biplot is the default.
const maxBiplotColumns = 30

// showLoadings queues the file of loadings and adds them to the figure, as the flags ask.
func showLoadings[T matrix.Float](j *job[T], o *pcaFlags) {
	m, _ := pipeline.Find[*pca.Model[T]](j.fitted.Model)
	columns := j.fitted.Columns()
	biplot := o.biplot || j.plot.path != "" && !j.flags(outputFlags).Given("biplot") && columns != nil && len(columns) <= maxBiplotColumns
	if !biplot && o.loadings == "" {
		return
	}
	loadings := m.Loadings().Transpose()
	if n := float64(m.Samples()); j.standardize { // the scaler's variance has the divisor n, and PCA's has n-1
		values, _ := loadings.Data()
		for e := range values {
			values[e] *= T(math.Sqrt((n - 1) / n))
		}
	}
	if biplot {
		j.drawing.loadings = matrix.Convert[float64](loadings)
	}
	var names files.Names
	if columns != nil {
		names = files.Names{IDName: "column", IDs: columns, Columns: j.fitted.view().outputNames()}
	}
	addMatrix(j.session, o.loadings, loadings, names)
}

// reportSigned lists the columns of largest weight in each component, with the weights' signs.
func (v *view[T]) reportSigned(r *report.Report, components *matrix.Dense[T]) {
	top := strongest(components)
	if v.Vectorizer() != nil {
		v.reportTop(r, top)
		return
	}
	names, signed, weights := make([][]string, len(top)), make([][]string, len(top)), make([][]T, len(top))
	for c, columns := range top {
		for _, j := range columns {
			name, weight, sign := v.columnName(j), components.At(c, j), "+"
			if weight < 0 {
				sign = "-"
			}
			names[c], signed[c], weights[c] = append(names[c], name), append(signed[c], sign+name), append(weights[c], weight)
		}
	}
	r.Set("top_columns", names)
	r.Set("top_weights", weights)
	r.Words("top columns", signed)
}

// reportDominant names a column that is nearly all of a leading first component, which is
// what a column in small units does.
func (v *view[T]) reportDominant(r *report.Report, m *pca.Model[T], first []T) {
	_, isScaled := pipeline.Find[*scale.Model[T]](v.Model)
	j := slices.Index(first, slices.Max(first))
	share := float64(first[j] * first[j])
	if isScaled || m.Scale() != nil || v.Vectorizer() != nil || !(share >= 0.9 && m.ExplainedVarianceRatio()[0] > max(0.5, 1.5/float64(len(first)))) {
		return
	}
	name, advice := "column "+v.columnName(j), "add --standardize"
	if v.name != nil {
		name = v.name(j)
		advice += ", or --drop " + shellWord(name)
	}
	r.Set("dominant_column", v.columnName(j))
	r.Fact("note", "%s alone is %s of component 1; if that comes from its units, %s", name, report.Percent(share), advice)
}
