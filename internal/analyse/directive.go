package analyse

import (
	"errors"
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/tools/go/packages"

	"github.com/dlpackgo/dlpackgo/internal/mapping"
)

const directivePrefix = "//dlpackgo:"

var (
	// A comment that was surely meant as a directive, however it is spelt.
	meantAsDirective = regexp.MustCompile(
		`^//(?i:dlpackgo:|\s*dlp\w*\s*:\s*(arg|backward|borrow|concurrent|copy|name|parallel|returns|skip)\b)`)
	parenthesised = regexp.MustCompile(`\([^)]*\)`)
	padding       = regexp.MustCompile(`\s*([(,)])\s*`)
	extentPattern = regexp.MustCompile(`^(\d{1,18}|[\pL_][\pL\d_]*)$`)
)

// A directive is one //dlpackgo: line.
type directive struct {
	pos  token.Pos
	verb string
	args []string

	isWildcard bool // it is for many declarations, so a directive for a single one overrides it
}

// parseDirective parses a comment. It also reports whether the comment was meant as a directive.
func parseDirective(comment *ast.Comment) (directive, bool, error) {
	d := directive{pos: comment.Pos()}
	if !meantAsDirective.MatchString(comment.Text) {
		return d, false, nil
	}
	text, exact := strings.CutPrefix(comment.Text, directivePrefix)
	// A shape must stay one field. A space that stands for a missing comma stays visible, and is refused.
	text = parenthesised.ReplaceAllStringFunc(text, func(s string) string {
		return strings.Join(strings.Fields(padding.ReplaceAllString(s, "$1")), "·")
	})
	text, _, _ = strings.Cut(text, "//")
	fields := strings.Fields(text)
	if !exact || len(fields) == 0 || !strings.HasPrefix(text, fields[0]) {
		return d, true, fmt.Errorf("a directive starts with exactly %q, and no space follows", directivePrefix)
	}
	d.verb, d.args = fields[0], fields[1:]
	switch d.verb {
	case "concurrent", "parallel", "skip":
		if len(d.args) > 0 {
			return d, true, fmt.Errorf("dlpackgo:%s takes no arguments", d.verb)
		}
	case "name":
		return d, true, checkChosenName(d.args)
	case "arg", "backward", "borrow", "copy", "returns":
		if len(d.args) == 0 {
			return d, true, fmt.Errorf("dlpackgo:%s needs an argument", d.verb)
		}
	default:
		const verbs = "arg, backward, borrow, concurrent, copy, name, parallel, returns or skip"
		return d, true, fmt.Errorf("unknown directive dlpackgo:%s; want %s", d.verb, verbs)
	}
	return d, true, nil
}

// directives returns the well-formed directives of a declaration.
func (a *analyser) directives(obj types.Object) (found []directive) {
	for _, group := range a.comments.of(obj) {
		for _, comment := range group.List {
			if d, ok, err := parseDirective(comment); ok && err == nil {
				found = append(found, d)
			}
		}
	}
	return found
}

// isForAnyDeclaration reports whether it decides what Python finds, and not how a function is called.
func (d directive) isForAnyDeclaration() bool { return d.verb == "skip" || d.verb == "name" }

var errSkip = errors.New("it has a dlpackgo:skip directive")

func (a *analyser) skips(d declaration) bool {
	skipped := slices.ContainsFunc(a.directives(d.obj), func(d directive) bool { return d.verb == "skip" })
	for _, o := range a.cliDirectives {
		if o.verb == "skip" && o.matches(d) {
			skipped, o.applied = true, true
		}
	}
	return skipped
}

// applyDirectives carries out a function's own directives, and then those of the command line. The shapes of results
// refer to those of arguments, so dlpackgo:returns comes last.
func (a *analyser) applyDirectives(of declaration, fn *Function, params map[string]*Param) {
	for _, returns := range []bool{false, true} {
		for _, d := range a.directives(of.obj) {
			if !d.isForAnyDeclaration() && d.verb == "returns" == returns {
				a.reject(d.pos, d.apply(fn, params))
			}
		}
		for _, o := range a.cliDirectives {
			if !o.isForAnyDeclaration() && o.verb == "returns" == returns && o.matches(of) {
				o.applyTo(of, fn, params)
			}
		}
	}
}

// checkDirectives rejects the directives of a package that are misspelt, or stand where they have no effect.
func (a *analyser) checkDirectives(pkg *packages.Package) {
	attached := map[token.Pos]bool{}
	for _, obj := range pkg.TypesInfo.Defs {
		if obj != nil {
			_, isFunc := obj.(*types.Func)
			for _, d := range a.directives(obj) {
				attached[d.pos] = isFunc || d.isForAnyDeclaration()
			}
		}
	}
	for _, file := range pkg.Syntax {
		for _, group := range file.Comments {
			for _, comment := range group.List {
				d, ok, err := parseDirective(comment)
				if ok && err == nil && !attached[d.pos] {
					err = fmt.Errorf("dlpackgo:%s must be in the comment directly above a function", d.verb)
				}
				a.reject(d.pos, err)
			}
		}
	}
}

// reject makes the build fail, unless err is nil.
func (a *analyser) reject(pos token.Pos, err error) {
	if err == nil {
		return
	}
	err = fmt.Errorf("%s: %w", a.program.Fset.Position(pos), err)
	// A promoted method is met once for each class.
	if !slices.ContainsFunc(a.errors, func(earlier error) bool { return earlier.Error() == err.Error() }) {
		a.errors = append(a.errors, err)
	}
}

// apply carries out one directive. params has a function's parameters by their Go names.
func (d directive) apply(fn *Function, params map[string]*Param) error {
	find := func(name string) (*Param, *Type, error) {
		p := params[name]
		if p == nil {
			return nil, nil, fmt.Errorf("dlpackgo:%s: the function has no parameter %q", d.verb, name)
		}
		t := fn.typeOf(p)
		isArrow := (d.verb == "borrow" || d.verb == "copy") &&
			t.Any(func(t *Type) bool { return t.of != nil && mapping.IsArrowData(t.of) })
		if !t.Has(mapping.Tensors) && !isArrow && (d.verb != "borrow" || !t.Has(mapping.Callable) && !p.Kept) {
			return nil, nil, fmt.Errorf("dlpackgo:%s: parameter %q takes no tensor", d.verb, name)
		}
		return p, t, nil
	}
	switch d.verb {
	case "concurrent":
		fn.applyConcurrent()
	case "parallel":
		if !fn.Elementwise && !fn.isOfOneRow(fn.Instances[0]) {
			return errors.New("dlpackgo:parallel needs a function that takes arrays for its numbers, or takes columns")
		}
		fn.Parallel = true
	case "backward":
		if len(d.args) > 1 || fn.backward != nil {
			return errors.New("dlpackgo:backward names one function")
		}
		fn.backward = &d
		return nil
	case "returns":
		return d.applyReturns(fn, params, find)
	case "arg":
		if p := params[d.args[0]]; p != nil && slices.Equal(d.args[1:], []string{"ref"}) {
			return passByPointer(p, fn.typeOf(p))
		}
		p, t, err := find(d.args[0])
		if err == nil && len(d.args) == 1 {
			err = errors.New("dlpackgo:arg needs shape=, order=, device= or ref")
		}
		for _, option := range d.args[1:] {
			if err == nil {
				err = constrain(p, t, option)
			}
		}
		return err
	}
	for _, name := range d.args {
		p, _, err := find(name)
		if err != nil {
			return err
		}
		p.Kept = false
		p.KeepsArrow = false
		p.Copy = d.verb == "copy"
	}
	return nil
}

// passByPointer carries out dlpackgo:arg x ref.
func passByPointer(p *Param, t *Type) error {
	if t.Mapping != mapping.Any && (t.Mapping != mapping.List || t.Elem.Mapping != mapping.Any) {
		return fmt.Errorf("dlpackgo:arg %s ref needs an any, or several, and not %s", p.goName, t.Shown())
	}
	p.ByPointer = true
	return nil
}

func parseShape(text string) ([]string, error) {
	inner := strings.TrimSuffix(strings.TrimPrefix(text, "("), ")")
	shape := []string{}
	if len(inner) != len(text)-2 {
		return nil, fmt.Errorf("want a shape such as (n,3), got %q", text)
	}
	for extent := range strings.SplitSeq(strings.TrimSuffix(inner, ","), ",") {
		if inner != "" && !extentPattern.MatchString(extent) {
			return nil, fmt.Errorf("want a number, a name or _ in a shape, got %q", extent)
		} else if inner != "" {
			shape = append(shape, extent)
		}
	}
	return shape, nil
}

func constrain(p *Param, t *Type, option string) (err error) {
	key, value, _ := strings.Cut(option, "=")
	switch key {
	case "shape":
		p.Shape, err = parseShape(value)
	case "order":
		if value != "C" && (value != "F" || !t.Has(mapping.View|mapping.Handle)) {
			return fmt.Errorf("want order=C, or order=F for a view or a *dlpack.Tensor, got %q", option)
		}
		p.Order = value[0]
	case "device":
		kind, index, numbered := strings.Cut(value, ":")
		id, err := strconv.ParseUint(index, 10, 31)
		if value != "cpu" && (kind != "cuda" || numbered && err != nil) {
			return fmt.Errorf("want device=cpu, cuda or cuda:N, got %q", option)
		}
		if kind == "cuda" && !t.Has(mapping.Handle) {
			return errors.New("device=cuda needs a *dlpack.Tensor: Go cannot read device memory")
		}
		p.Device = kind
		p.DeviceID = int32(id)
		if !numbered {
			p.DeviceID = -1
		}
	default:
		return fmt.Errorf("unknown option %q; want shape=, order= or device=", option)
	}
	return err
}
