package scaffold

import (
	"go/format"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/dlpackgo/dlpackgo/internal/toolchain"
)

func TestProjectName(t *testing.T) {
	python := toolchain.Python{Keywords: []string{"lambda"}, StandardModules: []string{"json"}}
	for base, want := range map[string]string{"mylib": "mylib", "My-Lib 2": "my_lib_2", `{{.x}} "$y"`: "x_y"} {
		name, err := projectName(base, python)
		require.NoError(t, err)
		assert.Equal(t, want, name)
	}
	for base, want := range map[string]string{
		"日本": "no ASCII letter", "3d": "start with a letter", "func": "reserved in Go", "main": "reserved in Go",
		"lambda": "Python keyword", "json": "Python's own module", "dlpackgo": "dlpackgo itself",
	} {
		_, err := projectName(base, python)
		assert.ErrorContains(t, err, want, base)
	}
}

func TestWriteKeepsHiddenFiles(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "mylib")
	require.NoError(t, os.Mkdir(dir, 0o777))
	require.NoError(t, os.WriteFile(filepath.Join(dir, ".gitignore"), []byte("mine"), 0o666))
	read := func(name string) string {
		text, err := os.ReadFile(filepath.Join(dir, name))
		require.NoError(t, err)
		return string(text)
	}

	project, err := Write(dir, "python3", nil)
	require.NoError(t, err)
	assert.Equal(t, "mylib", project.Name)
	assert.Equal(t, "mine", read(".gitignore"))
	assert.Contains(t, read("go.mod"), "replace github.com/dlpackgo/dlpackgo => ./_dlpackgo\n")
	assert.FileExists(t, filepath.Join(dir, "_dlpackgo/python/dlpackgo_build/backend.py"))
	assert.Contains(t, read("python/mylib/__init__.py"), "from ._go import *")
	for _, name := range []string{"lib.go", "lib_test.go", "require.go"} {
		formatted, err := format.Source([]byte(read(name)))
		require.NoError(t, err)
		assert.Equal(t, string(formatted), read(name))
	}

	_, err = Write(dir, "python3", nil)
	assert.ErrorContains(t, err, "is not empty")
}
