package workspace

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/dlpackgo/dlpackgo/internal/toolchain"
)

// The probe tells what the go line, the flags and the dependencies have made of it.
var probe = files{
	"lib/lib.go": `package lib
import "example.com/dep"
var Stamp string
func Describe() string {
	var loops []func() int
	for i := 0; i < 2; i++ { loops = append(loops, func() int { return i }) }
	out := dep.Describe() + " stamp=" + Stamp + " tag=" + tag
	if loops[0]() == 0 { out += " loopvar" }
	if nilPanic() == nil { out += " panicnil" }
	return out
}
func nilPanic() (value any) {
	defer func() { value = recover() }()
	panic(nil)
}`,
	"lib/plain.go": "//go:build !fast\n\npackage lib\nconst tag = \"\"",
	"lib/fast.go":  "//go:build fast\n\npackage lib\nconst tag = \"fast\"",
	"lib/lib_test.go": `package lib
import "testing"
func TestDescribe(*testing.T) { println("<" + Describe() + ">") }`,
}

func depAt(name string) string {
	return `package dep
func Describe() string {
	var loops []func() int
	for i := 0; i < 2; i++ { loops = append(loops, func() int { return i }) }
	if loops[0]() == 0 { return "` + name + `+loopvar" }
	return "` + name + `"
}`
}

func (w *world) goIn(dir, goflags string, args ...string) string {
	out, err := toolchain.RunGo(dir, append(os.Environ(), "GOFLAGS=-modcacherw "+goflags), args...)
	require.NoError(w, err, string(out))
	return string(out)
}

// describe runs the probe as a program of the private module.
func (w *world) describe(cwd, pkg, goflags string) string {
	config := w.config
	flags, err := toolchain.ParseFlags("-modcacherw " + goflags)
	require.NoError(w, err)
	config.Cwd = cwd
	config.Packages = []string{pkg}
	config.Flags = flags
	ws, err := Open(config)
	require.NoError(w, err)
	defer ws.Close()
	writeTree(w.T, ws.Dir, files{"ext/ext.go": `package main
import ("os"; lib "` + ws.Packages[0].Path + `")
func main() { os.Stdout.WriteString(lib.Describe()) }`})
	out, err := ws.Go("run", "-ldflags="+ws.LinkerFlags, "./ext")
	require.NoError(w, err)
	return string(out)
}

func TestBehavesAsUnderGoTest(t *testing.T) {
	w := newWorld(t)
	w.publish("example.com/dep", "v1.6.0", "",
		files{"go.mod": "module example.com/dep\ngo 1.18\n", "dep.go": depAt("1.6")})
	w.publish("example.com/dep", "v1.7.0", "", files{"dep.go": depAt("1.7")})
	mod := func(lines string) string {
		return "module example.com/user\nrequire example.com/dep v1.6.0\n" + lines + "\n"
	}
	const stamp = "-X=example.com/user/lib.Stamp="
	for name, c := range map[string]struct {
		tree          files
		vendor        string // the command that makes a vendor directory, which is then patched
		goflags, want string
	}{
		"old go line": {tree: files{"go.mod": mod("go 1.19")}, want: "1.6 stamp= tag= panicnil"},
		"godebug": {
			tree: files{"go.mod": mod("go 1.22\ngodebug panicnil=1")},
			want: "1.6 stamp= tag= loopvar panicnil",
		},
		"default": {tree: files{"go.mod": mod("go 1.19\ngodebug default=go1.21")}, want: "1.6 stamp= tag="},
		"go.work": {
			tree: files{"go.mod": mod("go 1.19\ngodebug panicnil=1"), "go.work": "go 1.21\nuse .\n"},
			want: "1.6 stamp= tag=",
		},
		"quoted flags": {
			tree: files{"go.mod": mod("go 1.21")},
			goflags: `-tags=fast -count=1 -gcflags=-d=loopvar=1 '-ldflags=-X "example.com/user/lib.Stamp=a b"'` +
				" -ldflags=example.com/other/...=" + stamp + "other",
			want: "1.6 stamp=a b tag=fast loopvar",
		},
		"relative patterns": {
			tree:    files{"go.mod": mod("go 1.21")},
			goflags: "-gcflags=./...=-d=loopvar=1 -ldflags=all=" + stamp + "all -ldflags=./lib=" + stamp + "lib",
			want:    "1.6 stamp=lib tag= loopvar",
		},
		"modfile": {
			tree:    files{"go.mod": strings.Replace(mod("go 1.22"), "1.6", "1.7", 1), "alt.mod": mod("go 1.19")},
			goflags: "-modfile=alt.mod", want: "1.6 stamp= tag= panicnil",
		},
		"vendor": {tree: files{"go.mod": mod("go 1.22")}, vendor: "mod", want: "patched stamp= tag= loopvar"},
		"vendor unused": {
			tree: files{"go.mod": mod("go 1.21")}, vendor: "mod", goflags: "-mod=mod", want: "1.6 stamp= tag=",
		},
		"go.work's vendor": {
			tree:   files{"go.mod": mod("go 1.21"), "go.work": "go 1.22\nuse .\n"},
			vendor: "work", want: "patched stamp= tag=",
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := &world{T: t, config: w.config}
			dir := writeTree(t, w.project(probe), c.tree)
			w.goIn(dir, c.goflags, "mod", "download", "example.com/dep")
			if c.vendor != "" {
				w.goIn(dir, "", c.vendor, "vendor")
				writeTree(t, dir, files{"vendor/example.com/dep/dep.go": depAt("patched")})
			}
			before := readTree(t, dir)
			assert.Equal(t, c.want, w.describe(dir, "./lib", c.goflags))
			assert.Equal(t, before, readTree(t, dir))
			assert.Contains(t, w.goIn(dir, c.goflags, "test", "-v", "-vet=off", "./lib"), "<"+c.want+">")
		})
	}
}

func TestCgoPathsThatLeaveTheModule(t *testing.T) {
	w := newWorld(t)
	dir := writeTree(t, filepath.Join(t.TempDir(), "a b"), files{
		"bindings/go/go.mod": userMod,
		"bindings/go/u.go": `package u
// #cgo CFLAGS: -I.. -I ../../include
// #cgo LDFLAGS: -L../../lib -lseven
// #include "near.h"
// #include "far.h"
import "C"
func Describe() string { return string(rune(C.NEAR + C.seven())) }`,
		"bindings/near.h": "#define NEAR '0'\n",
		"include/far.h":   "int seven(void);\n",
		"lib/seven.c":     "int seven(void) { return 7; }\n",
	})
	compile := exec.Command("sh", "-c", "cc -c seven.c && ar rc libseven.a seven.o")
	compile.Dir = dir + "/lib"
	require.NoError(t, compile.Run())
	assert.Equal(t, "7", w.describe(dir, "./bindings/go", ""))
}

func TestVendoredModulesAreNotFetched(t *testing.T) {
	w := newWorld(t)
	dir := w.project(files{
		"go.mod": userMod +
			"require (\nprivate.test/a v1.2.0\nprivate.test/a/b v0.1.0\nprivate.test/unused v1.0.0\n)\n",
		"u.go": "package u\nimport (_ \"private.test/a\"; _ \"private.test/a/b\")",
		"vendor/modules.txt": "# private.test/a v1.2.0\n## explicit; go 1.22\nprivate.test/a\n" +
			"# private.test/a/b v0.1.0\n## explicit\nprivate.test/a/b\n# private.test/unused v1.0.0\n## explicit\n",
		"vendor/private.test/a/a.go":   "package a\nfunc F() { for range 3 {} }",
		"vendor/private.test/a/b/b.go": "package b",
	})
	assert.Equal(t, "u", w.build(dir, ".").Packages[0].Name)
	assert.Equal(t, "v1.2.0", w.build(dir, "private.test/a").Packages[0].Version)
	assert.Empty(t, w.steps)
}

func TestFetchedPackageKeepsItsOwnDefaults(t *testing.T) {
	w := newWorld(t)
	ws := w.build(t.TempDir(), "example.com/dep@v1.0.0")
	goMod, err := os.ReadFile(filepath.Join(ws.Dir, "go.mod"))
	require.NoError(t, err)
	assert.Contains(t, string(goMod), "godebug default=go1.21\n")
}

func TestToolchainThatCannotBeHad(t *testing.T) {
	w := newWorld(t)
	for _, c := range []struct{ mode, lines, want string }{
		{"local", "go 1.999", "requires go >= 1.999"},
		{"path", "go 1.22\ntoolchain go1.999.0", `cannot find "go1.999.0"`},
		{"auto", "go 1.999.1", "download go1.999.1"},
	} {
		config := w.config
		config.Env = append(toolchain.Environ(), "GOTOOLCHAIN="+c.mode)
		config.Cwd = w.project(files{"go.mod": "module m\n" + c.lines, "m.go": "package m"})
		config.Packages = []string{"."}
		_, err := Open(config)
		assert.ErrorContains(t, err, c.want)
		assert.ErrorContains(t, err, "a go or toolchain line asks for a newer Go")
	}
}

func TestOverlayIsRefused(t *testing.T) {
	w := newWorld(t)
	w.config.Flags = toolchain.Flags{{Name: "overlay", Value: "o.json", HasValue: true}}
	_, err := w.tryOpen(t.TempDir(), "math")
	assert.ErrorContains(t, err, "GOFLAGS has -overlay")
}
