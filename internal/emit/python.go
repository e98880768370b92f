package emit

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"text/template"
	"unicode"
	"unicode/utf8"

	"github.com/dlpackgo/dlpackgo/internal/analyse"
	"github.com/dlpackgo/dlpackgo/internal/mapping"
)

// quote returns a Python literal for s. Bytes that are not UTF-8 become lone surrogates, as in results.
func quote(s string) string {
	var out strings.Builder
	for len(s) > 0 {
		r, size := utf8.DecodeRuneInString(s)
		if r == utf8.RuneError && size == 1 {
			fmt.Fprintf(&out, `\udc%02x`, s[0])
		} else {
			// Go's escapes for one valid rune are also Python's.
			literal := strconv.Quote(s[:size])
			out.WriteString(literal[1 : len(literal)-1])
		}
		s = s[size:]
	}
	return `"` + out.String() + `"`
}

// docstring returns a literal that keeps the text's lines, indented to the given depth.
func docstring(depth int, text string) string {
	lines := strings.Split(strings.TrimSpace(text), "\n")
	for i, line := range lines {
		literal := quote(line)
		lines[i] = literal[1 : len(literal)-1]
		if i > 0 && line != "" {
			lines[i] = strings.Repeat("    ", depth) + lines[i]
		}
	}
	return `"""` + strings.Join(lines, "\n") + `"""`
}

// arguments returns the argument list that passes a function's parameters on.
func arguments(fn *analyse.Function) string { return strings.ReplaceAll(parameters(fn), "=None", "") }

func parameters(fn *analyse.Function) string {
	names := each(fn.Params, func(p *analyse.Param) string {
		if p.Optional {
			return p.Name + "=None"
		}
		return p.Name
	})
	if fn.Variadic {
		names[len(names)-1] = "*" + names[len(names)-1]
	}
	return strings.Join(names, ", ")
}

// hasTextSignature reports whether inspect could read the signature of fn as a built-in function.
func hasTextSignature(fn *analyse.Function) bool {
	return !strings.ContainsFunc(fn.Name+parameters(fn), func(r rune) bool { return r > unicode.MaxASCII })
}

// builtinDoc puts the signature where CPython looks for it. The name of self is one that no parameter has.
func builtinDoc(fn *analyse.Function) string {
	if !hasTextSignature(fn) {
		return strings.TrimSpace(fn.Doc)
	}
	signature := strings.TrimSuffix("$_module, /, "+parameters(fn), ", ")
	return fn.Name + "(" + signature + ")\n--\n\n" + strings.TrimSpace(fn.Doc)
}

// A module is the data for the templates of one.
type module struct {
	*analyse.Module
	Extension *analyse.Extension
	pkg       string // what Python imports
	api       string // the module of the package that is the top level, or ""
}

// Path returns its file in the package, without the suffix.
func (m module) Path() string {
	path := strings.Trim(m.api+"/"+strings.ReplaceAll(m.Name, ".", "/"), "/")
	if path == m.api && len(m.Children) == 0 && path != "" {
		return path
	}
	return strings.TrimPrefix(path+"/__init__", "/")
}

// Up returns how it imports from the package.
func (m module) Up() string { return strings.Repeat(".", 1+strings.Count(m.Path(), "/")) }

// HasUnlistedNames reports whether it has submodules, or anything whose name is no identifier.
func (m module) HasUnlistedNames() bool {
	isPrivate := func(c *analyse.Class) bool { return !c.IsPublic() }
	return len(m.Children)+len(m.Generics)+len(m.Retired) > 0 || slices.ContainsFunc(m.Classes, isPrivate)
}

// runtimePackages has the package of each module of the runtime that generated code names.
var runtimePackages = map[string]string{
	"_bind":       "runtime",
	"_errors":     "runtime",
	"_exceptions": "runtime",
	"_objects":    "runtime",
	"_records":    "runtime",
	"_times":      "runtime",
	"_containers": "runtime._classes",
	"_enums":      "runtime._classes",
	"_generics":   "runtime._classes",
	"_registry":   "runtime._classes",
	"_streams":    "runtime._classes",
	"_values":     "runtime._classes",
	"_views":      "runtime._classes",
	"_arrow":      "runtime._convert",
}

// RuntimeImports returns what follows "from" and the dots in each of its imports from the runtime.
func (m module) RuntimeImports() (imports []string) {
	byPackage := map[string][]string{}
	for _, name := range m.runtimeModules() {
		pkg := runtimePackages[name]
		byPackage[pkg] = append(byPackage[pkg], name)
	}
	for _, pkg := range slices.Sorted(maps.Keys(byPackage)) {
		imports = append(imports, pkg+" import "+strings.Join(byPackage[pkg], ", "))
	}
	return imports
}

// runtimeModules returns those that it needs.
func (m module) runtimeModules() []string {
	names := []string{"_bind", "_errors", "_objects", "_registry", "_values"}
	if len(m.Generics) > 0 {
		names = append(names, "_generics")
	}
	if slices.ContainsFunc(m.Constants, func(c *analyse.Constant) bool { return c.Type == "timedelta" }) {
		names = append(names, "_times")
	}
	for _, class := range m.Classes {
		if class.Kind == analyse.Enum {
			names = append(names, "_enums")
		}
		if class.IsLive {
			names = append(names, "_containers", "_views")
		}
		if class.IsError {
			names = append(names, "_exceptions")
		}
		if class.RecordFields != nil {
			names = append(names, "_records")
		}
		if class.IsFile() {
			names = append(names, "_streams")
		}
		for _, extra := range class.Extras {
			names = append(names, strings.Split(extra.Mixin, ".")[0])
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(names)))
}

func (m module) PublicNames() []string {
	public := slices.DeleteFunc(slices.Clone(m.Classes), func(c *analyse.Class) bool { return !c.IsPublic() })
	return slices.Sorted(slices.Values(slices.Concat(
		[]string{"runtime"}, m.Children,
		each(m.Functions, func(fn *analyse.Function) string { return fn.Name }),
		each(public, func(c *analyse.Class) string { return c.Name }),
		each(m.Generics, func(f *analyse.Generic) string { return f.Name }),
		each(m.Aliases, func(a *analyse.Alias) string { return a.Name }),
		each(m.Constants, func(c *analyse.Constant) string { return c.Name }),
		each(m.Sentinels, func(s *analyse.Sentinel) string { return s.Name }),
	)))
}

// base returns the plain type that a value's class is derived from. Nothing can be from bool.
func base(c *analyse.Class) string {
	if c.Plain.Base == "Tensor" {
		return mapping.TensorOut
	}
	return "_builtins." + strings.Replace(c.Plain.Base, "bool", "int", 1)
}

func enumBase(c *analyse.Class) string {
	switch {
	case c.Plain.Base == "str":
		return "StrEnum"
	case c.IsFlags:
		return "IntFlag"
	}
	return "IntEnum"
}

// liveBases returns those of a container that has methods. The last one is generic.
func liveBases(c *analyse.Class) []string {
	switch {
	case c.Plain.Memory&mapping.Tensors != 0:
		return []string{"_containers.Numbers"}
	case c.Plain.IsTensor():
		return []string{"_containers.Rows"}
	}
	return []string{"_containers.Named", viewOf(c.Plain)}
}

// viewOf returns the class of the view of a container.
func viewOf(t *analyse.Type) string {
	switch t.Base {
	case "dict":
		return "_views.MappingView"
	case "set":
		return "_views.SetView"
	}
	return "_views.SequenceView"
}

func bases(c *analyse.Class) string {
	all := each(c.Extras, func(x *mapping.Extra) string { return x.Mixin })
	for _, protocol := range [][2]string{{"len", "Sized"}, {"iter", "Iterable"}, {"close", "Closing"}} {
		if c.Special[protocol[0]] != nil {
			all = append(all, "_objects."+protocol[1])
		}
	}
	switch {
	case c.IsLive:
		all = append(all, liveBases(c)...)
	case c.Kind == analyse.Enum:
		all = append(all, "_enums."+enumBase(c))
	case c.Kind == analyse.Value:
		all = append(all, "_values.Value", base(c))
	default:
		all = append(all, "_objects.GoObject")
	}
	if c.Generic != nil {
		all = append(all, c.Generic.Name)
	}
	if c.Kind == analyse.Interface {
		all = append(all, "metaclass=_registry.InterfaceClass")
	}
	return strings.Join(all, ", ")
}

// A Module is the text of one, and where it goes.
type Module struct {
	Path   string // in the package, without a suffix
	Python []byte // the gopy stage merges this with gopy's own
	Stub   []byte
}

// Python returns each module's functions, the members of its classes, and the constants that gopy would round or cut
// short. api is the module of the package pkg that is to be the top level, or "".
func Python(e *analyse.Extension, pkg, api string) (out []Module, err error) {
	numbers := map[*analyse.Function]int{}
	code := parse("module.py.tmpl", template.FuncMap{
		"quote": quote, "docstring": docstring, "arguments": arguments,
		"hasTextSignature": hasTextSignature, "builtinDoc": builtinDoc, "base": base, "bases": bases,
		"annotations": annotations, "signature": annotatedSignature, "recordFields": recordFields,
		"private": func(fn *analyse.Function) string {
			numbers[fn] = cmp.Or(numbers[fn], len(numbers)+1)
			return "_go" + strconv.Itoa(numbers[fn])
		},
	})
	for _, analysed := range e.Modules {
		m := module{analysed, e, pkg, api}
		text := Module{Path: m.Path()}
		if text.Python, err = render(code, m); err != nil {
			return nil, err
		}
		if text.Stub, err = stub(m); err != nil {
			return nil, err
		}
		out = append(out, text)
	}
	return out, nil
}
