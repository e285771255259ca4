package files

import (
	"strconv"
	"strings"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"
)

// dictionary numbers the values of a column of classes or categories. Writers spell
// one value as 1 or 1.0, or as True or TRUE, so those share a code.
type dictionary struct {
	ignoreCase Answer
	values     []string // in their plain spelling
	codes      map[string]int
	folded     map[string]int
}

func newDictionary(ignoreCase Answer, known []string) *dictionary {
	d := &dictionary{ignoreCase: ignoreCase, codes: map[string]int{}, folded: map[string]int{}}
	for _, value := range known {
		d.add(value, foldedKey(value))
	}
	for code, value := range known { // another program's model may spell them as no cell is read
		plain := plainSpelling(asRead(value))
		if _, found := d.codes[plain]; !found {
			d.codes[plain] = code
		}
	}
	return d
}

func asRead(value string) string { return string(cellBytes([]byte(strings.TrimSpace(value)))) }

// modelsGaps settles which spellings are a missing value in a column whose categories a
// model knows. The model's own are not, and None is unless it is one of them, as in pandas.
func modelsGaps(known []string) map[string]bool {
	gaps := map[string]bool{"None": true}
	for _, value := range known {
		if value = asRead(value); value != "" && isMissing([]byte(value)) {
			gaps[value] = false
		}
	}
	return gaps
}

func (d *dictionary) add(value, key string) int {
	code := len(d.values)
	d.values, d.codes[value], d.folded[key] = append(d.values, value), code, code
	return code
}

func (d *dictionary) code(value string) (int, error) {
	code, found := d.codes[value]
	if found {
		return code, nil
	}
	value = strings.Clone(value) // not to keep the rest of its block
	plain := plainSpelling(value)
	if code, found = d.codes[plain]; !found {
		key := foldedKey(plain)
		switch code, found = d.folded[key]; {
		case !found || d.ignoreCase == No || d.ignoreCase == AutoAnswer && len([]rune(key)) == 1: // A and a are often two classes
			code = d.add(plain, key)
		case d.ignoreCase == AutoAnswer:
			return 0, badData("%s and %s may be one value ({IgnoreCase} yes) or two ({IgnoreCase} no)", quote(d.values[code]), quote(value))
		}
	}
	d.codes[value] = code
	return code, nil
}

func plainSpelling(value string) string {
	if truth, ok := parseBool([]byte(value)); ok {
		return []string{"False", "True"}[int(truth)]
	}
	if whole, fraction, found := strings.Cut(value, "."); found && fraction != "" && strings.Trim(fraction, "0") == "" {
		if _, err := strconv.Atoi(whole); err == nil {
			return whole
		}
	}
	return value
}

func foldedKey(value string) string {
	return strings.TrimRight(cases.Fold().String(norm.NFKC.String(value)), ".")
}

// unifyLabels gives each class the first of its spellings.
func unifyLabels(labels []string, ignoreCase Answer) error {
	const maxClasses = 1000 // more are names or measurements, and stay as they are
	distinct := map[string]bool{}
	for _, label := range labels {
		if distinct[label] = true; len(distinct) > maxClasses {
			return nil
		}
	}
	d, first := newDictionary(ignoreCase, nil), []string(nil)
	for i, label := range labels {
		code, err := d.code(label)
		if err != nil {
			return err
		}
		if code == len(first) {
			first = append(first, strings.Clone(label))
		}
		labels[i] = first[code]
	}
	return nil
}
