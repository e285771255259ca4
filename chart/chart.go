// Package chart draws the figures that go with dimensionality reduction, to
// PNG, SVG or PDF, on gonum/plot.
//
// A figure is a plain struct, such as [Scatter] or [Scree], that is handed to
// [Save] or [Write]. Legends sit beside the data. Classes differ in both marker
// and colour, and the colours are those that Okabe and Ito, and Paul Tol, chose
// for colour-blind readers. Text is drawn as given and never read as markup.
package chart

import (
	"cmp"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/lowrank-go/lowrank/internal/atomicfile"
	"github.com/lowrank-go/lowrank/internal/enum"
	"github.com/lowrank-go/lowrank/matrix"
)

// Figure is one of this package's kinds of figure.
type Figure interface {
	// layout checks the figure's data and prepares it for drawing.
	layout(th *theme) (panel, error)
}

// panel is a figure ready to be drawn, best at the given size.
type panel struct {
	width, height vg.Length
	draw          func(draw.Canvas)
}

// Format is a kind of image file.
type Format int

// The formats.
const (
	PNG Format = iota
	SVG
	PDF
)

var formats = enum.New[Format]("figure format", "png", "svg", "pdf")

func (f Format) String() string { return formats.String(f) }

// FormatOf returns the format that the extension of path names.
func FormatOf(path string) (Format, error) {
	var f Format
	if err := formats.Unmarshal(&f, []byte(strings.TrimPrefix(filepath.Ext(path), "."))); err != nil {
		return 0, fmt.Errorf("chart: %s: %w", path, err)
	}
	return f, nil
}

// Config controls the page. The zero value suits most figures.
type Config struct {
	Width, Height float64 // in inches; 0 lets the figure choose, and under 60% of its choice is an error
	DPI           int     // pixels to the inch of a PNG, and of images within SVG and PDF; 0 means 200

	// Font is a TrueType or OpenType font file, or a collection of which the first
	// is used. The default, Liberation Sans, has Latin, Greek and Cyrillic.
	// Other scripts need a font here, except in SVG, where the viewer finds one.
	Font []byte
}

const (
	defaultDPI = 200
	maxPixels  = 1 << 27
	minScale   = 0.6 // below this, labels leave no room for data
)

// Save writes the figure to a file in the format that its extension names.
// A failure leaves an earlier file as it was.
func Save(path string, f Figure, config Config) error {
	format, err := FormatOf(path)
	if err != nil {
		return err
	}
	return atomicfile.Write(path, func(w io.Writer) error { return Write(w, format, f, config) })
}

// Write writes the figure to w.
func Write(w io.Writer, format Format, f Figure, config Config) error {
	if err := write(w, format, f, config); err != nil {
		return fmt.Errorf("chart: %w", err)
	}
	return nil
}

func write(w io.Writer, format Format, f Figure, config Config) error {
	if err := formats.Check(format); err != nil {
		return err
	}
	th, err := newTheme(config)
	if err != nil {
		return err
	}
	p, err := layout(f, th)
	if err != nil {
		return err
	}
	width := cmp.Or(vg.Length(config.Width)*vg.Inch, p.width+2*margin)
	height := cmp.Or(vg.Length(config.Height)*vg.Inch, p.height+2*margin)
	if minWidth, minHeight := minScale*p.width+2*margin, minScale*p.height+2*margin; !(width >= minWidth && height >= minHeight) {
		return fmt.Errorf("%w: Width and Height are %g and %g, and this figure needs %.2f and %.2f",
			matrix.ErrConfig, config.Width, config.Height, minWidth/vg.Inch+0.005, minHeight/vg.Inch+0.005)
	}
	if pixels := width.Dots(th.dpi) * height.Dots(th.dpi); pixels > maxPixels {
		return fmt.Errorf("%w: the page has %.0f pixels, want at most %d", matrix.ErrTooLarge, pixels, maxPixels)
	}
	page := newPage(format, width, height, th)
	c := draw.New(page)
	fillRectangle(c, paper, c.Rectangle)
	p.draw(draw.Crop(c, margin, -margin, margin, -margin))
	_, err = page.WriteTo(w)
	return err
}

func layout(f Figure, th *theme) (panel, error) {
	if f == nil {
		return panel{}, fmt.Errorf("%w: no figure", matrix.ErrEmpty)
	}
	return f.layout(th)
}

// Column returns column j of m as the values that figures take.
func Column[T matrix.Float](m *matrix.Dense[T], j int) []float64 {
	values := make([]float64, m.Rows())
	for i := range values {
		values[i] = float64(m.At(i, j))
	}
	return values
}

// checkValues returns an error unless the named field holds n finite values, and n is not 0.
func checkValues(field string, values []float64, n int) error {
	if len(values) != n {
		return fmt.Errorf("%w: %s has %d values, want %d", matrix.ErrShape, field, len(values), n)
	}
	if n == 0 {
		return fmt.Errorf("%w: %s has no values", matrix.ErrEmpty, field)
	}
	if i := matrix.FirstNotFinite(values); i >= 0 {
		return fmt.Errorf("%s[%d] is %g: %w", field, i, values[i], matrix.ErrNotFinite)
	}
	return nil
}

const maxNames = 500

// checkNames returns an error unless there are n names, and few enough to read.
func checkNames(names []string, n int) error {
	if len(names) != n {
		return fmt.Errorf("%w: %d Names for %d values", matrix.ErrShape, len(names), n)
	}
	if n > maxNames {
		return fmt.Errorf("%w: %d Names, want at most %d", matrix.ErrTooLarge, n, maxNames)
	}
	return nil
}
