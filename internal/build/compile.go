package build

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/dlpackgo/dlpackgo/internal/runtimepatch"
	"github.com/dlpackgo/dlpackgo/internal/sources"
	"github.com/dlpackgo/dlpackgo/internal/toolchain"
	"github.com/dlpackgo/dlpackgo/internal/workspace"
)

// defaultFlags returns the flags that go before the user's GOFLAGS, so that those can replace them.
func defaultFlags(o Options) toolchain.Flags {
	if o.Debug {
		return nil
	}
	// The linker would only drop the information for a debugger.
	return toolchain.Flags{{Name: "gcflags", Value: "all=-dwarf=false", HasValue: true}}
}

// compileFlags returns the flags that affect how packages are compiled. It names the profile for PGO itself, because
// Go would look for one only beside the main package, which is ours.
func compileFlags(w *workspace.Workspace, tools tools, o Options) []string {
	flags := []string{"-buildmode=c-shared", "-buildvcs=false"}
	if !o.Debug { // a debugger needs the paths
		flags = append(flags, "-trimpath")
	}
	profiles := w.Profiles()
	if len(profiles) == 0 || cmp.Or(tools.flags.Value("pgo"), "auto") != "auto" {
		return flags
	}
	if len(profiles) > 1 {
		const warning = "warning: only the first of these profiles is used; merge them with `go tool pprof -proto`: "
		o.Progress(w.RealPaths(warning + strings.Join(profiles, " ")))
	}
	return append(flags, "-pgo="+profiles[0])
}

// compileAhead starts to fill Go's cache with the packages that the extension will import. Neither that nor the
// analysis keeps every core busy all the time. Failures are ignored: the real build will meet them again.
func compileAhead(w *workspace.Workspace, flags []string, o Options) (await, cancel func()) {
	if _, err := os.Stat(filepath.Join(w.Dir, "ext")); err == nil && o.IsLocal {
		return func() {}, func() {} // after an edit, to look at the cache once more costs more than it gains
	}
	args := slices.Concat([]string{"list", "-e", "-export"}, flags, []string{sources.Module + "/pkg/pycall/pytensor"})
	args = append(args, w.Imports...)
	for _, p := range w.Packages {
		args = append(args, p.Path)
	}
	cmd := toolchain.GoCommand(w.Dir, w.Env, args...)
	if cmd.Start() != nil {
		return func() {}, func() {}
	}
	await = func() { _ = cmd.Wait() }
	cancel = func() {
		_ = cmd.Process.Signal(os.Interrupt)
		await()
	}
	return await, cancel
}

// compile links the generated main package into a shared library and returns its bytes.
func compile(w *workspace.Workspace, c toolchain.Compiler, flags []string, symbols toolchain.Symbols) ([]byte, error) {
	out := filepath.Join(w.Dir, "_out")
	defer os.RemoveAll(out)
	library := filepath.Join(out, "_ext.so")
	ldflags, err := c.LinkerFlags(w.LinkerFlags, symbols)
	if err != nil {
		return nil, err
	}
	args := slices.Concat([]string{"build"}, flags, []string{"-ldflags=" + ldflags, "-o", library, "./ext"})
	if _, err := w.Go(args...); err != nil {
		return nil, runtimepatch.Explain(err)
	}
	data, err := os.ReadFile(library)
	if err == nil && c.Finish != nil {
		err = c.Finish(data)
	}
	return data, err
}
