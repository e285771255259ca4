package chart_test

import (
	"bytes"
	"encoding/xml"
	"errors"
	"flag"
	"fmt"
	"image"
	"image/color"
	"image/png"
	"io"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/image/font/gofont/goregular"

	"github.com/lowrank-go/lowrank/chart"
	"github.com/lowrank-go/lowrank/datasets"
	"github.com/lowrank-go/lowrank/internal/testkit"
	"github.com/lowrank-go/lowrank/matrix"
)

var gallery = flag.String("gallery", "", "also save each test figure in this folder, to look at")

func Example() {
	iris := datasets.Iris[float64]()
	figure := chart.Scatter{
		Axes: chart.Axes{Title: "Iris", XLabel: iris.Columns[2], YLabel: iris.Columns[3]},
		X:    chart.Column(iris.X, 2), Y: chart.Column(iris.X, 3),
		Labels: iris.Labels, Classes: iris.Classes,
	}
	var svg strings.Builder
	if err := chart.Write(&svg, chart.SVG, figure, chart.Config{}); err != nil {
		panic(err)
	}
	fmt.Println(strings.Contains(svg.String(), ">versicolor</text>"))
	// Output: true
}

// clusters returns n points around as many centres as classes.
func clusters(n, classes int) chart.Scatter {
	noise := testkit.Normal[float64](1, n, 2)
	s := chart.Scatter{X: noise.Col(0), Y: noise.Col(1), Labels: make([]int, n)}
	s.Title = fmt.Sprintf("%d points of %d classes", n, classes)
	for i := range n {
		class := i * classes / n
		sin, cos := math.Sincos(2.4 * float64(class))
		radius := 3 * math.Sqrt(float64(class))
		s.X[i], s.Y[i], s.Labels[i] = s.X[i]+radius*cos, s.Y[i]+radius*sin, class
	}
	for class := range classes {
		s.Classes = append(s.Classes, fmt.Sprint("class ", class))
	}
	return s
}

func rightOfZero(points *matrix.Dense[float64]) ([]int, error) {
	classes := make([]int, points.Rows())
	for i := range classes {
		if points.At(i, 0) > 0 {
			classes[i] = 1
		}
	}
	return classes, nil
}

var awkward = []string{`</text><script>alert(1)</script>`, `$x^2$ \frac (a) & "b"`, "two\nlines\x00\x1b[31m\xff", "Ωμέγα, Привет, café", strings.Repeat("long ", 1000)}

func figures() map[string]chart.Figure {
	few, five := clusters(150, 3), []float64{3, 1.5, 0.2, -1, -2.25}
	square := testkit.G(8, 8)
	return map[string]chart.Figure{
		"scatter": few, "crowd": clusters(10_000, 10), "classes": clusters(700, 70),
		"one-point":  chart.Scatter{X: []float64{0}, Y: []float64{7}},
		"scales":     chart.Scatter{X: []float64{1e9, 1e9 + 0.001}, Y: []float64{-1e-200, 3e-200}},
		"strip":      chart.Strip{X: few.X, Labels: few.Labels, Classes: few.Classes},
		"histogram":  chart.Histogram{X: few.X, Labels: few.Labels, Classes: few.Classes, Names: map[int]string{0: awkward[0]}},
		"one-bin":    chart.Histogram{X: []float64{3}},
		"biplot":     chart.Scatter{X: few.X, Y: few.Y, Shades: few.X, ShadeLabel: "x", Names: map[int]string{5: "five"}, Arrows: []chart.Arrow{{awkward[2], 4, 2}, {"none", 0, 0}}},
		"trees":      chart.Dendrogram{Names: awkward, Merges: []chart.Merge{{0, 2, 1}, {1, 3, 2}, {5, 6, 1.5}}, Labels: []int{1, 0, 1, 0, 2}, Groups: []string{"a", "b", "c"}},
		"named-heat": chart.HeatMap{Values: testkit.G(5, 5), RowNames: awkward, ColumnNames: awkward},
		"regions":    chart.Regions{Scatter: clusters(60, 2), Predict: rightOfZero},
		"named":      chart.NamedPoints{X: []float64{0, 0, 0, 1, 1}, Y: []float64{0, 0, 0.01, 1, 1}, Names: awkward},
		"lines":      chart.Lines{Series: []chart.Series{{"falls", five}, {"rises", []float64{0, 1, 2, 2.5, 2.7}}}},
		"scree":      chart.Scree{Ratios: []float64{0.5, 0.3, 0.15, 0.05}, Threshold: 0.9},
		"bars":       chart.Bars{Axes: chart.Axes{Title: awkward[3]}, Names: awkward, Values: five},
		"ratios":     chart.Bars{Axes: chart.Axes{XLabel: "Times faster"}, Names: []string{"a", "b", "c"}, Values: []float64{4200, 6.5, 0.8}, Log: true, Unit: "×"},
		"heat":       chart.HeatMap{Title: "Heat", Values: testkit.G(20, 30), BarLabel: "Value"},
		"images":     chart.Images{Rows: []chart.ImageRow{{Title: "Grey", Images: []*matrix.Dense[float64]{square, testkit.G(4, 9)}}, {Title: "Groups", Images: []*matrix.Dense[float64]{square}, Groups: true}}},
		"panels":     chart.Panels{Title: "Two", Figures: []chart.Figure{few, chart.Scree{Ratios: []float64{1}}}},
	}
}

func render(t *testing.T, format chart.Format, f chart.Figure) []byte {
	t.Helper()
	var file bytes.Buffer
	if err := chart.Write(&file, format, f, chart.Config{DPI: 36}); err != nil {
		t.Fatal(err)
	}
	return file.Bytes()
}

// svgTexts parses an SVG file and returns the content of its text elements.
func svgTexts(t *testing.T, svg []byte) []string {
	t.Helper()
	var texts []string
	for decoder := xml.NewDecoder(bytes.NewReader(svg)); ; {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			return texts
		} else if err != nil {
			t.Fatal(err)
		}
		if start, ok := token.(xml.StartElement); ok && start.Name.Local == "text" {
			var s string
			if err := decoder.DecodeElement(&s, &start); err != nil {
				t.Fatal(err)
			}
			texts = append(texts, s)
		}
	}
}

// tinted returns the bounds of the pixels that have a clear excess of some colour.
func tinted(img image.Image, excess func(color.NRGBA) int) (bounds image.Rectangle) {
	for y := range img.Bounds().Dy() {
		for x := range img.Bounds().Dx() {
			if c, _ := color.NRGBAModel.Convert(img.At(x, y)).(color.NRGBA); excess(c) > 20 {
				bounds = bounds.Union(image.Rect(x, y, x+1, y+1))
			}
		}
	}
	return bounds
}

func reddish(c color.NRGBA) int { return int(c.R) - int(c.B) }

func bluish(c color.NRGBA) int { return -reddish(c) }

func TestEveryFigureInEveryFormat(t *testing.T) {
	for name, figure := range figures() {
		t.Run(name, func(t *testing.T) {
			if img := testkit.Must(png.Decode(bytes.NewReader(render(t, chart.PNG, figure)))); tinted(img, bluish).Empty() {
				t.Error("the PNG shows no data")
			}
			if svg := render(t, chart.SVG, figure); len(svgTexts(t, svg)) == 0 || len(svg) > 1<<20 || bytes.Contains(svg, []byte("image/jpg")) {
				t.Errorf("the SVG of %d bytes is too large, has no text or mislabels an image", len(svg))
			}
			if pdf := render(t, chart.PDF, figure); !bytes.HasPrefix(pdf, []byte("%PDF")) || !bytes.HasSuffix(pdf, []byte("%%EOF\n")) || len(pdf) > 1<<20 {
				t.Errorf("the PDF of %d bytes is too large or incomplete", len(pdf))
			}
			for _, extension := range []string{".png", ".svg", ".pdf"} {
				if *gallery != "" {
					if err := chart.Save(filepath.Join(*gallery, name+extension), figure, chart.Config{DPI: 110}); err != nil {
						t.Fatal(err)
					}
				}
			}
		})
	}
}

func TestPointsLandWhereTheyBelong(t *testing.T) {
	for _, copies := range []int{1, 3000} { // as shapes, and as an image
		s := chart.Scatter{
			X: slices.Repeat([]float64{0, 1}, copies), Y: slices.Repeat([]float64{0, 1}, copies),
			Labels: slices.Repeat([]int{0, 1}, copies), Classes: []string{"low left", "high right"},
		}
		img := testkit.Must(png.Decode(bytes.NewReader(render(t, chart.PNG, s))))
		low, high, size := tinted(img, reddish), tinted(img, bluish), img.Bounds().Size()
		if low.Min.X > size.X/4 || low.Max.Y < size.Y*3/4 || high.Min.X < size.X*2/3 || high.Max.Y > size.Y/4 {
			t.Errorf("%d copies: the classes cover %v and %v of %v", copies, low, high, size)
		}
	}
}

func TestDendrogramKeepsMergedLeavesTogether(t *testing.T) {
	tree := chart.Dendrogram{Names: []string{"a", "b", "c", "d"}, Merges: []chart.Merge{{0, 3, 1}, {1, 2, 2}, {4, 5, 3}}}
	leaves := slices.DeleteFunc(svgTexts(t, render(t, chart.SVG, tree)), func(s string) bool { return !slices.Contains(tree.Names, s) })
	if got := strings.Join(leaves, ""); got != "adbc" {
		t.Errorf("the leaves are in the order %s", got)
	}
}

func TestTextStaysText(t *testing.T) {
	texts := svgTexts(t, render(t, chart.SVG, figures()["bars"]))
	for _, want := range []string{awkward[0], awkward[1], "two lines  [31m\uFFFD", awkward[3]} {
		if !slices.Contains(texts, want) {
			t.Errorf("%q is not among the texts %q", want, texts)
		}
	}
}

func TestCharacterOutsideTheFontLeavesAMark(t *testing.T) {
	titled := func(title string) []byte {
		return render(t, chart.PNG, chart.Scree{Axes: chart.Axes{Title: title}, Ratios: []float64{1}})
	}
	if bytes.Equal(titled("降"), titled(" ")) {
		t.Error("the title is blank")
	}
}

func TestOwnFont(t *testing.T) {
	var svg bytes.Buffer
	config, figure := chart.Config{Font: goregular.TTF, DPI: 36}, figures()["bars"]
	err := errors.Join(chart.Write(&svg, chart.SVG, figure, config), chart.Write(io.Discard, chart.PDF, figure, config), chart.Write(io.Discard, chart.PNG, figure, config))
	if err != nil || !strings.Contains(svg.String(), "font-family:Go;") {
		t.Errorf("the font is not used; error %v", err)
	}
}

func TestSmallestPageIsStillDrawn(t *testing.T) {
	for name, figure := range figures() {
		config := chart.Config{Width: 0.1, Height: 0.1, DPI: 36}
		_, needs, _ := strings.Cut(fmt.Sprint(chart.Write(io.Discard, chart.SVG, figure, config)), "needs ")
		testkit.Must(fmt.Sscanf(needs, "%f and %f", &config.Width, &config.Height))
		var svg strings.Builder
		if err := chart.Write(&svg, chart.SVG, figure, config); err != nil || strings.Contains(svg.String(), "NaN,") {
			t.Errorf("%s has no room at %+v; error %v", name, config, err)
		}
	}
}

func TestBadFiguresAreErrors(t *testing.T) {
	two := []float64{1, 2}
	fine := chart.Scatter{X: two, Y: two}
	for _, c := range []struct {
		figure chart.Figure
		config chart.Config
		kind   error
		word   string
	}{
		{kind: matrix.ErrEmpty, word: "no figure"},
		{figure: chart.Scatter{}, kind: matrix.ErrEmpty, word: "X"},
		{figure: chart.Scatter{X: two, Y: two[:1]}, kind: matrix.ErrShape, word: "Y"},
		{figure: chart.Scatter{X: two, Y: []float64{0, math.NaN()}}, kind: matrix.ErrNotFinite, word: "Y[1]"},
		{figure: chart.Scatter{X: two, Y: []float64{-1e308, 1e308}}, kind: matrix.ErrConfig, word: "YRange"},
		{figure: chart.Strip{X: two, Labels: []int{0, 1}, Classes: []string{"a"}}, kind: matrix.ErrData, word: "Labels[1]"},
		{figure: chart.Regions{Scatter: fine}, kind: matrix.ErrConfig, word: "Predict"},
		{figure: chart.Bars{Names: []string{"a"}, Values: []float64{0}, Log: true}, kind: matrix.ErrData, word: "Log"},
		{figure: chart.Scatter{X: two, Y: two, Names: map[int]string{2: "a"}}, kind: matrix.ErrShape, word: "Names"},
		{figure: chart.Scatter{X: two, Y: two, Shades: two[:1]}, kind: matrix.ErrShape, word: "Shades"},
		{figure: chart.Scatter{X: two, Y: two, Arrows: []chart.Arrow{{X: math.NaN()}}}, kind: matrix.ErrNotFinite, word: "Arrows[0]"},
		{figure: chart.Dendrogram{Names: []string{"a", "b"}, Merges: []chart.Merge{{0, 0, 1}}}, kind: matrix.ErrData, word: "Merges[0]"},
		{figure: chart.NamedPoints{X: two, Y: two}, kind: matrix.ErrShape, word: "Names"},
		{figure: chart.Panels{Figures: []chart.Figure{fine, chart.HeatMap{}}}, kind: matrix.ErrEmpty, word: "panel 1"},
		{figure: fine, config: chart.Config{Width: -1}, kind: matrix.ErrConfig, word: "Width"},
		{figure: fine, config: chart.Config{DPI: 1e6}, kind: matrix.ErrTooLarge, word: "pixels"},
		{figure: fine, config: chart.Config{Font: []byte("no font")}, kind: matrix.ErrConfig, word: "Font"},
	} {
		testkit.Fails(t, chart.Write(io.Discard, chart.PNG, c.figure, c.config), c.kind, c.word)
	}
	testkit.Fails(t, chart.Save(filepath.Join(t.TempDir(), "figure.gif"), fine, chart.Config{}), matrix.ErrConfig, "gif", "png, svg, pdf")
}
