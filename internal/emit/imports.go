package emit

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/dlpackgo/dlpackgo/internal/mapping"
)

// A stub is first written with every name from elsewhere behind a private one, as in _builtins.list, because a Go
// function may be called List. This file then gives each the shortest form that nothing hides, and writes the imports.

// stubImports has what one stub imports.
type stubImports struct {
	sources map[string]string // the module that each private name stands for
	bound   map[string]source // by the name that the stub has for it
}

// A source is something that a stub imports. Its name is "" if that is the module itself.
type source struct{ module, name string }

// clearerNames are for those of the extension's stub whose own would mislead.
var clearerNames = map[string]string{
	"_Column": "ColumnLike", "_File": "BinaryFile", "_Framework": "FrameworkArray", "_Iterator": "GoIterator",
}

func newStubImports(m module) *stubImports {
	sources := map[string]string{
		"_abc": "collections.abc", "_builtins": "builtins", "_datetime": "datetime", "_enum": "enum", "_numpy": "numpy",
		"_os": "os", "_typing": "typing", "_typing_extensions": "typing_extensions", "_ext": m.Up() + "_ext",
	}
	for name, pkg := range runtimePackages {
		sources[name] = m.Up() + pkg + "." + name
	}
	for i, other := range m.Extension.Modules {
		dotted := slices.DeleteFunc([]string{m.Distribution.Name, m.Distribution.APIModule, other.Name}, isEmpty)
		sources[fmt.Sprintf("_module%d", i)] = strings.Join(dotted, ".")
	}
	return &stubImports{sources: sources, bound: map[string]source{}}
}

func isEmpty(s string) bool { return s == "" }

var (
	stringLiteral = regexp.MustCompile(`(?s)"(?:[^"\\]|\\.)*"`)
	qualifiedName = regexp.MustCompile(`\b(_\w+)\.([\pL\pN_]+)`)
	topLevelName  = regexp.MustCompile(`(?m)^(?:class |def |from \S+ import )?([\pL\pN_]+)`)
	memberName    = regexp.MustCompile(`(?m)^    (?:def )?([\pL\pN_]+)`)
)

// shorten rewrites the body of a stub, in which empty lines stand only between statements of the top level.
func (s *stubImports) shorten(body string) string {
	const gap = "\x00" // stands for a literal, whose text is the user's and must stay as it is
	literals := stringLiteral.FindAllString(body, -1)
	code := stringLiteral.ReplaceAllLiteralString(body, gap)
	code = strings.ReplaceAll(code, mapping.TextIn, "_builtins.str | _os.PathLike[_builtins.str]")

	global := namesIn(code, topLevelName)
	blocks := strings.Split(code, "\n\n")
	for i, block := range blocks {
		members := namesIn(block, memberName)
		isFree := func(name string) bool { return !global[name] && !members[name] }
		blocks[i] = qualifiedName.ReplaceAllStringFunc(block, func(name string) string { return s.spell(name, isFree) })
	}

	var out strings.Builder
	for i, part := range strings.Split(strings.Join(blocks, "\n\n"), gap) {
		if i > 0 {
			out.WriteString(literals[i-1])
		}
		out.WriteString(part)
	}
	return out.String()
}

func namesIn(code string, definition *regexp.Regexp) map[string]bool {
	names := map[string]bool{}
	for _, match := range definition.FindAllStringSubmatch(code, -1) {
		names[match[1]] = true
	}
	return names
}

// spell returns the shortest form of a qualified name: bare, or behind its module's own name, or as it is.
func (s *stubImports) spell(qualified string, isFree func(string) bool) string {
	private, name, _ := strings.Cut(qualified, ".")
	module := s.sources[private]
	if module == "" {
		return qualified
	}
	bare := cmp.Or(clearerNames[name], strings.TrimPrefix(name, "_"))
	if isFree(bare) && s.bind(bare, source{module, name}) {
		return bare
	}
	if own := module[strings.LastIndex(module, ".")+1:]; isFree(own) && s.bind(own, source{module: module}) {
		return own + "." + name
	}
	s.bind(private, source{module: module})
	return qualified
}

// bind gives a name to something, and reports false if something else has it.
func (s *stubImports) bind(name string, to source) bool {
	s.bound[name] = cmp.Or(s.bound[name], to)
	return s.bound[name] == to
}

// statements returns the imports for all that spell has been asked.
func (s *stubImports) statements() (lines []string) {
	names := map[string][]string{} // by module
	for _, as := range slices.Sorted(maps.Keys(s.bound)) {
		switch from := s.bound[as]; {
		case from.name == "" && !strings.HasPrefix(from.module, "."):
			lines = append(lines, "import "+renamed(from.module, as)+ignoreIfOptional(from.module))
		case from.name == "":
			dot := strings.LastIndex(from.module, ".")
			parent := from.module[:dot+1]
			if strings.Trim(parent, ".") != "" {
				parent = from.module[:dot]
			}
			names[parent] = append(names[parent], renamed(from.module[dot+1:], as))
		case from.module != "builtins":
			names[from.module] = append(names[from.module], renamed(from.name, as))
		}
	}
	for _, module := range slices.Sorted(maps.Keys(names)) {
		lines = append(lines, "from "+module+" import "+strings.Join(names[module], ", ")+ignoreIfOptional(module))
	}
	return lines
}

// renamed never writes `x as x`, by which a stub would export x.
func renamed(name, as string) string {
	if name == as {
		return name
	}
	return name + " as " + as
}

func ignoreIfOptional(module string) string {
	if module == "numpy" {
		return "  # type: ignore[import-not-found, unused-ignore]"
	}
	return ""
}
