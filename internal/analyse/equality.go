package analyse

import (
	"go/types"
	"slices"

	"github.com/dlpackgo/dlpackgo/internal/flow"
	"github.com/dlpackgo/dlpackgo/internal/gotypes"
	"github.com/dlpackgo/dlpackgo/internal/mapping"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/facts"
)

// This file decides what == and hash are for each struct. Package pycompare carries that out, also for the structs
// inside one.

// noteKey remembers the type of the keys of a map or a set, for when all classes are known.
func (a *analyser) noteKey(t *Type) {
	var key *Type
	switch t.Mapping {
	case mapping.Map:
		key = t.Key
	case mapping.Set:
		key = t.Elem
	default:
		return
	}
	a.keys = append(a.keys, key.of)
}

// markKey marks the structs in such a type. Python must tell those apart as Go does, and needs their hashes.
func (a *analyser) markKey(t types.Type) {
	c, _ := a.classes.At(gotypes.Pointee(t)).(*Class)
	switch t.Underlying().(type) {
	case *types.Pointer:
		if c != nil && c.Kind == Struct {
			c.IsPointerKey = true
		}
	case *types.Struct, *types.Array:
		if c != nil {
			c.isValueKey = true
		}
		for _, part := range gotypes.PartsOf(t) {
			a.markKey(part)
		}
	}
}

// decideEquality gives each struct that does not compare by pointer the functions for == and hash.
func (a *analyser) decideEquality() {
	for _, key := range a.keys {
		a.markKey(key)
	}
	for _, c := range a.out.Classes {
		if c.Kind != Struct || c.IsPointerKey || c.IsError {
			continue
		}
		equal := c.equalMethod()
		if equal == nil && !c.isValueKey && !hasOnlyExportedFields(c.of) {
			continue
		}
		if equal != nil {
			c.Special["equal"] = equal
		} else {
			c.Special["equal"] = a.reader(c, "equal", "pycompare.Equal", types.Bool, "self", "other")
		}
		hasPointerMethods := types.NewMethodSet(types.NewPointer(c.of)).Len() > types.NewMethodSet(c.of).Len()
		if c.isValueKey || equal == nil && types.Comparable(c.of) && !hasPointerMethods {
			c.Special["hash"] = a.reader(c, "hash", "pycompare.Hash", types.Int64, "self")
		}
	}
}

// equalMethod returns the method Equal, if that takes another of the class and gives a bool.
func (c *Class) equalMethod() *Function {
	at := slices.IndexFunc(c.Methods, func(fn *Function) bool {
		in := fn.Instances[0]
		givesBool := len(in.Results) == 1 && in.Results[0].Mapping == mapping.Bool
		if in.Target != "Equal" || len(in.Params) != 2 || in.Variadic || !givesBool {
			return false
		}
		other := in.Params[1].of
		return types.Identical(gotypes.Pointee(other), c.of) || types.IsInterface(other) && fits(c.of, other)
	})
	if at < 0 {
		return nil
	}
	return c.Methods[at]
}

func hasOnlyExportedFields(t types.Type) bool {
	for v := range t.Underlying().(*types.Struct).Fields() {
		if !v.Exported() && v.Name() != "_" {
			return false
		}
	}
	return true
}

// reader returns a function that only reads some objects of a class.
func (a *analyser) reader(c *Class, purpose, target string, result types.BasicKind, params ...string) *Function {
	sig := &Signature{Results: []*Type{a.basic(types.Typ[result])}}
	fn := &Function{Action: Helper, Class: c, Instances: []*Instance{{Target: target, Signature: sig}}}
	fn.Key = c.Module.Key(c.Name + " " + purpose)
	fn.Label = c.Name + " " + purpose
	for i, name := range params {
		fn.Params = append(fn.Params, newParam(name, i))
		sig.Params = append(sig.Params, c.receiver())
	}
	reads := flow.Access{Mode: facts.Reads}
	fn.share([]types.Type{c.of, c.of}, flow.Sharing{Receiver: reads, Params: []flow.Access{reads}})
	return fn
}
