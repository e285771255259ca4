package npy

import (
	"context"
	"strings"
)

// Strings returns the elements of an array of bytes or Unicode strings.
func Strings(ctx context.Context, a *Array) ([]string, error) {
	units := *a // the same data, as single characters
	units.Type = Type{Kind: 'u', Size: 1}
	if a.Kind == 'U' {
		units.Type = Type{Kind: 'i', Size: 4, Swapped: a.Swapped}
	}
	width := a.Size / units.Size
	units.Shape = []int{a.Count(), width}
	if a.Kind == 'U' {
		return split(ctx, &units, func(x []rune) string { return string(x) })
	}
	return split(ctx, &units, func(x []byte) string { return string(x) })
}

func split[E rune | byte](ctx context.Context, units *Array, text func([]E) string) ([]string, error) {
	all, err := Load[E](ctx, units, nil)
	if err != nil {
		return nil, err
	}
	out, width := make([]string, units.Shape[0]), units.Shape[1]
	for i := range out {
		out[i] = strings.TrimRight(text(all[i*width:][:width]), "\x00")
	}
	return out, nil
}
