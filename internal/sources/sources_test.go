package sources

import (
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func write(t *testing.T, dir, name, text string) {
	path := filepath.Join(dir, name)
	require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o777))
	require.NoError(t, os.WriteFile(path, []byte(text), 0o666))
}

func smallTree(t *testing.T) Tree {
	dir := t.TempDir()
	write(t, dir, "go.mod", "module "+Module+"\ngo 1.26.0\nrequire "+Gonum+" v0.18.0\n")
	for _, name := range []string{
		"go.sum", "README.md", "cmd/x/main.go", "cmd/x/main_test.go", "internal/a/a.tmpl", "internal/a/.a.swp",
		"internal/a/testdata/in.go", "pkg/b/b.h", "python/dlpackgo/__init__.py",
		"python/dlpackgo_build/backend.py", "python/dlpackgo_build/__pycache__/backend.pyc",
		"python/embed.go", "python/standalone.py", "python/dlpackgo/_ext.pyi", "python/dlpackgo/runtime/_once.py",
	} {
		write(t, dir, name, "")
	}
	tree, err := Open(dir)
	require.NoError(t, err)
	return tree
}

func TestCopyHasOnlyWhatBuildsNeed(t *testing.T) {
	const script = "python/dlpackgo_build/sources.py"
	text, err := os.ReadFile("../../" + script)
	require.NoError(t, err)
	tree, copied := smallTree(t), t.TempDir()
	write(t, tree.Dir, script, string(text))
	require.NoError(t, tree.Script("python3", "sources", copied).Run())

	var files []string
	require.NoError(t, fs.WalkDir(os.DirFS(copied), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			files = append(files, name)
		}
		return err
	}))
	assert.ElementsMatch(t, []string{
		"go.mod", "go.sum", "cmd/x/main.go", "internal/a/a.tmpl", "pkg/b/b.h",
		"python/dlpackgo_build/backend.py", script,
		"python/embed.go", "python/standalone.py", "python/dlpackgo/_ext.pyi", "python/dlpackgo/runtime/_once.py",
	}, files)
}

func TestHeaderHashFollowsHeadersOnly(t *testing.T) {
	tree := smallTree(t)
	hash := func() string {
		h, err := tree.HeaderHash()
		require.NoError(t, err)
		return h
	}
	before := hash()
	write(t, tree.Dir, "cmd/x/main.go", "package main")
	assert.Equal(t, before, hash())
	write(t, tree.Dir, "pkg/b/b.h", "#define B 1")
	assert.NotEqual(t, before, hash())
}

func TestFindTakesTheLaunchersTree(t *testing.T) {
	t.Setenv("DLPACKGO_SOURCES", smallTree(t).Dir)
	tree, err := Find()
	require.NoError(t, err)
	assert.Equal(t, "v0.18.0", tree.Version(Gonum))
	assert.Empty(t, tree.Version("example.com/absent"))
}

func TestOpenRefusesAnotherModule(t *testing.T) {
	dir := t.TempDir()
	write(t, dir, "go.mod", "module example.com/other\ngo 1.26.0\n")
	_, err := Open(dir)
	assert.ErrorContains(t, err, "does not hold dlpackgo's Go sources")
}

// See any cached.go for why.
func TestEachPackageWithCExportsSomething(t *testing.T) {
	const dirIfCgo = "{{if and .Module .CgoFiles}}{{.Dir}}{{end}}"
	listed, err := exec.Command("go", "list", "-deps", "-f", dirIfCgo, Module+"/pkg/pycall").Output()
	require.NoError(t, err)
	require.NotEmpty(t, listed)
	for dir := range strings.Lines(string(listed)) {
		files, _ := filepath.Glob(filepath.Join(strings.TrimSpace(dir), "*.go"))
		assert.True(t, slices.ContainsFunc(files, func(file string) bool {
			text, _ := os.ReadFile(file)
			return strings.Contains(string(text), "\n//export ")
		}), dir)
	}
}
