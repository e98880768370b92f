package build

import (
	"path"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/dlpackgo/dlpackgo/internal/workspace"
)

// laidOut takes words of the form PKG or PKG=module. The Go module own is the user's.
func laidOut(words string) layout {
	var packages []workspace.Package
	homes := map[string]string{}
	for word := range strings.FieldsSeq(words) {
		p, home, isChosen := strings.Cut(word, "=")
		module, _, _ := strings.Cut(p, "/")
		packages = append(packages,
			workspace.Package{Path: p, Name: "pkg" + path.Base(p), Module: module, IsUsers: module == "own"})
		if isChosen {
			homes[p] = home
		}
	}
	return layoutOf(packages, homes)
}

func TestLayout(t *testing.T) {
	for _, c := range []struct{ paths, name, modules string }{
		{"x.org/m/runtime", "pkgruntime", ""},
		{"x.org/m x.org/m/z x.org/m/a/b", "pkgm", ",a.b,z"},
		{"x.org/graph/simple x.org/graph/path", "graph", "path,simple"},
		{"x.org/m/geo x.org/m/geom", "m", "geo,geom"},
		{"x.org/go-lib/v2/a x.org/go-lib/v2/b", "go_lib", "a,b"},
		{"gopkg.in/lib.v3/a gopkg.in/lib.v3/b", "lib", "a,b"},
		{"m/a-b.c m/3d m/lambda/in m/x/__init__", "m", "_3d,a_b_c,lambda_.in_,x.__init___"},
		{"m/runtime/runtime m/_ext m/a/_ext", "m", "_ext_,a._ext,runtime_.runtime"},
		{"m/a=x.y m/b", "m", "b,x.y"},
		{"m/a=. m/b", "pkga", ",b"},
		{"own x.org/lib=.", "pkglib", ","},
		{"own/extra x.org/lib=. x.org/lib/css x.org/lib/runtime", "pkglib", ",css,extra,runtime_"},
		{"image/png x.org/lib=.", "pkglib", ",image.png"},
		{"m/a=x m/a/b/c m/d=x", "m", "x,x,x.b.c"},
	} {
		l := laidOut(c.paths)
		name, err := l.name()
		require.NoError(t, err)
		modules, err := l.modules()
		require.NoError(t, err)
		var names []string
		for _, m := range modules {
			names = append(names, m.Module)
		}
		assert.Equal(t, []string{c.name, c.modules}, []string{name, strings.Join(names, ",")}, c.paths)
	}
}

func TestLayoutWithNoCommonPrefix(t *testing.T) {
	l := laidOut("math x.org/m")
	_, err := l.name()
	assert.ErrorContains(t, err, "--name")
	modules, err := l.modules()
	require.NoError(t, err)
	assert.Equal(t, "x_org.m", modules[1].Module)
	assert.Equal(t, "Python bindings for 2 Go packages", l.summary())
}

func TestTwoPackagesOfOneName(t *testing.T) {
	_, err := laidOut("m/a-b m/a0 m/a_b").modules()
	assert.ErrorContains(t, err, "m/a-b and m/a_b would both be the submodule a_b")
}

func TestAChosenModuleIsChecked(t *testing.T) {
	for module, want := range map[string]string{
		"a-b": "want a Python module", "a..b": "want a Python module", ".a": "want a Python module",
		"a.lambda": "want a Python module", "runtime": "runtime is reserved", "a.__init__": "__init__ is reserved",
	} {
		_, err := laidOut("m=" + module).modules()
		assert.ErrorContains(t, err, want, module)
	}
}

func TestAPackageRemembersItsDefaultModule(t *testing.T) {
	modules, err := laidOut("own x.org/lib/v2=.").modules()
	require.NoError(t, err)
	assert.Equal(t, "x_org.lib.v2", modules[1].DefaultModule)
}

func TestWheelVersion(t *testing.T) {
	for module, want := range map[string]string{
		"":                                   "0.0.0",
		"v0.18.0":                            "0.18.0",
		"v3.1.0+incompatible":                "3.1.0",
		"v1.2.0-rc.1":                        "0.0.0",
		"v1.2.1-0.20240101000000-0123456789": "0.0.0",
	} {
		p := workspace.Package{Module: "m", Version: module}
		assert.Equal(t, want, layout{packages: []workspace.Package{p, p}}.version(), module)
	}
	two := []workspace.Package{{Module: "a", Version: "v1.0.0"}, {Module: "b", Version: "v1.0.0"}}
	assert.Equal(t, "0.0.0", layout{packages: two}.version())
	two[1].Path = "b"
	assert.Equal(t, "1.0.0", layout{packages: two, homes: map[string]string{"b": "."}}.version())
}
