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
)

const directivePrefix = "//dlpackgo:"

var (
	// A comment that was surely meant as a directive, however it is spelt.
	meantAsDirective = regexp.MustCompile(`^//(?i:dlpackgo:|\s*dlp\w*\s*:\s*(arg|borrow|concurrent|copy|returns|skip)\b)`)
	parenthesised    = regexp.MustCompile(`\([^)]*\)`)
	padding          = regexp.MustCompile(`\s*([(,)])\s*`)
	extentPattern    = regexp.MustCompile(`^(\d{1,18}|[\pL_][\pL\d_]*)$`)
)

// A directive is one //dlpackgo: line.
type directive struct {
	pos  token.Pos
	verb string
	args []string
}

func parseDirective(comment *ast.Comment) (directive, bool, error) {
	d := directive{pos: comment.Pos()}
	if !meantAsDirective.MatchString(comment.Text) {
		return d, false, nil
	}
	text, exact := strings.CutPrefix(comment.Text, directivePrefix)
	// A shape must stay one field. A space that stands for a missing comma stays visible, and is refused.
	text = parenthesised.ReplaceAllStringFunc(text, func(s string) string { return strings.Join(strings.Fields(padding.ReplaceAllString(s, "$1")), "·") })
	text, _, _ = strings.Cut(text, "//")
	fields := strings.Fields(text)
	if !exact || len(fields) == 0 || !strings.HasPrefix(text, fields[0]) {
		return d, true, fmt.Errorf("a directive starts with exactly %q, and no space follows", directivePrefix)
	}
	d.verb, d.args = fields[0], fields[1:]
	switch d.verb {
	case "concurrent", "skip":
		if len(d.args) > 0 {
			return d, true, fmt.Errorf("dlpackgo:%s takes no arguments", d.verb)
		}
	case "arg", "borrow", "copy", "returns":
		if len(d.args) == 0 {
			return d, true, fmt.Errorf("dlpackgo:%s needs an argument", d.verb)
		}
	default:
		return d, true, fmt.Errorf("unknown directive dlpackgo:%s; want arg, borrow, concurrent, copy, returns or skip", d.verb)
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

var errSkip = errors.New("it has a dlpackgo:skip directive")

func (a *analyser) skips(obj types.Object) bool {
	return slices.ContainsFunc(a.directives(obj), func(d directive) bool { return d.verb == "skip" })
}

// checkDirectives finds those of the package that are misspelt, or stand where they have no effect.
func (a *analyser) checkDirectives() {
	attached := map[token.Pos]bool{}
	for _, obj := range a.pkg.TypesInfo.Defs {
		if obj != nil {
			_, isFunc := obj.(*types.Func)
			for _, d := range a.directives(obj) {
				attached[d.pos] = isFunc || d.verb == "skip"
			}
		}
	}
	for _, file := range a.pkg.Syntax {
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
	err = fmt.Errorf("%s: %w", a.pkg.Fset.Position(pos), err)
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
		t := fn.Instances[0].Params[p.Index]
		if !t.HasTensors() && (d.verb != "borrow" || t.Kind != Func) {
			return nil, nil, fmt.Errorf("dlpackgo:%s: parameter %q takes no tensor", d.verb, name)
		}
		return p, t, nil
	}
	switch d.verb {
	case "concurrent":
		fn.takeNoTurns()
	case "returns":
		name, ok := strings.CutPrefix(d.args[0], "like=")
		if !ok || len(d.args) > 1 {
			return errors.New("want dlpackgo:returns like=PARAMETER")
		}
		p, _, err := find(name)
		if err == nil {
			fn.Like = p.Name
		}
		return err
	case "arg":
		p, t, err := find(d.args[0])
		if err == nil && len(d.args) == 1 {
			err = errors.New("dlpackgo:arg needs shape=, order= or device=")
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
		p.Kept, p.Copy = false, d.verb == "copy"
	}
	return nil
}

func constrain(p *Param, t *Type, option string) error {
	key, value, _ := strings.Cut(option, "=")
	switch key {
	case "shape":
		inner := strings.TrimSuffix(strings.TrimPrefix(value, "("), ")")
		if len(inner) != len(value)-2 {
			return fmt.Errorf("want a shape such as (n,3), got %q", value)
		}
		p.Shape = []string{}
		for extent := range strings.SplitSeq(strings.TrimSuffix(inner, ","), ",") {
			if inner != "" && !extentPattern.MatchString(extent) {
				return fmt.Errorf("want a number, a name or _ in a shape, got %q", extent)
			} else if inner != "" {
				p.Shape = append(p.Shape, extent)
			}
		}
	case "order":
		if value != "C" && (value != "F" || !t.Contains(View, MutView, Tensor)) {
			return fmt.Errorf("want order=C, or order=F for a view or a *dlpack.Tensor, got %q", option)
		}
		p.Order = value[0]
	case "device":
		kind, index, numbered := strings.Cut(value, ":")
		id, err := strconv.ParseUint(index, 10, 31)
		if value != "cpu" && (kind != "cuda" || numbered && err != nil) {
			return fmt.Errorf("want device=cpu, cuda or cuda:N, got %q", option)
		}
		if kind == "cuda" && !t.Contains(Tensor) {
			return errors.New("device=cuda needs a *dlpack.Tensor: Go cannot read device memory")
		}
		if p.Device, p.DeviceID = strings.ToUpper(kind), int(id); !numbered {
			p.DeviceID = -1
		}
	default:
		return fmt.Errorf("unknown option %q; want shape=, order= or device=", option)
	}
	return nil
}
