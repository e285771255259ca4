package main

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/lowrank-go/lowrank/engine/tfidf"
	"github.com/lowrank-go/lowrank/files"
	"github.com/lowrank-go/lowrank/matrix"
	"github.com/lowrank-go/lowrank/text"
)

// corpus is documents in memory, or else a stream of them that can be read once.
type corpus struct {
	texts  []string
	stream text.Stream
}

// take returns the texts and forgets them, so that they can be freed once counted.
func (c *corpus) take() []string {
	texts := c.texts
	c.texts = nil
	return texts
}

// readTexts reads an input into memory.
func (s *session) readTexts(ctx context.Context, in *input) (corpus, error) {
	all, err := files.ReadTexts(ctx, in.file)
	if err != nil {
		return corpus{}, in.readError(err)
	}
	return s.holdTexts(ctx, in, all)
}

func (s *session) holdTexts(ctx context.Context, in *input, all *files.Corpus) (corpus, error) {
	in.setIDs(all.IDs)
	in.names.LabelName, in.names.Labels = in.how.Label, all.Labels
	for _, name := range in.how.Fields {
		field := files.Field{Name: name, Values: make([]string, len(all.Fields))}
		for i, fields := range all.Fields {
			field.Values[i] = strings.Join(fields[name], ",")
		}
		in.names.Fields = append(in.names.Fields, field)
	}
	return corpus{texts: all.Texts}, s.finishReading(ctx, in, len(all.Texts))
}

// streamTexts reads an input into memory if that leaves room for all that a fit
// builds from it, with perDocument bytes for each document.
func (s *session) streamTexts(ctx context.Context, in *input, perDocument int64) (corpus, error) {
	const growth = 32 // of the text, through its counts and vocabulary to a model
	switch {
	case s.budget.given != 0 && in.how.Label != "":
		return corpus{}, usagef("--label cannot go with --memory on text; put the labels in a file for --labels")
	case s.budget.given != 0 && in.how.Fields != nil:
		return corpus{}, usagef("--keep cannot go with --memory on text")
	case s.budget.given != 0:
		return corpus{stream: in.documents(files.Documents(ctx, in.file))}, nil
	case in.how.Label != "" || in.how.Fields != nil:
		return s.readTexts(ctx, in)
	}
	all, stream, err := files.StreamTexts(ctx, in.file, s.budget.room()/growth)
	switch {
	case err != nil:
		return corpus{}, in.readError(err)
	case all == nil:
		return corpus{stream: in.documents(stream)}, nil
	case int64(len(all.Texts))*perDocument <= s.budget.room()/2:
		return s.holdTexts(ctx, in, all)
	}
	return corpus{stream: func(yield func(text.Document, error) bool) {
		for i, body := range all.Texts {
			document := text.Document{Text: body}
			if all.IDs != nil {
				document.ID = all.IDs[i]
			}
			if !yield(document, nil) {
				break
			}
		}
		all = nil
	}}, nil
}

// documents passes a stream on, with its errors as those of a reader.
func (in *input) documents(stream text.Stream) text.Stream {
	return func(yield func(text.Document, error) bool) {
		for document, err := range stream {
			if err != nil {
				err = in.readError(err)
			}
			if !yield(document, err) {
				return
			}
		}
	}
}

// setIDs names the documents, unless they go by their numbers anyway.
func (in *input) setIDs(ids []string) {
	n := 0
	if in.file.IDColumn() != "" || slices.ContainsFunc(ids, func(id string) bool { n++; return id != strconv.Itoa(n) }) {
		in.names.IDName, in.names.IDs = in.file.IDColumn(), ids
	}
}

// adoptSpilled finishes the reading of a stream whose rows are now on disk.
func adoptSpilled[T matrix.Float](ctx context.Context, s *session, in *input, rows *tfidf.Spilled[T]) error {
	s.closeLater(rows)
	if ids := rows.IDs(); ids != nil {
		in.setIDs(ids.Strings())
	}
	documents, _ := rows.Dims()
	return s.finishReading(ctx, in, documents)
}
