package mapping

import (
	"go/types"

	"github.com/dlpackgo/dlpackgo/internal/gotypes"
)

// What holds other values.
var (
	List = add(Mapping{
		Match: is[*types.Slice], General: true, Inner: element, Memory: Items, Base: "list", InAny: Reflected,
		Codec:   "pyvalue.List[{{.Go}}]({{codec .Elem}})",
		Accepts: "_abc.Sequence[{{accepts .Elem}}] | {{if .Elem.IsTensor}}" + TensorIn + " | {{end}}None",
		Gives:   "_builtins.list[{{gives .Elem}}]",
	})
	FixedList = add(Mapping{
		Match: is[*types.Array], General: true, Inner: element, Memory: Items, Base: "list", InAny: Opaque,
		Codec:   "pyvalue.FixedList[{{.Go}}]({{codec .Elem}})",
		Accepts: "_abc.Sequence[{{accepts .Elem}}]", Gives: List.Gives,
	})

	Set = add(Mapping{
		Match: isSet, Memory: Items, Base: "set", InAny: Reflected,
		Inner:   func(t types.Type) ([]types.Type, error) { return gotypes.PartsOf(t)[:1], nil },
		Codec:   "pyvalue.Set[{{.Go}}]({{codec .Elem}})",
		Accepts: "_abc.Collection[{{accepts .Elem}}] | None", Gives: "_builtins.set[{{gives .Elem}}]",
	})
	Map = add(Mapping{
		Match: is[*types.Map], General: true, Memory: Items, Base: "dict", InAny: Reflected,
		Inner:   func(t types.Type) ([]types.Type, error) { return gotypes.PartsOf(t), nil },
		Codec:   "pyvalue.Map[{{.Go}}]({{codec .Key}}, {{codec .Elem}})",
		Accepts: "_abc.Mapping[{{key .Key}}, {{accepts .Elem}}] | None",
		Gives:   "_builtins.dict[{{key .Key}}, {{gives .Elem}}]",
	})

	// Optional is a pointer to a number, a bool, a string or a time, and Box one to anything else that has no class for
	// it.
	Optional = boxed(func(m Memory) bool { return m == Value }, Value)
	Box      = boxed(func(m Memory) bool { return m != Value }, Items)
)

func isSet(t types.Type) bool {
	return is[*types.Map](t) && types.Identical(gotypes.ElemOf(t), types.NewStruct(nil, nil))
}

func boxed(holds func(Memory) bool, memory Memory) *Mapping {
	return add(Mapping{
		Match: func(t types.Type) bool {
			to := gotypes.Pointee(t)
			hasClass := gotypes.IsStruct(to) && !gotypes.IsNamed(to, "time", "Time")
			return pointer(t) && !hasClass && !is[*types.Pointer](to) && holds(MemoryOf(to))
		},
		Inner: element, Memory: memory, InAny: Opaque,
		Codec:   "pyobject.Pointer({{codec .Elem}})",
		Accepts: "{{accepts .Elem}} | None", Gives: "{{gives .Elem}} | None",
	})
}

// IsLive reports whether t is a named container that has methods. Python has those as views of Go's own, wherever they
// come from. Bytes and errors are Python's own values.
func IsLive(t types.Type) bool {
	m := Of(t)
	if _, isNamed := types.Unalias(t).(*types.Named); !isNamed || m == nil || !m.IsContainer() || m.Base == "bytes" {
		return false
	}
	pointer := types.NewPointer(t)
	if types.AssignableTo(pointer, gotypes.ErrorType) {
		return false
	}
	for method := range types.NewMethodSet(pointer).Methods() {
		if method.Obj().Exported() {
			return true
		}
	}
	return false
}

// IsContainer reports whether its types are slices, arrays or maps.
func (m *Mapping) IsContainer() bool {
	return m.Base != "" && m.Memory&(Items|Elements|ElementsCopy) != 0
}
