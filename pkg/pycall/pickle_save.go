package pycall

import (
	"reflect"
	"slices"
	"time"

	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/reflection"
)

type saver struct {
	Conv
	*graph
	queue []*node // the new ones, in the order of their numbers
}

// Save gives the state of the first argument, as a part of the graph that is the second.
func Save(call *Call) {
	c := call.forResult()
	s := saver{Conv: c, graph: graphs.Arg(call, 1)}
	_, o := pointerOf[any](c.forArg(0), c.arg(0), "a Go object")
	root := spanBehind(reflect.ValueOf(o.Value))
	moved := s.survey(c, root)

	state := c.frame.sequence(&c.frame.result, kindTuple, 4)
	state[1] = intValue(s.count)
	s.refer(root, &state[0])
	moves := c.frame.sequence(&state[3], kindList, len(moved))
	for i, n := range moved {
		pair := c.frame.sequence(&moves[i], kindTuple, 2)
		pair[0] = intValue(n.number)
		s.refer(n.Span, &pair[1])
	}
	var saved []value
	for i := 0; i < len(s.queue); i++ {
		saved = append(saved, value{})
		if n := s.queue[i]; n.m.IsValid() {
			s.saveEntries(n.m, &saved[i])
		} else {
			s.saveSpan(n.Span, &saved[i])
		}
	}
	copy(c.frame.sequence(&state[2], kindList, len(saved)), saved)
	for _, n := range s.queue {
		s.supersede(n)
	}
}

// numberOf returns that of a node. They go by first use, and not by address, so that equal structs have equal pickles.
func (s *saver) numberOf(n *node) value {
	if n.number < 0 {
		n.number = s.count
		s.count++
		s.queue = append(s.queue, n)
	}
	return intValue(n.number)
}

// refer gives a reference to some memory, and returns its node.
func (s *saver) refer(memory reflection.Span, out *value) *node {
	n, index, way := (*node)(nil), 0, []reflection.Inset(nil)
	if memory.Type.Size() == 0 {
		n = &node{Span: memory, number: -1} // the survey finds no memory for it
	} else {
		n = s.nodeAround(memory)
		index, way, _ = n.Locate(memory)
	}
	reference := s.frame.sequence(out, kindTuple, 5)
	reference[0], reference[1], reference[2] = s.numberOf(n), intValue(index), intValue(memory.Count)
	if way == nil {
		out.count = 3
		return n
	}
	if typeNamed(typeName(n.Type)) != n.Type {
		s.refuseToPickle(fieldName{of: n.Type}, "has no class, and something points into it")
	}
	s.frame.text(&reference[3], typeName(n.Type))
	t, steps := n.Type, s.frame.sequence(&reference[4], kindList, len(way))
	for i, step := range way {
		if step.IsField {
			s.frame.text(&steps[i], t.Field(step.Index).Name)
			t = t.Field(step.Index).Type
		} else {
			steps[i] = intValue(step.Index)
			t = t.Elem()
		}
	}
	return n
}

func (s *saver) save(v reflect.Value, out *value) {
	switch howSaved(v) {
	case asNumber:
		dt, _ := reflection.DTypeOf(v.Type())
		*out = numberValue(dt, v.Addr().UnsafePointer())
	case asText:
		s.frame.text(out, v.String())
	case asTime:
		s.giveTimeParts(v.Interface().(time.Time), out)
	case asTensor:
		s.saveTensor(s.savedTensor(v), out)
	case asMarshaled:
		data, err := marshalerOf(v).MarshalBinary()
		s.Check(err)
		s.frame.bytes(out, data)
	case asParts:
		s.saveParts(v, out)
	}
}

func (s *saver) saveParts(v reflect.Value, out *value) {
	switch t := v.Type(); t.Kind() {
	case reflect.Pointer:
		s.refer(spanBehind(v), out).isPointedTo = true
	case reflect.Slice:
		if v.Len() == 0 {
			s.frame.sequence(out, kindList, 0)
		} else {
			s.refer(spanBehind(v), out).isSliced = true
		}
	case reflect.Map:
		reference := s.frame.sequence(out, kindTuple, 3)
		reference[0], reference[1], reference[2] = s.numberOf(s.maps[v.Pointer()]), intValue(0), intValue(0)
	case reflect.Array:
		s.saveSpan(reflection.SpanOf(v.Slice(0, v.Len())), out)
	case reflect.Struct:
		items := s.frame.sequence(out, kindDict, t.NumField())
		for i := range t.NumField() {
			s.frame.text(&items[2*i], t.Field(i).Name)
			s.save(reflection.FieldOf(v, i), &items[2*i+1])
		}
	case reflect.Interface:
		pair := s.frame.sequence(out, kindTuple, 2)
		s.frame.text(&pair[0], typeName(v.Elem().Type()))
		s.save(reflection.VariableOf(v.Elem()), &pair[1])
	}
}

func (s *saver) saveSpan(memory reflection.Span, out *value) {
	if dt, numbers := reflection.DTypeOf(memory.Type); numbers {
		pair := s.frame.sequence(out, kindTuple, 2)
		s.frame.text(&pair[0], dt.String())
		s.frame.bytes(&pair[1], memory.Bytes())
		return
	}
	items := s.frame.sequence(out, kindList, memory.Count)
	for i := range items {
		s.save(memory.Variable(i), &items[i])
	}
}

func (s *saver) saveEntries(m reflect.Value, out *value) {
	type entry struct {
		key value
		x   reflect.Value
	}
	entries := make([]entry, 0, m.Len())
	for key, x := range m.Seq2() {
		entries = append(entries, entry{x: x})
		s.save(reflection.VariableOf(key), &entries[len(entries)-1].key)
	}
	slices.SortFunc(entries, func(a, b entry) int { return compareKeys(&a.key, &b.key) })
	items := s.frame.sequence(out, kindList, 2*len(entries))
	for i, e := range entries {
		items[2*i] = e.key
		s.save(reflection.VariableOf(e.x), &items[2*i+1])
	}
}
