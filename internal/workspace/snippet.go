package workspace

import (
	"go/version"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/dlpackgo/dlpackgo/internal/toolchain"
)

// snippetModule is the path of the module, and of the package, that a snippet becomes.
const snippetModule = "dlpackgo.invalid/cell"

// snippetImports returns the packages outside the standard library that a snippet imports, and that the user has not
// named. It has no go.mod of its own to say where they come from, so they count as asked for.
func (c Config) snippetImports() []string {
	if c.Snippet == nil {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(c.Snippet.Imports), func(path string) bool {
		isPinned := func(arg string) bool { return strings.HasPrefix(arg, path+"@") }
		return !toolchain.HasDomain(path) || slices.ContainsFunc(c.Imports, isPinned)
	})
}

// addSnippet writes a snippet's module into the workspace, and adds that to the user's project, as a go.work would.
func (w *Workspace) addSnippet() error {
	dir := filepath.Join(w.Dir, "_snippet")
	goVersion := w.config.Sources.Mod.Go.Version
	if release, _, _ := strings.Cut(runtime.Version(), " "); version.IsValid(release) {
		goVersion = strings.TrimPrefix(version.Lang(release), "go")
	}
	if err := os.RemoveAll(dir); err != nil {
		return err
	}
	files := map[string][]byte{"go.mod": bareGoMod(snippetModule, goVersion), "cell.go": w.config.Snippet.Source}
	if err := toolchain.WriteFiles(dir, files); err != nil {
		return err
	}
	return w.project.add(dir, filepath.Join(dir, "go.mod"))
}
