package build

import (
	"errors"
	"fmt"
	"go/version"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/dlpackgo/dlpackgo/internal/sources"
	"github.com/dlpackgo/dlpackgo/internal/toolchain"
	"github.com/dlpackgo/dlpackgo/internal/workspace"
)

// tools is everything that a build needs from this machine, known to be there.
type tools struct {
	sources      sources.Tree
	host, target toolchain.Python
	canImport    bool // whether the target interpreter can import what is built
	compiler     toolchain.Compiler
	goRoot       string
	env          []string // for go commands
	flags        toolchain.Flags
}

func findTools(o Options) (t tools, err error) {
	if t.sources, err = sources.Find(); err != nil {
		return t, err
	}
	g, err := toolchain.FindGo(t.sources.Dir)
	if err != nil {
		return t, err
	}
	if t.host, err = toolchain.FindPython(o.HostPython); err != nil {
		return t, err
	}
	if err := t.host.CheckPybindgen(); err != nil {
		return t, err
	}
	t.target = t.host
	t.canImport = true
	if o.TargetPython != "" {
		if t.target, err = toolchain.FindPython(o.TargetPython); err != nil {
			return t, err
		}
	}
	if o.Target != nil && o.TargetPython != "" && t.target.FreeThreaded {
		return t, errors.New("--target makes a wheel for the stable ABI, which free-threaded Python lacks: " +
			"build for that on each system")
	}
	if o.Target != nil {
		t.canImport = *o.Target == t.target.Platform() && !t.target.FreeThreaded
		t.target.FreeThreaded = false // the wheel is for the stable ABI, whichever interpreter builds it
	}
	if err := t.target.CheckHeaders(); err != nil {
		return t, err
	}
	if t.compiler, err = toolchain.FindCompiler(g, t.host, t.target, o.Target); err != nil {
		return t, err
	}
	cflags, err := t.cFlags(g)
	if err != nil {
		return t, err
	}
	t.goRoot = g.Root
	t.env = slices.Concat(toolchain.Environ(), t.compiler.Env, []string{"CGO_CFLAGS=" + cflags})
	if o.Debug {
		g.Flags = "'-gcflags=all=-N -l' " + g.Flags // first, so that the user's own can override it
	}
	if t.flags, err = toolchain.ParseFlags(g.Flags); t.flags.IsOn("race") && t.compiler.OS == "linux" {
		// The race detector has shadow memory only for addresses below Go's heap, and libraries are
		// loaded far above it. The loader takes a library's own address if that is free.
		t.compiler.LDFlags = append(t.compiler.LDFlags, "-Wl,-Ttext-segment=0x1000000000")
	}
	return t, err
}

func (t tools) cFlags(g toolchain.Go) (string, error) {
	headers, err := t.sources.HeaderHash()
	if err != nil {
		return "", err
	}
	// Go's cache follows the flags, but no header outside the package that it compiles.
	v := t.target.Version
	flags := []string{fmt.Sprintf("-DDLPACKGO_HEADERS=py%d_%d_%d_%s", v[0], v[1], v[2], headers)}
	for _, dir := range t.compiler.Includes {
		flags = append(flags, "-I"+dir)
		// Assertions in Python's inline functions would carry this path into the wheel. A wheel that is built on
		// Windows has paths in it anyway, and MinGW may be too old for the flag.
		if runtime.GOOS != "windows" {
			flags = append(flags, "-ffile-prefix-map="+dir+"=python")
		}
	}
	return g.CgoCFlags(append(flags, t.compiler.CFlags...)...)
}

// A NewerGoError says that the package is compiled by a toolchain whose language, and standard
// library, this program's type checker is too old to read.
type NewerGoError struct{ Toolchain string }

func (e *NewerGoError) Error() string {
	return fmt.Sprintf("the package needs %s, and this command was compiled with %s", e.Toolchain, runtime.Version())
}

// adoptToolchain makes the toolchain that Go selects in the module the one for the rest of the process.
func adoptToolchain(w *workspace.Workspace, selected toolchain.Go) error {
	ours, _, _ := strings.Cut(runtime.Version(), " ")
	if version.IsValid(ours) && version.Compare(version.Lang(selected.Version), version.Lang(ours)) > 0 {
		return &NewerGoError{selected.Version}
	}

	local, err := toolchain.RunGo(w.Dir, append(os.Environ(), "GOTOOLCHAIN=local", "GOWORK=off"), "env", "GOROOT")
	if err != nil || strings.TrimSpace(string(local)) == selected.Root {
		return err
	}
	// go/packages asks for the standard library's language version with modules off, and Go does not
	// switch toolchains then.
	w.Env = append(w.Env, "GOROOT="+selected.Root)
	return os.Setenv("PATH", filepath.Join(selected.Root, "bin")+string(os.PathListSeparator)+os.Getenv("PATH"))
}
