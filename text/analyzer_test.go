package text

import (
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"github.com/lowrank-go/lowrank/internal/testkit"
	"github.com/lowrank-go/lowrank/matrix"
)

func termsOf(config Config, document string) []string {
	return testkit.Must(testkit.Must(NewAnalyzer(config)).Terms(document))
}

func TestTokenizers(t *testing.T) {
	for _, c := range []struct{ document, unicode, sklearn string }{
		{"don't a_b 3.14 x² C++ e-mail", "don a_b 14 x² mail", "don a_b 14 x² mail"},
		{"ΟΔΟΣ ΣΟΣ. Straße é Корабль", "οδος σος straße корабль", "οδος σος straße корабль"},
		{"किताब पानी भारत", "किताब पानी भारत", "रत"},
		{"cafe\u0301 caf\u00e9 re\u0301sume\u0301 e\u0301", "café café résumé", "cafe café re sume"},
		{"İstanbul I\u0307zmir", "istanbul izmir", "stanbul zmir"},
		{"我喜欢猫", "我喜 喜欢 欢猫", "我喜欢猫"},
		{"我 喜欢 猫", "我 喜欢 猫", "喜欢"},
		{"PCA方法 und コーヒーx2", "pca 方法 und コー ーヒ ヒー x2", "pca方法 und コーヒーx2"},
		{"か\u3099き 葛\U000E0100城", "がき 葛城", ""},
		{"한국어 \u1112\u1161\u11ab\u1100\u1173\u11af", "한국 국어 한글", "한국어 \u1112\u1161\u11ab\u1100\u1173\u11af"},
		{"☀\ufe0f\ufe0fsun", "sun", "sun"},
	} {
		for tokenizer, want := range []string{Unicode: c.unicode, Sklearn: c.sklearn} {
			if got := strings.Join(termsOf(Config{Tokenizer: Tokenizer(tokenizer)}, c.document), " "); got != want {
				t.Errorf("%v of %q is %q, want %q", Tokenizer(tokenizer), c.document, got, want)
			}
		}
	}
}

func TestSettings(t *testing.T) {
	Register("commas", func(document string) []string { return strings.Split(document, ",") })
	for _, c := range []struct {
		config         Config
		document, want string
	}{
		{Config{NGrams: [2]int{1, 2}, StopWords: []string{"The", "on"}}, "The cat on the mat", "cat|mat|cat mat"},
		{Config{Tokenizer: Sklearn, StopWords: []string{"The"}}, "The cat", "the|cat"},
		{Config{Accents: StripUnicode}, "™ab Søren café 한글", "ab|søren|cafe|한글"},
		{Config{Accents: StripASCII, KeepCase: true}, "Søren café 猫", "Sren|cafe"},
		{Config{Unit: Chars, NGrams: [2]int{2, 2}}, "a\tb \u2003é", "a\t|\tb|b | é"},
		{Config{Unit: CharsInWords, NGrams: [2]int{4, 5}}, " a  bcd", " a | bcd|bcd | bcd "},
		{Config{Pattern: `(?u)\b[a-z]+\b`}, "café au lait", "au|lait"},
		{Config{Pattern: `[]\d]+|\Q\w\E|[[:alpha:]\d]{3}`}, `]٣ \w ab٣`, `]٣|\w|ab٣`},
		{Config{Pattern: `#(\w*)`}, "#go # #été", "go|été"},
		{Config{Tokenize: strings.Fields, NGrams: [2]int{2, 2}}, "C++ & Go", "c++ &|& go"},
		{Config{Registered: "commas", StopWords: []string{"x"}}, "a b,,x,c", "a b|c"},
	} {
		if got := strings.Join(termsOf(c.config, c.document), "|"); got != c.want {
			t.Errorf("%+v on %q gives %q, want %q", c.config, c.document, got, c.want)
		}
	}
	if n := len(EnglishStopWords()); n != 318 {
		t.Errorf("%d English stop words, want 318", n)
	}
}

func TestBadSettings(t *testing.T) {
	for word, config := range map[string]Config{
		"NGrams":    {NGrams: [2]int{2, 1}},
		"1 to 32":   {NGrams: [2]int{1, 33}},
		"tokenizer": {Tokenizer: 7},
		"only one":  {Pattern: "a", Tokenize: strings.Fields},
		"Unit":      {Unit: Chars, StopWords: []string{"a"}},
		"Register":  {Registered: "nothing"},
		"language":  {Language: 99},
		"KeepCase":  {KeepCase: true, Language: German},
		"Single":    {SingleCharacters: true, Pattern: "a"},
		"groups":    {Pattern: "(a)(b)"},
		"(?=":       {Pattern: `\w(?=a)`},
	} {
		_, err := NewAnalyzer(config)
		testkit.Fails(t, err, matrix.ErrConfig, word)
	}
}

func TestPatternTimeIsLinear(t *testing.T) {
	if got := termsOf(Config{Pattern: `(?:a*)*b`}, strings.Repeat("a", 100_000)+" ab"); !slices.Equal(got, []string{"ab"}) {
		t.Errorf("got %q", got)
	}
}

// FuzzWords holds the bit masks and the shortcuts for case and composition to plain definitions.
func FuzzWords(f *testing.F) {
	f.Add("Ünï cafe\u0301 a\u0323\u0307 我喜欢 \u1100\u1161 \u2126x ÅNGSTRÖM")
	f.Add("\xff")
	for pad := 58; pad < 66; pad++ {
		f.Add(strings.Repeat(" ", pad) + "a bc é 猫 \U0001d400b" + strings.Repeat("x", 2*pad))
	}
	word := regexp.MustCompile(`[\pL\pN_\x{2EBF0}-\x{2EE5D}]{2,}`)
	plain, composed := testkit.Must(NewAnalyzer(Config{Tokenizer: Sklearn})), Config{KeepCase: true, Tokenizer: UnicodeV1}
	others := []Config{{NGrams: [2]int{1, 3}}, {Language: Turkish, SingleCharacters: true, StopWords: []string{"a-bc", "我喜欢"}}, {Unit: Chars, Accents: StripUnicode}, {Unit: CharsInWords, Accents: StripASCII, NGrams: [2]int{2, 5}}}
	f.Fuzz(func(t *testing.T, document string) {
		got, err := plain.Terms(document)
		if !utf8.ValidString(document) {
			testkit.Fails(t, err, matrix.ErrData, "UTF-8")
			return
		}
		if want := word.FindAllString(strings.ToLower(document), -1); !strings.ContainsAny(document, "İΣ") && !slices.Equal(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
		var s scanner
		if _, err := s.normalize(&composed, document); err != nil || string(s.text) != norm.NFC.String(document) {
			t.Errorf("composed to %+q, %v; want %+q", s.text, err, norm.NFC.String(document))
		}
		for _, config := range others {
			for _, term := range termsOf(config, document) {
				if term == "" || !utf8.ValidString(term) {
					t.Errorf("%+v gives the term %q", config, term)
				}
			}
		}
	})
}

// FuzzPattern compares with package regexp, on the text where the two must agree.
func FuzzPattern(f *testing.F) {
	f.Add(`\b\w\w+\b`, "a bc def_1 x")
	f.Add(`(?i)(A|ab)+?c|[^\W\d]+$`, "abac 12 xy")
	f.Add(`^.|\B\S{2,3}`, "one two\nthree")
	f.Add(`[a-z]\w+(?:[-.]\w+)*ing|(\d+)5`, "a.b re-doing_x ringing. 15525 5")
	differs := regexp.MustCompile(`[^\t\n -~]`)
	f.Fuzz(func(t *testing.T, source, document string) {
		a, err := NewAnalyzer(Config{Pattern: source, KeepCase: true})
		if err != nil || source == "" || strings.HasPrefix(source, "(?u)") || differs.MatchString(document) {
			return
		}
		re := regexp.MustCompile(source)
		var want []string
		for _, match := range re.FindAllStringSubmatch(document, -1) {
			if match[0] == "" {
				return
			}
			if token := match[len(match)-1]; token != "" {
				want = append(want, token)
			}
		}
		if got := testkit.Must(a.Terms(document)); !re.MatchString("") && !slices.Equal(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	})
}
