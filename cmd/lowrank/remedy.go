package main

import (
	"errors"
	"slices"
	"strings"

	"github.com/lowrank-go/lowrank/cmd/lowrank/internal/terminal"
	"github.com/lowrank-go/lowrank/files"
)

// remedy returns the command line with the flags that would settle the columns that
// err lists, or "" if there is none.
func (s *session) remedy(err error) string {
	columns, ok := errors.AsType[*files.ColumnsError](err)
	if !ok {
		return ""
	}
	r, given := columns.Remedy, s.flags(inputFlags).Given
	if r.Label != "" && given("labels", "label") {
		r.Drop, r.Label = append(r.Drop, r.Label), ""
	}
	if r.ID != "" && given("id") {
		r.Drop, r.ID = append(r.Drop, r.ID), ""
	}
	var added []string
	add := func(flag string, values ...string) {
		if value := strings.Join(values, ","); value != "" {
			added = append(added, flag, value)
		}
	}
	add("--id", r.ID)
	add("--label", r.Label)
	add("--one-hot", r.Categorical...)
	add("--drop", r.Drop...)
	add("--na", r.NA...)
	switch predicts := s.cmd.Flag("missing") != nil && !given("standardize"); {
	case predicts && (r.Missing || r.DropIncomplete && r.Label == "" && r.NA == nil && !given("label")):
		add("--missing", "empty")
	case r.DropIncomplete && given("impute"): // the fills then serve for stray cells, but no fill makes a label
		if r.NA == nil {
			return ""
		}
	case r.Missing:
		add("--impute", "median")
	case r.DropIncomplete && !given("drop-incomplete"):
		added = append(added, "--drop-incomplete")
	}
	if added == nil {
		return ""
	}
	end := slices.Index(s.args, "--")
	if end < 0 {
		end = len(s.args)
	}
	words := slices.Concat([]string{"lowrank"}, s.args[:end], added, s.args[end:])
	for i, word := range words {
		words[i] = shellWord(word)
	}
	return terminal.Clean(strings.Join(words, " "))
}

// shellWord quotes a word for a POSIX shell if it needs that.
func shellWord(word string) string {
	const plain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_@%+=:,./-"
	if word != "" && strings.Trim(word, plain) == "" {
		return word
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}
