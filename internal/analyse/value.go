package analyse

import (
	"cmp"
	"errors"
	"fmt"
	"go/constant"
	"go/types"
	"math"
	"strconv"

	"github.com/dlpackgo/dlpackgo/internal/flow"
	"github.com/dlpackgo/dlpackgo/internal/gotypes"
	"github.com/dlpackgo/dlpackgo/internal/mapping"
)

// sentinel binds obj as an exception class if it is an error value, and reports whether it is.
func (a *analyser) sentinel(obj types.Object) bool {
	if !types.Implements(obj.Type(), gotypes.ErrorType.Underlying().(*types.Interface)) {
		return false
	}
	name := a.declare(a.module, declaration{obj, nil}, obj.Name())
	pointer := "&" + a.speller.object(obj)
	if _, isConstant := obj.(*types.Const); isConstant {
		pointer = "new(" + a.speller.object(obj) + ")"
	}
	a.module.Sentinels = append(a.module.Sentinels, &Sentinel{name, a.comments.doc(obj), pointer})
	return true
}

func (a *analyser) constant(obj *types.Const) error {
	if a.sentinel(obj) {
		return nil
	}
	c, err := constantOf(obj)
	if err != nil {
		return err
	}
	c.Name = a.declare(a.module, declaration{obj, nil}, obj.Name())
	if t, err := a.convert(obj.Type(), mapping.Result); err == nil && c.Type != "bool" {
		a.useTypes(true, t)
		c.Class = t.Class
	}
	if c.Class != nil && c.Class.Module == a.module {
		_, tooLarge := strconv.ParseInt(c.Literal, 10, 64)
		for _, member := range c.Class.Constants {
			if member.obj == obj && member.Name == c.Name && c.Type == "int" && tooLarge == nil {
				member.IsGopys, c.IsGopys = true, true
			}
		}
	}
	a.module.Constants = append(a.module.Constants, c)
	return nil
}

// constantOf returns the type and the literal of a constant.
func constantOf(obj *types.Const) (*Constant, error) {
	c := &Constant{Type: mapping.NumberName(obj.Type())}
	value := obj.Val()
	float := func(v constant.Value) (string, error) {
		x, _ := constant.Float64Val(v)
		if kind := obj.Type().Underlying().(*types.Basic).Kind(); kind == types.Float32 || kind == types.Complex64 {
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
		c.Type = "str"
		c.Literal = constant.StringVal(value)
	case value.Kind() == constant.Bool:
		c.Literal = value.String()
	case c.Type == "complex":
		re, reErr := float(constant.Real(value))
		im, imErr := float(constant.Imag(value))
		c.Literal = fmt.Sprintf("%s + %sj", re, im)
		err = errors.Join(reErr, imErr)
	case c.Type == "float" && obj.Type().Underlying().(*types.Basic).Info()&types.IsFloat != 0:
		c.Literal, err = float(value)
	case mapping.Of(obj.Type()) == mapping.Duration:
		c.Type = "timedelta"
		c.Literal = constant.ToInt(value).ExactString()
	default:
		c.Type = "int"
		c.Literal = constant.ToInt(value).ExactString()
	}
	return c, err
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
	a.addFunction(get, a.declare(a.module, declaration{v, nil}, snake(v.Name())))
	name := []string{flow.SettingName(v)}
	get.Settings.Reads = name
	if get.Action == GetHeld || get.Instances[0].Results[0].Has(mapping.Objects) {
		get.Settings.Gives = name
	}
	if set != nil {
		set.Doc = "Assign to the Go variable " + v.Name() + "."
		set.Settings.Changes = name
		setter := "set_" + cmp.Or(a.chosenName(declaration{v, nil}), snake(v.Name()))
		a.addFunction(set, a.reserve(a.module.names, setter, v.Name()))
		a.reportCopy(set, set.Params[0], "the value that is assigned to the variable")
	}
	return nil
}
