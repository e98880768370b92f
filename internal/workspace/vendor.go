package workspace

import (
	"errors"
	"go/version"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// A vendored is a module that has packages in the vendor directory.
type vendored struct{ path, version, goVersion string }

// readVendor fills in the vendor directory, if the go command would use it under -mod=mode.
func (p *project) readVendor(mode string) error {
	if mode != "vendor" && (mode != "" || version.Compare("go"+p.goVersion, "go1.14") < 0) {
		return nil
	}
	dir := filepath.Join(filepath.Dir(p.file), "vendor")
	list, err := os.ReadFile(filepath.Join(dir, "modules.txt"))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	if mode == "" && strings.HasPrefix(string(list), "## workspace") != (p.work != nil) {
		return nil
	}

	p.vendorDir = dir
	var current *vendored // nil once it is in the list
	for line := range strings.Lines(string(list)) {
		words := strings.Fields(line)
		switch {
		case len(words) >= 3 && words[0] == "#":
			current = &vendored{words[1], words[2], defaultGoVersion}
		case current == nil || len(words) == 0:
		case words[0] == "##":
			for note := range strings.SplitSeq(strings.TrimPrefix(line, "##"), ";") {
				if v, ok := strings.CutPrefix(strings.TrimSpace(note), "go "); ok {
					current.goVersion = v
				}
			}
		default:
			p.vendored, current = append(p.vendored, *current), nil
		}
	}
	return nil
}

// vendors reports whether the vendor directory has a package, or the start of a pattern.
func (p project) vendors(importPath string) bool {
	return p.vendorDir != "" && holds(p.vendorDir, importPath)
}

// addVendor provides each vendored module from its directory. No module requires anything, so that
// nothing is fetched, as under -mod=vendor.
func (w *Workspace) addVendor(p *plan, user project) error {
	vendor, err := w.link("vendor", user.vendorDir)
	errs := []error{err}
	for _, m := range user.vendored {
		dir := vendor + "/" + m.path
		p.require(m.path, m.version)
		p.provide(m.path, dir)
		errs = append(errs, w.overlayGoMod(dir, bareGoMod(m.path, m.goVersion)))
	}
	return errors.Join(errs...)
}
