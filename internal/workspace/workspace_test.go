package workspace

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/dlpackgo/dlpackgo/internal/sources"
)

const userMod = "module example.com/user\ngo 1.22\n"

func TestWaysToNameAPackage(t *testing.T) {
	w := newWorld(t)
	tree := files{
		"go.mod":                     "module example.com/user/v2\ngo 1.22\n",
		"a/internal/b/b.go":          "package bee\nimport _ \"example.com/user/v2/a/internal/c\"",
		"a/internal/c/c.go":          "package c",
		"a/internal/b/sub/README.md": "",
	}
	dir := writeTree(t, filepath.Join(t.TempDir(), `it's "odd" $HOME`), tree)
	b := filepath.Join(dir, "a/internal/b")
	want := Package{Path: "example.com/user/v2/a/internal/b", Name: "bee", Module: "example.com/user/v2", IsUsers: true}

	first := w.build(b, ".")
	for _, c := range [][2]string{
		{b + "/sub", ".."}, {dir, "./a/internal/b/"}, {dir, "a/internal/b"}, {t.TempDir(), b}, {dir, want.Path},
	} {
		ws := w.build(c[0], c[1])
		assert.Equal(t, want, ws.Packages[0], c)
		assert.Equal(t, first.Dir, ws.Dir, c)
	}
	assert.Equal(t, tree, readTree(t, dir))
	assert.Empty(t, w.steps)
}

func TestStandardPackageNeedsNoModule(t *testing.T) {
	w := newWorld(t)
	cwd := w.project(files{"unicode/utf8/other.go": "package other"})
	assert.Equal(t, Package{Path: "unicode/utf8", Name: "utf8"}, w.build(cwd, "unicode/utf8").Packages[0])
}

func TestUsersVersionsAreNotRaised(t *testing.T) {
	w := newWorld(t)
	dir := w.project(files{
		"go.mod": userMod + "require example.com/dep v1.0.0\nrequire " + sources.Gonum + " v0.15.0\n",
		"u.go":   "package u\nimport _ \"example.com/dep\"\nimport _ \"" + sources.Module + "/pkg/dlgonum\"",
	})
	ws := w.build(dir, ".")
	assert.Equal(t, "v1.0.0", w.selected(ws, "example.com/dep"))
	assert.Equal(t, "v0.15.0", w.selected(ws, sources.Gonum))
	assert.NoFileExists(t, filepath.Join(dir, "go.sum"))
}

func TestGonumComesOnlyWhenImported(t *testing.T) {
	w := newWorld(t)
	dir := w.project(files{
		"go.mod":     userMod,
		"plain/p.go": "package plain",
		"uses/u.go":  "package uses\nimport _ \"" + sources.Module + "/pkg/dlgonum\"",
	})
	_, err := w.build(dir, "./plain").Go("list", "-m", sources.Gonum)
	assert.ErrorContains(t, err, "not a known dependency")
	assert.Equal(t, "v0.18.0", w.selected(w.build(dir, "./uses"), sources.Gonum))
}

func TestReplaceAndExclude(t *testing.T) {
	w := newWorld(t)
	w.publish("example.com/mid", "v1.0.0", "require example.com/dep v1.5.0", files{"m.go": "package mid"})
	dir := w.project(files{
		"user/go.mod": userMod + `require (
			example.com/near v0.0.0
			example.com/mid v1.0.0
			example.com/dep v1.0.0
			` + sources.Module + ` v0.3.0
		)
		exclude example.com/dep v1.5.0
		replace example.com/near => "../near by"
		replace ` + sources.Module + ` v0.3.0 => ../missing`,
		"user/u.go":       "package u\nimport (_ \"example.com/near\"; _ \"example.com/mid\"; _ \"example.com/dep\")",
		"near by/go.mod":  "module example.com/near\ngo 1.22\n",
		"near by/near.go": "package near",
	})
	ws := w.build(dir, "./user")
	assert.Equal(t, "v1.0.0", w.selected(ws, "example.com/dep"))

	goMod, err := os.ReadFile(filepath.Join(ws.Dir, "go.mod"))
	require.NoError(t, err)
	assert.NotContains(t, string(goMod), dir, "the binary would record it")
}

func TestGoWork(t *testing.T) {
	w := newWorld(t)
	tree := files{
		"go.work":         "go 1.22\nuse ./a\nuse ./b\nreplace example.com/dep => ./fork\n",
		"a/go.mod":        "module example.com/a\ngo 1.22\nreplace example.com/dep v1.0.0 => ./missing\n",
		"a/a.go":          "package a\nimport _ \"example.com/b\"",
		"b/go.mod":        "module example.com/b\ngo 1.22\nrequire example.com/dep v1.0.0\n",
		"b/b.go":          "package b\nimport \"example.com/dep\"\nconst _ = dep.Forked",
		"fork/go.mod":     "module example.com/dep\ngo 1.22\n",
		"fork/dep.go":     "package dep\nconst Forked = true",
		"unlisted/go.mod": "module example.com/unlisted\ngo 1.22\n",
		"unlisted/u.go":   "package unlisted",
	}
	dir := w.project(tree)
	assert.Equal(t, "a", w.build(dir, "./a").Packages[0].Name)
	assert.Equal(t, "b", w.build(dir, "example.com/b").Packages[0].Name)
	assert.Equal(t, "unlisted", w.build(dir, "./unlisted").Packages[0].Name)
	assert.Equal(t, tree, readTree(t, dir))
}

func TestModuleThatListsNoIndirectRequirements(t *testing.T) {
	w := newWorld(t)
	w.publish("example.com/mid", "v1.0.0", "require example.com/dep v1.0.0",
		files{"m.go": "package mid\nimport _ \"example.com/dep\""})
	dir := w.project(files{
		"go.mod": "module old\ngo 1.14\nrequire example.com/mid v1.0.0\n",
		"u.go":   "package u\nimport _ \"example.com/mid\"",
	})
	assert.Equal(t, "v1.0.0", w.selected(w.build(dir, "."), "example.com/dep"))
}

func TestCheckoutOfOursGetsTheCarriedRunTime(t *testing.T) {
	w := newWorld(t)
	dir := w.project(files{
		"go.mod":               "module " + sources.Module + "\ngo 1.26.0\n",
		"pkg/dlpack/dlpack.go": "package dlpack",
		"internal/x/x.go":      "package x",
		"examples/e/e.go":      "package e\nimport _ \"" + sources.Module + "/internal/x\"",
	})
	assert.Equal(t, "e", w.build(dir, "./examples/e").Packages[0].Name)
	assert.Equal(t, "x", w.build(dir, "./internal/x").Packages[0].Name)
}

func TestFetching(t *testing.T) {
	w := newWorld(t)
	nowhere := t.TempDir()
	pinned := w.project(files{"go.mod": userMod + "require example.com/dep v1.0.0\n"})

	assert.Equal(t, "v1.0.0", w.build(pinned, "example.com/dep").Packages[0].Version)
	assert.Empty(t, w.steps)
	assert.Equal(t, "v1.5.0", w.build(pinned, "example.com/dep@v1.5.0").Packages[0].Version)
	assert.Equal(t, "v1.5.0", w.build(nowhere, "example.com/dep").Packages[0].Version)
	assert.Equal(t, "v1.0.0", w.build(nowhere, "example.com/dep@v1.0.0").Packages[0].Version)
	assert.Equal(t, []string{
		"fetching example.com/dep@v1.5.0", "fetching example.com/dep@latest", "fetching example.com/dep@v1.0.0",
	}, w.steps)
}

func TestMistakes(t *testing.T) {
	w := newWorld(t)
	dir := w.project(files{
		"go.mod":       userMod,
		"prog/main.go": "package main\nfunc main() {}",
		"lacks/l.go":   "package lacks\n\nimport _ \"example.com/dep\"",
		"syntax/s.go":  "package syntax\n\nimport fmt",
		"a b/a.go":     "package a",
	})
	loose := w.project(files{"l.go": "package loose"})
	for pkg, want := range map[string]string{
		"":                               "the package is empty",
		".":                              dir + " has no Go files",
		"./nope":                         dir + "/nope is not a directory",
		"./prog/...":                     "./prog/... matches no package",
		"./nope/...":                     dir + "/nope is not a directory",
		"./...":                          "cannot be imported",
		"...":                            "neither a directory of Go files nor an import path",
		loose + "/...":                   "is in no Go module",
		"example.com/user/typo/...":      "matches no package",
		"example.com/...@v1.0.0":         "leave out @v1.0.0",
		"github.com/dlpackgo/...@latest": "leave out @latest",
		"-toolexec=x":                    "neither a directory of Go files nor an import path",
		"./prog":                         "example.com/user/prog is a program",
		"./lacks":                        dir + "/lacks/l.go:3:8: no required module has package example.com/dep",
		"./syntax":                       dir + "/syntax/s.go:3:",
		"./a b":                          "cannot be imported",
		loose:                            "is in no Go module: run `go mod init NAME`",
		"example.com/user/typo":          "there is no package example.com/user/typo",
		sources.Module + "/pkg/typo":     "there is no package " + sources.Module + "/pkg/typo",
		sources.Module + "@latest":       "leave out @latest",
		"math@v1.0.0":                    "leave out @v1.0.0",
		"maht":                           "maht",
	} {
		_, err := w.tryOpen(dir, pkg)
		assert.ErrorContains(t, err, want, pkg)
	}
	assert.Empty(t, w.steps, "nothing may be fetched")
}

func TestCompileErrorNamesTheUsersFile(t *testing.T) {
	w := newWorld(t)
	dir := w.project(files{"go.mod": userMod, "u.go": "package u\n\nvar _ int = \"\""})
	ws, err := w.tryOpen(dir, ".")
	require.NoError(t, err)
	defer ws.Close()
	_, err = ws.Go("build", "-trimpath", ws.Packages[0].Path)
	require.Error(t, err)
	assert.Contains(t, ws.Explain(err).Error(), "\n"+dir+"/u.go:3:13: ")
}

func TestRealPaths(t *testing.T) {
	w := &Workspace{Dir: "/cache/x", links: map[string]string{"_modules/user1": "/one", "_modules/user10": "/$ten"}}
	assert.Equal(t, "/one/a.go:1 /$ten/b.go:2 (/one) /cache/x/ext/c.go",
		w.RealPaths("./_modules/user1/a.go:1 /cache/x/_modules/user10/b.go:2 (_modules/user1) /cache/x/ext/c.go"))
}

func TestSecondBuildWaitsForTheFirst(t *testing.T) {
	w := newWorld(t)
	dir := w.project(files{"go.mod": userMod, "u.go": "package u"})
	first, err := w.tryOpen(dir, ".")
	require.NoError(t, err)

	w.config.Progress = func(step string) {
		w.steps = append(w.steps, step)
		first.Close()
	}
	assert.Equal(t, first.Dir, w.build(dir, ".").Dir)
	assert.Equal(t, []string{"waiting for another build of this package"}, w.steps)
}
