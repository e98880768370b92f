package analyse

import (
	"errors"
	"fmt"
	"go/types"
	"slices"
)

const (
	dlpackPath  = "github.com/dlpackgo/dlpackgo/pkg/dlpack"
	capsulePath = "github.com/dlpackgo/dlpackgo/pkg/capsule"
	matPath     = "gonum.org/v1/gonum/mat"
)

// A place is where a type stands, which limits what it may be.
type place int

const (
	parameter place = iota
	result
	nested // in a container or a callback
)

// knownKinds has the types with conversions of their own, by [nameOf].
var knownKinds = map[string]Kind{
	dlpackPath + ".View": View, dlpackPath + ".MutView": MutView, "*" + dlpackPath + ".Tensor": Tensor,
	dlpackPath + ".Exporter": Exporter, "*" + capsulePath + ".Object": Python, "context.Context": Context,

	"*" + matPath + ".Dense": Gonum, "*" + matPath + ".VecDense": Gonum, "*" + matPath + ".SymDense": Gonum,
	matPath + ".Matrix": Gonum, matPath + ".Vector": Gonum, matPath + ".Symmetric": Gonum,

	"image.Image": Image, "image/draw.Image": Image, "*image.Gray": Image, "*image.NRGBA": Image, "*image.RGBA": Image,
}

// deepImages have classes, which also take and give tensors.
var deepImages = []string{"image.Gray16", "image.Alpha16", "image.NRGBA64", "image.RGBA64"}

// nameOf returns "path.Name" or "*path.Name" for a named type or a pointer to one, and that named type.
func nameOf(t types.Type) (string, *types.Named) {
	star := ""
	if pointer, ok := types.Unalias(t).(*types.Pointer); ok {
		star, t = "*", pointer.Elem()
	}
	named, ok := types.Unalias(t).(*types.Named)
	if !ok || named.Obj().Pkg() == nil {
		return "", named
	}
	return star + named.Obj().Pkg().Path() + "." + named.Obj().Name(), named
}

var errorType = types.Universe.Lookup("error").Type()

func isError(t types.Type) bool { return types.Identical(t, errorType) }

// numberName returns the Python type of a number or bool, or "".
func numberName(t types.Type) string {
	basic, ok := t.Underlying().(*types.Basic)
	if name, _ := nameOf(t); name == dlpackPath+".Float16" || name == dlpackPath+".BFloat16" {
		return "float"
	}
	switch {
	case !ok || basic.Kind() == types.Uintptr:
	case basic.Info()&types.IsBoolean != 0:
		return "bool"
	case basic.Info()&types.IsInteger != 0:
		return "int"
	case basic.Info()&types.IsFloat != 0:
		return "float"
	case basic.Info()&types.IsComplex != 0:
		return "complex"
	}
	return ""
}

// convert finds the conversion of a type, or says why it has none.
func (a *analyser) convert(t types.Type, at place) (*Type, error) {
	if slices.Contains(a.converting, t) {
		return nil, fmt.Errorf("%s contains itself", show(t))
	}
	a.converting = append(a.converting, t)
	defer func() { a.converting = a.converting[:len(a.converting)-1] }()

	spelling, err := a.speller.spell(t)
	if err != nil {
		return nil, err
	}
	out := &Type{Go: spelling}
	name, named := nameOf(t)
	kind, known := knownKinds[name]
	if !known {
		return out, a.convertByStructure(t, at, out)
	}
	out.Kind, out.Name = kind, named.Obj().Name()
	switch {
	case kind == View || kind == MutView:
		out.Elem, err = a.convert(named.TypeArgs().At(0), nested)
	case kind == Context && at != parameter, kind == Exporter && at != result, kind == Python && at == nested:
		err = fmt.Errorf("%s cannot stand there", show(t))
	}
	return out, err
}

func (a *analyser) convertByStructure(t types.Type, at place, out *Type) (err error) {
	switch u := t.Underlying().(type) {
	case *types.Basic:
		if out.Name = numberName(t); u.Info()&types.IsString != 0 {
			out.Kind = String
		} else if out.Name == "" {
			return unsupported(t)
		}
	case *types.Slice:
		if out.Elem, err = a.convert(u.Elem(), nested); err == nil {
			out.Kind = map[bool]Kind{true: Slice, false: List}[out.Elem.Kind == Number]
			if out.Elem.Kind == Slice {
				out.Kind = Rows
			}
		}
	case *types.Array:
		if numberName(u.Elem()) == "" {
			return unsupported(t)
		}
		out.Kind = Array
		out.Elem, err = a.convert(u.Elem(), nested)
	case *types.Map:
		out.Kind = Map
		if out.Key, err = a.convert(u.Key(), nested); err != nil {
			return err
		}
		if out.Key.Kind != Number && out.Key.Kind != String {
			return fmt.Errorf("the keys of %s are neither numbers nor strings", show(t))
		}
		out.Elem, err = a.convert(u.Elem(), nested)
	case *types.Pointer:
		if _, isStruct := u.Elem().Underlying().(*types.Struct); !isStruct || types.Unalias(t) != t.Underlying() {
			return unsupported(t)
		}
		out.Kind = Object
		out.Class, err = a.classOf(u.Elem())
	case *types.Struct:
		out.Kind = Struct
		out.Class, err = a.classOf(t)
	case *types.Interface:
		if isError(t) {
			return errors.New("an error can only be the last result")
		}
		if out.Kind = Any; !u.Empty() {
			out.Kind = Object
			out.Class, err = a.classOf(t)
		}
	case *types.Signature:
		return a.convertFunc(t, u, at, out)
	default:
		return unsupported(t)
	}
	return err
}

func (a *analyser) convertFunc(t types.Type, sig *types.Signature, at place, out *Type) (err error) {
	if yield := yieldOf(sig); yield != nil && at == result {
		last := yield.At(yield.Len() - 1).Type()
		switch {
		case yield.Len() == 1:
			out.Kind = Seq
		case isError(last):
			out.Kind, last = SeqOrError, yield.At(0).Type()
		default:
			out.Kind = SeqOfPairs
			if out.Key, err = a.convert(yield.At(0).Type(), nested); err != nil {
				return err
			}
		}
		out.Elem, err = a.convert(last, nested)
		return err
	}
	if at != parameter || sig.Variadic() || yieldOf(sig) != nil {
		return unsupported(t)
	}
	out.Kind = Func
	out.Signature, err = a.convertSignature(sig, nested, nested)
	return err
}

// yieldOf returns what a sequence yields, or nil if sig is not that of an iter.Seq or iter.Seq2.
func yieldOf(sig *types.Signature) *types.Tuple {
	if sig.Params().Len() != 1 || sig.Results().Len() != 0 {
		return nil
	}
	yield, ok := sig.Params().At(0).Type().(*types.Signature)
	if !ok || yield.Variadic() || yield.Params().Len() < 1 || yield.Params().Len() > 2 || yield.Results().Len() != 1 ||
		!types.Identical(yield.Results().At(0).Type(), types.Typ[types.Bool]) {
		return nil
	}
	return yield.Params()
}

func (a *analyser) convertSignature(sig *types.Signature, params, results place) (*Signature, error) {
	out := &Signature{Variadic: sig.Variadic()}
	for i := range sig.Params().Len() {
		v, at := sig.Params().At(i), params
		if name, _ := nameOf(v.Type()); knownKinds[name] == Context {
			at = parameter // hidden from a callable too
		}
		t, err := a.convert(v.Type(), at)
		if err != nil {
			return nil, fmt.Errorf("parameter %s: %w", parameterName(v, i), err)
		}
		out.Params = append(out.Params, t)
	}
	for i := range sig.Results().Len() {
		v := sig.Results().At(i)
		if i == sig.Results().Len()-1 && isError(v.Type()) {
			out.Fails = true
			break
		}
		t, err := a.convert(v.Type(), results)
		if err != nil {
			return nil, fmt.Errorf("result: %w", err)
		}
		out.Results = append(out.Results, t)
	}
	return out, nil
}
