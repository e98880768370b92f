package pyxla

import (
	"errors"
	"strings"
	"sync"

	"github.com/dlpackgo/dlpackgo/pkg/pycall"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/handles"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/wire"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/pyvalue"
)

// xlaObjects has the handles of the Go objects that calls from XLA name, by the texts that jax_op gives them. A text
// that several objects have maps to 0. Python keeps the objects alive.
var xlaObjects sync.Map

// nameForXLA files an object under a text.
func nameForXLA(c pycall.Conv) {
	_, o := pycall.PointerOf[any](c.ForArg(0), c.Arg(0), "a Go object")
	name := strings.Clone(pyvalue.Strings.Arg(c.Call, 1))
	earlier, taken := xlaObjects.LoadOrStore(name, o.Handle)
	if taken && earlier != o.Handle {
		xlaObjects.Store(name, handles.Handle(0))
	}
}

// objectFromXLA returns the object that a program means by "TOKEN NAME". The first of the two that is known decides.
func objectFromXLA(c pycall.Conv, reference string) wire.Value {
	for key := range strings.FieldsSeq(reference) {
		found, known := xlaObjects.Load(key)
		if known && found == handles.Handle(0) {
			c.Fail(errors.New("this saved program may mean any of several equal objects; " +
				"give each a name, as in jax_op(f, name=...)"))
		}
		if known {
			return wire.Value{Kind: wire.KindObject, Word: uint64(found.(handles.Handle))}
		}
	}
	c.Fail(errors.New("this process has made no jax_op of the object that the saved program means; " +
		"make one of an equal object, or give both the same name, as in jax_op(f, name=...)"))
	return wire.Value{}
}
