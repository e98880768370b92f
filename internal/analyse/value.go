package analyse

import (
	"errors"
	"fmt"
	"go/constant"
	"go/types"
	"math"
	"strconv"
)

// sentinel binds obj as an exception class if it is an error value, and reports whether it is.
func (a *analyser) sentinel(obj types.Object) bool {
	if !types.Implements(obj.Type(), errorType.Underlying().(*types.Interface)) {
		return false
	}
	name := a.claim(a.names, obj.Name(), obj.Name())
	a.module.Sentinels = append(a.module.Sentinels, &Sentinel{name, a.comments.doc(obj), a.speller.object(obj)})
	return true
}

func (a *analyser) constant(obj *types.Const) error {
	c, value := &Constant{Type: numberName(obj.Type())}, obj.Val()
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
	c.Name = a.claim(a.names, obj.Name(), obj.Name())
	if enum := a.enums[types.Unalias(obj.Type())]; enum != nil {
		c.Enum, enum.Members = enum, append(enum.Members, c)
	}
	a.module.Constants = append(a.module.Constants, c)
	return nil
}

// isEnum reports whether a named type is an integer with exported constants that gopy can list.
func (a *analyser) isEnum(t types.Type) (found bool) {
	if numberName(t) != "int" || types.Implements(t, errorType.Underlying().(*types.Interface)) {
		return false
	}
	for _, obj := range a.exported {
		if c, ok := obj.(*types.Const); ok && types.Identical(c.Type(), t) && !a.skips(c) {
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
	get, set, err := a.accessors(v, nil)
	if err != nil {
		return err
	}
	a.shareAccessors(get, set, v, nil)
	set.Writes = []string{v.Pkg().Name() + "." + v.Name()}
	if get != nil {
		a.addFunction(get, snake(v.Name()), v)
		get.Doc = "Return the Go variable " + v.Name() + ".\n\n" + a.comments.doc(v)
	}
	a.addFunction(set, "set_"+snake(v.Name()), v)
	set.Doc = "Assign to the Go variable " + v.Name() + "."
	a.reportCopy(set, set.Params[0], "the value that is assigned to the variable")
	return nil
}
