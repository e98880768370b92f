package workspace

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/dlpackgo/dlpackgo/internal/sources"
	"github.com/dlpackgo/dlpackgo/internal/toolchain"
)

// family has three packages that a pattern takes, and one of each kind that it leaves out.
func family(module string) files {
	return files{
		"go.mod":                 "module " + module + "\ngo 1.25\nignore ./ignored\nignore node_modules\n",
		"top.go":                 "package top",
		"geo/geo.go":             "package geo",
		"geo/ignored/i.go":       "package ignored",
		"geo/internal/g/g.go":    "package g",
		"geo/node_modules/n.go":  "package n",
		"internal/x/x.go":        "package x",
		"internal/internal/y.go": "package y",
		"other/internal/o/o.go":  "package o",
		"cmd/tool/main.go":       "package main\nfunc main() {}",
		"tests/only_test.go":     "package tests",
		"plan9/p_plan9.go":       "package plan9",
		"ignored/i.go":           "package ignored",
		"testdata/t.go":          "package t",
		"_old/o.go":              "package old",
		".hidden/h.go":           "package hidden",
	}
}

func below(module string, names ...string) (paths []string) {
	for _, name := range names {
		paths = append(paths, filepath.Join(module, name))
	}
	return paths
}

func TestPatterns(t *testing.T) {
	w := newWorld(t)
	const m = "example.com/user"
	nested := files{"nested/go.mod": "module " + m + "/nested\n", "nested/n.go": "package nested"}
	dir := writeTree(t, w.project(family(m)), nested)
	before := readTree(t, dir)
	all, geo := below(m, ".", "geo", "geo/ignored"), below(m, "geo", "geo/ignored")
	for args, want := range map[string][]string{
		"./...":                             all,
		m + "/...":                          all,
		"./geo/... . ./... " + m:            all,
		"geo/...":                           geo,
		dir + "/ge...":                      geo,
		"./.../ignored":                     below(m, "geo/ignored"),
		"./internal/...":                    below(m, "internal/x"),
		m + "/internal/...":                 below(m, "internal/x"),
		"./geo/... ./geo/internal/g":        append(geo, m+"/geo/internal/g"),
		". ./internal/x ./other/internal/o": below(m, ".", "internal/x", "other/internal/o"),
		"container/... ./geo":               {"container/heap", "container/list", "container/ring", m + "/geo"},
	} {
		assert.Equal(t, want, pathsOf(w.build(dir, strings.Fields(args)...)), args)
	}
	assert.Equal(t, w.build(dir, "./geo/ignored").Module, w.build(dir, "./.../ignored").Module)
	assert.Equal(t, before, readTree(t, dir))
	assert.Empty(t, w.steps)

	_, err := w.tryOpen(dir, "./geo/internal/g", "./other/internal/o")
	assert.ErrorContains(t, err, "internal to different directories")
	_, err = w.tryOpen(dir, "./...", "./cmd/tool")
	assert.ErrorContains(t, err, "is a program")
	_, err = w.tryOpen(dir, ".", "./nested")
	assert.ErrorContains(t, err, "list both modules in a go.work")

	writeTree(t, dir, files{"broken/b.go": "pakage broken"})
	_, err = w.tryOpen(dir, "./...")
	assert.ErrorContains(t, err, dir+"/broken/b.go:1:")
}

func TestPatternInACheckoutOfOurs(t *testing.T) {
	w := newWorld(t)
	dir := w.project(files{
		"go.mod":          "module " + sources.Module + "\ngo 1.26.0\n",
		"examples/a/a.go": "package a",
		"examples/b/b.go": "package b",
	})
	assert.Equal(t, below(sources.Module, "examples/a", "examples/b"), pathsOf(w.build(dir, "./examples/...")))
}

func TestPatternOverAGoWork(t *testing.T) {
	w := newWorld(t)
	dir := w.project(files{
		"go.work":  "go 1.22\nuse ./a\nuse ./b\n",
		"a/go.mod": "module example.com/a\ngo 1.22\n", "a/a.go": "package a",
		"b/go.mod": "module example.com/b\ngo 1.22\n", "b/b.go": "package b",
		"c/go.mod": "module example.com/c\ngo 1.22\n", "c/c.go": "package c",
	})
	for _, args := range [][]string{{"./..."}, {"./b", "example.com/a"}} {
		ws := w.build(dir, args...)
		assert.Equal(t, below("example.com", "a", "b"), pathsOf(ws))
		assert.Equal(t, below(dir, "a", "b"), ws.LocalModules())
	}
}

func TestFetchingSeveral(t *testing.T) {
	w := newWorld(t)
	const m = "example.com/lib"
	w.publish(m, "v1.0.0", "", family(m))
	w.publish(m, "v1.1.0", "", family(m))
	w.publish("example.com/needy", "v1.0.0", "require "+m+" v1.1.0", files{"n.go": "package needy"})
	nowhere := t.TempDir()
	pinned := w.project(files{"go.mod": userMod + "require " + m + " v1.0.0\n", "u.go": "package u"})

	for _, c := range []struct{ cwd, args, want string }{
		{nowhere, m + "/...@v1.0.0", "top@v1.0.0 geo@v1.0.0 ignored@v1.0.0"},
		{nowhere, m + "/geo/...", "geo@v1.1.0 ignored@v1.1.0"},
		{nowhere, m + "/geo " + m + "@v1.0.0", "top@v1.0.0 geo@v1.0.0"},
		{nowhere, m + "@v1.0.0 " + m + "/geo@v1.0.0 " + m, "top@v1.0.0 geo@v1.0.0"},
		{nowhere, m + " example.com/dep " + sources.Gonum + "/...", "dep@v1.5.0 top@v1.1.0 mat@v0.18.0"},
		{nowhere, m + "/geo " + pinned + " math", "geo@v1.0.0 u@ math@"},
		{pinned, m + "/geo/... . example.com/dep@v1.0.0", "dep@v1.0.0 geo@v1.0.0 ignored@v1.0.0 u@"},
	} {
		var got []string
		for _, p := range w.build(c.cwd, strings.Fields(c.args)...).Packages {
			got = append(got, p.Name+"@"+p.Version)
		}
		assert.Equal(t, c.want, strings.Join(got, " "), c.args)
	}

	for _, other := range []string{m + "/geo@v1.1.0", "example.com/needy"} {
		_, err := w.tryOpen(nowhere, m+"@v1.0.0", other)
		assert.ErrorContains(t, err, "v1.1.0", other)
	}
	_, err := w.tryOpen(nowhere, m+"/cmd/...@v1.0.0")
	assert.ErrorContains(t, err, "matches no package")
}

func TestSeveralFromAVendorDirectory(t *testing.T) {
	w := newWorld(t)
	dir := w.project(files{
		"go.mod": userMod + "require private.test/a v1.2.0\n",
		"u.go":   "package u",
		"vendor/modules.txt": "# private.test/a v1.2.0\n## explicit; go 1.22\n" +
			"private.test/a\nprivate.test/a/b\n",
		"vendor/private.test/a/a.go":   "package a",
		"vendor/private.test/a/b/b.go": "package b",
	})
	ws := w.build(dir, "./...", "private.test/a/...", "math")
	assert.Equal(t, []string{"example.com/user", "math", "private.test/a", "private.test/a/b"}, pathsOf(ws))
	assert.Empty(t, w.steps)
	assert.ErrorContains(t, ws.Complete("./ext", []string{"private.test/a/c"}), "add `import _ \"private.test/a/c\"`")
}

func TestUnscopedFlagsApplyToEachPackage(t *testing.T) {
	w := newWorld(t)
	flags, err := toolchain.ParseFlags("-modcacherw -tags=plan9 -gcflags=-N -ldflags=./geo/ignored=-X=a.B=c")
	require.NoError(t, err)
	w.config.Flags = flags
	ws, err := w.tryOpen(w.project(family("m")), "./geo/...", "./plan9/...")
	require.NoError(t, err)
	defer ws.Close()
	assert.Contains(t, ws.Env[len(ws.Env)-1], " -gcflags=m/geo=-N -gcflags=m/geo/ignored=-N -gcflags=m/plan9=-N ")
	assert.Equal(t, "-X=a.B=c", ws.LinkerFlags)
}

func TestCompleteKeepsTheVersionsInUse(t *testing.T) {
	w := newWorld(t)
	w.publish("example.com/mid", "v1.0.0", "require example.com/dep v1.0.0",
		files{"m.go": "package mid", "extra/e.go": "package extra\nimport _ \"example.com/dep\""})
	w.publish("example.com/mid", "v1.1.0", "", files{"m.go": "package mid", "extra/e.go": "package extra"})
	dir := w.project(files{
		"go.mod": userMod + "require example.com/mid v1.0.0\n",
		"u.go":   "package u\nimport _ \"example.com/mid\"",
	})
	ws := w.build(dir, ".")
	more := []byte("package ext\nimport _ \"example.com/mid/extra\"")
	require.NoError(t, os.WriteFile(ws.Dir+"/ext/more.go", more, 0o666))
	_, err := ws.Go("build", "./ext")
	require.Error(t, err)

	require.NoError(t, ws.Complete("./ext", []string{"example.com/mid/extra"}))
	_, err = ws.Go("build", "./ext")
	require.NoError(t, err)
	assert.Equal(t, "v1.0.0", w.selected(ws, "example.com/mid"))
	assert.Equal(t, "v1.0.0", w.selected(ws, "example.com/dep"))
}
