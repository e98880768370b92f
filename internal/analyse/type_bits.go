package analyse

import (
	"go/types"
	"slices"

	"golang.org/x/tools/go/types/typeutil"

	"github.com/dlpackgo/dlpackgo/internal/gotypes"
)

// typeBits numbers the types that objects share. Past 64 they share bits, which costs only parallelism.
type typeBits struct {
	types                        []types.Type
	numbers                      typeutil.Map
	closures, leading, reachable typeutil.Map // results that are already worked out, by type
}

func (b *typeBits) add(list []types.Type) (set uint64) {
	for _, t := range list {
		t = gotypes.Pointee(t)
		if b.numbers.At(t) == nil {
			b.numbers.Set(t, len(b.types))
			b.types = append(b.types, t)
		}
		set |= 1 << (b.numbers.At(t).(int) % 64)
	}
	return set
}

// reachableFrom returns the shared types that a value of type t can be or lead to.
func (b *typeBits) reachableFrom(t types.Type) uint64 {
	return b.where(&b.reachable, t, func(shared types.Type) bool { return b.leadsTo(t, shared) })
}

// reachableFromFields returns the shared types that the fields of an object of type t can lead to.
func (b *typeBits) reachableFromFields(t types.Type) (set uint64) {
	s, isStruct := gotypes.Pointee(element(t)).Underlying().(*types.Struct)
	if !isStruct {
		return 1<<min(len(b.types), 64) - 1
	}
	for field := range s.Fields() {
		set |= b.reachableFrom(field.Type())
	}
	return set
}

// leadingTo returns the shared types that can be or lead to an object of type t.
func (b *typeBits) leadingTo(t types.Type) uint64 {
	return b.where(&b.leading, t, func(shared types.Type) bool { return b.leadsTo(shared, element(t)) })
}

func (b *typeBits) where(known *typeutil.Map, t types.Type, holds func(shared types.Type) bool) uint64 {
	set, ok := known.At(t).(uint64)
	if !ok {
		for i, shared := range b.types {
			if set&(1<<(i%64)) == 0 && holds(shared) {
				set |= 1 << (i % 64)
			}
		}
		known.Set(t, set)
	}
	return set
}

// leadsTo reports whether a value of one type may be, hold or point to one of another.
func (b *typeBits) leadsTo(from, to types.Type) bool {
	c, ok := b.closures.At(from).(*closure)
	if !ok {
		c = new(closure)
		c.add(from)
		b.closures.Set(from, c)
	}
	return c.types.At(gotypes.Pointee(to)) != nil ||
		slices.ContainsFunc(c.interfaces, func(iface types.Type) bool { return fits(to, iface) }) ||
		types.IsInterface(to) && slices.ContainsFunc(c.named, func(t types.Type) bool { return fits(t, to) })
}

func fits(t, iface types.Type) bool {
	return types.AssignableTo(t, iface) || types.AssignableTo(types.NewPointer(t), iface)
}

// A closure has the types that a value can lead to.
type closure struct {
	types             typeutil.Map
	named, interfaces []types.Type
}

func (c *closure) add(t types.Type) {
	t = gotypes.Pointee(t)
	if c.types.Set(t, true) != nil {
		return
	}
	if _, isNamed := types.Unalias(t).(*types.Named); isNamed {
		c.named = append(c.named, t)
	}
	if types.IsInterface(t) {
		c.interfaces = append(c.interfaces, t)
	}
	for _, part := range gotypes.PartsOf(t) {
		c.add(part)
	}
}

// element returns what nested lists and maps finally hold.
func element(t types.Type) types.Type {
	for seen := map[types.Type]bool{}; !seen[t]; {
		seen[t] = true
		switch u := t.Underlying().(type) {
		case *types.Slice:
			t = u.Elem()
		case *types.Map:
			t = u.Elem()
		}
	}
	return t
}
