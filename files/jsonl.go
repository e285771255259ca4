package files

import (
	"bytes"
	"context"
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// jsonObject is the members of one object, in order.
type jsonObject struct {
	members []jsonMember
	text    []byte // scratch for a string's content
}

type jsonMember struct{ name, value []byte }

func (in *Input) readJSONLines(ctx context.Context, emit func(*Corpus) error) error {
	chunks, err := in.chunker()
	if err != nil {
		return err
	}
	top, err := chunks.peek(1)
	if err != nil {
		return err
	}
	opts := in.opts
	if opts.Text == "" {
		opts.Text = textField(top, opts.ID, opts.Label)
	}
	return parseChunks(ctx, chunks, func(c *chunk, out *Corpus) error {
		if err := checkUTF8(c); err != nil {
			return err
		}
		out.clear()
		object, number := jsonObject{}, c.line
		for line := range bytes.Lines(c.data) {
			if line = bytes.TrimSpace(line); len(line) > 0 {
				if err := object.addTo(out, line, number, &opts); err != nil {
					return &Error{Line: number, Err: err}
				}
			}
			number++
		}
		return nil
	}, func(_ *chunk, out *Corpus) error { return emit(out) })
}

// textField returns "text", unless the first object lacks it and has just one other string.
func textField(top []byte, id, label string) string {
	var first map[string]json.RawMessage
	_ = json.NewDecoder(bytes.NewReader(top)).Decode(&first) // a fault is reported when its line is read
	maps.DeleteFunc(first, func(name string, value json.RawMessage) bool {
		return !strings.EqualFold(name, "text") && (value[0] != '"' || name == id || name == label || isIDName(name))
	})
	if len(first) == 1 {
		return slices.Collect(maps.Keys(first))[0]
	}
	return "text"
}

// addTo parses a line into o and appends its document to out.
func (o *jsonObject) addTo(out *Corpus, line []byte, number int, opts *Options) error {
	o.members = o.members[:0]
	var err error
	switch line[0] {
	case '{':
		if !o.split(line) {
			err = o.unmarshal(line)
		}
	case '"':
		o.members = append(o.members, jsonMember{[]byte(opts.Text), line})
		if stringLength(line) != len(line) {
			err = json.Unmarshal(line, new(string))
		}
	case '[':
		return badData("it holds a JSON array, want one object a line; convert it with jq -c '.[]'")
	default:
		return badData("found %s, want one JSON object a line", quote(line))
	}
	if err != nil {
		return badData("not one whole JSON object: %v", err)
	}
	text, err := o.field("--text", opts.Text)
	id, label := strconv.Itoa(number), ""
	if err == nil && opts.ID != "" {
		id, err = o.field("--id", opts.ID)
	}
	if err == nil && opts.Label != "" {
		label, err = o.field("--label", opts.Label)
		out.Labels = append(out.Labels, cellText(bytes.TrimSpace([]byte(label))))
	}
	out.Texts, out.IDs = append(out.Texts, text), append(out.IDs, id)
	return err
}

// field returns a string as it is, and a number or a boolean as it was written.
// Only a text may be null.
func (o *jsonObject) field(flag, name string) (string, error) {
	var value []byte
	for _, m := range o.members {
		if string(m.name) == name || value == nil && bytes.EqualFold(m.name, []byte(name)) {
			value = m.value
		}
	}
	if value == nil {
		var names []string
		for _, m := range o.members {
			names = append(names, string(m.name))
		}
		slices.Sort(names)
		return "", badData("there is no field %s; choose among %s with %s", quote(name), list(names), flag)
	}
	switch {
	case value[0] == '"':
		return o.unquote(value)
	case value[0] == 'n' && flag == "--text":
		return "", nil
	case value[0] == '{', value[0] == '[', value[0] == 'n':
		return "", badData("field %s is %s, want a string or a number", quote(name), quote(value))
	}
	return string(value), nil
}

// unmarshal is the slow way to fill o, which also words every fault.
func (o *jsonObject) unmarshal(line []byte) error {
	var members map[string]json.RawMessage
	err := json.Unmarshal(line, &members)
	o.members = o.members[:0]
	for _, name := range slices.Sorted(maps.Keys(members)) {
		o.members = append(o.members, jsonMember{[]byte(name), members[name]})
	}
	return err
}

func skipBlanks(b []byte) []byte {
	for len(b) > 0 && isBlank(b[0]) {
		b = b[1:]
	}
	return b
}

// split fills o from an object with no escape in a name, and reports whether the line
// is one. It skips over strings, which encoding/json walks twice a byte at a time,
// and leaves their escapes to unquote.
func (o *jsonObject) split(line []byte) bool {
	for rest := line[1:]; ; rest = rest[1:] {
		rest = skipBlanks(rest)
		name := rest[:stringLength(rest)]
		if rest = skipBlanks(rest[len(name):]); len(name) == 0 || bytes.IndexByte(name, '\\') >= 0 || len(rest) == 0 || rest[0] != ':' {
			return false
		}
		rest = skipBlanks(rest[1:])
		value := rest[:stringLength(rest)]
		if len(value) == 0 {
			value = bytes.TrimRight(rest[:valueLength(rest)], " \t\r")
			if !json.Valid(value) {
				return false
			}
		}
		o.members = append(o.members, jsonMember{name[1 : len(name)-1], value})
		if rest = skipBlanks(rest[len(value):]); len(rest) == 0 || rest[0] != ',' {
			return string(rest) == "}"
		}
	}
}

// valueLength returns the length of what precedes the comma or bracket that ends a value, or 0.
func valueLength(b []byte) int {
	for i, depth := 0, 0; i < len(b); i++ {
		switch c := b[i]; {
		case c == '"':
			n := stringLength(b[i:])
			if n == 0 {
				return 0
			}
			i += n - 1
		case c == '{', c == '[':
			depth++
		case depth == 0 && (c == ',' || c == '}'):
			return i
		case c == '}', c == ']':
			depth--
		}
	}
	return 0
}

// stringLength returns the length of the JSON string at the start of b, or 0.
func stringLength(b []byte) int {
	for end := 1; len(b) > 0 && b[0] == '"'; {
		i := bytes.IndexByte(b[end:], '"')
		if i < 0 {
			break
		}
		end += i + 1
		if backslashes := end - 1 - len(bytes.TrimRight(b[:end-1], `\`)); backslashes%2 == 0 {
			return end
		}
	}
	return 0
}

// unquote returns the text of a string that stringLength has delimited.
func (o *jsonObject) unquote(quoted []byte) (string, error) {
	rest, text := quoted[1:len(quoted)-1], o.text[:0]
	for len(rest) > 0 {
		if rest[0] != '\\' {
			plain := bytes.IndexByte(rest, '\\')
			if plain < 0 {
				break
			}
			text, rest = append(text, rest[:plain]...), rest[plain:]
		}
		code := escapedCode(rest)
		if utf16.IsSurrogate(code) {
			if code = utf16.DecodeRune(code, escapedCode(rest[6:])); code != utf8.RuneError {
				rest = rest[6:]
			}
		}
		if code >= 0 {
			text, rest = utf8.AppendRune(text, code), rest[6:]
		} else if i := strings.IndexByte(`"\/nrtbf`, rest[1]); i >= 0 {
			text, rest = append(text, "\"\\/\n\r\t\b\f"[i]), rest[2:]
		} else {
			return "", badData("not valid JSON: a string has the unknown escape %s", quote(rest[:min(len(rest), 6)]))
		}
	}
	if len(text) == 0 {
		return string(rest), nil
	}
	o.text = append(text, rest...) //nolint:gocritic // text is o.text, grown
	return string(o.text), nil
}

// hexDigits holds each hexadecimal digit's value, and -1 for other bytes.
var hexDigits = func() (values [256]rune) {
	for c := range values {
		values[c] = rune(max(strings.IndexByte("0123456789abcdef", byte(c)), strings.IndexByte("0123456789ABCDEF", byte(c))))
	}
	return values
}()

// escapedCode returns the value of the \uXXXX at the start of b, or a negative one.
func escapedCode(b []byte) rune {
	if len(b) < 6 || b[0] != '\\' || b[1] != 'u' {
		return -1
	}
	return hexDigits[b[2]]<<12 | hexDigits[b[3]]<<8 | hexDigits[b[4]]<<4 | hexDigits[b[5]]
}
