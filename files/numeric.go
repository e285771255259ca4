package files

import (
	"bytes"
	"strconv"
	"strings"

	"golang.org/x/text/transform"
)

// LooksNumeric reports whether most of the words at the start of an unread input
// are numbers. It tells a table from documents where the format is [Lines] or [JSONLines].
func (in *Input) LooksNumeric() bool {
	if in.content == nil {
		return false
	}
	start, _ := head(in.content) // reading meets the error again
	if decoder := in.decoder(start); decoder != nil {
		start, _, _ = transform.Bytes(decoder, start)
	}
	if in.format == JSONLines {
		return in.opts.jsonLooksNumeric(start)
	}
	_, body, _ := bytes.Cut(start, []byte("\n"))
	if len(bytes.TrimSpace(body)) == 0 { // there is no line below what may be a header
		body = start
	}
	balance := 0
	for word := range bytes.FieldsFuncSeq(body, func(r rune) bool { return strings.ContainsRune(",;|\t\r\n \"", r) }) {
		if _, err := strconv.ParseFloat(string(word), 64); err == nil {
			balance++
		} else {
			balance--
		}
	}
	return balance > 0
}
