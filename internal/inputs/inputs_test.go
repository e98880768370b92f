package inputs

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestRead(t *testing.T) {
	needed := map[string]string{
		"p/p.go": `package p
import "embed"
//go:embed all:every plain "glob [x]/*" .direct
var files embed.FS`,
		"p/p_plan9.go": "package p\nimport _ \"embed\"\nimport _ \"example.com/nine\"\n" +
			"//go:embed .nine\nvar nine string",
		"p/gen.go": "//go:build ignore\n\npackage main",
		"p/c.go": `package p
// #cgo CFLAGS: -I${SRCDIR}/../.include -I .gen -DX=1 -I/usr/include
// #cgo linux,arm64 LDFLAGS: -L${SRCDIR}/build -lfast -lm "${SRCDIR}/build/an object.o"
// #include <stdio.h>
// #include <outer.h>
import "C"`,
		"p/impl.c":            "#  include \"_private/impl.inc\"\n",
		"p/_private/impl.inc": "#include \"../.config.h\"\n#include \"impl.inc\"\n",
		".include/outer.h":    "#include \"generated.h\"\n",
		"p/sum_arm64.s":       "#include \"textflag.h\"\n#include \".macros.h\"\n",
	}
	for _, name := range []string{
		"every/.hidden", "every/_dir/.file", "every/__pycache__/x", "plain/shown", "glob x/.matched", ".direct",
		".nine", ".config.h", ".gen/generated.h", ".macros.h", "build/libfast.a", "build/an object.o", "blob.syso",
	} {
		needed["p/"+name] = ""
	}
	others := map[string]string{"p/p_test.go": "package p\nimport _ \"example.com/test\"", "p/_off.go": "package p"}
	for _, name := range []string{
		"every/.git/config", "every/module/go.mod", "plain/.hidden", "plain/_dir/file", ".env", "build/other.a",
		".gen/unused.h",
	} {
		others["p/"+name] = ""
	}

	root := filepath.Join(t.TempDir(), "it's [odd]")
	var want []string
	for _, tree := range []map[string]string{needed, others} {
		for name, text := range tree {
			path := filepath.Join(root, name)
			require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o777))
			require.NoError(t, os.WriteFile(path, []byte(text), 0o666))
			if _, ok := needed[name]; ok {
				want = append(want, path)
			}
		}
	}
	p, err := Read(filepath.Join(root, "p"))
	require.NoError(t, err)
	assert.ElementsMatch(t, want, p.Files)
	assert.Equal(t, []string{"C", "embed", "example.com/nine"}, p.Imports)
}
