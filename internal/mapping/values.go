package mapping

import (
	"go/types"

	"github.com/dlpackgo/dlpackgo/internal/gotypes"
)

// TextIn annotates a parameter that is a string. It is one word, as a generic's stub needs, until the stub is finished.
const TextIn = "_ext._Text"

// Python's own values.
var (
	Bool    = number("bool", "_builtins.bool")
	Int     = number("int", "_typing.SupportsIndex")
	Float   = number("float", "_typing.SupportsFloat")
	Complex = number("complex", "_builtins.complex | _typing.SupportsComplex | _typing.SupportsFloat")

	String = add(Mapping{
		Match: gotypes.IsString, General: true, Memory: Value, Base: "str", InAny: Reflected,
		Codec:   "pyvalue.String[{{.Go}}]()",
		Accepts: TextIn,
		Gives:   "_builtins.str",
	})
	Uintptr = add(Mapping{
		Match:  func(t types.Type) bool { return types.Identical(t.Underlying(), types.Typ[types.Uintptr]) },
		Memory: Value, Base: "int", InAny: Opaque,
		Codec: "pyvalue.Uintptr[{{.Go}}]()", Accepts: Int.Accepts, Gives: Int.Gives,
	})
)

// The standard library's values of which Python has its own.
var (
	Time = add(Mapping{
		Names: []string{"time.Time"}, Memory: Value, InAny: Reflected,
		Codec:   "pypickle.Storable(pyvalue.Time())",
		Accepts: "_datetime.datetime | _ext._NumPyTime",
		Gives:   "_datetime.datetime",
	})
	Duration = add(Mapping{
		Names: []string{"time.Duration"}, Memory: Value, InAny: Reflected,
		Codec:   "pyvalue.Duration()",
		Accepts: "_datetime.timedelta | _ext._NumPyTime | _typing.Literal[0]",
		Gives:   "_datetime.timedelta",
	})
	BigInt = add(Mapping{
		Names: []string{"math/big.Int"}, Memory: Value, InAny: Offered,
		Codec: "pybig.Int()", Accepts: Int.Accepts, Gives: Int.Gives,
	})
	BigIntPointer = add(Mapping{
		Names: []string{"*math/big.Int"}, Memory: Value, InAny: Offered,
		Codec: "pybig.IntPointer()", Accepts: Int.Accepts + " | None", Gives: Int.Gives,
	})
)

func number(name, accepts string) *Mapping {
	return add(Mapping{
		Match:   func(t types.Type) bool { return NumberName(t) == name },
		General: true, Memory: Value, Base: name, InAny: Reflected,
		Codec:   "pyvalue.Number[{{.Go}}]()",
		Accepts: accepts,
		Gives:   "_builtins." + name,
	})
}

// NumberName returns the Python type of a number or a bool, or "".
func NumberName(t types.Type) string {
	switch basic, ok := t.Underlying().(*types.Basic); {
	case !ok || basic.Kind() == types.Uintptr || isDuration(t):
	case basic.Info()&types.IsFloat != 0 || gotypes.IsNamed(t, DLPack, "Float16", "BFloat16"):
		return "float"
	case basic.Info()&types.IsBoolean != 0:
		return "bool"
	case basic.Info()&types.IsInteger != 0:
		return "int"
	case basic.Info()&types.IsComplex != 0:
		return "complex"
	}
	return ""
}

func isDuration(t types.Type) bool { return gotypes.IsNamed(t, "time", "Duration") }
