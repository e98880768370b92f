package analyse

import (
	"path"
	"slices"
	"strings"

	"golang.org/x/tools/go/packages"
)

// A registry is a standard package that works only with what other packages have added to it. A Go program imports
// those for that effect alone, so a library leaves them out.
type registry struct {
	path     string
	users    []string // the functions that look something up
	register string   // the function that adds to it
	entries  string   // what those are called
	advice   string
}

var registries = []registry{
	{"image", []string{"Decode", "DecodeConfig"}, "RegisterFormat", "formats",
		"add each that it should read, as with --import image/png --import image/jpeg"},
	{"database/sql", []string{"Open"}, "Register", "drivers", "add one with --import PKG"},
}

// reportRegistries advises on each registry that a bound package uses, unless --import has added to it.
func (a *analyser) reportRegistries(linked []string) {
	for _, r := range registries {
		var added []string
		for _, pkg := range a.program.Packages {
			if r.isCalledBy(pkg, r.register) {
				added = append(added, pkg.PkgPath)
			}
		}
		if a.importsAny(linked, added) {
			continue
		}
		has := "no " + r.entries
		if len(added) > 0 {
			has = "only the " + r.entries + " of " + strings.Join(added, ", ")
		}
		if user, name := r.firstUse(a.program.Roots); user != nil {
			a.out.Report.add(&a.out.Report.Imports, "%s uses %s, and the wheel has %s; %s",
				user.Name, name, has, r.advice)
		}
	}
}

// firstUse returns a root that has one of the registry's users or calls one, even through another library, and the
// name of that function.
func (r registry) firstUse(roots []*packages.Package) (user *packages.Package, function string) {
	for _, root := range roots {
		for pkg := range packages.Postorder([]*packages.Package{root}) {
			for _, name := range r.users {
				if pkg == root && pkg.PkgPath == r.path || r.isCalledBy(pkg, name) {
					return root, path.Base(r.path) + "." + name
				}
			}
		}
	}
	return nil, ""
}

func (r registry) isCalledBy(pkg *packages.Package, function string) bool {
	imported := pkg.Imports[r.path]
	if imported == nil {
		return false
	}
	sought := imported.Types.Scope().Lookup(function)
	for _, used := range pkg.TypesInfo.Uses {
		if used == sought {
			return true
		}
	}
	return false
}

// importsAny reports whether one of the linked packages is, or imports, one of those sought. Both are import paths.
func (a *analyser) importsAny(linked, sought []string) bool {
	isUnlinked := func(pkg *packages.Package) bool { return !slices.Contains(linked, pkg.PkgPath) }
	for pkg := range packages.Postorder(slices.DeleteFunc(slices.Clone(a.program.Packages), isUnlinked)) {
		if slices.Contains(sought, pkg.PkgPath) {
			return true
		}
	}
	return false
}
