package emit

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"text/template"
	"unicode"
	"unicode/utf8"

	"github.com/dlpackgo/dlpackgo/internal/analyse"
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
		if lines[i] = literal[1 : len(literal)-1]; i > 0 && line != "" {
			lines[i] = strings.Repeat("    ", depth) + lines[i]
		}
	}
	return `"""` + strings.Join(lines, "\n") + `"""`
}

// parameters returns a function's parameter list, which is also the argument list that passes it on.
func parameters(fn *analyse.Function) string {
	names := make([]string, len(fn.Params))
	for i, p := range fn.Params {
		names[i] = p.Name
	}
	if isVariadic(fn) {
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
	signature := strings.TrimSuffix("$_module, /, "+parameters(fn), ", ")
	return fn.Name + "(" + signature + ")\n--\n\n" + strings.TrimSpace(fn.Doc)
}

func publicNames(m *analyse.Module) []string {
	names := []string{"runtime"}
	for _, fn := range m.Functions {
		names = append(names, fn.Name)
	}
	for _, class := range m.Classes {
		names = append(names, class.Name)
	}
	for _, enum := range m.Enums {
		names = append(names, enum.Name)
	}
	for _, c := range m.Constants {
		names = append(names, c.Name)
	}
	for _, s := range m.Sentinels {
		names = append(names, s.Name)
	}
	slices.Sort(names)
	return names
}

func pythonFunctions() template.FuncMap {
	numbers := map[*analyse.Function]int{}
	return template.FuncMap{
		"quote": quote, "docstring": docstring, "parameters": parameters, "members": (*analyse.Class).Members,
		"hasTextSignature": hasTextSignature, "builtinDoc": builtinDoc, "publicNames": publicNames,
		"signature": signature, "fieldType": fieldType, "assignedType": assignedType,
		"private": func(fn *analyse.Function) string {
			if numbers[fn] == 0 {
				numbers[fn] = len(numbers) + 1
			}
			return "_go" + strconv.Itoa(numbers[fn])
		},
	}
}

// Python returns the module's functions, the members of its classes, and the constants that gopy
// would round or cut short. The gopy stage merges it with gopy's own module.
func Python(m *analyse.Module) ([]byte, error) { return render("module.py.tmpl", pythonFunctions(), m) }

// Stub returns the module's type stub.
func Stub(m *analyse.Module) ([]byte, error) { return render("module.pyi.tmpl", pythonFunctions(), m) }
