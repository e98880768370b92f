package workspace

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"

	"github.com/dlpackgo/dlpackgo/internal/runtimepatch"
)

// linksDir holds every directory that go.mod names. They are reached through symbolic links
// because Go records the target of each replace directive in the binary, even with -trimpath: an
// absolute one would put this machine's paths in the wheel.
const linksDir = "_modules"

// On Windows a symbolic link takes a privilege. There go.mod has the real paths, and a module that we put together from
// several directories is a copy.
const hasLinks = runtime.GOOS != "windows"

// link makes dir appear at name, a slash path below linksDir, and returns how go.mod is to name it.
func (w *Workspace) link(name, dir string) (string, error) {
	if !hasLinks {
		return dir, nil
	}
	return "./" + path.Join(linksDir, name), w.place(name, dir)
}

// place makes a file or a directory appear at name.
func (w *Workspace) place(name, from string) error {
	name = path.Join(linksDir, name)
	w.links[name] = from
	at := filepath.Join(w.Dir, name)
	if err := os.MkdirAll(filepath.Dir(at), 0o777); err != nil {
		return err
	} else if hasLinks {
		return os.Symlink(from, at)
	} else if isDirectory(from) {
		return os.CopyFS(at, os.DirFS(from))
	}
	data, err := os.ReadFile(from)
	if err != nil {
		return err
	}
	return os.WriteFile(at, data, 0o666)
}

// linkWithoutRequirements makes a module from entries of other directories, under a go.mod that
// requires nothing and so cannot raise the version of anything that the user depends on.
func (w *Workspace) linkWithoutRequirements(p *plan, name, module, goVersion string, entries map[string]string) error {
	p.provide(module, "./"+path.Join(linksDir, name))
	for entry, dir := range entries {
		if err := w.place(path.Join(name, entry), filepath.Join(dir, entry)); err != nil {
			return err
		}
	}
	return os.WriteFile(filepath.Join(w.Dir, linksDir, name, "go.mod"), bareGoMod(module, goVersion), 0o666)
}

func bareGoMod(module, goVersion string) []byte {
	return fmt.Appendf(nil, "module %s\n\ngo %s\n", modfile.AutoQuote(module), goVersion)
}

// overlayGoMod has go commands read text as the go.mod of a linked directory, which we may not write.
func (w *Workspace) overlayGoMod(dir string, text []byte) error {
	file := filepath.Join(w.Dir, linksDir, fmt.Sprintf("overlay%d.mod", len(w.overlay)))
	w.overlay[filepath.Join(absolute(w.Dir, dir), "go.mod")] = file
	return os.WriteFile(file, text, 0o666)
}

// overlayFlags returns the flags that put overlayGoMod's files in place.
func (w *Workspace) overlayFlags() ([]string, error) {
	if len(w.overlay) == 0 {
		return nil, nil
	}
	flag, err := writeOverlay(filepath.Join(w.Dir, linksDir, "overlay.json"), w.overlay)
	return []string{flag}, err
}

func writeOverlay(file string, replace map[string]string) (flag string, err error) {
	text, err := json.Marshal(map[string]any{"Replace": replace})
	if err != nil {
		return "", err
	}
	return "-overlay=" + file, os.WriteFile(file, text, 0o666)
}

// PatchRuntime returns the flag with which later go commands compile the Go at root as package runtimepatch changes it.
func (w *Workspace) PatchRuntime(root, moduleCache string) (flag string, err error) {
	dir := filepath.Join(w.Dir, "_runtime")
	patch, err := runtimepatch.Write(root, moduleCache, dir)
	if err != nil {
		return "", err
	}
	w.Env = append(w.Env, patch.Env...)
	maps.Copy(patch.Replace, w.overlay)
	return writeOverlay(filepath.Join(dir, "overlay.json"), patch.Replace)
}

// entriesOf maps the name of everything in a module's root, but for its go.mod and what Go passes over, to that root.
func entriesOf(dir string) (map[string]string, error) {
	list, err := os.ReadDir(dir)
	entries := map[string]string{}
	for _, entry := range list {
		if name := entry.Name(); name != "go.mod" && name[0] != '.' && name[0] != '_' {
			entries[entry.Name()] = dir
		}
	}
	return entries, err
}

// RealPaths rewrites the paths in a message from a go command in the module, so that they name the
// user's own files.
func (w *Workspace) RealPaths(text string) string {
	if len(w.links) == 0 {
		return text
	}
	names := slices.Sorted(maps.Keys(w.links))
	for i, name := range names {
		names[i] = regexp.QuoteMeta(filepath.FromSlash(name))
	}
	moduleDir := `(?:` + regexp.QuoteMeta(w.Dir) + `|\.)[/\\]`
	pattern := regexp.MustCompile(`(?:` + moduleDir + `)?(` + strings.Join(names, "|") + `)\b`)
	pattern.Longest()
	return pattern.ReplaceAllStringFunc(text, func(match string) string {
		return w.links[filepath.ToSlash(pattern.FindStringSubmatch(match)[1])]
	})
}

// Explain is RealPaths for an error.
func (w *Workspace) Explain(err error) error { return errors.New(w.RealPaths(err.Error())) }
