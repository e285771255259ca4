package chart

import (
	"cmp"
	"fmt"
	"image/color"
	"math"
	"strings"
	"unicode"

	"golang.org/x/image/font/opentype"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/lowrank-go/lowrank/matrix"
)

// Sizes, in points.
const (
	margin      vg.Length = 10
	gap         vg.Length = 12
	plotWidth   vg.Length = 360
	plotHeight  vg.Length = 280
	titleSize   vg.Length = 12
	labelSize   vg.Length = 10
	smallSize   vg.Length = 9
	titleHeight vg.Length = 22
	nameHeight  vg.Length = 11  // of each in a list along an axis
	nameWidth   vg.Length = 190 // names are cut to this
)

var (
	paper = rgb(0xffffff)
	ink   = rgb(0x222222)
	faint = rgb(0xe8e8e8)
	rule  = rgb(0x777777)
	blue  = rgb(0x0072b2)
	red   = rgb(0xd55e00)

	// There are ten colours and seven markers, so seventy classes look different.
	classColors = []color.NRGBA{
		red, blue, rgb(0x009e73), rgb(0xe69f00), rgb(0xcc79a7),
		rgb(0x56b4e9), rgb(0x333333), rgb(0x999933), rgb(0x882255), rgb(0x332288),
	}

	// Samples of the viridis map of van der Walt and Smith, which lightens evenly.
	viridis = []color.NRGBA{
		rgb(0x440154), rgb(0x472d7b), rgb(0x3b528b), rgb(0x2c728e), rgb(0x21918c),
		rgb(0x28ae80), rgb(0x5ec962), rgb(0xaddc30), rgb(0xfde725),
	}
	greys = []color.NRGBA{rgb(0x000000), paper}
)

func rgb(hex uint32) color.NRGBA {
	return color.NRGBA{R: uint8(hex >> 16), G: uint8(hex >> 8), B: uint8(hex), A: 0xff}
}

func classColor(class int) color.NRGBA { return classColors[class%len(classColors)] }

// mix returns the colour a share t of the way from a to b.
func mix(a, b color.NRGBA, t float64) color.NRGBA {
	channel := func(a, b uint8) uint8 { return uint8(math.Round(float64(a) + t*(float64(b)-float64(a)))) }
	return color.NRGBA{R: channel(a.R, b.R), G: channel(a.G, b.G), B: channel(a.B, b.B), A: 0xff}
}

// shade returns the colour a share t of the way along a colour map.
func shade(colors []color.NRGBA, t float64) color.NRGBA {
	position := min(max(t, 0), 1) * float64(len(colors)-1)
	i := min(int(position), len(colors)-2)
	return mix(colors[i], colors[i+1], position-float64(i))
}

// theme is what all parts of one page share.
type theme struct {
	dpi     float64
	font    font.Font
	handler text.Handler
	ownFont bool
}

func newTheme(config Config) (*theme, error) {
	dpi := cmp.Or(config.DPI, defaultDPI)
	if dpi < 36 {
		return nil, fmt.Errorf("%w: DPI is %d, want at least 36", matrix.ErrConfig, dpi)
	}
	th := &theme{float64(dpi), font.Font{Typeface: "Liberation", Variant: "Sans"}, text.Plain{Fonts: font.DefaultCache}, config.Font != nil}
	if th.ownFont {
		var face *opentype.Font
		faces, err := opentype.ParseCollection(config.Font)
		if err == nil {
			face, err = faces.Font(0)
		}
		if err != nil {
			return nil, fmt.Errorf("%w: Font: %w", matrix.ErrConfig, err)
		}
		th.handler = text.Plain{Fonts: font.NewCache(font.Collection{{Font: th.font, Face: face}})}
	}
	return th, nil
}

func (th *theme) style(size vg.Length, x text.XAlignment, y text.YAlignment) text.Style {
	return text.Style{Color: ink, Font: font.From(th.font, size), XAlign: x, YAlign: y, Handler: th.handler}
}

func (th *theme) width(s string, size vg.Length) vg.Length {
	return th.style(size, 0, 0).Width(s)
}

// fit returns s as one line of printable characters, cut to the given width.
// A control character would make an SVG file invalid.
func (th *theme) fit(s string, size, width vg.Length) string {
	const maxRunes = 300
	var line []rune
	for _, r := range s {
		if !unicode.IsGraphic(r) {
			r = ' '
		}
		if line = append(line, r); len(line) == maxRunes {
			break
		}
	}
	s = string(line)
	for len(line) > 0 && th.width(s, size) > width {
		line = line[:len(line)-1]
		s = strings.TrimSpace(string(line)) + "…"
	}
	return s
}

// title draws a heading across the top of c, if there is one, and returns the rest of c.
func (th *theme) title(c draw.Canvas, s string, size vg.Length) draw.Canvas {
	if s == "" {
		return c
	}
	c.FillText(th.style(size, text.XCenter, text.YTop), vg.Point{X: c.Center().X, Y: c.Max.Y}, th.fit(s, size, c.Size().X))
	return draw.Crop(c, 0, 0, 0, -titleHeight)
}

func titleRoom(s string) vg.Length {
	if s == "" {
		return 0
	}
	return titleHeight
}

func fillRectangle(c draw.Canvas, fill color.Color, r vg.Rectangle) {
	c.SetColor(fill)
	c.Fill(r.Path())
}

func strokeRectangle(c draw.Canvas, r vg.Rectangle) {
	c.SetLineStyle(draw.LineStyle{Color: rule, Width: 0.6})
	c.Stroke(r.Path())
}

func rectangle(x0, y0, x1, y1 vg.Length) vg.Rectangle {
	return vg.Rectangle{Min: vg.Point{X: min(x0, x1), Y: min(y0, y1)}, Max: vg.Point{X: max(x0, x1), Y: max(y0, y1)}}
}
