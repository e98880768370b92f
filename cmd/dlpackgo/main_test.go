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
		"Usage:":                     {},
		`unknown command "bild"`:     {"bild"},
		"build takes one PKG, got 0": {"build"},
		"build takes one PKG, got 2": {"build", "a", "b"},
		"new takes one DIR, got 0":   {"new"},
		"not defined: -fast":         {"build", "--fast", "."},
		"flag -name is empty":        {"build", "--name=", "."},
	} {
		var stdout, stderr strings.Builder
		assert.Equal(t, 2, run(args, &stdout, &stderr))
		assert.Contains(t, stderr.String(), want)
		assert.Empty(t, stdout.String())
	}
}

func TestFlagsOnBothSidesOfTheOperand(t *testing.T) {
	flags := flag.NewFlagSet("build", flag.ContinueOnError)
	out, name := flags.String("o", "", ""), flags.String("name", "", "")
	operand, err := parse(flags, []string{"-o", "a b", "./pkg", "--name", "n"}, "PKG")
	require.NoError(t, err)
	assert.Equal(t, []string{"a b", "./pkg", "n"}, []string{*out, operand, *name})
}
