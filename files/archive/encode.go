package archive

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"slices"

	"github.com/lowrank-go/lowrank/internal/npy"
	"github.com/lowrank-go/lowrank/matrix"
	"github.com/lowrank-go/lowrank/sparse"
)

// Integer is the element type of an array of whole numbers.
type Integer interface {
	~int | ~int8 | ~int16 | ~int32 | ~int64 | ~uint | ~uint8 | ~uint16 | ~uint32 | ~uint64
}

// Encoder collects the contents of one model. It keeps arrays by reference and
// writes them once Encode has returned.
type Encoder struct {
	*contents
	node     *node
	prefix   string
	declared bool // SetPrecision was called
}

// contents is shared by a model and its parts.
type contents struct {
	arrays  []array
	version int
	err     error
}

type array struct {
	name  string
	typ   npy.Type
	shape []int
	write func(ctx context.Context, w io.Writer) error
}

// Fail makes the save fail with err, unless that is nil or it has failed already.
func (e *Encoder) Fail(err error) {
	if e.err == nil {
		e.err = err
	}
}

// NeedVersion gives the file at least format version v, so that a release that
// would misread the model refuses it. Without a call the version is 1.
func (e *Encoder) NeedVersion(v int) { e.version = max(e.version, v) }

// Settings stores v, a struct or map, as JSON. Several calls add up their keys.
func (e *Encoder) Settings(v any) {
	text, err := json.Marshal(v)
	if err == nil {
		err = json.Unmarshal(text, &e.node.Settings)
	}
	if err != nil {
		e.Fail(fmt.Errorf("archive: the settings of %s: %w", e.node.Kind, err))
	}
}

// Part stores a model inside this one.
func (e *Encoder) Part(name string, m Model) {
	p := &part{Name: name}
	e.node.Parts = append(e.node.Parts, p)
	e.encode(&p.node, e.prefix+name+"/", m)
	e.infer(p.Precision == "float32")
}

func (c *contents) encode(n *node, prefix string, m Model) {
	n.Kind, n.Precision = m.Kind(), "float64"
	m.Encode(&Encoder{contents: c, node: n, prefix: prefix})
}

// SetPrecision records that the model was fitted in T. Without it, a model counts
// as float32 if any of its arrays or parts does.
func SetPrecision[T matrix.Float](e *Encoder) {
	e.node.Precision, e.declared = fmt.Sprint("float", 8*npy.TypeOf[T]().Size), true
}

func (e *Encoder) infer(isFloat32 bool) {
	if isFloat32 && !e.declared {
		e.node.Precision = "float32"
	}
}

func (e *Encoder) add(name string, typ npy.Type, shape []int, write func(context.Context, io.Writer) error) {
	if slices.Contains(e.node.Arrays, name) {
		e.Fail(fmt.Errorf("archive: %s has two arrays named %q", e.node.Kind, name))
	}
	e.infer(typ == npy.TypeOf[float32]())
	e.node.Arrays = append(e.node.Arrays, name)
	e.arrays = append(e.arrays, array{e.prefix + name, typ, shape, write})
}

func put[E npy.Number](e *Encoder, name string, x []E) {
	e.add(name, npy.TypeOf[E](), []int{len(x)}, func(ctx context.Context, w io.Writer) error { return npy.WriteData(ctx, w, x) })
}

// PutVector stores x, whose values must be finite.
func PutVector[T matrix.Float](e *Encoder, name string, x []T) { put(e, name, x) }

// PutInts stores x.
func PutInts[I Integer](e *Encoder, name string, x []I) { put(e, name, x) }

// PutDense stores x, whose values must be finite.
func PutDense[T matrix.Float](e *Encoder, name string, x *matrix.Dense[T]) { PutSource(e, name, x) }

// PutSource stores the rows of src as a dense matrix. It reads them once, a
// block at a time, while the file is written.
func PutSource[T matrix.Float](e *Encoder, name string, src matrix.Source[T]) {
	rows, cols := src.Dims()
	e.add(name, npy.TypeOf[T](), []int{rows, cols}, func(ctx context.Context, w io.Writer) error { return npy.WriteRows(ctx, w, src) })
}

// PutCSR stores x as the arrays name.shape, name.indptr, name.indices and name.data.
func PutCSR[T matrix.Float](e *Encoder, name string, x *sparse.CSR[T]) {
	offsets, indices, values := x.Raw()
	put(e, name+".shape", []int64{int64(x.Rows()), int64(x.Cols())})
	put(e, name+".indptr", offsets)
	put(e, name+".indices", indices)
	put(e, name+".data", values)
}

// PutStrings stores x as the arrays name.utf8, the strings one after another,
// and name.offsets, their bounds.
func PutStrings(e *Encoder, name string, x []string) { PutList(e, name, stringSlice(x)) }

// List is a sequence of strings, such as a *text.List.
type List interface {
	Len() int
	At(i int) string
}

type stringSlice []string

func (s stringSlice) Len() int        { return len(s) }
func (s stringSlice) At(i int) string { return s[i] }

// PutList is [PutStrings] for strings that are not in a slice.
func PutList(e *Encoder, name string, x List) {
	offsets := make([]int64, x.Len()+1)
	for i := range x.Len() {
		offsets[i+1] = offsets[i] + int64(len(x.At(i)))
	}
	put(e, name+".offsets", offsets)
	e.add(name+".utf8", npy.TypeOf[byte](), []int{int(offsets[x.Len()])}, func(_ context.Context, w io.Writer) error {
		buffered := bufio.NewWriter(w)
		for i := range x.Len() {
			_, _ = buffered.WriteString(x.At(i)) // Flush reports a failure
		}
		return buffered.Flush()
	})
}
