package main

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/lowrank-go/lowrank/distributed"
	"github.com/lowrank-go/lowrank/engine/pca"
	"github.com/lowrank-go/lowrank/engine/tfidf"
	"github.com/lowrank-go/lowrank/engine/tsvd"
	"github.com/lowrank-go/lowrank/files"
	"github.com/lowrank-go/lowrank/text"
)

// settings holds what the flags say. Their names are those of the lowrank command.
type settings struct {
	shards        distributed.Shards
	model, output string
	query         string
	hits          int
	verbose       bool
	tfidf         tfidf.Config
	svd           tsvd.Config
	pca           pca.Config
}

// group is flags that some of the methods take.
type group struct {
	methods []string
	flags   *flag.FlagSet
}

func (s *settings) groups() []group {
	newGroup := func(define func(*flag.FlagSet), methods ...string) group {
		g := group{methods, new(flag.FlagSet)}
		define(g.flags)
		return g
	}
	return []group{
		newGroup(s.commonFlags, "tfidf", "lsa", "svd", "pca", "transform", "search"),
		newGroup(s.textFlags, "tfidf", "lsa"),
		newGroup(s.solverFlags, "lsa", "svd", "pca"),
		newGroup(s.pcaFlags, "pca"),
		newGroup(func(f *flag.FlagSet) {
			f.StringVar(&s.output, "o", "", "the results, such as 'vectors/*.npy', where * is each shard's name")
		}, "transform"),
		newGroup(func(f *flag.FlagSet) {
			f.StringVar(&s.query, "query", "", "the `words` to search for")
			f.IntVar(&s.hits, "n", 10, "the number of hits")
		}, "search"),
	}
}

func (s *settings) commonFlags(f *flag.FlagSet) {
	f.StringVar(&s.model, "model", "", "the model `file` to write, or for transform and search to read")
	f.StringVar(&s.shards.WorkDir, "work-dir", "", "a `folder` that all workers can read and write, and from which a stopped fit goes on")
	f.BoolVar(&s.verbose, "verbose", false, "show Beam's log")

	read := &s.shards.Read
	f.Func("format", "the shards' `format`, if their names do not tell", bytesOf(read.Format.UnmarshalText))
	f.StringVar(&read.Encoding, "encoding", "", "the text's encoding, if not UTF-8")
	f.Func("delimiter", "the `character` between CSV fields", func(value string) (err error) {
		read.Delimiter, err = files.ParseDelimiter(value)
		return err
	})
	f.Func("decimal", "the decimal `mark` in CSV: point or comma", bytesOf(read.Decimal.UnmarshalText))
	f.Func("header", "whether CSV has a header: `yes` or no", bytesOf(read.Header.UnmarshalText))
	f.IntVar(&read.SkipRows, "skip-rows", 0, "lines above each CSV table")
	f.StringVar(&read.ID, "id-column", "", "the `column` or JSON field that names a row") // Beam has taken --id
	f.StringVar(&read.Text, "text", "", "the `column` or JSON field that holds a document")
	f.StringVar(&read.Label, "label", "", "the `column` of class labels")
	f.Func("columns", "the feature columns, as `a,b`", listInto(&read.Columns))
	f.Func("drop", "columns that are not features, as `a,b`", listInto(&read.Drop))
	f.IntVar(&read.Width, "width", 0, "the number of columns of svmlight shards")
	f.Func("index-base", "the first column's index in svmlight shards: `0` or 1", bytesOf(read.IndexBase.UnmarshalText))
}

func (s *settings) textFlags(f *flag.FlagSet) {
	c := &s.tfidf
	f.Func("min-df", "keep terms in at least `N` documents, or a share such as 0.01", limitInto(&c.MinDF, &c.MinShare))
	f.Func("max-df", "keep terms in at most `N` documents, or a share such as 0.5", limitInto(&c.MaxDF, &c.MaxShare))
	f.IntVar(&c.MaxFeatures, "max-features", 0, "keep this many of the commonest terms")
	f.Func("ngrams", "the least and the most words in a term, such as `1,2`", func(value string) error {
		_, err := fmt.Sscanf(value+"\n", "%d,%d\n", &c.Text.NGrams[0], &c.Text.NGrams[1])
		return err
	})
	f.Func("stop-words", "english, or a `file` of words", func(value string) error {
		if value == "english" {
			c.Text.StopWords = text.EnglishStopWords()
			return nil
		}
		words, err := os.ReadFile(value)
		c.Text.StopWords = strings.Fields(string(words))
		return err
	})
	f.BoolVar(&c.Sublinear, "sublinear-tf", false, "take 1 + ln(count) for the count")
	f.BoolVar(&c.NoIDF, "no-idf", false, "weigh all terms alike")
	f.Func("norm", "the rows' `norm`: l2, l1 or none", bytesOf(c.Norm.UnmarshalText))
	f.Func("tokenizer", "`unicode` or sklearn", bytesOf(c.Text.Tokenizer.UnmarshalText))
	f.IntVar(&c.Hash, "hash", 0, "hash terms into this many columns; needs --no-idf")
}

func (s *settings) solverFlags(f *flag.FlagSet) {
	f.IntVar(&s.svd.Components, "k", 0, "the number of components")
	f.IntVar(&s.svd.Components, "components", 0, "the same as -k")
	f.Func("solver", "`auto`, lanczos or full", bytesOf(s.svd.Solver.UnmarshalText))
	f.Float64Var(&s.svd.Tolerance, "tol", 0, "the relative error allowed in each singular value")
	f.Func("seed", "the `number` that seeds the solver's first vectors", func(value string) error {
		seed, err := strconv.ParseUint(value, 10, 32)
		s.svd.Seed = uint32(seed)
		return err
	})
}

func (s *settings) pcaFlags(f *flag.FlagSet) {
	f.Float64Var(&s.pca.Variance, "variance", 0, "keep enough components to explain this share of the variance")
	f.BoolVar(&s.pca.Whiten, "whiten", false, "scale the scores to unit variance")
	f.BoolVar(&s.pca.Standardize, "standardize", false, "scale the columns to unit variance first")
}

func bytesOf(unmarshal func([]byte) error) func(string) error {
	return func(value string) error { return unmarshal([]byte(value)) }
}

func listInto(list *[]string) func(string) error {
	return func(value string) error {
		*list = append(*list, strings.Split(value, ",")...)
		return nil
	}
}

// limitInto reads a count, or a share if it has a decimal point.
func limitInto(count *int, share *float64) func(string) error {
	return func(value string) (err error) {
		if strings.Contains(value, ".") {
			*share, err = strconv.ParseFloat(value, 64)
		} else {
			*count, err = strconv.Atoi(value)
		}
		return err
	}
}

// parse reads the command line, on which this command's flags, Beam's and the arguments come in any order.
func parse(groups []group) (arguments []string) {
	for _, g := range groups {
		g.flags.VisitAll(func(f *flag.Flag) { flag.Var(f.Value, f.Name, f.Usage) })
	}
	flag.CommandLine.Usage = func() { usage(groups) }
	for flag.Parse(); flag.NArg() > 0; _ = flag.CommandLine.Parse(flag.Args()[1:]) { // exits on an error
		arguments = append(arguments, flag.Arg(0))
	}
	return arguments
}

func usage(groups []group) {
	fmt.Fprintln(os.Stderr, "usage: lowrank-beam tfidf|lsa|svd|pca|transform|search 'PATTERN' --model FILE [flags]")
	for _, g := range groups {
		fmt.Fprintf(os.Stderr, "\nFor %s:\n", strings.Join(g.methods, ", "))
		g.flags.PrintDefaults()
	}
	fmt.Fprintln(os.Stderr, "\nBeam's own flags apply too, such as --runner, --endpoint, --environment_type and --worker_binary.")
}

// checkUsage returns an error unless the arguments are a method and a pattern, and every flag given applies.
func (s *settings) checkUsage(groups []group, arguments []string) (err error) {
	switch {
	case len(arguments) == 0 || !slices.Contains(groups[0].methods, arguments[0]):
		return fmt.Errorf("the first argument is one of %s", strings.Join(groups[0].methods, ", "))
	case len(arguments) != 2:
		return errors.New("give one pattern for the shards, in quotes so that the shell leaves it alone")
	case s.model == "":
		return errors.New("--model is needed")
	case arguments[0] == "transform" && s.output == "":
		return errors.New("-o is needed")
	case arguments[0] == "search" && s.query == "":
		return errors.New("--query is needed")
	}
	flag.Visit(func(f *flag.Flag) {
		for _, g := range groups {
			if g.flags.Lookup(f.Name) != nil && !slices.Contains(g.methods, arguments[0]) {
				err = fmt.Errorf("%s does not take --%s", arguments[0], f.Name)
			}
		}
	})
	return err
}
