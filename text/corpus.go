package text

import (
	"context"
	"fmt"
	"iter"
	"sync/atomic"

	"github.com/lowrank-go/lowrank/internal/parallel"
	"github.com/lowrank-go/lowrank/work"
)

// Document is a text and its name.
type Document = struct {
	ID   string // if empty, the document goes by its number, counted from 1
	Text string
}

// Stream is a corpus that need not fit in memory. It is read once, up to its first error.
type Stream = iter.Seq2[Document, error]

// StreamOf returns the given texts as a stream of documents without names.
func StreamOf(texts []string) Stream {
	return func(yield func(Document, error) bool) {
		for _, text := range texts {
			if !yield(Document{Text: text}, nil) {
				return
			}
		}
	}
}

// DocumentError is a fault in one document. Index counts from 0.
type DocumentError struct {
	Index int
	Err   error
}

func (e *DocumentError) Error() string { return fmt.Sprintf("text: document %d: %v", e.Index, e.Err) }

func (e *DocumentError) Unwrap() error { return e.Err }

// blockTerms is about how many terms go into one block: few enough to sort in cache.
const blockTerms = 1 << 14

// TextFor returns about how many bytes of ordinary text have the given number of terms.
func (a *Analyzer) TextFor(terms int) int {
	const wordBytes = 6
	if a.config.Unit == Words {
		terms *= wordBytes
	}
	return terms / (a.config.NGrams[1] - a.config.NGrams[0] + 1)
}

// countBlocks cuts documents into runs, and has fill count each into a block.
// first is the index of the run's first document.
func (a *Analyzer) countBlocks(ctx context.Context, documents []string, fill func(worker, first int, run []string) (*Block, error)) ([]*Block, error) {
	blockBytes := a.TextFor(blockTerms)
	starts, size := []int{0}, 0
	for i, document := range documents {
		if size += len(document); size >= blockBytes || i+1-starts[len(starts)-1] == blockRows || i+1 == len(documents) {
			starts, size = append(starts, i+1), 0
		}
	}
	blocks := make([]*Block, len(starts)-1)
	var done atomic.Int64
	return blocks, parallel.For(ctx, len(blocks), func(worker, task int) (err error) {
		run := documents[starts[task]:starts[task+1]]
		blocks[task], err = fill(worker, starts[task], run)
		if ctx.Err() != nil { // which is no fault of the document that it interrupted
			return ctx.Err()
		}
		work.Report(ctx, "counting terms", int(done.Add(int64(len(run)))), len(documents))
		return err
	})
}
