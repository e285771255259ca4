// Package terminal writes for people: tables, progress bars, and users' text with
// nothing in it that a terminal would obey.
package terminal

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/term"
)

// Is reports whether a reader or writer is a terminal.
func Is(stream any) bool {
	f, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(f.Fd()))
}

// Obeyed reports whether a terminal may act on r instead of showing it.
func Obeyed(r rune) bool {
	return unicode.IsControl(r) || r >= '\u202a' && r <= '\u202e' || r >= '\u2066' && r <= '\u2069'
}

// Clean returns text on one line, with control characters, overrides of the
// writing direction and invalid bytes written as escapes.
func Clean(text string) string { return escape(text, "") }

func escape(text, keep string) string {
	if utf8.ValidString(text) && !strings.ContainsFunc(text, Obeyed) {
		return text
	}
	var b strings.Builder
	for len(text) > 0 {
		r, size := utf8.DecodeRuneInString(text)
		if r == utf8.RuneError && size == 1 || Obeyed(r) && !strings.ContainsRune(keep, r) {
			b.WriteString(strings.Trim(fmt.Sprintf("%+q", text[:size]), `"`))
		} else {
			b.WriteString(text[:size])
		}
		text = text[size:]
	}
	return b.String()
}

// Lines returns a writer that passes whole lines on to w as [Clean] text, tabs apart.
func Lines(w io.Writer) io.Writer { return &lines{w: w} }

type lines struct {
	w       io.Writer
	pending []byte
}

func (l *lines) Write(p []byte) (int, error) {
	l.pending = append(l.pending, p...)
	end := bytes.LastIndexByte(l.pending, '\n') + 1
	_, err := io.WriteString(l.w, escape(string(l.pending[:end]), "\t\n"))
	l.pending = append(l.pending[:0], l.pending[end:]...)
	return len(p), err
}

// Table lays out rows in columns, as [Clean] text. The first right columns are
// aligned to the right, and the others to the left.
func Table(rows [][]string, right int) string {
	var widths []int
	for _, row := range rows {
		for j, cell := range row {
			if j == len(widths) {
				widths = append(widths, 0)
			}
			widths[j] = max(widths[j], utf8.RuneCountInString(Clean(cell)))
		}
	}
	var b strings.Builder
	for _, row := range rows {
		cells := make([]string, len(row))
		for j, cell := range row {
			width := widths[j]
			if j >= right {
				width = -width
			}
			cells[j] = fmt.Sprintf("%*s", width, Clean(cell))
		}
		b.WriteString(strings.TrimRight(strings.Join(cells, "  "), " ") + "\n")
	}
	return b.String()
}
