// Package npy reads and writes NumPy's .npy arrays, alone or inside a zip, in
// large chunks and without a copy where the element types agree.
//
// Reference: the numpy.lib.format documentation, versions 1.0 to 3.0.
package npy

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"regexp"
	"strconv"
	"strings"

	"github.com/lowrank-go/lowrank/matrix"
)

// Magic starts every .npy file.
const Magic = "\x93NUMPY"

const (
	maxHeader = 1 << 16
	alignment = 64
	// maxAxis bounds an axis even when another is empty and the data takes no room.
	maxAxis = 1 << 40
)

// Type is an element type.
type Type struct {
	Kind    byte // f, i, u, b (boolean), S (bytes) or U (UTF-32)
	Size    int  // in bytes
	Swapped bool // its byte order is not this machine's
}

// Header describes an array.
type Header struct {
	Type
	Fortran bool // the first axis varies fastest
	Shape   []int
	Length  int // of the header itself, in bytes
}

// Count returns the number of elements.
func (h Header) Count() int {
	n := 1
	for _, axis := range h.Shape {
		n *= axis
	}
	return n
}

// Bytes returns the size of the data.
func (h Header) Bytes() int64 { return int64(h.Count()) * int64(h.Size) }

// IsText reports whether the elements are strings.
func (t Type) IsText() bool { return t.Kind == 'S' || t.Kind == 'U' }

var (
	descrField   = regexp.MustCompile(`['"]descr['"]\s*:\s*['"]([<>|=]?)([A-Za-z])(\d{0,7})`)
	fortranField = regexp.MustCompile(`['"]fortran_order['"]\s*:\s*(True|False)`)
	shapeField   = regexp.MustCompile(`['"]shape['"]\s*:\s*\(([^)]*)\)`)
)

func malformed(format string, args ...any) error {
	return fmt.Errorf("%w: %s", matrix.ErrData, fmt.Sprintf(format, args...))
}

// cutShort turns an early end of input into an error that says so.
func cutShort(err error) error {
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return malformed("the array is cut short")
	}
	return err
}

// ReadHeader reads the header at the start of r, which holds size bytes in all,
// and refuses one that claims more data than that.
func ReadHeader(r io.Reader, size int64) (Header, error) {
	var prefix [12]byte
	if _, err := io.ReadFull(r, prefix[:10]); err != nil {
		return Header{}, cutShort(err)
	}
	if string(prefix[:6]) != Magic || prefix[6] < 1 || prefix[6] > 3 {
		return Header{}, malformed("not a .npy array of version 1 to 3")
	}
	prefixLength := 10
	if prefix[6] > 1 {
		prefixLength = 12
		if _, err := io.ReadFull(r, prefix[10:]); err != nil {
			return Header{}, cutShort(err)
		}
	}
	length := binary.LittleEndian.Uint32(prefix[8:])
	if length > maxHeader {
		return Header{}, malformed("the array's header has %d bytes, and the limit is %d", length, maxHeader)
	}
	text := make([]byte, length)
	if _, err := io.ReadFull(r, text); err != nil {
		return Header{}, cutShort(err)
	}
	h, err := parseHeader(string(text))
	if err != nil {
		return Header{}, err
	}
	h.Length = prefixLength + len(text)
	claimed := float64(h.Size)
	for _, axis := range h.Shape {
		claimed *= float64(axis)
	}
	if held := size - int64(h.Length); !(claimed <= min(float64(held), math.MaxInt64/2)) {
		return Header{}, malformed("the array is cut short: its shape %v needs %.0f bytes, and %d are there", h.Shape, claimed, held)
	}
	return h, nil
}

func parseHeader(text string) (h Header, err error) {
	descr, fortran, shape := descrField.FindStringSubmatch(text), fortranField.FindStringSubmatch(text), shapeField.FindStringSubmatch(text)
	if fortran == nil || shape == nil {
		return h, malformed("the array's header lacks its shape or order")
	}
	if descr == nil {
		return h, malformed("the array holds records; save a plain numeric array")
	}
	h.Kind, h.Fortran = descr[2][0], fortran[1] == "True"
	h.Size, _ = strconv.Atoi(descr[3]) // no digits, as for objects, leave 0
	if h.Kind == 'U' {
		h.Size *= 4
	}
	h.Swapped = h.Size > 1 && h.Kind != 'S' && strings.ContainsAny(descr[1], "<>") && descr[1] != nativeOrder
	if !h.supported() {
		return h, malformed("the array's dtype is %s%s, want real numbers; convert it with astype(float)", descr[2], descr[3])
	}
	for field := range strings.FieldsFuncSeq(shape[1], func(r rune) bool { return r == ',' || r == ' ' || r == 'L' }) {
		axis, err := strconv.Atoi(field)
		if err != nil || axis < 0 || axis > maxAxis {
			return h, malformed("the array's shape has an axis of %.24q", field)
		}
		h.Shape = append(h.Shape, axis)
	}
	return h, nil
}

func (t Type) supported() bool {
	switch t.Kind {
	case 'f':
		return t.Size == 2 || t.Size == 4 || t.Size == 8
	case 'i', 'u':
		return t.Size == 1 || t.Size == 2 || t.Size == 4 || t.Size == 8
	case 'b':
		return t.Size == 1
	}
	return t.IsText() && t.Size > 0
}

// WriteHeader starts a row-major array. offset is its place in the file, and the
// header is padded so that the data is aligned there.
func WriteHeader(w io.Writer, offset int64, t Type, shape ...int) error {
	axes := ""
	for _, axis := range shape {
		axes += strconv.Itoa(axis) + ","
	}
	order := nativeOrder
	if t.Size == 1 || t.Kind == 'S' {
		order = "|"
	}
	text := fmt.Sprintf("{'descr': '%s%c%d', 'fortran_order': False, 'shape': (%s), }", order, t.Kind, t.Size, axes)
	text += strings.Repeat(" ", int(-(offset+10+int64(len(text))+1)&(alignment-1))) + "\n"
	_, err := w.Write(append(binary.LittleEndian.AppendUint16([]byte(Magic+"\x01\x00"), uint16(len(text))), text...))
	return err
}
