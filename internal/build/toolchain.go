package build

import (
	"fmt"
	"go/version"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/dlpackgo/dlpackgo/internal/toolchain"
	"github.com/dlpackgo/dlpackgo/internal/workspace"
)

// A NewerGoError says that the package is compiled by a toolchain whose language, and standard
// library, this program's type checker is too old to read.
type NewerGoError struct{ Toolchain string }

func (e *NewerGoError) Error() string {
	return fmt.Sprintf("the package needs %s, and this command was compiled with %s", e.Toolchain, runtime.Version())
}

// adoptToolchain makes the toolchain that Go selects in the module the one for the rest of the process.
func adoptToolchain(w *workspace.Workspace) error {
	out, err := w.Go("env", "GOVERSION", "GOROOT")
	if err != nil {
		return err
	}
	selected, root, _ := strings.Cut(strings.TrimSpace(string(out)), "\n")
	// Experiments may follow a version after a space. A development build has no valid version.
	selected, _, _ = strings.Cut(selected, " ")
	ours, _, _ := strings.Cut(runtime.Version(), " ")
	if version.IsValid(ours) && version.Compare(version.Lang(selected), version.Lang(ours)) > 0 {
		return &NewerGoError{selected}
	}

	local, err := toolchain.RunGo(w.Dir, append(os.Environ(), "GOTOOLCHAIN=local", "GOWORK=off"), "env", "GOROOT")
	if err != nil || strings.TrimSpace(string(local)) == root {
		return err
	}
	// go/packages asks for the standard library's language version with modules off, and Go does not
	// switch toolchains then.
	w.Env = append(w.Env, "GOROOT="+root)
	return os.Setenv("PATH", filepath.Join(root, "bin")+string(os.PathListSeparator)+os.Getenv("PATH"))
}
