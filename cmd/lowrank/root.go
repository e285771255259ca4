package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/lowrank-go/lowrank/cmd/lowrank/internal/option"
)

// Headings of the help.
const (
	methodFlags = "Method"
	textFlags   = "Text"
	outputFlags = "Output"
	inputFlags  = "Input"

	helpWidth = 100
)

func init() { cobra.EnableCommandSorting = false }

func (s *session) root() *cobra.Command {
	root := &cobra.Command{
		Use:   "lowrank",
		Short: "lowrank searches text, and reduces the dimensions of tables, sparse matrices and text.",
		Example: `  lowrank index corpus.txt --model corpus.lowrank
  lowrank search corpus.lowrank "sailing ship"
  lowrank pca @wine -k 2 --standardize -o scores.csv --plot scores.png`,
		Version:       version(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	group := func(title string, commands ...*cobra.Command) {
		root.AddGroup(&cobra.Group{ID: title, Title: title})
		for _, cmd := range commands {
			cmd.GroupID = title
			root.AddCommand(cmd)
		}
	}
	group("Search:", s.index(), s.search(), s.update(), s.related())
	group("Fit a model:", s.tfidf(), s.lsa(), s.svd(), s.pca(), s.lda(), s.kpca(), s.project(), s.nmf(), s.kmeans(), s.agglomerate(), s.scale())
	group("Use a model:", s.transform(), s.inverse(), s.predict(), s.recommend(), s.inspect())
	group("Compare:", s.distances(), s.neighbors(), s.pairs(), s.evaluate())
	root.AddCommand(s.info())

	commandList := root.UsageFunc()
	root.SetUsageFunc(func(cmd *cobra.Command) error {
		if cmd.HasSubCommands() {
			return commandList(cmd)
		}
		usage := "Usage:\n  " + cmd.UseLine() + "\n"
		if cmd.HasExample() {
			usage += "\nExamples:\n" + cmd.Example + "\n"
		}
		_, err := fmt.Fprint(cmd.OutOrStderr(), usage, option.Help(cmd, helpWidth))
		return err
	})
	root.SetFlagErrorFunc(explainFlag)
	root.SetIn(s.stdin)
	root.SetOut(s.stdout)
	root.SetErr(s.stderr)
	return root
}

// arguments checks the number of arguments against the command's Use line, in
// which optional ones are in brackets.
func arguments(cmd *cobra.Command, args []string) error {
	names := strings.Fields(cmd.Use)[1:]
	if len(args) > len(names) {
		return fmt.Errorf("%q is one argument too many for %q", args[len(names)], "lowrank "+cmd.Use)
	}
	if missing := names[len(args):]; len(missing) > 0 && missing[0][0] != '[' {
		return fmt.Errorf("%s is missing from %q", missing[0], "lowrank "+cmd.Use)
	}
	return nil
}

// explainFlag rewords a bad value, and tells which commands take a flag that this one does not.
func explainFlag(cmd *cobra.Command, err error) error {
	switch e := err.(type) { //nolint:errorlint // pflag's own errors, never wrapped
	case *pflag.InvalidValueError:
		return fmt.Errorf("%s %q: %w", option.Spell(e.GetFlag()), e.GetValue(), e.Unwrap())
	case *pflag.NotExistError:
		name, lookup := "--"+e.GetSpecifiedName(), (*pflag.FlagSet).Lookup
		if e.GetSpecifiedShortnames() != "" {
			name, lookup = "-"+e.GetSpecifiedShortnames()[:1], (*pflag.FlagSet).ShorthandLookup
		}
		var takers []string
		for _, other := range cmd.Root().Commands() {
			if lookup(other.Flags(), strings.TrimLeft(name, "-")) != nil {
				takers = append(takers, other.Name())
			}
		}
		if len(takers) > 0 && cmd.HasParent() && !slices.Contains(takers, cmd.Name()) {
			return fmt.Errorf("%s does not apply to %s; it is for %s", name, cmd.Name(), strings.Join(takers, ", "))
		}
	}
	return err
}
