package analyse

import (
	"go/types"
	"slices"

	"github.com/dlpackgo/dlpackgo/internal/mapping"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/facts"
)

// Whatever has the method of an io.Reader or an io.Writer is a binary file in Python. _streams.py makes the methods of
// one from the functions that this file picks out.

// fileSignatures has the purpose of each of io's methods, and its parameters and results.
var fileSignatures = map[string]struct{ purpose, signature string }{
	"Read":  {"read", "[]uint8 > int error"},
	"Write": {"write", "[]uint8 > int error"},
	"Seek":  {"seek", "int64 int > int64 error"},
}

// filePurposes are those of a file's Special functions, which are none of its Methods.
var filePurposes = []string{"read", "readinto", "write", "seek", "close"}

// IsFile reports whether its instances are binary files.
func (c *Class) IsFile() bool { return c.Special["read"] != nil || c.Special["write"] != nil }

// FileFunctions returns those of which a file's methods are made, by their purposes.
func (c *Class) FileFunctions() map[string]*Function {
	functions := map[string]*Function{}
	for _, purpose := range filePurposes {
		if fn := c.Special[purpose]; fn != nil {
			functions[purpose] = fn
		}
	}
	return functions
}

// makeFile moves io's methods out of the way of Python's of the same names.
func (a *analyser) makeFile(c *Class) {
	found := map[string]*Function{}
	for _, fn := range c.Methods {
		want := fileSignatures[fn.Instances[0].Target]
		if want.purpose == fn.Name && outline(fn.evidence.obj.Signature()) == want.signature {
			found[want.purpose] = fn
		}
	}
	if !c.HasHandles() || c.IsError || found["read"] == nil && found["write"] == nil {
		return
	}
	if closer := c.Special["close"]; closer != nil && closer.Name == "close" {
		found["close"] = closer
	}
	for purpose, fn := range found {
		c.Special[purpose] = fn
		c.Methods = slices.DeleteFunc(c.Methods, func(method *Function) bool { return method == fn })
	}
	if read := found["read"]; read != nil {
		size := a.basic(types.Typ[types.Int])
		how := a.basic(types.Typ[types.Uint8])
		data := read.Instances[0].Params[1]
		c.Special["readinto"] = readHelper(read, "readinto", "pyreader.ReadInto", read.Params[1], data, how, size)
		c.Special["read"] = readHelper(read, "read", "pyreader.ReadUpTo", newParam("size", 1), size, how,
			a.basic(types.NewSlice(types.Universe.Lookup("byte").Type())))
	}
}

// basic converts a type that has no name of a user's.
func (a *analyser) basic(t types.Type) *Type {
	converted, _ := a.convert(t, mapping.Nested)
	return converted
}

// readHelper returns a function that calls Read as often as it takes, and so does to its object whatever that does.
func readHelper(read *Function, name, target string, first *Param, firstType, how, result *Type) *Function {
	fn := new(*read)
	fn.Action = Helper
	fn.Name = name
	fn.Key = read.Key + " " + name
	fn.Label = read.Class.Name + "." + name + "()"
	fn.Returns = facts.Returns{}
	fn.Results = nil
	fn.Operator = nil
	fn.SingleWordAccess = false
	fn.Params = []*Param{read.Params[0], first, newParam("how", 2)}
	params := []*Type{read.Instances[0].Params[0], firstType, how}
	sig := &Signature{Params: params, Results: []*Type{result}, Fails: true}
	fn.Instances = []*Instance{{Target: target, Signature: sig}}
	return fn
}

// outline writes the types of a signature, without the names of its parameters or the spelling of its bytes.
func outline(sig *types.Signature) (text string) {
	show := func(t types.Type) string {
		if types.Identical(t, types.NewSlice(types.Typ[types.Uint8])) {
			return "[]uint8"
		}
		return types.Unalias(t).String()
	}
	for v := range sig.Params().Variables() {
		text += show(v.Type()) + " "
	}
	text += ">"
	for v := range sig.Results().Variables() {
		text += " " + show(v.Type())
	}
	return text
}
