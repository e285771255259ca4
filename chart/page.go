package chart

import (
	"image"
	"image/color"
	"io"
	"strings"

	"golang.org/x/image/font/sfnt"
	"golang.org/x/image/math/fixed"
	"golang.org/x/text/encoding/charmap"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/vgimg"
	"gonum.org/v1/plot/vg/vgpdf"
	"gonum.org/v1/plot/vg/vgsvg"
)

func newPage(format Format, width, height vg.Length, th *theme) vg.CanvasWriterTo {
	switch format {
	case SVG:
		return svgPage{vgsvg.New(width, height)}
	case PDF:
		return pdfPage{vgpdf.New(width, height), th.ownFont}
	default:
		return pngPage{vgimg.PngCanvas{Canvas: vgimg.NewWith(vgimg.UseWH(width, height), vgimg.UseDPI(int(th.dpi)))}}
	}
}

type svgPage struct{ *vgsvg.Canvas }

// svgRepairs corrects the type of embedded images, which vgsvg encodes as PNG and
// declares as JPEG, and names fonts of the same widths for viewers that lack ours.
// Text cannot match, since its quotes are escaped.
var svgRepairs = strings.NewReplacer(
	`href="data:image/jpg;`, `href="data:image/png;`,
	`style="font-family:Liberation Sans;`, `style="font-family:Liberation Sans,Arial,Helvetica,sans-serif;`,
)

func (p svgPage) WriteTo(w io.Writer) (int64, error) {
	var svg strings.Builder
	if _, err := p.Canvas.WriteTo(&svg); err != nil {
		return 0, err
	}
	n, err := svgRepairs.WriteString(w, svg.String())
	return int64(n), err
}

type pdfPage struct {
	*vgpdf.Canvas
	ownFont bool // vgpdf cannot embed every font that a user may bring
}

// SetColor passes on a colour that is not premultiplied by its alpha, since
// vgpdf would otherwise draw translucent colours too dark.
func (p pdfPage) SetColor(c color.Color) {
	if straight, ok := c.(color.NRGBA); ok {
		c = color.RGBA(straight)
	}
	p.Canvas.SetColor(c)
}

// FillString writes text in Windows-1252, the only encoding of vgpdf, and draws
// any other text as outlines.
func (p pdfPage) FillString(face font.Face, at vg.Point, s string) {
	if encoded, err := charmap.Windows1252.NewEncoder().String(s); err == nil && !p.ownFont {
		p.Canvas.FillString(face, at, encoded)
		return
	}
	fillOutlines(p, face, at, s)
}

// DrawImage mirrors the image first, since vgpdf draws it upside down.
func (p pdfPage) DrawImage(r vg.Rectangle, img image.Image) {
	p.Push()
	defer p.Pop()
	p.Translate(vg.Point{Y: r.Min.Y + r.Max.Y})
	p.Scale(1, -1)
	p.Canvas.DrawImage(r, img)
}

type pngPage struct{ vgimg.PngCanvas }

// FillString shows a character that the font lacks as a box, where vgimg would leave it out.
func (p pngPage) FillString(face font.Face, at vg.Point, s string) { fillOutlines(p, face, at, s) }

func fillOutlines(c vg.Canvas, face font.Face, at vg.Point, s string) {
	for _, r := range s {
		if glyph := outline(face, r, at); len(glyph) > 0 {
			c.Fill(glyph)
		}
		at.X += face.Width(string(r))
	}
}

// outline returns the shape of r with its origin at the given point, or nothing
// if the font has no outline for it.
func outline(face font.Face, r rune, origin vg.Point) vg.Path {
	const em = 1024
	index, err := face.Face.GlyphIndex(nil, r)
	if err != nil {
		return nil
	}
	segments, err := face.Face.LoadGlyph(nil, index, fixed.I(em), nil)
	if err != nil {
		return nil
	}
	unit := face.Font.Size / vg.Length(fixed.I(em))
	var path vg.Path
	var pen vg.Point
	for _, segment := range segments {
		var p [3]vg.Point
		for i, arg := range segment.Args {
			p[i] = origin.Add(vg.Point{X: vg.Length(arg.X) * unit, Y: -vg.Length(arg.Y) * unit})
		}
		switch segment.Op {
		case sfnt.SegmentOpMoveTo:
			path.Move(p[0])
		case sfnt.SegmentOpLineTo:
			path.Line(p[0])
		case sfnt.SegmentOpQuadTo: // PDF has cubic curves only
			path.CubeTo(pen.Add(p[0].Scale(2)).Scale(1.0/3), p[1].Add(p[0].Scale(2)).Scale(1.0/3), p[1])
		case sfnt.SegmentOpCubeTo:
			path.CubeTo(p[0], p[1], p[2])
		}
		pen = path[len(path)-1].Pos
	}
	return path
}
