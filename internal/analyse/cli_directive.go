package analyse

import (
	"cmp"
	"errors"
	"fmt"
	"go/ast"
	"go/types"
	"path"
	"slices"
	"strings"

	"github.com/dlpackgo/dlpackgo/internal/gotypes"
)

// A cliDirective is a directive from the command line, for code that the user cannot edit.
type cliDirective struct {
	directive
	text, glob string
	applied    bool
	misfit     error // the error from the first declaration that it matched but did not fit
}

func (a *analyser) readCLIDirectives(all []string) error {
	for _, text := range all {
		glob, rest, _ := strings.Cut(strings.Join(strings.Fields(text), " "), " ")
		rest = strings.TrimPrefix(strings.TrimPrefix(rest, "//"), "dlpackgo:")
		d, _, err := parseDirective(&ast.Comment{Text: directivePrefix + rest})
		if _, malformed := path.Match(glob, ""); malformed != nil {
			err = malformed
		} else if rest == "" {
			err = errors.New("want 'GLOB TEXT', such as 'Graph.Search borrow near'")
		}
		if err != nil {
			return fmt.Errorf("--directive %q: %w", text, err)
		}
		d.isWildcard = strings.ContainsAny(glob, "*?[")
		a.cliDirectives = append(a.cliDirectives, &cliDirective{directive: d, text: text, glob: glob})
	}
	return nil
}

// name returns Func or Type.Member, as Go has it.
func (d declaration) name() string {
	if d.class == nil {
		return d.obj.Name()
	} else if owner := gotypes.NameOf(d.class.of); owner != nil {
		return owner.Name() + "." + d.obj.Name()
	}
	return d.class.Name + "." + d.obj.Name()
}

// pkg returns the package that declares it or, for a member, its class. That of a built-in type has no name.
func (d declaration) pkg() *types.Package {
	pkg := d.obj.Pkg()
	if d.class != nil && gotypes.NameOf(d.class.of) != nil {
		pkg = gotypes.NameOf(d.class.of).Pkg()
	}
	return cmp.Or(pkg, universe)
}

var universe = types.NewPackage("", "")

// fullName has the import path in front, which tells two packages of one name apart.
func (d declaration) fullName() string { return d.pkg().Path() + "." + d.name() }

// matches reports whether a glob matches its name: alone, or after the name or the path of its package.
func (d declaration) matches(glob string) bool {
	names := []string{d.name(), d.pkg().Name() + "." + d.name()}
	if strings.Contains(glob, "/") {
		names = []string{d.fullName()}
	}
	return slices.ContainsFunc(names, func(name string) bool {
		matched, _ := path.Match(glob, name)
		return matched
	})
}

func (o *cliDirective) matches(d declaration) bool { return d.matches(o.glob) }

// applyTo applies a directive to a function wholly or not at all, by trying it on a copy first. If the glob is a
// wildcard, each word is applied by itself, so that one which does not fit leaves the others in force. Shapes stay
// together, because their order matters.
func (o *cliDirective) applyTo(of declaration, fn *Function, params map[string]*Param) {
	parts := []directive{o.directive}
	isShape := func(word string) bool { return strings.HasPrefix(word, "shape=") }
	isSeparable := o.verb == "borrow" || o.verb == "copy" ||
		o.verb == "returns" && !slices.ContainsFunc(o.args, isShape)
	if o.isWildcard && isSeparable {
		parts = nil
		for _, name := range o.args {
			parts = append(parts, directive{verb: o.verb, args: []string{name}, isWildcard: true})
		}
	}
	for _, d := range parts {
		trial := new(*fn)
		copies := map[string]*Param{}
		trial.Results = slices.Clone(fn.Results)
		trial.uses = nil
		for name, p := range params {
			copies[name] = new(*p)
		}
		if err := d.apply(trial, copies); err == nil {
			o.applied = d.apply(fn, params) == nil
		} else if o.misfit == nil {
			o.misfit = fmt.Errorf("%s: %w", of.name(), err)
		}
	}
}

// checkCLIDirectives rejects each directive of the command line that has applied nowhere.
func (a *analyser) checkCLIDirectives() {
	for _, o := range a.cliDirectives {
		switch {
		case o.applied:
		case o.misfit != nil:
			a.errors = append(a.errors, fmt.Errorf("--directive %q applies nowhere: %w", o.text, o.misfit))
		default:
			const format = "--directive %q applies nowhere: no bound Func or Type.Method matches %s; write Go's names"
			a.errors = append(a.errors, fmt.Errorf(format, o.text, o.glob))
		}
	}
}
