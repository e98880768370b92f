package analyse

import (
	"slices"

	"github.com/dlpackgo/dlpackgo/internal/mapping"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/facts"
)

// This file picks the methods that stand behind Python's protocols, such as len() and with.

// addProtocol notes what a method without parameters does for Python, if anything.
func (c *Class) addProtocol(fn *Function) {
	in := fn.Instances[0]
	gives := func(kinds ...*mapping.Mapping) bool {
		return len(in.Results) == 1 && slices.Contains(kinds, in.Results[0].Mapping)
	}
	switch name := in.Target; {
	case len(fn.Params) > 1:
	case name == "Close":
		c.Special["close"] = fn
		// Python's own str() serves a plain value, except that it makes no text of bytes.
	case name == "String" && gives(mapping.String) && (!c.IsPlain() || c.Plain.Base == "bytes"):
		c.Special["str"] = fn
	case c.IsPlain() || c.IsError: // its base class has the other protocols
	case name == "DLPack" && gives(mapping.Tensor):
		c.Special["export"] = fn
		fn.Returns = facts.Returns{Form: facts.TensorForm}
	case name == "Len" && gives(mapping.Int):
		c.Special["len"] = fn
	case name == "All" && gives(mapping.Seq, mapping.SeqOrError, mapping.SeqOfPairs):
		c.Special["iter"] = fn
	}
}

// These are Python's names, so that dlpackgo:name can make any method the one that indexes. The first is the best.
var indexingMethods = []string{"at", "get", "item", "get_item", "index", "nth"}

// A parameter with one of these names is no position, as in a cache of numbered things.
var keyNames = []string{"id", "k", "key"}

// addIndexing finds the method behind obj[i], for a class that has a length.
func (c *Class) addIndexing() {
	if c.Special["len"] == nil {
		return
	}
	for _, name := range indexingMethods {
		indexes := func(fn *Function) bool { return fn.Name == name && fn.takesPosition() }
		if at := slices.IndexFunc(c.Methods, indexes); at >= 0 {
			c.Special["item"] = c.Methods[at]
			return
		}
	}
}

// takesPosition reports whether a method takes one plain integer, and gives something for it.
func (fn *Function) takesPosition() bool {
	if len(fn.Params) != 2 || len(fn.Instances[0].Results) == 0 {
		return false
	}
	t := fn.typeOf(fn.Params[1])
	return t.Mapping == mapping.Int && t.Class == nil && !slices.Contains(keyNames, fn.Params[1].Name)
}
