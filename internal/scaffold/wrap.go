package scaffold

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"
	"golang.org/x/mod/module"

	"github.com/dlpackgo/dlpackgo/internal/toolchain"
)

// A Wrapped is one PKG of --wrap. Its fields are checked, so they can stand in any of the project's files.
type Wrapped struct {
	Path   string // an import path, or a pattern of them
	Module string // what followed the =, if anything

	query string // what followed the @, if anything
	dir   string // the directory of its Go module, if it was named by a directory
	owner string // the path of that module
}

// Setting returns it as an item of the setting package. Its version is in go.mod instead.
func (w Wrapped) Setting() string { return strings.TrimSuffix(w.Path+"="+w.Module, "=") }

// readWrapped reads the values of --wrap. The first package is the top level, unless it says otherwise.
func readWrapped(args []string) (all []Wrapped, err error) {
	for i, arg := range args {
		var w Wrapped
		if at := strings.LastIndex(arg, "="); at >= 0 && !strings.ContainsAny(arg[at:], `/\`) {
			arg, w.Module = arg[:at], arg[at+1:]
		} else if i == 0 {
			w.Module = "."
		}
		if modfile.IsDirectoryPath(arg) {
			err = w.locate(arg)
		} else {
			w.Path, w.query, _ = strings.Cut(arg, "@")
		}
		if err == nil {
			err = w.check()
		}
		if err != nil {
			return nil, fmt.Errorf("--wrap %s: %w", args[i], err)
		}
		all = append(all, w)
	}
	return all, nil
}

func (w *Wrapped) locate(arg string) error {
	dir, below := strings.CutSuffix(filepath.ToSlash(arg), "/...")
	out, err := toolchain.RunGo(dir, environ(), "list", "-m", "-json")
	var found struct{ Path, Dir string }
	if err == nil {
		err = json.Unmarshal(out, &found)
	}
	if err == nil && found.Dir == "" {
		err = errors.New("it is in no Go module")
	}
	if err != nil {
		return err
	}
	if dir, err = filepath.Abs(dir); err != nil {
		return err
	}
	inside, err := filepath.Rel(found.Dir, dir)
	w.Path = strings.TrimSuffix(found.Path+"/"+filepath.ToSlash(inside), "/.")
	if below {
		w.Path += "/..."
	}
	w.dir, w.owner = found.Dir, found.Path
	return err
}

var notInModule = regexp.MustCompile(`[^\w.]`)

func (w Wrapped) check() error {
	if err := module.CheckImportPath(strings.ReplaceAll(w.Path, "...", "x")); err != nil {
		return errors.New("want an import path, or a directory that starts with . or /")
	}
	if notInModule.MatchString(w.Module) {
		return fmt.Errorf("%q is no Python module", w.Module)
	}
	return nil
}

// environ keeps a go.work above the project from standing in for its go.mod.
func environ() []string { return append(toolchain.Environ(), "GOWORK=off") }

// addRequirements adds the wrapped packages to the go.mod in dir. It returns the paths of those that can be imported.
func addRequirements(dir string, wrapped []Wrapped) (paths []string, err error) {
	get := []string{"get", "--"}
	list := []string{"list", "-mod=mod", "-f", "{{.Name}} {{.ImportPath}}", "--"}
	for _, w := range wrapped {
		list = append(list, w.Path)
		if w.dir != "" {
			err = errors.Join(err, replace(dir, w))
		} else if toolchain.HasDomain(w.Path) { // or else it is standard
			get = append(get, strings.TrimSuffix(w.Path+"@"+w.query, "@"))
		}
	}
	if err == nil && len(get) > 2 {
		_, err = toolchain.RunGo(dir, environ(), get...)
	}
	if err != nil {
		return nil, err
	}
	out, err := toolchain.RunGo(dir, environ(), list...)
	if err != nil {
		return nil, err
	}
	for line := range strings.Lines(string(out)) {
		name, path, _ := strings.Cut(strings.TrimSpace(line), " ")
		if name != "main" && !strings.Contains(path+"/", "/internal/") {
			paths = append(paths, path)
		}
	}
	if len(paths) == 0 {
		return nil, errors.New("--wrap names no package that another module may import")
	}
	slices.Sort(paths)
	return slices.Compact(paths), nil
}

// replace points the go.mod in dir at the directory of a wrapped module.
func replace(dir string, w Wrapped) error {
	file := filepath.Join(dir, "go.mod")
	mod, err := toolchain.ReadGoMod(file)
	if err != nil {
		return err
	}
	to, err := filepath.Rel(dir, w.dir)
	if err != nil {
		to = w.dir // it is on another drive
	}
	version := toolchain.PlaceholderVersion(w.owner)
	err = errors.Join(mod.AddRequire(w.owner, version), mod.AddReplace(w.owner, "", filepath.ToSlash(to), ""))
	if err != nil {
		return err
	}
	return os.WriteFile(file, modfile.Format(mod.Syntax), 0o666)
}
