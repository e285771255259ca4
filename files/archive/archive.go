// Package archive reads and writes the model file: a zip of uncompressed .npy
// arrays and a manifest.json, which numpy.load opens and which holds no code.
//
// The package knows no model. A model lists its settings and arrays to an
// [Encoder] and takes them back from a [Decoder], which checks shapes, values
// and checksums and remembers the first fault:
//
//	func (m *Model[T]) Encode(e *archive.Encoder) {
//		e.Settings(m.settings)
//		archive.PutDense(e, "components", m.components)
//		archive.PutVector(e, "mean", m.mean)
//	}
//
//	func Decode[T matrix.Float](d *archive.Decoder) (*Model[T], error) {
//		var m Model[T]
//		d.Expect("pca")
//		d.Settings(&m.settings)
//		m.components = archive.Dense[T](d, "components", archive.Any, archive.Any)
//		m.mean = archive.Vector[float64](d, "mean", m.components.Cols())
//		if err := d.Err(); err != nil {
//			return nil, err
//		}
//		return &m, nil
//	}
//
// Saving and loading take time in proportion to the file's size. Saving copies
// no array, and loading reads each straight into its final place.
package archive

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/lowrank-go/lowrank/internal/atomicfile"
	"github.com/lowrank-go/lowrank/internal/memory"
	"github.com/lowrank-go/lowrank/matrix"
)

// Version is the newest format version that this package reads. A file gets the
// oldest version that can hold its model: see [Encoder.NeedVersion].
const Version = 2

// Errors from loading wrap one of these, and each of these wraps [matrix.ErrData].
var (
	ErrDamaged = fmt.Errorf("%w: not a whole model file", matrix.ErrData)
	ErrVersion = fmt.Errorf("%w: the model file is of a newer format", matrix.ErrData)
	ErrKind    = fmt.Errorf("%w: wrong kind of model", matrix.ErrData)
)

// Model is anything that can be saved.
type Model interface {
	// Kind names the model's type in the file, such as "pca".
	Kind() string
	// Encode lists the model's contents.
	Encode(e *Encoder)
}

const (
	manifestName = "manifest.json"
	formatName   = "lowrank"
	maxManifest  = 64 << 20
	maxParts     = 1024 // in the whole file
	maxPartName  = 64
)

type manifest struct {
	Format  string `json:"format"`
	Version int    `json:"version"`
	node
}

// node describes one model. The arrays of its part p are in the folder p/.
type node struct {
	Kind      string                     `json:"kind"`
	Precision string                     `json:"precision"`
	Settings  map[string]json.RawMessage `json:"settings,omitempty"`
	Arrays    []string                   `json:"arrays,omitempty"`
	Parts     []*part                    `json:"parts,omitempty"`
}

type part struct {
	Name string `json:"name"`
	node
}

// checkParts makes sure that every part has a folder of its own, so that no array
// can be loaded many times over. count is the number of parts seen so far.
func (n *node) checkParts(count *int) error {
	seen := map[string]bool{}
	for _, p := range n.Parts {
		if *count++; *count > maxParts {
			return fmt.Errorf("it has more than %d parts", maxParts)
		}
		if p == nil || seen[p.Name] || len(p.Name) > maxPartName || strings.Contains(p.Name, "/") {
			return fmt.Errorf("each part needs a name of its own, of up to %d bytes and without a slash", maxPartName)
		}
		seen[p.Name] = true
		if err := p.checkParts(count); err != nil {
			return err
		}
	}
	return nil
}

// Save writes m to path. On any failure the file that was there stays whole.
func Save(path string, m Model) error { return SaveContext(context.Background(), path, m) }

// SaveContext is [Save] that stops when ctx is cancelled.
func SaveContext(ctx context.Context, path string, m Model) error {
	return atomicfile.Write(path, func(w io.Writer) error { return Write(ctx, w, m) })
}

// Load reads the model at path with decode, such as pca.Decode[float64].
func Load[M any](path string, decode func(*Decoder) (M, error)) (M, error) {
	return LoadContext(context.Background(), path, decode)
}

// LoadContext is [Load] that stops when ctx is cancelled.
func LoadContext[M any](ctx context.Context, path string, decode func(*Decoder) (M, error)) (M, error) {
	return load(ctx, path, false, decode)
}

// LoadInPlace is [LoadContext] that leaves in the file every matrix that decode
// takes with [InPlace]. The file may be replaced, as [Save] does, but must not
// be overwritten while the model is in use.
func LoadInPlace[M any](ctx context.Context, path string, decode func(*Decoder) (M, error)) (M, error) {
	return load(ctx, path, true, decode)
}

func load[M any](ctx context.Context, path string, inPlace bool, decode func(*Decoder) (M, error)) (m M, err error) {
	err = withFile(ctx, path, func(d *Decoder) (err error) {
		d.inPlace = inPlace
		m, err = run(d, decode)
		return err
	})
	return m, err
}

// Read is [LoadContext] for a model file that is not on disk, such as an embedded one.
func Read[M any](ctx context.Context, r io.ReaderAt, size int64, decode func(*Decoder) (M, error)) (m M, err error) {
	d, err := open(ctx, r, size)
	if err != nil {
		return m, err
	}
	return run(d, decode)
}

// ReadStream is [Read] from a plain reader, such as an object store's. A zip's
// directory comes last, so it holds the file in memory while it decodes.
func ReadStream[M any](ctx context.Context, r io.Reader, decode func(*Decoder) (M, error)) (m M, err error) {
	limit := memory.Limit() / 2
	content, err := io.ReadAll(io.LimitReader(r, limit+1))
	if err != nil {
		return m, err
	}
	if int64(len(content)) > limit {
		return m, fmt.Errorf("%w: the model takes over half of the memory; copy it to a file and load that", matrix.ErrTooLarge)
	}
	return Read(ctx, bytes.NewReader(content), int64(len(content)), decode)
}

func run[M any](d *Decoder, decode func(*Decoder) (M, error)) (none M, err error) {
	m, err := decode(d)
	if d.err != nil {
		return none, d.err
	}
	if err == nil {
		err = d.verifyRest()
	}
	if err != nil {
		return none, err
	}
	return m, nil
}

// Info is what a model file says of itself.
type Info struct {
	Kind    string
	Float32 bool // the model was fitted in float32
}

// Stat reads only the manifest of the model at path.
func Stat(path string) (info Info, err error) {
	err = withFile(context.Background(), path, func(d *Decoder) error {
		info = Info{d.Kind(), d.Float32()}
		return nil
	})
	return info, err
}

func withFile(ctx context.Context, path string, use func(*Decoder) error) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }() // it was only read
	info, err := file.Stat()
	if err != nil {
		return err
	}
	var d *Decoder
	if !info.Mode().IsRegular() {
		err = errors.New("a model must be a regular file")
	} else if d, err = open(ctx, file, info.Size()); err == nil {
		err = use(d)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}
