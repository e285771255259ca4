package archive

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"unsafe"

	"github.com/lowrank-go/lowrank/internal/memory"
	"github.com/lowrank-go/lowrank/internal/npy"
	"github.com/lowrank-go/lowrank/matrix"
	"github.com/lowrank-go/lowrank/sparse"
)

// Any stands for a length that the caller does not know in advance.
const Any = -1

// Decoder hands out the contents of one model, during one call to [Load].
//
// After the first fault, in the model or any of its parts, every getter returns
// an empty slice or a 0×0 matrix. Check [Decoder.Err] before indexing a result.
type Decoder struct {
	*source
	node   *node
	prefix string
}

// Err returns the first fault.
func (d *Decoder) Err() error { return d.err }

// Context returns that of the load, for a model that computes as it decodes.
func (d *Decoder) Context() context.Context { return d.ctx }

// Fail records err as a fault in the model, unless it is nil.
func (d *Decoder) Fail(err error) {
	switch {
	case err == nil || d.err != nil:
	case errors.Is(err, ErrDamaged) || errors.Is(err, matrix.ErrTooLarge) || errors.Is(err, d.ctx.Err()):
		d.err = err
	default:
		d.err = damaged("%w", err)
	}
}

// Check records a fault with the given description unless ok.
func (d *Decoder) Check(ok bool, format string, args ...any) {
	if !ok {
		d.Fail(fmt.Errorf(format, args...))
	}
}

// Kind returns the model's kind.
func (d *Decoder) Kind() string { return d.node.Kind }

// Float32 reports whether the model was fitted in float32.
func (d *Decoder) Float32() bool { return d.node.Precision == "float32" }

// Expect records a fault unless the model is of the given kind. A pipeline of one
// step adds only the names of its columns, so d then moves on to that step.
func (d *Decoder) Expect(kind string) {
	if d.err != nil || d.node.Kind == kind {
		return
	}
	var steps []string
	for _, p := range d.node.Parts {
		steps = append(steps, p.Kind)
	}
	switch {
	case d.node.Kind != "pipeline":
		d.err = fmt.Errorf("%w: it is %.40q, want %q; engine.Load reads any kind", ErrKind, d.node.Kind, kind)
	case slices.Equal(steps, []string{kind}):
		*d = *d.Part(d.node.Parts[0].Name)
	default:
		d.err = fmt.Errorf("%w: it is a pipeline of %.40q, want %q; read it with engine.LoadPipeline, and take out a step with pipeline.Find",
			ErrKind, steps[:min(len(steps), 8)], kind)
	}
}

// Settings reads the model's settings into v, as json.Unmarshal does.
func (d *Decoder) Settings(v any) {
	text, err := json.Marshal(d.node.Settings)
	if err == nil {
		err = json.Unmarshal(text, v)
	}
	d.Check(err == nil, "settings: %w", err)
}

// Has reports whether the model has an array, strings, sparse matrix or part of that name.
func (d *Decoder) Has(name string) bool {
	return slices.Contains(d.Parts(), name) || slices.ContainsFunc(d.node.Arrays, func(array string) bool {
		return array == name || array == name+".offsets" || array == name+".indptr"
	})
}

// Parts returns the names of the models inside this one, in the order of saving.
func (d *Decoder) Parts() []string {
	var names []string
	for _, p := range d.node.Parts {
		names = append(names, p.Name)
	}
	return names
}

// Part returns the decoder of a model inside this one.
func (d *Decoder) Part(name string) *Decoder {
	for _, p := range d.node.Parts {
		if p.Name == name {
			return &Decoder{d.source, &p.node, d.prefix + name + "/"}
		}
	}
	d.Check(false, "it has no part %q", d.prefix+name)
	return &Decoder{d.source, new(node), ""}
}

// array opens the named array if it has the wanted shape, and otherwise returns nil.
func (d *Decoder) array(name string, shape ...int) *npy.Array {
	entry := d.entries[d.prefix+name+".npy"]
	d.Check(entry != nil, "it has no array %q", d.prefix+name)
	if d.err != nil {
		return nil
	}
	a, err := npy.OpenEntry(d.file, entry)
	if err == nil {
		err = checkShape(a.Header, shape)
	}
	if !d.accept(name, err) {
		return nil
	}
	d.checked[entry] = true // the caller reads it all
	return a
}

func checkShape(h npy.Header, want []int) error {
	if h.Fortran || !slices.EqualFunc(h.Shape, want, func(got, want int) bool { return want == Any || got == want }) {
		return fmt.Errorf("its shape is %v, want %v in row-major order", h.Shape, want)
	}
	if len(h.Shape) == 2 && h.Count() == 0 && slices.Max(h.Shape) > 1<<24 {
		return fmt.Errorf("its shape is %v, with no values", h.Shape)
	}
	return nil
}

// accept reports whether err, from reading the named array, is nil.
func (d *Decoder) accept(name string, err error) bool {
	if err != nil {
		d.Fail(fmt.Errorf("array %q: %w", d.prefix+name, err))
	}
	return err == nil
}

func get[E npy.Number](d *Decoder, name string, a *npy.Array, check func([]E) error) []E {
	if a == nil {
		return nil
	}
	x, err := npy.Load(d.ctx, a, check)
	if !d.accept(name, err) {
		return nil
	}
	return x
}

// Vector returns n finite values in precision T.
func Vector[T matrix.Float](d *Decoder, name string, n int) []T {
	return get(d, name, d.array(name, n), finite[T])
}

// Ints returns n whole numbers, each of which must fit in I.
func Ints[I Integer](d *Decoder, name string, n int) []I {
	return get[I](d, name, d.array(name, n), nil)
}

// Dense returns a matrix of finite values in precision T.
func Dense[T matrix.Float](d *Decoder, name string, rows, cols int) *matrix.Dense[T] {
	return dense[T](d, name, d.array(name, rows, cols))
}

func dense[T matrix.Float](d *Decoder, name string, a *npy.Array) *matrix.Dense[T] {
	if values := get(d, name, a, finite[T]); d.err == nil {
		if x, err := matrix.FromSlice(a.Shape[0], a.Shape[1], values); d.accept(name, err) {
			return x
		}
	}
	return matrix.New[T](0, 0)
}

// CSR returns a valid sparse matrix of finite values in precision T.
func CSR[T matrix.Float](d *Decoder, name string, rows, cols int) *sparse.CSR[T] {
	shape := Ints[int](d, name+".shape", 2)
	offsets, indices := Ints[int64](d, name+".indptr", Any), Ints[uint32](d, name+".indices", Any)
	values := Vector[T](d, name+".data", len(indices))
	if d.err == nil && d.accept(name, checkShape(npy.Header{Shape: shape}, []int{rows, cols})) {
		if x, err := sparse.New(shape[0], shape[1], offsets, indices, values); d.accept(name, err) {
			return x
		}
	}
	return sparse.FromDense(matrix.New[T](0, 0))
}

// Strings returns n strings, which share one allocation.
func Strings(d *Decoder, name string, n int) []string {
	if n != Any {
		n++
	}
	offsets, text := Ints[int](d, name+".offsets", n), Ints[byte](d, name+".utf8", Any)
	d.Check(len(offsets) > 0 && offsets[0] == 0 && offsets[len(offsets)-1] == len(text) && slices.IsSorted(offsets),
		"the offsets of %q do not match its text", d.prefix+name)
	if d.err != nil {
		return nil
	}
	all, x := unsafe.String(unsafe.SliceData(text), len(text)), memory.Make[string](len(offsets)-1)
	for i := range x {
		x[i] = all[offsets[i]:offsets[i+1]]
	}
	return x
}
