package emit

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"text/template"

	"github.com/dlpackgo/dlpackgo/internal/analyse"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/facts"
)

// A stubWriter is the data for the stub of one module.
type stubWriter struct {
	*annotator
	file *template.Template
}

func stub(m module) ([]byte, error) {
	w := &stubWriter{annotator: newAnnotator(m)}
	w.file = parse("module.pyi.tmpl", template.FuncMap{
		"quote": quote, "docstring": docstring, "stubName": stubName, "stubBases": w.bases, "variables": variables,
		"className": w.className, "accepts": w.accepted, "overloads": w.overloads, "results": w.results,
		"assignedType": w.assignedType, "classStub": w.class, "fileStubs": fileStubs,
		"constructors": w.constructors, "deprecated": deprecated, "iteratesByIndex": iteratesByIndex,
		"hasProtocol": hasProtocol, "genericStub": w.genericStub,
		"constantType": func(c *analyse.Constant) string {
			if c.Class != nil {
				return w.className(c.Class)
			} else if c.Type == "timedelta" {
				return "_datetime.timedelta"
			}
			return "_builtins." + c.Type
		},
	})
	body, err := render(w.file.Lookup("body"), w)
	if err != nil {
		return nil, err
	}
	imports := newStubImports(m)
	shortened := imports.shorten(string(body))
	return render(w.file, map[string]any{"Doc": m.Doc, "Imports": imports.statements(), "Body": shortened})
}

var deprecation = regexp.MustCompile(`(?s)(?:^|\n\n)Deprecated: (.+?)(?:\n\n|$)`)

// deprecated returns the decorator for a doc comment that has Go's notice, followed by the indent of the next line.
func deprecated(depth int, doc string) string {
	notice := deprecation.FindStringSubmatch(doc)
	if notice == nil {
		return ""
	}
	reason := strings.Join(strings.Fields(notice[1]), " ")
	return "@_typing_extensions.deprecated(" + quote(reason) + ")\n" + strings.Repeat("    ", depth)
}

func (w *stubWriter) TypeVariables() (names []string) {
	for _, decl := range w.Generics {
		for i := len(names); i < len(decl.Members[0].Key); i++ {
			names = append(names, fmt.Sprintf("_T%d", i))
		}
	}
	return names
}

func variables(f *analyse.Generic) string {
	return strings.Join(numbered("_T", len(f.Members[0].Key)), ", ")
}

func (w *stubWriter) bases(c *analyse.Class) string {
	switch {
	case c.IsError:
		return "runtime.GoError"
	case hasProtocol(c) && c.Generic != nil:
		return "_typing.Protocol[" + variables(c.Generic) + "]"
	case hasProtocol(c):
		return "_typing.Protocol"
	}
	bases := []string{"_objects.GoObject"}
	switch {
	case c.IsLive:
		bases = liveBases(c)
		bases[len(bases)-1] += w.itemsOf(c.Plain, facts.Returns{})
	case c.Kind == analyse.Enum:
		bases = []string{"_enum." + enumBase(c)}
	case c.Kind == analyse.Value:
		bases = []string{"_values.Value", base(c) + itemTypes[c.Plain.Base]}
	}
	if c.Generic != nil {
		bases = append(bases, "_typing.Generic["+variables(c.Generic)+"]")
	}
	if c.Kind == analyse.Interface {
		bases = append(bases, "metaclass=_registry.InterfaceClass")
	}
	return strings.Join(bases, ", ")
}

// itemTypes has the subscript of each base that is generic.
var itemTypes = map[string]string{"list": "[_typing.Any]", "set": "[_typing.Any]", "dict": "[_typing.Any, _typing.Any]"}

func (w *stubWriter) class(c *analyse.Class) (string, error) {
	if c.IsError {
		text, err := render(w.file.Lookup("exception"), c)
		return string(text), err
	}
	text, err := render(w.file.Lookup("class"), c)
	if hasProtocol(c) && c.Generic != nil { // its variance is not worked out
		text = []byte(strings.Replace(string(text), "]):\n", "]):  # type: ignore[misc, unused-ignore]\n", 1))
	}
	return string(text), err
}

func (w *stubWriter) genericStub(f *analyse.Generic) (text string, err error) {
	if f.Members[0].Class != nil && f.Members[0].Class.Generic != f {
		return f.Name + ": " + anyType, nil // a generic alias
	}
	text = w.generalise(f, func(m *analyse.Member) string {
		if m.Function != nil {
			return w.signature(m.Function)
		}
		stub, failure := w.class(m.Class)
		err = failure
		return stub
	})
	if f.Members[0].Class != nil {
		return text, err
	}
	keys := each(numbered("_T", len(f.Members[0].Key)), func(name string) string {
		return "_builtins.type[" + name + "]"
	})
	text = strings.Replace("(self, "+text[1:], ", )", ")", 1)
	inferring := text
	for _, name := range numbered("_T", len(keys)) {
		if params, _, _ := strings.Cut(text, ") -> "); !strings.Contains(params, name) {
			inferring = strings.ReplaceAll(inferring, name, anyType)
		}
	}
	stub, err := render(w.file.Lookup("function generic"), map[string]any{
		"Name": f.Name, "Doc": f.Doc, "Inferred": f.Inferred, "Variables": variables(f), "Key": combined(keys, ""),
		"Signature": text, "Inferring": inferring,
	})
	return string(stub), err
}

var word = regexp.MustCompile(`[\pL\pN_.]+`)

// generalise writes the text of a generic from those of its members whose type arguments are numbers or strings:
// where the texts differ as one type argument does, that is its type variable.
func (w *stubWriter) generalise(f *analyse.Generic, textOf func(*analyse.Member) string) string {
	members := slices.DeleteFunc(slices.Clone(f.Members), func(m *analyse.Member) bool {
		return slices.ContainsFunc(m.Args, func(t *analyse.Type) bool {
			return w.typeArgument(t) == anyType || t.IsNamedValue()
		})
	})
	if len(members) == 0 {
		members = f.Members[:1]
	}
	var lines [][]string
	for _, m := range members {
		lines = append(lines, strings.Split(textOf(m), "\n"))
	}
	out := slices.Clone(lines[0])
	for i := range out {
		var versions [][]string
		var owners []*analyse.Member
		for k, text := range lines {
			if len(text) == len(out) && len(word.FindAllString(text[i], -1)) == len(word.FindAllString(out[i], -1)) {
				versions = append(versions, word.FindAllString(text[i], -1))
				owners = append(owners, members[k])
			}
		}
		if len(owners) < len(members) {
			out[i] = loosen(out[i])
			continue
		}
		at := -1
		out[i] = word.ReplaceAllStringFunc(out[i], func(string) string {
			at++
			return w.generalWord(owners, each(versions, func(words []string) string { return words[at] }))
		})
	}
	return strings.Join(out, "\n")
}

// generalWord returns what stands for the words that some members have at one place.
func (w *stubWriter) generalWord(members []*analyse.Member, words []string) string {
	if len(slices.Compact(slices.Clone(words))) == 1 {
		return words[0]
	}
	for k := range members[0].Args {
		follows := true
		for i, m := range members {
			follows = follows && (words[i] == w.given(m.Args[k]) || words[i] == w.accepted(m.Args[k]))
		}
		if follows {
			return fmt.Sprintf("_T%d", k)
		}
	}
	return anyType
}

// loosen gives each parameter and the result in a line the type Any. It is for a line whose shape depends on the
// type arguments.
func loosen(line string) string {
	var out strings.Builder
	depth, skipping := 0, false
	for i := 0; i < len(line); i++ {
		depth += strings.Count(line[i:i+1], "[") - strings.Count(line[i:i+1], "]")
		endsType := strings.ContainsRune(",):", rune(line[i])) || strings.HasPrefix(line[i:], " = ")
		if depth <= 0 && endsType {
			skipping = false
		}
		if skipping {
			continue
		}
		out.WriteByte(line[i])
		startsType := line[i] == ' ' && i > 0 && strings.ContainsRune(":>", rune(line[i-1]))
		if startsType && !strings.HasPrefix(line[i:], " ...") {
			out.WriteString(anyType)
			skipping = true
		}
	}
	return out.String()
}
