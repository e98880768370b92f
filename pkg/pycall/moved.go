package pycall

import "github.com/dlpackgo/dlpackgo/pkg/internal/core"

// A function may point a matrix or an image at other memory, or reorder the rows of a slice of slices. The
// values then go back to the caller's array. That overwrites memory which another argument, a result or Go
// itself may now refer to, so every such argument is read before any is stored.

// watch notes an argument that may move. moved returns its elements in row-major order, in new memory,
// or nil if they are where they were.
func (c *Call) watch(a array, moved func() []byte) {
	r, p := c.extra(), c.param
	r.watches = append(r.watches, func() {
		c.param = p
		if values := moved(); values != nil {
			if r.moved == nil {
				r.moved = map[*core.Record][]byte{}
			}
			core.CountCopy()
			r.moved[a.record] = values
		}
	})
	c.afterwards(func() {
		if values := r.moved[a.record]; values != nil {
			before, err := a.block().clone()
			c.must(err)
			c.storeBack(a, a.block(), values, before.packedBytes())
		}
	})
}

// settle reads the watched arguments, once the function is over.
func (c *Call) settle() {
	for r := c.rare; len(r.watches) > 0; {
		read := r.watches[0]
		r.watches = r.watches[1:]
		read()
	}
}

// hasMoved reports whether an argument's memory is about to be overwritten with its new values.
func (c *Call) hasMoved(argument *core.Record) bool {
	return c.rare != nil && c.rare.moved[argument] != nil
}
