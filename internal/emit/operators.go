package emit

import (
	"slices"
	"strings"
	"text/template"

	"github.com/dlpackgo/dlpackgo/internal/analyse"
)

// functionTable returns the module from which torch_op and jax_op learn about functions. Only they import it.
func functionTable(e *analyse.Extension) ([]byte, error) {
	code := parse("functions.py.tmpl", template.FuncMap{
		"quote": quote,
		"tuple": tuple,
		// The shape of a scalar is empty, which a template cannot tell from nil.
		"isKnown": func(shape []string) bool { return shape != nil },
	})
	isOfField := func(fn *analyse.Function) bool { return fn.Class != nil && fn.IsAccessor }
	return render(code, slices.DeleteFunc(e.AllFunctions(), isOfField))
}

// tuple returns a Python literal for some strings.
func tuple(items []string) string {
	if len(items) == 1 {
		return "(" + quote(items[0]) + ",)"
	}
	return "(" + strings.Join(each(items, quote), ", ") + ")"
}
