package analyse

import (
	"errors"
	"fmt"
	"go/constant"
	"go/types"
	"math"
	"strconv"

	"github.com/dlpackgo/dlpackgo/internal/gotypes"
	"github.com/dlpackgo/dlpackgo/internal/mapping"
)

// sentinel binds obj as an exception class if it is an error value, and reports whether it is.
func (a *analyser) sentinel(obj types.Object) bool {
	if !types.Implements(obj.Type(), gotypes.ErrorType.Underlying().(*types.Interface)) {
		return false
	}
	name := a.reserve(a.in.names, obj.Name(), obj.Name())
	a.in.Sentinels = append(a.in.Sentinels, &Sentinel{name, a.comments.doc(obj), a.speller.object(obj)})
	return true
}

func (a *analyser) constant(obj *types.Const) error {
	if a.sentinel(obj) {
		return nil
	}
	c, value := &Constant{Type: mapping.NumberName(obj.Type())}, obj.Val()
	float := func(v constant.Value) (string, error) {
		x, _ := constant.Float64Val(v)
		if basic := obj.Type().Underlying().(*types.Basic); basic.Kind() == types.Float32 || basic.Kind() == types.Complex64 {
			x = float64(float32(x))
		}
		if math.IsInf(x, 0) {
			return "", errors.New("it does not fit a float")
		}
		return strconv.FormatFloat(x, 'e', -1, 64), nil
	}
	var err error
	switch {
	case value.Kind() == constant.String:
		c.Type, c.Literal = "str", constant.StringVal(value)
	case value.Kind() == constant.Bool:
		c.Literal = value.String()
	case c.Type == "complex":
		re, reErr := float(constant.Real(value))
		im, imErr := float(constant.Imag(value))
		c.Literal, err = fmt.Sprintf("%s + %sj", re, im), errors.Join(reErr, imErr)
	case c.Type == "float" && obj.Type().Underlying().(*types.Basic).Info()&types.IsFloat != 0:
		c.Literal, err = float(value)
	default:
		c.Type, c.Literal = "int", constant.ToInt(value).ExactString()
	}
	if err != nil {
		return err
	}
	c.Name = a.reserve(a.in.names, obj.Name(), obj.Name())
	if class, _ := a.classes.At(obj.Type()).(*Class); class != nil && c.Type != "bool" && gotypes.NameOf(class.of).Pkg() == obj.Pkg() {
		c.Class, class.Constants = class, append(class.Constants, c)
	}
	a.in.Constants = append(a.in.Constants, c)
	return nil
}

// isEnum reports whether a named type is an integer with exported constants that gopy can list.
func (a *analyser) isEnum(t types.Type) (found bool) {
	if mapping.NumberName(t) != "int" || types.Implements(t, gotypes.ErrorType.Underlying().(*types.Interface)) {
		return false
	}
	for _, obj := range a.in.exported {
		if c, ok := obj.(*types.Const); ok && types.Identical(c.Type(), t) && !a.skips(declaration{c, nil}) {
			if _, exact := constant.Int64Val(constant.ToInt(c.Val())); !exact {
				return false
			}
			found = true
		}
	}
	return found
}

// variable binds the functions name() and set_name(value).
func (a *analyser) variable(v *types.Var) error {
	if a.sentinel(v) {
		return nil
	}
	get, set, err := a.accessors(v, nil)
	if err != nil {
		return err
	}
	get.Doc = "Return the Go variable " + v.Name() + ".\n\n" + a.comments.doc(v)
	a.addFunction(get, snake(v.Name()), v)
	if set != nil {
		set.Doc = "Assign to the Go variable " + v.Name() + "."
		set.Writes = []string{v.Pkg().Name() + "." + v.Name()}
		a.addFunction(set, "set_"+snake(v.Name()), v)
		a.reportCopy(set, set.Params[0], "the value that is assigned to the variable")
	}
	return nil
}
