package emit

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"text/template"

	"github.com/dlpackgo/dlpackgo/internal/analyse"
	"github.com/dlpackgo/dlpackgo/internal/flow"
	"github.com/dlpackgo/dlpackgo/internal/gosource"
)

// codecs names each conversion once, inner ones first.
type codecs struct {
	Declared []codec
	names    map[string]string
}

type codec struct {
	Name string
	Make string        // the expression, unless it is a func's
	Func *analyse.Type // whose adapter the template writes
}

func (c *codecs) declare(key string, d codec) string {
	if c.names[key] == "" {
		d.Name = fmt.Sprintf("codec%d", len(c.Declared))
		c.names[key], c.Declared = d.Name, append(c.Declared, d)
	}
	return c.names[key]
}

func (c *codecs) of(t *analyse.Type) string {
	if t.Kind == analyse.Func {
		for _, inner := range visible(slices.Concat(t.Signature.Params, t.Signature.Results)) {
			c.of(inner)
		}
		return c.declare(t.Go, codec{Func: t})
	}
	return c.declare(t.Go+" "+strconv.Itoa(int(t.Kind)), codec{Make: c.expression(t)})
}

func (c *codecs) receiver(t *analyse.Type) string {
	return c.declare("self "+t.Go, codec{Make: fmt.Sprintf("pycall.Receiver[%s](%q)", t.Go, t.Class.Name)})
}

// constructors has pycall's function for each kind.
var constructors = map[analyse.Kind]string{
	analyse.Number: "Number", analyse.String: "String", analyse.Slice: "Slice", analyse.Array: "FixedArray",
	analyse.Rows: "Rows", analyse.View: "View", analyse.MutView: "MutView", analyse.Tensor: "Tensor",
	analyse.Exporter: "Exporter", analyse.Image: "Image", analyse.List: "List", analyse.Map: "Map",
	analyse.Object: "Object", analyse.Struct: "Struct", analyse.Any: "Any", analyse.Python: "PythonObject",
	analyse.Seq: "Seq", analyse.SeqOrError: "SeqOrError", analyse.SeqOfPairs: "SeqOfPairs",
}

func (c *codecs) expression(t *analyse.Type) string {
	constructor := "pycall." + constructors[t.Kind]
	switch t.Kind {
	case analyse.Gonum:
		if strings.HasPrefix(t.Name, "Sym") {
			return "pygonum.Symmetric[" + t.Go + "]()"
		}
		if strings.HasPrefix(t.Name, "Vec") {
			return "pygonum.Vector[" + t.Go + "]()"
		}
		return "pygonum." + t.Name + "()"
	case analyse.Tensor, analyse.Python:
		return constructor + "()"
	case analyse.View, analyse.MutView:
		return fmt.Sprintf("%s[%s]()", constructor, t.Elem.Go)
	case analyse.Array:
		return fmt.Sprintf("%s[%s, %s]()", constructor, t.Go, t.Elem.Go)
	case analyse.Object, analyse.Struct:
		if t.IsDeepImage() {
			return fmt.Sprintf("pycall.DeepImage[%s](%d)", t.Go, t.Class.Number)
		}
		return fmt.Sprintf("%s[%s](%q, %d)", constructor, t.Go, t.Class.Name, t.Class.Number)
	case analyse.List, analyse.Seq, analyse.SeqOrError:
		return fmt.Sprintf("%s[%s](%s)", constructor, t.Go, c.of(t.Elem))
	case analyse.Map, analyse.SeqOfPairs:
		return fmt.Sprintf("%s[%s](%s, %s)", constructor, t.Go, c.of(t.Key), c.of(t.Elem))
	}
	return fmt.Sprintf("%s[%s]()", constructor, t.Go)
}

// mode returns how C must read values of the given types.
func mode(types ...*analyse.Type) string {
	has := func(test func(*analyse.Type) bool) bool { return slices.ContainsFunc(types, test) }
	switch {
	case has(func(t *analyse.Type) bool { return t.Contains(analyse.Func, analyse.Python) }):
		return "pycall.Python"
	case has(func(t *analyse.Type) bool { return t.Contains(analyse.Tensor) }):
		return "pycall.Own"
	case has((*analyse.Type).HasTensors):
		return "pycall.Lend"
	}
	return "pycall.Plain"
}

// modes returns how C must read what comes back from a callable.
func modes(sig *analyse.Signature) string {
	containers := slices.DeleteFunc(slices.Clone(sig.Params), func(t *analyse.Type) bool {
		return !t.Contains(analyse.List, analyse.Map, analyse.Rows)
	})
	return fmt.Sprintf("pycall.Modes{Params: %s, Results: %s}", mode(containers...), mode(sig.Results...))
}

func accessMode(m flow.AccessMode) string {
	var names []string
	for i, name := range []string{"Reads", "Writes", "MayWait", "Stored", "Returned"} {
		if m&(1<<i) != 0 {
			names = append(names, "pycall."+name)
		}
	}
	return strings.Join(names, " | ")
}

// paramMode is mode, but owning where Python code may run, and free a lent tensor, during the call.
func paramMode(fn *analyse.Function, p *analyse.Param) string {
	params := fn.Instances[0].Params
	runsPython := slices.ContainsFunc(params, func(t *analyse.Type) bool { return t.Contains(analyse.Func, analyse.Python) })
	if m := mode(params[p.Index]); m != "pycall.Lend" || !runsPython {
		return m
	}
	return "pycall.Own"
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

// Interruptible reports whether the function takes a context.
func (b body) Interruptible() bool { return len(visible(b.In.Params)) < len(b.In.Params) }

// Statement does the function's work, on arguments a0, a1... and results r0, r1... and err.
func (b body) Statement() string {
	args, results := numbered("a", len(b.In.Params)), numbered("r", len(b.In.Results))
	target := b.In.Target
	if b.Class != nil {
		target, args = "a0."+target, args[1:]
	}
	switch b.Action {
	case analyse.Get:
		return "r0 = " + target
	case analyse.GetAddress:
		return "r0 = &" + target
	case analyse.GetSlice:
		return "r0 = " + target + "[:]"
	case analyse.GetSelf:
		return "r0 = a0"
	case analyse.Set:
		return target + " = " + args[0]
	}
	call := target + "(" + strings.Join(args, ", ") + map[bool]string{true: "...)", false: ")"}[b.In.Variadic]
	if b.In.Fails {
		results = append(results, "err")
	}
	if len(results) == 0 {
		return call
	}
	return strings.Join(results, ", ") + " = " + call
}

func numbered(prefix string, n int) []string {
	names := make([]string, n)
	for i := range names {
		names[i] = prefix + strconv.Itoa(i)
	}
	return names
}

// Go returns the file of the main package that registers the module's functions. constructor names
// gopy's function that makes a struct.
func Go(m *analyse.Module, constructor func(*analyse.Class) string) ([]byte, error) {
	c := &codecs{names: map[string]string{}}
	source, err := render("calls.go.tmpl", template.FuncMap{
		"quote": strconv.Quote, "codec": c.of, "receiver": c.receiver, "constructor": constructor,
		"mode": paramMode, "visible": visible, "variadic": isVariadic,
		"modes": modes, "accessMode": accessMode,
		"body":       func(fn *analyse.Function, in *analyse.Instance) body { return body{fn, in} },
		"isContext":  func(t *analyse.Type) bool { return t.Kind == analyse.Context },
		"isHandle":   func(t *analyse.Type) bool { return t.Kind == analyse.Tensor || t.Kind == analyse.Python },
		"calls":      func(fn *analyse.Function) bool { return fn.Action == analyse.Call || fn.Action == analyse.GetSelf },
		"constructs": func(fn *analyse.Function) bool { return fn.Action == analyse.Construct },
	}, map[string]any{"Module": m, "Functions": m.AllFunctions(), "Codecs": c})
	if err != nil {
		return nil, err
	}
	return gosource.Tidy(source)
}
