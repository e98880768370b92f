package emit

import (
	"cmp"
	"fmt"
	"maps"
	"path"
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

// A Distribution is the Python package that the modules are written for.
type Distribution struct {
	Name, Version string
	APIModule     string            // the module of the package that is the top level, or ""
	DefaultNames  map[string]string // the name of each Go package's module, by the one that it has if none is chosen
}

// A module is the data for the templates of one.
type module struct {
	*analyse.Module
	Extension    *analyse.Extension
	Distribution Distribution
}

// Path returns its file in the package, without the suffix.
func (m module) Path() string {
	api := m.Distribution.APIModule
	if api != "" && len(m.Homes()) == 1 {
		return api // nothing can be imported from below it
	}
	return path.Join(api, strings.ReplaceAll(m.Name, ".", "/"), "__init__")
}

// Homes returns the name of each of the extension's modules, by that name and by any that stored pickles may have.
func (m module) Homes() map[string]string {
	homes := map[string]string{}
	maps.Copy(homes, m.Distribution.DefaultNames)
	for _, other := range m.Extension.Modules {
		homes[other.Name] = other.Name
	}
	return homes
}

// Up returns how it imports from the package.
func (m module) Up() string { return strings.Repeat(".", 1+strings.Count(m.Path(), "/")) }

// HasUnlistedNames reports whether it has submodules, or anything whose name is no identifier.
func (m module) HasUnlistedNames() bool {
	isDescribed := func(c *analyse.Class) bool { return c.Name != c.Ident }
	return len(m.Children)+len(m.Generics)+len(m.Retired) > 0 || slices.ContainsFunc(m.Classes, isDescribed)
}

// runtimePackages has the package of each module of the runtime that generated code names.
var runtimePackages = map[string]string{
	"_bind":         "runtime",
	"_errors":       "runtime",
	"_exceptions":   "runtime",
	"_modules":      "runtime",
	"_objects":      "runtime",
	"_constructors": "runtime._classes",
	"_records":      "runtime",
	"_times":        "runtime",
	"_containers":   "runtime._classes",
	"_enums":        "runtime._classes",
	"_generics":     "runtime._classes",
	"_registry":     "runtime._classes",
	"_streams":      "runtime._classes",
	"_values":       "runtime._classes",
	"_views":        "runtime._classes",
	"_logs":         "runtime._process",
	"_arrow":        "runtime._convert",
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
	names := []string{"_bind", "_errors", "_modules", "_objects", "_registry", "_values"}
	if m.Name == "" && m.Extension.HasLog {
		names = append(names, "_logs")
	}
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
		if class.Makers != nil {
			names = append(names, "_constructors")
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
	public := slices.DeleteFunc(slices.Clone(m.Classes), func(c *analyse.Class) bool { return c.IsUnlisted })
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

// mixins has the base that gives a class one of Python's protocols, by the purpose of the method behind that.
var mixins = map[string]string{"close": "Closing", "item": "Indexed", "iter": "Iterable", "len": "Sized"}

// mixinMethods returns those methods of a class, by their purposes.
func mixinMethods(c *analyse.Class) map[string]*analyse.Function {
	methods := maps.Clone(c.Special)
	maps.DeleteFunc(methods, func(purpose string, fn *analyse.Function) bool {
		return fn == nil || mixins[purpose] == ""
	})
	return methods
}

func bases(c *analyse.Class) string {
	all := each(c.Extras, func(x *mapping.Extra) string { return x.Mixin })
	for _, purpose := range slices.Sorted(maps.Keys(mixinMethods(c))) {
		all = append(all, "_objects."+mixins[purpose])
	}
	if c.Makers != nil {
		all = append(all, "_constructors.Made")
	}
	if iteratesByIndex(c) {
		all = append(all, "_objects.IterableByIndex")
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

// iteratesByIndex reports whether a class has obj[i], and no other way to be iterated over.
func iteratesByIndex(c *analyse.Class) bool {
	return c.Special["item"] != nil && c.Special["iter"] == nil && c.Special["read"] == nil && len(c.Extras) == 0
}

// A Module is the text of one, and where it goes.
type Module struct {
	Path   string // in the package, without a suffix
	Python []byte // the gopy stage merges this with gopy's own
	Stub   []byte
}

// Python returns each module's functions, the members of its classes, and the constants that gopy would round or cut
// short.
func Python(e *analyse.Extension, d Distribution) (out []Module, err error) {
	numbers := map[*analyse.Function]int{}
	private := func(fn *analyse.Function) string {
		numbers[fn] = cmp.Or(numbers[fn], len(numbers)+1)
		return "_go" + strconv.Itoa(numbers[fn])
	}
	for _, analysed := range e.Modules {
		m := module{analysed, e, d}
		shown := shower{newAnnotator(m)}
		code := parse("module.py.tmpl", template.FuncMap{
			"quote": quote, "docstring": docstring, "arguments": arguments, "private": private,
			"hasTextSignature": hasTextSignature, "builtinDoc": builtinDoc, "base": base, "bases": bases,
			"annotations": shown.annotations, "signature": shown.signature, "fieldType": shown.fieldType,
			"makerSignature": shown.makerSignature, "maker": makerArguments, "zero": zeroOf,
			"recordFields": recordFields, "mixinMethods": mixinMethods,
		})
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
