package text

import "unsafe"

// List is a sequence of strings in two arrays, which costs the garbage collector
// nothing. The zero value is empty.
type List struct {
	text []byte
	ends []int64
}

// ListOf returns a list of the given strings.
func ListOf(items []string) *List {
	size := 0
	for _, item := range items {
		size += len(item)
	}
	l := &List{make([]byte, 0, size), make([]int64, 0, len(items))}
	for _, item := range items {
		l.Append(item)
	}
	return l
}

// Len returns the number of strings. A nil list has none.
func (l *List) Len() int {
	if l == nil {
		return 0
	}
	return len(l.ends)
}

// At returns string i.
func (l *List) At(i int) string {
	var start int64
	if i > 0 {
		start = l.ends[i-1]
	}
	return view(l.text[start:l.ends[i]]) // a list only grows, so these bytes never change
}

// Append adds a string at the end.
func (l *List) Append(item string) {
	l.text = append(l.text, item...)
	l.ends = append(l.ends, int64(len(l.text)))
}

// Strings returns all the strings.
func (l *List) Strings() []string {
	items := make([]string, l.Len())
	for i := range items {
		items[i] = l.At(i)
	}
	return items
}

// Size returns the bytes of memory that the list holds.
func (l *List) Size() int64 {
	if l == nil {
		return 0
	}
	return int64(cap(l.text) + 8*cap(l.ends))
}

// view returns the bytes as a string, without a copy.
func view(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) }
