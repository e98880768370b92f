package flow

import (
	"go/types"
	"slices"

	"github.com/dlpackgo/dlpackgo/internal/flow/heap"
	"github.com/dlpackgo/dlpackgo/internal/mapping"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/facts"
)

// A Python object that implements an interface is released when the call ends, unless Go may use it later. That is
// found in an analysis of its own, so that it uses up none of the budget for the other arguments.

// proxyType stands for the type of such an object. It is a type parameter, so it may pass any type assertion.
var proxyType = types.NewTypeParam(
	types.NewTypeName(0, nil, "Python", nil), types.NewInterfaceType(nil, nil).Complete())

func isImplementable(t types.Type) bool { return mapping.Of(leafOf(t)) == mapping.Interface }

func (b *argumentBuilder) proxy() heap.Value {
	methods := b.object(heap.Object{Kind: heap.Callable}, nil)
	return b.object(heap.Object{Kind: heap.Box, Typ: proxyType}, methods).Union(heap.Unknown)
}

func (e *entry) addProxyNotKept(s *Summary) {
	for i, p := range e.verdicts() {
		isByReference := func(r heap.Ref) bool { return e.Objects[r.Obj].Exposure == facts.ByReference }
		mayOutliveCall := p.Kept != "" || p.UsedByGoroutines || p.Results != nil ||
			slices.ContainsFunc(e.params[i].elements, isByReference)
		s.Params[i].ProxyNotKept = isImplementable(e.sig.Params().At(i).Type()) && !mayOutliveCall
	}
}
