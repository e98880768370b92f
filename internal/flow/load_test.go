package flow

import (
	"cmp"
	"go/types"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// module writes the files into a new module and returns the arguments that load it.
func module(t *testing.T, goflags string, files map[string]string) (dir string, env []string, path string) {
	t.Helper()
	dir = t.TempDir()
	files["go.mod"] = cmp.Or(files["go.mod"], "module example.com/lib\n\ngo 1.26\n")
	writeFiles(t, dir, files)
	return dir, append(os.Environ(), "GOWORK=off", "GOPROXY=off", "GOFLAGS="+goflags), "example.com/lib"
}

func writeFiles(t *testing.T, dir string, files map[string]string) {
	t.Helper()
	for name, text := range files {
		path := filepath.Join(dir, name)
		require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o700))
		require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	}
}

func loadSource(t *testing.T, goflags string, files map[string]string) *Program {
	t.Helper()
	dir, env, path := module(t, goflags, files)
	p, err := Load(dir, env, []string{path})
	require.NoError(t, err)
	return faultless(t, p)
}

func TestLoadGivesSyntaxAndTypes(t *testing.T) {
	const source = "package lib\n\nimport \"fmt\"\n\n// Hello greets.\nfunc Hello() { fmt.Println() }\n"
	p := loadSource(t, "", map[string]string{"lib.go": source})
	_, docs := exported(p)
	assert.Equal(t, []string{"Hello greets.\n"}, docs)
	assert.Equal(t, "fmt", p.Roots[0].Imports["fmt"].Types.Name())
	assert.False(t, p.Roots[0].IllTyped)
}

func TestLoadErrors(t *testing.T) {
	for name, tc := range map[string]struct{ source, want string }{
		"type":    {"package lib\n\nfunc F() int { return \"\" }\n", "lib.go:3:23: cannot use"},
		"syntax":  {"package lib\n\nfunc F( {\n", "lib.go:3:9: expected"},
		"import":  {"package lib\n\nimport _ \"example.com/lib/missing\"\n", "lib.go:3:8: "},
		"program": {"package main\n\nfunc main() {}\n", "example.com/lib is a program (package main)"},
	} {
		t.Run(name, func(t *testing.T) {
			dir, env, path := module(t, "", map[string]string{"lib.go": tc.source})
			_, err := Load(dir, env, []string{path})
			assert.ErrorContains(t, err, tc.want)
		})
	}
}

func TestLoadReadsTheBuildThatIsCompiled(t *testing.T) {
	p := loadSource(t, "-tags=extra", map[string]string{
		"fast.go": `//go:build extra && !purego && !noasm

package lib

const Lanes = 8

var last []float64

func Fast()           {}
func Use(x []float64) { last = x }
`,
		"pure.go": "//go:build purego\n\npackage lib\n\nconst Lanes = 1\n\n" +
			"func Slow() {}\nfunc Use(x []float64) { println(x[0]) }\n",
	})
	assert.Equal(t, "8", lookup(p, "Lanes").(*types.Const).Val().String())
	assert.NotNil(t, lookup(p, "Fast"))
	assert.Nil(t, lookup(p, "Slow"))
	assert.Equal(t, "stored in package variable lib.last (fast.go:10)", summaryNamed(t, p, "Use").Params[0].Kept)
}

func TestLoadWithoutPureBuild(t *testing.T) {
	p := loadSource(t, "-tags=extra", map[string]string{
		"lib.go":  "package lib\n\nfunc F(x []float64) { kernel(x) }\n",
		"fast.go": "//go:build extra && !purego\n\npackage lib\n\nfunc kernel(x []float64) { x[0] = 1 }\n",
	})
	assert.Equal(t, "assigned to (fast.go:5)", summaryNamed(t, p, "F").Params[0].Written)
}
