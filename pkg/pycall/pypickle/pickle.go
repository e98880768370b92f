package pypickle

import (
	"reflect"

	"github.com/dlpackgo/dlpackgo/pkg/pycall"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/facts"
)

// maxStateDepth keeps the state within what C reads back. Only structs in interfaces can reach it.
const maxStateDepth = 45

func init() {
	self, state := pycall.PlainParam("self"), pycall.PlainParam("state")
	value := pycall.Builtin(":unpickle value", "unpickling", restoreValue, pycall.PlainParam("type"), state)
	value.Returns = facts.Returns{} // as any function's result would be
	pycall.Register(
		pycall.Builtin(":graph", "pickling", giveGraph),
		pycall.Builtin(":unpickle", "unpickling", restore, self, state, pycall.PlainParam("graph")),
		pycall.Builtin(":unpickle version 1", "unpickling", restoreVersion1, self, state),
		value,
	)
}

// A graph is what the structs of one pickle share, while it is written or read.
type graph struct {
	// While it is written.
	count  int                 // of the nodes that have numbers
	byPage map[uintptr][]*node // each is under all the pages that it reaches into
	maps   map[uintptr]*node   // by the address of the map

	// While it is read.
	restored map[int]reflect.Value // a slice of each node's variables, or its map
	roots    map[int][]root        // by node
	given    int                   // how many roots there are
}

func newGraph() *graph {
	return &graph{
		byPage:   map[uintptr][]*node{},
		maps:     map[uintptr]*node{},
		restored: map[int]reflect.Value{},
		roots:    map[int][]root{},
	}
}

// giveGraph gives an empty graph, for one pickle.
func giveGraph(c pycall.Conv) { c.GiveHandle(newGraph(), false, facts.OpaqueClass, c.Next) }

var graphs = pycall.Receiver[*graph]("the graph of a pickle")
