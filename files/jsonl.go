package files

import (
	"bytes"
	"context"
	"errors"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// jsonObject is the members of one object, in order. Values are parts of its text.
type jsonObject struct {
	members []jsonMember
	source  bytes.Buffer
	decoder jsontext.Decoder
	scratch []byte
}

type jsonMember struct{ name, value []byte }

// lenientJSON takes what other readers take: the last of two members with one name, and half a surrogate pair.
var lenientJSON = []jsontext.Options{jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)}

// parse sets o to the members of line. A line that is one string is a member with the given name.
func (o *jsonObject) parse(line []byte, bareName string) (err error) {
	o.members, o.source = o.members[:0], *bytes.NewBuffer(line)
	d := &o.decoder
	d.Reset(&o.source, lenientJSON...)
	switch line[0] {
	case '{':
		_, err = d.ReadToken()
		for err == nil && d.PeekKind() != '}' {
			var m jsonMember
			if m.name, err = o.next(line); err != nil {
				break
			}
			if bytes.IndexByte(m.name, '\\') < 0 {
				m.name = m.name[1 : len(m.name)-1]
			} else {
				m.name = []byte(o.unquote(m.name))
			}
			m.value, err = o.next(line)
			o.members = append(o.members, m)
		}
		if err == nil {
			_, err = d.ReadToken()
		}
	case '"':
		_, err = d.ReadValue()
		o.members = append(o.members, jsonMember{[]byte(bareName), line})
	case '[':
		return badData("found the array %s, want an object", quote(line))
	default:
		return badData("found %s, want one JSON object a line", quote(line))
	}
	if err == nil && int(d.InputOffset()) < len(line) {
		return badData("not one whole JSON object: %s follows it", quote(line[d.InputOffset():]))
	}
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		err = syntax.Err
	}
	if errors.Is(err, io.ErrUnexpectedEOF) {
		return badData("not one whole JSON object: the line ends inside it")
	} else if err != nil {
		return badData("not one whole JSON object: %v", explainJSON(err))
	}
	return nil
}

// next reads a value and returns it as a part of line, which outlasts the decoder's next call.
func (o *jsonObject) next(line []byte) ([]byte, error) {
	value, err := o.decoder.ReadValue()
	if err != nil {
		return nil, err
	}
	end := int(o.decoder.InputOffset())
	return line[end-len(value) : end], nil
}

func (o *jsonObject) unquote(value []byte) string {
	if bytes.IndexByte(value, '\\') < 0 {
		return string(value[1 : len(value)-1])
	}
	o.scratch, _ = jsontext.AppendUnquote(o.scratch[:0], value) // the decoder has checked it, and half a pair becomes U+FFFD
	return string(o.scratch)
}

func (o *jsonObject) names() (names []string) {
	for _, m := range o.members {
		names = append(names, string(m.name))
	}
	return names
}

// find returns the value of a member, whose name may be in another case, or nil.
func (o *jsonObject) find(name string) (value []byte) {
	for _, m := range o.members {
		if string(m.name) == name || value == nil && bytes.EqualFold(m.name, []byte(name)) {
			value = m.value
		}
	}
	return value
}

// scalar returns a string as it is, a number or a boolean as it was written, and null as nothing.
func (o *jsonObject) scalar(name string, value []byte) (string, error) {
	switch value[0] {
	case '"':
		return o.unquote(value), nil
	case 'n':
		return "", nil
	case '{', '[':
		return "", badData("field %s is %s, want a string or a number", quote(name), quote(value))
	}
	return string(value), nil
}

// field returns the text of the member that an option names.
func (o *jsonObject) field(option, name string) (string, error) {
	value := o.find(name)
	if value == nil {
		return "", badData("there is no field %s; choose among %s with %s", quote(name), list(slices.Sorted(slices.Values(o.names()))), optionName(option))
	}
	return o.scalar(name, value)
}

// values returns the text of a member, or of each of its elements. Empty ones are left out.
func (o *jsonObject) values(name string, value []byte) (texts []string, err error) {
	add := func(element []byte) {
		var text string
		if text, err = o.scalar(name, element); text != "" {
			texts = append(texts, cellText([]byte(text)))
		}
	}
	if value[0] != '[' {
		add(value)
		return texts, err
	}
	d := jsontext.NewDecoder(bytes.NewBuffer(value), lenientJSON...)
	for _, err = d.ReadToken(); err == nil && d.PeekKind() != ']'; {
		var element jsontext.Value
		if element, err = d.ReadValue(); err == nil {
			add(element)
		}
	}
	return texts, err
}

// jsonRoles names the fields that make a document.
type jsonRoles struct {
	*Options
	texts     []string
	id, label string
}

// chooseJSONRoles fills in from the first objects what the options leave open. The text is
// the field named text, or else the only string.
func chooseJSONRoles(top []byte, opts *Options) jsonRoles {
	var objects []*jsonObject
	for line := range bytes.Lines(top) {
		o := new(jsonObject)
		if line = bytes.TrimSpace(line); len(line) > 0 && o.parse(line, "text") == nil { // a fault is reported when its line is read
			if objects = append(objects, o); len(objects) == sampleRecords {
				break
			}
		}
	}
	first := new(jsonObject)
	if objects != nil {
		first = objects[0]
	}
	r, names := jsonRoles{opts, []string{"text"}, opts.ID, opts.Label}, first.names()
	for _, role := range []*string{&r.id, &r.label} {
		if *role == None && !slices.Contains(names, None) {
			*role = ""
		}
	}
	strings := slices.DeleteFunc(first.names(), func(name string) bool {
		return first.find(name)[0] != '"' || name == r.id || name == r.label || isIDName(name) || slices.Contains(opts.Fields, name)
	})
	if opts.Text != "" {
		r.texts = textNames(opts.Text, names)
	} else if first.find("text") == nil && len(strings) == 1 {
		r.texts = strings
	}
	if opts.ID != "" {
		return r
	}
	j := documentID(names, func(j int) bool {
		var ids [][]byte
		for _, o := range objects {
			ids = append(ids, o.find(names[j]))
		}
		return !repeats(ids)
	})
	if known := slices.Index(names, opts.MatchID); known >= 0 && opts.MatchID != "" {
		j = known
	}
	if j != noColumn && !slices.Contains(r.texts, names[j]) && !bytes.ContainsAny(first.members[j].value[:1], "{[") {
		r.id = names[j]
	}
	return r
}

// add appends the document in o, which is on the given line, to out.
func (r *jsonRoles) add(out *Corpus, o *jsonObject, line int) (err error) {
	var text, id, label string
	for i, name := range r.texts {
		if len(r.texts) > 1 && o.find(name) == nil && slices.ContainsFunc(r.texts, func(other string) bool { return o.find(other) != nil }) && line > 1 {
			continue // a document may lack its title
		}
		part, err := o.field("Text", name)
		if err != nil {
			return err
		}
		if i > 0 {
			part = text + "\n" + part
		}
		text = part
	}
	if r.id == "" {
		id = strconv.Itoa(line)
	} else if id, err = o.field("ID", r.id); err != nil {
		return err
	} else if o.find(r.id)[0] == 'n' {
		return badData("the id %s is null; fill it in, or name the documents by their lines with {ID} none", quote(r.id))
	}
	if r.label != "" {
		if o.find(r.label) != nil || !r.DropIncomplete {
			if label, err = o.field("Label", r.label); err != nil {
				return err
			}
		}
		if label = cellText([]byte(strings.TrimSpace(label))); r.isMissingClass([]byte(label)) {
			if !r.DropIncomplete {
				return badData("the label is missing (%s); leave such documents out with {DropIncomplete}, or list what is missing with {NA}", quote(label))
			}
			label = ""
		}
		out.Labels = append(out.Labels, label)
	}
	out.Texts, out.IDs = append(out.Texts, text), append(out.IDs, id)
	if len(r.Fields) == 0 {
		return nil
	}
	fields := map[string][]string{}
	for _, name := range r.Fields {
		if value := o.find(name); value != nil {
			if fields[name], err = o.values(name, value); err != nil {
				return err
			}
		}
	}
	out.Fields = append(out.Fields, fields)
	return nil
}

func (in *Input) readJSONLines(ctx context.Context, emit func(*Corpus) error) error {
	chunks, err := in.jsonChunker()
	if err != nil {
		return err
	}
	top, err := chunks.peek(1)
	if err != nil {
		return err
	}
	roles, absent := chooseJSONRoles(top, &in.opts), slices.Clone(in.opts.Fields)
	in.idColumn, in.numbered = roles.id, roles.id == ""
	err = parseChunks(ctx, chunks, func(c *chunk, out *Corpus) error {
		out.clear()
		var object jsonObject
		return eachRecord(c, func(line []byte, number int) error {
			if err := object.parse(line, roles.texts[0]); err != nil {
				return err
			}
			return roles.add(out, &object, number)
		})
	}, func(_ *chunk, out *Corpus) error {
		for _, fields := range out.Fields {
			for name, values := range fields {
				if absent = slices.DeleteFunc(absent, func(other string) bool { return other == name }); values == nil {
					delete(fields, name)
				}
			}
		}
		return emit(out)
	})
	if err == nil && len(absent) > 0 && !in.opts.OptionalFields && len(bytes.TrimSpace(top)) > 0 {
		return badData("{Fields} %s: no object has such a field", list(absent))
	}
	return err
}
