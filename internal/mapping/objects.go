package mapping

import (
	"go/types"

	"github.com/dlpackgo/dlpackgo/internal/gotypes"
)

// Values that stay on their own side, and are known on the other by a handle.
var (
	Pointer   = class(isStructPointer, "Object", " | None")
	Struct    = class(gotypes.IsStruct, "Struct", "")
	Interface = class(hasMethods, "Object", " | None")
	// Unnamed stands for a type that code outside its package cannot write. The analysis picks it.
	Unnamed = add(Mapping{
		Match: func(types.Type) bool { return false }, Memory: Objects, HasClass: true, InAny: Opaque,
		Codec:   "pyobject.Unnamed({{quote .Class.Name}}, {{.Class.Number}})",
		Accepts: "_objects.GoObject | None", Gives: "{{class .}}",
	})

	Error = add(Mapping{
		Match: gotypes.IsError, Memory: Value, InAny: Opaque,
		Codec:   "pyobject.Error()",
		Accepts: "_builtins.BaseException | _builtins.type[runtime.GoError] | None",
		Gives:   "_builtins.BaseException | None",
	})
	Any = add(Mapping{
		Match: isEmptyInterface, General: true, Memory: Objects, InAny: Reflected,
		Codec: "pyobject.Any[{{.Go}}]()", Accepts: "_builtins.object", Gives: "_typing.Any",
	})
	Python = add(Mapping{
		Names: []string{"*github.com/dlpackgo/dlpackgo/pkg/capsule.Object"},
		Only:  Signature, Memory: Reference, InAny: Opaque,
		Codec: "pyvalue.PythonObject()", Accepts: "_builtins.object", Gives: "_typing.Any",
	})
)

func class(match func(types.Type) bool, constructor, orNone string) *Mapping {
	return add(Mapping{
		Match: match, General: true, Memory: Objects, HasClass: true, InAny: Reflected,
		Codec:   "pyobject." + constructor + "[{{.Go}}]({{quote .Class.Name}}, {{.Class.Number}})",
		Accepts: "{{class .}}" + orNone,
		Gives:   "{{givenClass .}}",
	})
}

func isStructPointer(t types.Type) bool { return pointer(t) && gotypes.IsStruct(gotypes.Pointee(t)) }

func isEmptyInterface(t types.Type) bool {
	iface, ok := t.Underlying().(*types.Interface)
	return ok && iface.Empty()
}

func hasMethods(t types.Type) bool { return types.IsInterface(t) && !isEmptyInterface(t) }
