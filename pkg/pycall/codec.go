package pycall

import (
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/handles"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/reflection"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/wire"
)

// A Codec converts one Go type. Either direction is nil where the type does not have it.
type Codec[T any] struct {
	FromPython func(c Conv, v *wire.Value) T
	ToPython   func(c Conv, x T, out *wire.Value)

	// Python changes a struct or an array in place, where Go has a value. These are for those in a list or a dict.
	Share func(c Conv, s []T, out []wire.Value) // gives the elements themselves
	Store func(c Conv, x T, v *wire.Value) bool // puts x into the object that v came from, if that can take it

	// Hold gives a variable that Go goes on holding. It is nil if any copy will do.
	Hold func(c Conv, at handles.Location, out *wire.Value)

	// IsString reports that the type is a string, and that converting it takes nothing but its text.
	IsString bool

	// ForKeys converts the keys of a map in place of this codec. It is nil if this one does that too.
	ForKeys *Codec[T]

	// These describe a container.
	Contents *Contents
	IsArray  func(Conv) bool // whether it gives one array in this call; nil if it never does
	Rank     int             // the rank of a tensor that it takes in place of nested lists, or 0
	IsTensor bool            // a class that is derived from what it gives is a Tensor
	IsLive   bool            // its type has methods, so it is a view wherever it comes from
}

// Arg returns argument i.
func (k *Codec[T]) Arg(c *Call, i int) T { return k.FromPython(c.ForArg(i), c.Arg(i)) }

// Return adds a result.
func (k *Codec[T]) Return(c *Call, x T) {
	if c.deferred != nil {
		c.runPhase(ReturnedPhase)
	}
	out := c.nextResult()
	if !c.Fn.Returns.Optional || !reflection.IsNilContainer(x) {
		k.ToPython(c.ForResult(), x, out)
	}
}

// Pass adds an argument of a callable.
func (k *Codec[T]) Pass(c Conv, x T) { k.ToPython(c, x, c.nextResult()) }
