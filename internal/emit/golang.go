package emit

import (
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"text/template"

	"github.com/dlpackgo/dlpackgo/internal/analyse"
	"github.com/dlpackgo/dlpackgo/internal/gosource"
	"github.com/dlpackgo/dlpackgo/internal/mapping"
)

// codecs names each conversion once.
type codecs struct {
	templates *template.Template
	Declared  []string // the expressions, by number
	numbers   map[string]int
	inColumns []*analyse.Type // the types that columns hold
}

func (c *codecs) declare(expression string) string {
	if _, known := c.numbers[expression]; !known {
		c.numbers[expression] = len(c.Declared)
		c.Declared = append(c.Declared, expression)
	}
	return "codec" + strconv.Itoa(c.numbers[expression])
}

func (c *codecs) of(t *analyse.Type) string {
	expression := expand(c.templates, t.Codec, t)
	if t.MayBeView() {
		expression = fmt.Sprintf("pyobject.Live(%q, %s)", t.ItemMode(), expression)
	}
	if t.IsLive() {
		expression = fmt.Sprintf("pyobject.LiveClass(%d, %s)", t.Class.Number, expression)
	} else if t.ShowsClass() {
		expression = fmt.Sprintf("pyobject.Named(%d, %s)", t.Class.Number, expression)
	} else if t.IsNamedValue() {
		expression = fmt.Sprintf("pyobject.WithoutClass(%d, %s)", t.Class.Number, expression)
	}
	if t.IsException() {
		expression = fmt.Sprintf("pyobject.Exception(%s)", expression)
	}
	if t.TakesRows() {
		expression = fmt.Sprintf("pycolumn.Slice(%s)", expression)
		c.inColumns = append(c.inColumns, t.Elem)
	}
	return c.declare(expression)
}

// output returns the operand for a result of a column call.
func (c *codecs) output(t *analyse.Type) string {
	c.inColumns = append(c.inColumns, t)
	return "pycolumn.Output[" + t.Go + "]()"
}

// ColumnFields returns the names for pycolumn.NameFields, once all else has been written.
func (c *codecs) ColumnFields() map[string][]string { return analyse.ColumnFields(c.inColumns) }

func (c *codecs) receiver(t *analyse.Type) string {
	return c.declare(fmt.Sprintf("pycall.Receiver[%s](%q)", t.Go, t.Class.Name))
}

// codecPackages returns the directories below pycall that generated code may name. It imports only those that it does.
func codecPackages() []string {
	names := []string{
		"pycallback", "pycolumn", "pycompare", "pyiter", "pyobject", "pypickle", "pyreader", "pytensor", "pyufunc",
		"pyvalue",
	}
	for _, m := range mapping.All {
		if name, _, _ := strings.Cut(m.Codec, "."); name != "" && name != "pycall" {
			names = append(names, name)
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(names)))
}

// modes writes how C must read what comes back from a callable.
func modes(sig *analyse.Signature) string {
	return fmt.Sprintf("facts.Modes{Params: %q, Results: %q, Variadic: %v, Fails: %v}",
		sig.ParamsMode(), sig.ResultsMode(), sig.Variadic, sig.Fails)
}

// literals writes the values of package facts. Unlike the others, a map needs code to build it, which is slow to
// compile. So each one is declared once, as a variable that all its users share.
type literals struct {
	numbers      map[string]int // of the maps
	declarations []byte
}

func (l *literals) declare(expression string) string {
	number, known := l.numbers[expression]
	if !known {
		number = len(l.numbers)
		l.numbers[expression] = number
		l.declarations = fmt.Appendf(l.declarations, "\nvar table%d = %s\n", number, expression)
	}
	return "table" + strconv.Itoa(number)
}

// of writes a value as Go, without the fields that are zero.
func (l *literals) of(v reflect.Value) string {
	var parts []string
	switch v.Kind() {
	case reflect.Pointer:
		return "&" + l.of(v.Elem())
	case reflect.Uint8:
		return fmt.Sprintf("%+q", v)
	case reflect.Struct:
		for field, value := range v.Fields() {
			if !value.IsZero() {
				parts = append(parts, field.Name+": "+l.of(value))
			}
		}
	case reflect.Map:
		for key, value := range v.Seq2() {
			parts = append(parts, l.of(key)+": "+l.of(value))
		}
		slices.Sort(parts)
	default:
		return fmt.Sprintf("%#v", v)
	}
	expression := v.Type().String() + "{" + strings.Join(parts, ", ") + "}"
	if v.Kind() == reflect.Map {
		return l.declare(expression)
	}
	return expression
}

// A body is the data for one instance's Run function.
type body struct {
	*analyse.Function
	In *analyse.Instance
}

// Position returns the place, among Python's arguments, of the Go parameter with that index.
func (b body) Position(index int) int {
	return slices.IndexFunc(b.Params, func(p *analyse.Param) bool { return p.Index == index })
}

// IsLooped reports whether a tensor or a column may stand for the parameter with that index.
func (b body) IsLooped(index int) bool { return b.Function.IsLooped(b.In, index) }

// Operands returns the names of those parameters, and of the results.
func (b body) Operands() (names []string) {
	for i, name := range numbered("a", len(b.In.Params)) {
		if b.IsLooped(i) {
			names = append(names, name)
		}
	}
	return append(names, numbered("r", len(b.In.Results))...)
}

// Statement does the function's work, on arguments a0, a1... and results r0, r1... and err.
func (b body) Statement() string { return b.statement("%s") }

// StatementApart is Statement, but keeps the function from being inlined.
func (b body) StatementApart() string { return b.statement("pycall.Apart(%s)") }

// statement takes the format of what it calls.
func (b body) statement(callee string) string {
	args, results := numbered("a", len(b.In.Params)), numbered("r", len(b.In.Results))
	if b.In.Fails {
		results = append(results, "err")
	}
	target := b.In.Target
	if b.Class != nil && b.Action != analyse.Helper {
		target = strings.TrimSuffix("a0."+target, ".")
		args = args[1:]
	}
	if b.Action == analyse.Convert {
		return append(results, "_")[0] + " = a0"
	}
	isReflected := b.NeedsReflection(b.In)
	switch {
	case b.Action == analyse.GetHeld:
		return "r0 = " + b.reflected(target)
	case b.Action == analyse.Get && isReflected:
		return fmt.Sprintf("pycall.Assign(c, reflect.ValueOf(&r0).Elem(), %s)", b.reflected(target))
	case b.Action == analyse.Get:
		return "r0 = " + target
	case b.Action == analyse.Set:
		return b.assignment(target, args[0], isReflected)
	case isReflected:
		return fmt.Sprintf("pycall.Invoke(c, %s, %s, %s)", b.reflected(target), pointersTo(args), pointersTo(results))
	}
	call := fmt.Sprintf(callee, target) + "(" + spread(args, b.In.Variadic) + ")"
	if len(results) == 0 {
		return call
	}
	return strings.Join(results, ", ") + " = " + call
}

// assignment is Statement for a setter.
func (b body) assignment(target, value string, isReflected bool) string {
	statement := target + " = " + value
	if isReflected {
		statement = fmt.Sprintf("pycall.Assign(c, %s, reflect.ValueOf(&%s).Elem())", b.reflected(target), value)
	}
	if !b.In.Params[len(b.In.Params)-1].HasParts() {
		return statement
	}
	return fmt.Sprintf("if pyobject.Vacate(c, %s) {\n%s\n}", b.reflected(target), statement)
}

// reflected returns the reflect.Value of the function, the field or the variable. It serves for types that generated
// code cannot write.
func (b body) reflected(target string) string {
	isUnnamed := b.Class != nil && b.Class.Kind == analyse.Unnamed
	switch {
	case isUnnamed && b.Action == analyse.Call:
		return fmt.Sprintf("reflect.ValueOf(a0).MethodByName(%q)", b.In.Target)
	case isUnnamed:
		return fmt.Sprintf("reflect.ValueOf(a0).Elem().FieldByName(%q)", b.In.Target)
	case b.Action == analyse.Call:
		return "reflect.ValueOf(" + target + ")"
	}
	return "reflect.ValueOf(&" + target + ").Elem()"
}

func pointersTo(names []string) string {
	return "[]any{" + strings.Join(each(names, func(name string) string { return "&" + name }), ", ") + "}"
}

func spread(args []string, variadic bool) string {
	if variadic {
		return strings.Join(args, ", ") + "..."
	}
	return strings.Join(args, ", ")
}

// goParameters declares a0, a1 and so on.
func goParameters(sig *analyse.Signature) string {
	params := numbered("a", len(sig.Params))
	for i, t := range sig.Params {
		params[i] += " " + t.Go
		if sig.Variadic && i == len(params)-1 {
			params[i] = strings.Replace(params[i], " []", " ...", 1)
		}
	}
	return strings.Join(params, ", ")
}

// goArguments passes on what goParameters declares.
func goArguments(sig *analyse.Signature) string {
	return spread(numbered("a", len(sig.Params)), sig.Variadic)
}

func numbered(prefix string, n int) []string {
	names := make([]string, n)
	for i := range names {
		names[i] = prefix + strconv.Itoa(i)
	}
	return names
}

// Go returns the files of the main package that register the functions, by name. constructor names
// gopy's function that makes a struct.
func Go(e *analyse.Extension, constructor func(*analyse.Class) string) (map[string][]byte, error) {
	c := &codecs{numbers: map[string]int{}}
	l := &literals{numbers: map[string]int{}}
	c.templates = parse("calls.go.tmpl", template.FuncMap{
		"quote":       strconv.Quote,
		"codec":       c.of,
		"receiver":    c.receiver,
		"output":      c.output,
		"constructor": constructor,
		"mode":        func(types ...*analyse.Type) string { return fmt.Sprintf("%q", analyse.ModeFor(types...)) },
		"modes":       modes,
		"hasSymbols":  func() bool { return e.HasSymbols },
		"visible":     visible,
		"parameters":  goParameters,
		"arguments":   goArguments,
		"literal":     func(x any) string { return l.of(reflect.ValueOf(x)) },
		"body":        func(fn *analyse.Function, in *analyse.Instance) body { return body{fn, in} },
	})
	source, err := render(c.templates, struct {
		*analyse.Extension
		Codecs         *codecs
		CodecPackages  []string
		TensorPackages []string
	}{e, c, codecPackages(), mapping.FormPackages()})
	files := map[string][]byte{}
	if err == nil {
		files["calls.go"], err = gosource.Tidy(append(source, l.declarations...))
	}
	if err == nil && e.NeedsArrow() {
		err = addArrowFiles(files)
	}
	return files, err
}

// addArrowFiles adds the codec for arrow-go, which is the same for every module.
func addArrowFiles(files map[string][]byte) error {
	const directory = "templates/arrow"
	entries, err := templates.ReadDir(directory)
	for i := 0; i < len(entries) && err == nil; i++ {
		name := entries[i].Name()
		files["arrow_"+strings.TrimSuffix(name, ".tmpl")], err = templates.ReadFile(directory + "/" + name)
	}
	return err
}

// Imports returns the packages that the generated code needs, and the bound ones may not.
func Imports(e *analyse.Extension) []string {
	if e.NeedsArrow() {
		return []string{mapping.Arrow + "/cdata"}
	}
	return nil
}
