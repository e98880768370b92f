package pycall

import (
	"errors"
	"strings"
	"sync"

	"github.com/dlpackgo/dlpackgo/pkg/pycall/facts"
)

// describeOperator answers with what _operators.py needs to know of a bound function, or with None for any other object.
func describeOperator(c Conv) {
	v, f := c.arg(0), c.frame
	if v.kind != kindCallable || v.word == 0 {
		return
	}
	fn := functions[v.word]
	op := fn.Operator
	if op == nil {
		op = new(facts.Operator)
	}
	texts := func(out *value, all []string) {
		for i, items := 0, f.sequence(out, kindTuple, len(all)); i < len(all); i++ {
			f.text(&items[i], all[i])
		}
		if all == nil {
			*out = value{}
		}
	}
	out := f.sequence(&f.result, kindTuple, 8)
	f.text(&out[0], fn.Key)
	f.text(&out[1], fn.Label)
	f.text(&out[2], op.Backward)
	out[3], out[4] = boolValue(fn.Elementwise), boolValue(op.New)
	texts(&out[5], op.Types)
	for i, params := 0, f.sequence(&out[6], kindTuple, len(fn.Params)); i < len(params); i++ {
		p, fields := &fn.Params[i], f.sequence(&params[i], kindTuple, 4)
		f.text(&fields[0], p.Name)
		fields[1], fields[2] = boolValue(p.Nilable), boolValue(p.Optional)
		texts(&fields[3], p.Shape)
	}
	for i, shapes := 0, f.sequence(&out[7], kindTuple, len(fn.Results)); i < len(shapes); i++ {
		texts(&shapes[i], fn.Results[i].Shape)
	}
}

// xlaObjects has the Go objects that calls from XLA name, by the texts that _jax_op.py gives them. One that several have is
// there as 0. Python keeps the objects alive.
var xlaObjects sync.Map

// nameForXLA files an object under a text.
func nameForXLA(c Conv) {
	_, o := pointerOf[any](c.forArg(0), c.arg(0), "a Go object")
	name := strings.Clone(text.Arg(c.Call, 1))
	if earlier, taken := xlaObjects.LoadOrStore(name, o.handle); taken && earlier != o.handle {
		xlaObjects.Store(name, handle(0))
	}
}

// objectFromXLA returns the object that a program means by "TOKEN NAME".
func (c Conv) objectFromXLA(reference string) value {
	for key := range strings.FieldsSeq(reference) {
		found, known := xlaObjects.Load(key)
		if known && found == handle(0) {
			c.fail(errors.New("this saved program may mean any of several equal objects; give each a name, as in jax_op(f, name=...)"))
		}
		if known {
			return value{kind: kindObject, word: uint64(found.(handle))}
		}
	}
	c.fail(errors.New("this process has made no jax_op of the object that the saved program means; " +
		"make one of an equal object, or give both the same name, as in jax_op(f, name=...)"))
	return value{}
}
