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

// compileFlags returns those on which the compiled packages depend. Go would look for a profile only beside the main
// package, which is ours.
func compileFlags(w *workspace.Workspace, tools tools, say func(string)) []string {
	flags := []string{"-buildmode=c-shared", "-trimpath", "-buildvcs=false"}
	profiles := w.Profiles()
	if len(profiles) == 0 || cmp.Or(tools.flags.Value("pgo"), "auto") != "auto" {
		return flags
	} else if len(profiles) > 1 {
		say(w.RealPaths("warning: only the first of these profiles is used; merge them with `go tool pprof -proto`: " + strings.Join(profiles, " ")))
	}
	return append(flags, "-pgo="+profiles[0])
}

// compileAhead fills Go's cache with the packages that the extension will import, while the analysis has only one core busy.
// The build proper reports whatever fails.
func compileAhead(w *workspace.Workspace, flags []string) (await, cancel func()) {
	args := slices.Concat([]string{"list", "-e", "-export"}, flags, []string{sources.Module + "/pkg/pycall"})
	for _, p := range w.Packages {
		args = append(args, p.Path)
	}
	cmd := toolchain.GoCommand(w.Dir, w.Env, args...)
	if cmd.Start() != nil {
		return func() {}, func() {}
	}
	await = func() { _ = cmd.Wait() }
	return await, func() { _ = cmd.Process.Signal(os.Interrupt); await() }
}

// compile links the generated main package into a shared library and returns its bytes.
func compile(w *workspace.Workspace, c toolchain.Compiler, flags []string) ([]byte, error) {
	out := filepath.Join(w.Dir, "_out")
	defer os.RemoveAll(out)
	library := filepath.Join(out, "_ext.so")
	ldflags, err := c.LinkerFlags(w.LinkerFlags)
	if err != nil {
		return nil, err
	}
	if _, err := w.Go(slices.Concat([]string{"build"}, flags, []string{"-ldflags=" + ldflags, "-o", library, "./ext"})...); err != nil {
		return nil, runtimepatch.Explain(err)
	}
	data, err := os.ReadFile(library)
	if err == nil && c.Finish != nil {
		err = c.Finish(data)
	}
	return data, err
}
