package distributed

import (
	"cmp"
	"context"
	"encoding/gob"
	"fmt"
	"io"
	"path"
	"path/filepath"
	"strings"

	"github.com/lowrank-go/lowrank/engine"
	"github.com/lowrank-go/lowrank/engine/pipeline"
	"github.com/lowrank-go/lowrank/files"
	"github.com/lowrank-go/lowrank/internal/spill"
	"github.com/lowrank-go/lowrank/matrix"
)

func init() { gob.Register(transformStep{}) }

// Transform applies a model file of any kind to every shard, and returns the paths
// of the results in the shards' order. In output, such as "vectors/*.npy", the star
// stands for a shard's name without its extension, and the extension picks the format.
//
// Each result appears whole or not at all. After an error, those of other shards may exist.
func Transform(ctx context.Context, in Shards, model, output string) ([]string, error) {
	return within(ctx, in, nil, func(s *session) ([]string, error) {
		outputs, err := outputsOf(s.shards, output)
		if err != nil {
			return nil, err
		}
		st := transformStep{Reader: s.reader()}
		for _, output := range outputs {
			st.Outputs = append(st.Outputs, absolute(output))
		}
		if _, st.Model, err = loadModel(ctx, modelFile{Path: model}, engine.LoadPipeline[float64]); err != nil {
			return nil, err
		}
		if err := s.pass(ctx, "transforming", st, 0, nil); err != nil {
			return nil, err
		}
		s.tell()
		return outputs, nil
	})
}

type transformStep struct {
	noParts
	Reader  reader
	Model   modelFile
	Outputs []string // for each shard
}

// outputsOf returns each shard's output, unless one would replace a shard or another output.
func outputsOf(shards []shard, pattern string) (outputs []string, err error) {
	if strings.Count(pattern, "*") != 1 {
		return nil, fmt.Errorf("%w: the output %q needs one *, for each shard's name", matrix.ErrConfig, pattern)
	}
	owners := map[string]string{}
	for _, s := range shards {
		owners[canonical(s.Path)] = "the shard " + s.Path
	}
	for _, s := range shards {
		name := strings.TrimSuffix(strings.TrimSuffix(path.Base(filepath.ToSlash(s.Path)), ".gz"), ".zst")
		output := strings.Replace(pattern, "*", strings.TrimSuffix(name, path.Ext(name)), 1)
		if owner, taken := owners[canonical(output)]; taken {
			return nil, fmt.Errorf("%w: the result of %s would replace %s", matrix.ErrConfig, s.Path, owner)
		}
		owners[canonical(output)], outputs = "that of "+s.Path, append(outputs, output)
	}
	return outputs, files.CheckOutput(pattern)
}

// canonical is the same for the usual spellings of one path.
func canonical(name string) string {
	resolved, _ := filepath.EvalSymlinks(absolute(name))
	return cmp.Or(resolved, absolute(name))
}

func (st transformStep) run(ctx context.Context, s *shard) ([][]byte, error) {
	m, _, err := loadModel(ctx, st.Model, engine.LoadPipeline[float64])
	if err != nil {
		return nil, err
	}
	// Most formats state the number of rows first, so the results wait on the local disk.
	_, cols := m.Dims()
	results, err := spill.NewMatrix[float64](st.Reader.Options.TempDir, cols)
	if err != nil {
		return nil, err
	}
	defer results.Close()
	names, err := st.each(ctx, s, m, func(block matrix.Matrix[float64]) error {
		z, err := m.TransformStream(block)
		if err != nil {
			return err
		}
		return z.Blocks(ctx, func(_ int, result matrix.Matrix[float64]) error { return results.Append(ctx, result) })
	})
	if err != nil {
		return nil, err
	}
	s.Rows, s.Cols = results.Dims()
	output := st.Outputs[s.Index]
	_, err = writeFile(ctx, output, func(w io.Writer) error { return files.WriteMatrix(ctx, w, output, results, names) })
	return nil, err
}

// each visits the shard as the model takes it, and returns the names of its rows.
func (st transformStep) each(ctx context.Context, s *shard, m *pipeline.Model[float64], visit func(matrix.Matrix[float64]) error) (names files.Names, err error) {
	if m.Vectorizer() == nil {
		st.Reader.Options.Width, _ = m.Dims()
		st.Reader.Options.Match = m.Columns()
		names, err = st.Reader.table(ctx, s, visit)
		names.Columns = nil
		return names, err
	}
	names.IDName = st.Reader.Options.ID
	err = st.Reader.texts(ctx, s, func(texts, ids []string) error {
		block, err := m.Vectorizer().Transform(ctx, texts)
		if err != nil {
			return err
		}
		for _, id := range ids {
			if names.IDName != "" {
				names.IDs = append(names.IDs, strings.Clone(id)) // not a view of the whole text
			}
		}
		return visit(block)
	})
	return names, err
}
