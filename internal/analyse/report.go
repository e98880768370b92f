package analyse

import (
	"errors"
	"fmt"
	"go/types"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/dlpackgo/dlpackgo/internal/gotypes"
	"github.com/dlpackgo/dlpackgo/internal/mapping"
)

// A Report lists what a user might not expect of a build. The instances of a generic declaration count as one.
type Report struct {
	Copied, Unusable, Imports, Renamed, Faults []string

	outcomes map[string]*outcome // by pkg.Name
	order    []*outcome
	partial  map[string]int // how many members are left out of the classes from each other package
}

type outcome struct {
	isFunction, bound bool
	line              string // if it is not bound
}

func (r *Report) add(section *[]string, format string, args ...any) {
	if line := fmt.Sprintf(format, args...); !slices.Contains(*section, line) {
		*section = append(*section, line)
	}
}

// Skipped returns a line for each declaration that is left out.
func (r Report) Skipped() (lines []string) {
	for _, o := range r.order {
		if !o.bound {
			lines = append(lines, o.line)
		}
	}
	return lines
}

func (r Report) String() string {
	var functions, skipped int
	for _, o := range r.order {
		if o.isFunction {
			functions++
			if !o.bound {
				skipped++
			}
		}
	}
	var partial []string
	for _, path := range slices.Sorted(maps.Keys(r.partial)) {
		line := fmt.Sprintf("%s: %d left out; to have them, add that package to the command", path, r.partial[path])
		partial = append(partial, line)
	}
	var text strings.Builder
	fmt.Fprintf(&text, "Bound %d of %d exported functions and methods; %d skipped.\n",
		functions-skipped, functions, skipped)
	for _, section := range []struct {
		title string
		lines []string
	}{
		{"Copied", r.Copied},
		{"Skipped", r.Skipped()},
		{"Unusable", r.Unusable},
		{"Imports", r.Imports},
		{"Members of other packages' types", partial},
		{"Renamed", r.Renamed},
		{"Faults in dlpackgo's analysis, which cost copies or turns but not safety", r.Faults},
	} {
		if len(section.lines) > 0 {
			fmt.Fprintf(&text, "%s:\n  %s\n", section.title, strings.Join(section.lines, "\n  "))
		}
	}
	return text.String()
}

// record notes how a declaration has fared.
func (a *analyser) record(d declaration, why error) {
	r := &a.out.Report
	if r.outcomes == nil {
		r.outcomes = map[string]*outcome{}
		r.partial = map[string]int{}
	}
	if d.class != nil && !d.class.own {
		if errors.Is(why, errNoNewClasses) {
			r.partial[gotypes.NameOf(d.class.of).Pkg().Path()]++
		}
		return
	}
	name := d.name()
	if a.module.Name != "" {
		name = a.module.Name + "." + name
	}
	o := r.outcomes[name]
	if o == nil {
		_, isFunction := d.obj.(*types.Func)
		o = &outcome{isFunction: isFunction}
		r.outcomes[name] = o
		r.order = append(r.order, o)
	}
	o.bound = o.bound || why == nil
	if !o.bound {
		at := a.program.Fset.Position(d.obj.Pos())
		o.line = fmt.Sprintf("%s (%s:%d): %v%s", name, filepath.Base(at.Filename), at.Line, why, adviceFor(why))
	}
}

func adviceFor(why error) string {
	switch {
	case errors.Is(why, errSkip):
		return ""
	case errors.Is(why, errNoInstance):
		return "; name an instance in a package of your own, and bind both"
	}
	return "; wrap it in a package of your own, and bind both"
}

// reportMethods lists the methods of a type that has no class as skipped.
func (a *analyser) reportMethods(named *types.Named, why error) {
	if why == nil {
		why = fmt.Errorf("%s is converted, and has no class", show(named))
	}
	for method := range named.Methods() {
		if method.Exported() {
			a.record(declaration{method, &Class{of: named, own: true}}, why)
		}
	}
}

func (a *analyser) reportCopy(fn *Function, p *Param, kept string) {
	var reason string
	switch t := fn.typeOf(p); {
	case fn.isMaker: // the function itself is reported, if it is bound
	case fn.Class != nil && (!fn.Class.own && fn.Action == Set || fn.Name == "__call__"):
	case fn.Class.HasHandles() && p.Index == 0:
	case p.KeepsArrow:
		reason = p.whyArrow
	case t.Memory == mapping.ElementsCopy:
	case !t.Has(mapping.Tensors) && (!p.Kept || len(a.program.ConcreteTypes(t.of)) == 0 || p.AlwaysKept):
	case p.AlwaysKept:
		a.out.Report.add(&a.out.Report.Copied, "%s: %s", withoutTypeArgs(fn.Label), kept)
	case p.Copy:
		reason = "it has a dlpackgo:copy directive"
	case p.Kept && t.Has(mapping.Handle):
		reason = kept + "; Retain would keep it without a copy"
	case p.Kept && strings.Trim(p.goName, "_") != "":
		reason = fmt.Sprintf("%s; if Go does not keep it, say --directive '%s borrow %s'",
			kept, fn.evidence.goName, p.goName)
	case p.Kept:
		reason = kept
	default:
		reason = t.Copied
	}
	if reason != "" {
		a.out.Report.add(&a.out.Report.Copied, "%s argument '%s': %s", withoutTypeArgs(fn.Label), p.Name, reason)
	}
}

// withoutTypeArgs leaves the type arguments out of a label.
func withoutTypeArgs(label string) string {
	if open := strings.Index(label, "["); open > 0 {
		return label[:open] + label[strings.LastIndex(label, "]")+1:]
	}
	return label
}

// reportUnusable flags each function that needs an argument which Python can neither make nor get.
func (a *analyser) reportUnusable(functions []*Function) {
	obtainable := map[*Class]bool{}
	for _, c := range a.out.Classes {
		obtainable[c] = c.given || c.Kind == Struct || c.IsPlain() || c.IsImplementable() || len(c.Extras) > 0 ||
			c.Kind == Func && c.Plain.Signature != nil
	}
	for _, c := range a.out.Classes {
		isImplementation := func(other *Class) bool { return obtainable[other] && fits(other.of, c.of) }
		obtainable[c] = obtainable[c] || types.IsInterface(c.of) && slices.ContainsFunc(a.out.Classes, isImplementation)
	}
	for _, fn := range functions {
		for _, p := range fn.Params {
			t := fn.typeOf(p)
			isOwn := fn.evidence != nil && !fn.isMaker && (fn.Class == nil || fn.Class.own && p.Index > 0)
			isUnobtainable := t.Class != nil && t.Class.Number != 0 && !obtainable[t.Class]
			if isOwn && isUnobtainable && !p.Nilable && t.Signature == nil {
				a.out.Report.add(&a.out.Report.Unusable,
					"%s argument '%s': nothing makes any %s; add a package that does to the command",
					withoutTypeArgs(fn.Label), p.Name, t.Shown())
			}
		}
	}
}
