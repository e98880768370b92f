package flow

import (
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"
)

// Sharing says what a function does to memory that other threads may be using.
type Sharing struct {
	Receiver  Access
	Params    []Access
	Variables map[*types.Var]Access // of the root package's module

	Common    []types.Type // of the new memory that several results lead to
	Brief     bool         // all that it does is load or store one word
	Parallel  bool         // it starts goroutines
	Delegates bool         // it may wait for a goroutine that it did not start
}

// An Access is what a function does with a package variable, or with the objects in a parameter.
type Access struct {
	Mode    AccessMode
	Changes []types.Type // of the fields that it writes, or writes through
	Shares  []types.Type // of what it stores in another, or returns
}

// An AccessMode is a set of the following. They are those of package pycall, in its order.
type AccessMode uint8

// The modes. A function that synchronises on an object neither Reads nor Writes it.
const (
	Reads    AccessMode = 1 << iota
	Writes              // without a lock of its own
	MayWait             // for another thread, if the object's type has the means
	Stored              // it is stored in another that is Stored, or the other way round
	Returned            // a result may share memory with it
)

// Accessors returns the sharing of the getter and the setter of a field or a variable of type t.
// Their Receiver is the struct, or the variable.
func (p *Program) Accessors(t types.Type) (get, set Sharing) {
	p.mu.Lock()
	defer p.mu.Unlock()
	get = Sharing{Receiver: Access{Mode: Reads}, Brief: isWord(t)}
	set = Sharing{Receiver: Access{Mode: Writes, Changes: []types.Type{t}}, Params: []Access{{Mode: Reads}}, Brief: isWord(t)}
	if !p.crossesByValue(t) || isStruct(t) {
		_, leaf := p.leafClass(t)
		get.Receiver = Access{Mode: Reads | Returned, Shares: []types.Type{t, leaf}}
		if hasReferences(t) {
			set.Receiver.Mode |= Stored
			set.Params[0] = Access{Mode: Reads | Stored, Shares: []types.Type{leaf}}
		}
	}
	return get, set
}

// cautiousSharing is the answer for a function that could not be analysed.
func (p *Program) cautiousSharing(recv types.Type, sig *types.Signature) Sharing {
	worst := func(t types.Type) Access {
		return Access{Reads | Writes | MayWait | Stored | Returned, []types.Type{t}, []types.Type{t}}
	}
	s := Sharing{Parallel: true, Delegates: true}
	if recv != nil {
		s.Receiver = worst(recv)
	}
	for v := range sig.Params().Variables() {
		s.Params = append(s.Params, worst(v.Type()))
	}
	return s
}

// firstPart numbers, downwards, what the fields of Python's objects lead to. Each acts as a package variable does.
const firstPart objID = -1 << 20

// A sharer is the frame that stands for Python in the sharing analysis.
type sharer struct {
	entry
	objects   []*root // the receiver, if there is one, and the parameters
	variables map[*types.Var]*root
	elsewhere *root // all other shared memory
	places    map[objID]place
}

// A place is a field of a root, or the whole of it.
type place struct {
	*root
	part path
}

func (a *analysis) share(recv types.Type, c call) Sharing {
	s := &sharer{
		entry:     entry{frame: &frame{analysis: a}, sig: c.sig, yields: map[int]argument{}},
		variables: map[*types.Var]*root{}, elsewhere: newRoot(nil), places: map[objID]place{},
	}
	if c.method != nil {
		c.target = s.pass(recv)
	} else if recv != nil {
		c.args = []value{s.pass(recv)}
	}
	for v := range c.sig.Params().Variables() {
		c.args = append(c.args, s.pass(v.Type()))
	}
	s.settle(func() {
		s.grow(&s.result, s.dispatch(c))
		for i := range c.sig.Results().Len() {
			s.iterate(i)
		}
	})
	for _, note := range s.notes {
		at := s.locate(note)
		at.verbs[note.at] = append(at.verbs[note.at], at.part)
	}

	all := Sharing{
		Common: s.relateResults(), Brief: touchesOneWord(c.static), Parallel: s.elsewhere.has(spawns),
		Delegates: s.anyRoot(func(r *root) bool { return r.blocks() || r.has(guards, mayLock, mayWait) }),
		Variables: map[*types.Var]Access{},
	}
	s.relateStores()
	for _, r := range s.objects {
		all.Params = append(all.Params, r.access(r.objectMode(s.elsewhere.has(waits, joins, mayWait))))
	}
	if recv != nil {
		all.Receiver, all.Params = all.Params[0], all.Params[1:]
	}
	// Whatever a call waits for may need any variable, and a mutex that is a variable may guard any.
	free := s.anyRoot(func(r *root) bool { return r.blocks() || r.isVariable && r.hasOwnLock() })
	for v, r := range s.variables {
		if s.satisfies(v.Type(), errorType) {
			r.related, r.shares = 0, nil // nothing is changed through a sentinel
		}
		all.Variables[v] = r.access(r.variableMode(free))
	}
	return all
}

func (s *sharer) roots() []*root {
	all := append(slices.Clone(s.objects), s.elsewhere)
	for _, r := range s.variables {
		all = append(all, r)
	}
	return all
}

func (s *sharer) anyRoot(holds func(*root) bool) bool { return slices.ContainsFunc(s.roots(), holds) }

// pass adds a root, and returns what Python passes for it.
func (s *sharer) pass(t types.Type) value {
	r := newRoot(t)
	s.objects = append(s.objects, r)
	part := func(p path) value {
		id := firstPart - objID(len(s.places))
		s.places[id] = place{r, p}
		return pointerTo(id).under(p)
	}
	pointer, isPointer := t.Underlying().(*types.Pointer)
	switch {
	case s.classOf(t) == function || s.crossesByValue(t) && !isStruct(t):
		return s.newArgument(r, t).value
	case isPointer && isStruct(pointer.Elem()):
		r.fields = pointer.Elem().Underlying().(*types.Struct)
	case isStruct(t):
		r.fields = t.Underlying().(*types.Struct)
	default:
		return part(0)
	}
	var contents value
	for i := range r.fields.NumFields() {
		if hasReferences(r.fields.Field(i).Type()) {
			contents = contents.union(part(field(i)))
		}
	}
	if !isPointer {
		return contents
	}
	object := s.alloc(object{kind: lasting, origin: origin{site: r}}, contents)
	s.places[object[0].obj] = place{root: r}
	return object
}

// locate returns the place that a ref points into.
func (s *sharer) locate(r ref) place {
	if at, known := s.places[r.obj]; known {
		at.part |= r.off
		return at
	}
	if r.obj >= outside {
		return place{root: s.elsewhere}
	}
	v, declared := s.Program.globals[outside-1-r.obj].Object().(*types.Var)
	if !declared {
		return place{root: s.elsewhere}
	}
	if s.variables[v] == nil {
		s.variables[v] = newRoot(v.Type())
		s.variables[v].isVariable = true
	}
	return place{root: s.variables[v]}
}

// relateStores marks the roots that are stored in each other.
func (s *sharer) relateStores() {
	holders := slices.DeleteFunc(s.roots(), func(r *root) bool { return !r.has(holds) })
	for _, r := range s.roots() {
		if !r.has(lends) || len(holders) == 1 && holders[0] == r {
			continue
		}
		r.shares = append(r.shares, r.typesOf(lends)...)
		for _, related := range append(holders, r) {
			related.related |= Stored
		}
	}
}

// relateResults marks the roots that the results share memory with, and returns the types of what they share
// only with each other.
func (s *sharer) relateResults() (common []types.Type) {
	var earlier value
	for i := range s.sig.Results().Len() {
		t := s.sig.Results().At(i).Type()
		_, leaf := s.leafClass(t)
		if s.crossesByValue(t) || isError(t) || isIterator(t) || !hasReferences(leaf) {
			continue
		}
		for _, r := range s.rootsOf(s.resultAt(i)) {
			at := s.locate(r)
			at.related, at.shares = at.related|Returned, append(at.shares, at.typeOf(at.part))
			if leaf != t || slices.ContainsFunc(s.resultAt(i), s.lasts) {
				at.shares = append(at.shares, leaf) // the result is that memory, and not something new around it
			}
		}
		made := s.reach(s.resultAt(i)).filter(func(r ref) bool { return s.is(r, cell) })
		isKept := slices.ContainsFunc(made, func(r ref) bool { return s.frame.objects[r.obj].kept != nil })
		for _, r := range s.roots() {
			if isKept && r.has(adopts) {
				r.related, r.shares = r.related|Returned, append(append(r.shares, leaf), r.typesOf(adopts)...)
			}
		}
		for _, r := range made.filter(earlier.has) {
			if site, ok := s.frame.objects[r.obj].origin.site.(ssa.Value); ok {
				common = append(common, site.Type())
			}
		}
		earlier = earlier.union(made)
	}
	return common
}
