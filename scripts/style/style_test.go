package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// inFunction returns a file whose third line is body.
func inFunction(body string) []byte {
	return []byte("package p\nfunc f() {\n" + body + "\n}\n")
}

func TestRules(t *testing.T) {
	x := func(n int) string { return strings.Repeat("x", n) }
	for body, want := range map[string]string{
		"if mu.Unlock(); ok {}":           effectInInit,
		"if n++; n > 1 {}":                effectInInit,
		"if a {} else if b = g(); b {}":   effectInInit,
		"if err, n = g(); err != nil {}":  effectInInit,
		"if s.err = g(); s.err != nil {}": effectInInit,
		"switch g(); {}":                  effectInInit,
		"switch v = g(); v.(type) {}":     effectInInit,
		"for i = 0; i < n; i++ {}":        effectInInit,
		"if v, ok := g(); ok {}":          "",
		"if n, err = g(); err != nil {}":  "",
		"for i := 0; i < n; i++ {}":       "",

		"a, b, c = 1, 2, 3":     manyValues,
		"a, b, c := 1, 2, 3":    manyValues,
		"var a, b, c = 1, 2, 3": manyValues,
		"a, b = b, a":           "",
		"a, b, c := g()":        "",

		"for _, s.item = range items {}": rangeTarget,
		"for at[0] = range items {}":     rangeTarget,
		"for i, item = range items {}":   "",
		"for range items {}":             "",

		"_ = map[bool]int{true: 1}[ok]":   mapAsTernary,
		"_ = (map[bool]int{true: 1})[ok]": mapAsTernary,
		"_ = map[int]bool{1: true}[n]":    "",
		"counts := map[bool]int{}":        "",

		"//" + x(119):                   longLine,
		"\t//" + x(115):                 longLine,
		"//" + x(118):                   "",
		"\t//" + x(114):                 "",
		"//" + strings.Repeat("é", 118): "",
		"//go:embed " + x(120):          "",
		"// #cgo CFLAGS: " + x(120):     "",
	} {
		findings, err := checkFile("p.go", inFunction(body))
		require.NoError(t, err, body)
		if want == "" {
			assert.Empty(t, findings, body)
		} else {
			assert.Equal(t, []finding{{"p.go", 3, want}}, findings, body)
		}
	}
}

func TestCommand(t *testing.T) {
	t.Chdir(t.TempDir())
	write := func(name, body string) {
		require.NoError(t, os.MkdirAll(filepath.Dir(name), 0o777))
		require.NoError(t, os.WriteFile(name, inFunction(body), 0o666))
	}
	style := func(dirs ...string) (status int, output string) {
		var text strings.Builder
		status = run(dirs, &text, &text)
		return status, filepath.ToSlash(text.String())
	}
	for _, name := range []string{"a/fixtures/p.go", "a/testdata/p.go", "tests/fixtures/p.go", ".git/p.go", "a/p.txt"} {
		write(name, "a, b, c = 1, 2, 3")
	}

	status, output := style(".")
	assert.Equal(t, 1, status)
	assert.Equal(t, "a/fixtures/p.go:3: "+manyValues+"\n", output)

	status, output = style("tests")
	assert.Equal(t, 0, status)
	assert.Empty(t, output)

	write("tests/broken.go", "if")
	status, output = style("tests")
	assert.Equal(t, 2, status)
	assert.Contains(t, output, "tests/broken.go:")
}
