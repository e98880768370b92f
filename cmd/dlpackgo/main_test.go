package main

import (
	"flag"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestHelp(t *testing.T) {
	for _, args := range [][]string{{"--help"}, {"help"}, {"build", "-h"}, {"new", "x", "--help"}} {
		var stdout, stderr strings.Builder
		assert.Equal(t, 0, run(args, &stdout, &stderr))
		assert.Equal(t, usage, stdout.String())
		assert.Empty(t, stderr.String())
	}
}

func TestWrongCommandLines(t *testing.T) {
	for want, args := range map[string][]string{
		"Usage:":                   {},
		`unknown command "bild"`:   {"bild"},
		"build needs a PKG":        {"build"},
		"stage takes one target":   {"stage", "--target=all", "."},
		"new takes one DIR, got 2": {"new", "a", "b"},
		"new needs a DIR":          {"new"},
		"-directive: it is empty":  {"build", "--directive=", "."},
		"not defined: -fast":       {"build", "--fast", "."},
		"flag -name is empty":      {"build", "--name=", "."},
	} {
		var stdout, stderr strings.Builder
		assert.Equal(t, 2, run(args, &stdout, &stderr))
		assert.Contains(t, stderr.String(), want)
		assert.Empty(t, stdout.String())
	}
}

func TestFlagsAmongTheOperands(t *testing.T) {
	flags := flag.NewFlagSet("build", flag.ContinueOnError)
	out, name := flags.String("o", "", ""), flags.String("name", "", "")
	var directives list
	flags.Var(&directives, "directive", "")
	operands, err := parse(flags, []string{
		"-o", "a b", "./pkg", "--directive", "F borrow x, y", "--name", "n", "./...",
		"--directive=* skip", "--", "-odd",
	}, "PKG")
	require.NoError(t, err)
	assert.Equal(t, []string{"a b", "n"}, []string{*out, *name})
	assert.Equal(t, []string{"./pkg", "./...", "-odd"}, operands)
	assert.Equal(t, list{"F borrow x, y", "* skip"}, directives)
}
