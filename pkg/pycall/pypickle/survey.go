package pypickle

import (
	"cmp"
	"maps"
	"reflect"
	"slices"

	"github.com/dlpackgo/dlpackgo/pkg/internal/core"
	"github.com/dlpackgo/dlpackgo/pkg/pycall"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/reflection"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/strided"
)

// Before a struct is saved, a survey finds all the memory that it leads to. Spans that overlap become one node, so that
// a subslice or a pointer to an element still shares its memory when it is restored.

// A node is a span, or else a map.
type node struct {
	reflection.Span
	m      reflect.Value
	number int // -1 until something refers to it

	isPointedTo, isSliced bool // by anything in Go
	hasMoved              bool // into a node of a later struct
}

// spanBehind returns what a pointer or a slice that is not nil leads to.
func spanBehind(v reflect.Value) reflection.Span {
	if v.Kind() == reflect.Slice {
		return reflection.SpanOf(v)
	}
	return reflection.Span{First: v.UnsafePointer(), Type: v.Type().Elem(), Count: 1}
}

// nodeAround returns the node in which a span lies, or nil.
func (g *graph) nodeAround(s reflection.Span) *node {
	for _, n := range g.byPage[s.Low()/reflection.PageSize] {
		if _, _, found := n.Locate(s); found && !n.hasMoved {
			return n
		}
	}
	return nil
}

// A survey finds the memory that one struct leads to.
type survey struct {
	pycall.Conv
	*graph
	spans   []reflection.Span
	windows map[reflection.Span]strided.Window // by their variable, which several spans may have
	seen    map[reflection.Span]bool
	pending []pendingVisit // recursion could overflow on a long linked list
}

// A pendingVisit is a span or a map whose variables the survey has yet to visit.
type pendingVisit struct {
	reflection.Span
	m     reflect.Value
	where fieldName
}

// A fieldName says where a variable is, for a message.
type fieldName struct {
	of    reflect.Type
	field string
}

func (n fieldName) String() string {
	if n.field == "" {
		return n.of.String()
	}
	return n.of.String() + "." + n.field
}

func refuseToPickle(c pycall.Conv, where fieldName, why string) {
	c.Fail(core.Errorf(core.TypeError, "%v %s; create the object in the worker that uses it, "+
		"or give its type MarshalBinary and UnmarshalBinary", where, why))
}

// survey adds the nodes that a struct needs, and returns those that have moved into them.
func (g *graph) survey(c pycall.Conv, root reflection.Span) (moved []*node) {
	s := survey{Conv: c, graph: g, windows: map[reflection.Span]strided.Window{}, seen: map[reflection.Span]bool{}}
	s.reach(root, fieldName{of: root.Type})
	for len(s.pending) > 0 {
		next := s.pending[len(s.pending)-1]
		s.pending = s.pending[:len(s.pending)-1]
		s.visitNode(next)
	}
	for _, w := range strided.SharedWindows(s.spans, slices.Collect(maps.Values(s.windows))) {
		s.spans = append(s.spans, w.Span)
	}
	for _, merged := range s.merge() {
		n := &node{Span: merged, number: -1}
		for page := n.Low() / reflection.PageSize; page*reflection.PageSize < n.High(); page++ {
			moved = append(moved, s.absorb(merged, g.byPage[page])...)
			g.byPage[page] = append(g.byPage[page], n)
		}
	}
	return moved
}

// reach adds a span to the survey, unless it is empty or known.
func (s *survey) reach(memory reflection.Span, where fieldName) {
	if memory.Low() == memory.High() || s.seen[memory] || s.nodeAround(memory) != nil {
		return
	}
	s.seen[memory] = true
	s.spans = append(s.spans, memory)
	s.pending = append(s.pending, pendingVisit{Span: memory, where: where})
}

func (s *survey) visitNode(n pendingVisit) {
	if n.m.IsValid() {
		for key, x := range n.m.Seq2() {
			s.visit(reflection.VariableOf(key), n.where, 0)
			s.visit(reflection.VariableOf(x), n.where, 0)
		}
		return
	}
	for i := 0; i < n.Count && !reflection.IsScalarType(n.Type); i++ {
		s.visit(n.Variable(i), n.where, 0)
	}
}

// visit follows what a variable leads to, and refuses what cannot be saved.
func (s *survey) visit(v reflect.Value, where fieldName, depth int) {
	switch how := howSaved(v); {
	case depth > maxStateDepth:
		refuseToPickle(s.Conv, where, "is nested too deeply")
	case how == asParts:
		s.visitParts(v, where, depth+1)
	case how == asTensor:
		t := savedTensor(s.Conv, v)
		if !t.Device().IsHost() {
			refuseToPickle(s.Conv, where, "is on "+t.Device().String())
		}
		if w, ok := strided.WindowOf(t); ok && t.IsContiguous() {
			s.reach(w.Span, where)
		} else if ok && s.nodeAround(w.Span) == nil {
			s.windows[reflection.SpanAt(v)] = w
		}
	}
}

func (s *survey) visitParts(v reflect.Value, where fieldName, depth int) {
	switch t := v.Type(); t.Kind() {
	case reflect.Pointer, reflect.Slice:
		s.reach(spanBehind(v), where)
	case reflect.Map:
		if s.maps[v.Pointer()] == nil {
			s.maps[v.Pointer()] = &node{m: reflection.VariableOf(v), number: -1}
			s.pending = append(s.pending, pendingVisit{m: v, where: where})
		}
	case reflect.Array:
		for i := 0; i < v.Len() && !reflection.IsNumbers(t); i++ {
			s.visit(v.Index(i), where, depth)
		}
	case reflect.Struct:
		for i := range t.NumField() {
			f := t.Field(i)
			if !f.IsExported() && !f.Anonymous && f.Name != "_" {
				refuseToPickle(s.Conv, where, "has the unexported field "+f.Name)
			}
			s.visit(reflection.FieldOf(v, i), fieldName{t, f.Name}, depth)
		}
	case reflect.Interface:
		if held := v.Elem().Type(); typeNamed(typeName(held)) != held {
			refuseToPickle(s.Conv, where, "holds a "+held.String()+", which has no class")
		}
		s.visit(reflection.VariableOf(v.Elem()), where, depth)
	default:
		refuseToPickle(s.Conv, where, "is a "+t.Kind().String())
	}
}

// merge returns spans that do not overlap, and have all of the others in them.
func (s *survey) merge() (merged []reflection.Span) {
	slices.SortFunc(s.spans, func(a, b reflection.Span) int {
		return cmp.Or(cmp.Compare(a.Low(), b.Low()), cmp.Compare(b.High(), a.High()))
	})
	for _, next := range s.spans {
		if len(merged) == 0 || next.Low() >= merged[len(merged)-1].High() {
			merged = append(merged, next)
			continue
		}
		last := &merged[len(merged)-1]
		_, _, isInside := last.Locate(next)
		_, _, isAround := next.Locate(*last)
		switch {
		case isInside:
		case isAround:
			*last = next
		case reflection.IsAlike(last.Type, next.Type) && (next.Low()-last.Low())%last.Type.Size() == 0:
			last.Count = int((next.High() - last.Low()) / last.Type.Size())
		default:
			refuseToPickle(s.Conv, fieldName{of: next.Type},
				"shares its memory with a "+last.Type.String()+" in a way that a copy could not")
		}
	}
	return merged
}

// absorb returns those nodes of earlier structs that lie inside a new span, and that only Python's objects stand for.
// Slices that overlap those of an earlier struct come apart, as two NumPy arrays would.
func (s *survey) absorb(around reflection.Span, earlier []*node) (moved []*node) {
	for _, n := range earlier {
		if _, _, isInside := around.Locate(n.Span); !isInside || n.hasMoved {
			continue
		}
		if n.isPointedTo {
			s.Fail(core.Errorf(core.TypeError, "an earlier object points to a %v that lies inside this one, "+
				"and a copy of the two would part them; put this one first", n.Type))
		}
		if !n.isSliced {
			n.hasMoved = true
			moved = append(moved, n)
		}
	}
	return moved
}

// supersede forgets the earlier slices that a node overlaps. Otherwise the windows over one array would pile up in its
// pages.
func (g *graph) supersede(n *node) {
	if n.m.IsValid() {
		return
	}
	for page := n.Low() / reflection.PageSize; page*reflection.PageSize < n.High(); page++ {
		g.byPage[page] = slices.DeleteFunc(g.byPage[page], func(other *node) bool {
			overlaps := other.Low() < n.High() && n.Low() < other.High()
			return other != n && !other.isPointedTo && other.isSliced && overlaps
		})
	}
}
