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
)

type jsonObject map[string]json.RawMessage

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
	var first jsonObject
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
func (o jsonObject) addTo(out *Corpus, line []byte, number int, opts *Options) error {
	clear(o)
	var err error
	switch line[0] {
	case '{':
		if !o.splitFlat(line) {
			clear(o)
			err = json.Unmarshal(line, &o)
		}
	case '"':
		o[opts.Text] = line
		err = json.Unmarshal(line, new(string))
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
func (o jsonObject) field(flag, name string) (string, error) {
	value, found := o[name]
	if !found {
		names := slices.Sorted(maps.Keys(o))
		i := slices.IndexFunc(names, func(other string) bool { return strings.EqualFold(other, name) })
		if i < 0 {
			return "", badData("there is no field %s; choose among %s with %s", quote(name), list(names), flag)
		}
		value = o[names[i]]
	}
	switch {
	case value[0] == '"':
		return unquoteJSON(value)
	case value[0] == 'n' && flag == "--text":
		return "", nil
	case value[0] == '{', value[0] == '[', value[0] == 'n':
		return "", badData("field %s is %s, want a string or a number", quote(name), quote([]byte(value)))
	}
	return string(value), nil
}

// splitFlat fills o from an object whose values are not nested, and reports
// whether the line is one. It skips over strings, which encoding/json walks
// twice a byte at a time, and leaves their escapes to unquoteJSON.
func (o jsonObject) splitFlat(line []byte) bool {
	const blank = " \t\r"
	for rest := line[1:]; ; rest = rest[1:] {
		rest = bytes.TrimLeft(rest, blank)
		key := rest[:stringLength(rest)]
		if rest = bytes.TrimLeft(rest[len(key):], blank); len(key) == 0 || bytes.IndexByte(key, '\\') >= 0 || !bytes.HasPrefix(rest, []byte(":")) {
			return false
		}
		rest = bytes.TrimLeft(rest[1:], blank)
		value := rest[:stringLength(rest)]
		if len(value) == 0 {
			if value = bytes.TrimRight(rest[:max(0, bytes.IndexAny(rest, ",}"))], blank); !json.Valid(value) {
				return false
			}
		}
		o[string(key[1:len(key)-1])] = value
		if rest = bytes.TrimLeft(rest[len(value):], blank); !bytes.HasPrefix(rest, []byte(",")) {
			return string(rest) == "}"
		}
	}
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

// unquoteJSON returns the text of a string that stringLength has delimited.
func unquoteJSON(quoted []byte) (string, error) {
	var text strings.Builder
	text.Grow(len(quoted) - 2)
	for rest := quoted[1 : len(quoted)-1]; ; {
		plain, escaped, found := bytes.Cut(rest, []byte(`\`))
		if text.Write(plain); !found {
			return text.String(), nil
		}
		if i := strings.IndexByte(`"\/nrtbf`, escaped[0]); i >= 0 {
			text.WriteByte("\"\\/\n\r\t\b\f"[i])
			rest = escaped[1:]
			continue
		}
		code, err := strconv.ParseUint(string(escaped[1:min(5, len(escaped))]), 16, 16)
		if escaped[0] != 'u' || len(escaped) < 5 || err != nil || utf16.IsSurrogate(rune(code)) {
			var whole string
			if err := json.Unmarshal(quoted, &whole); err != nil {
				return "", badData("not valid JSON: %v", err)
			}
			return whole, nil
		}
		text.WriteRune(rune(code))
		rest = escaped[5:]
	}
}
