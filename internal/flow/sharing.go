package flow

import (
	"go/types"
	"maps"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/dlpackgo/dlpackgo/internal/flow/code"
	"github.com/dlpackgo/dlpackgo/internal/flow/heap"
	"github.com/dlpackgo/dlpackgo/internal/gotypes"
	"github.com/dlpackgo/dlpackgo/internal/mapping"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/facts"
)

// Sharing says what a function does to memory that other threads may be using.
type Sharing struct {
	Receiver  Access
	Params    []Access
	Variables map[*types.Var]Access // of the roots' modules
	Settings  facts.Settings        // of those, as pkg.Name; mutexes and pools never count as changed

	ResultsShare     []types.Type // of the new memory that several results lead to
	SingleWordAccess bool         // all that it does is load or store one word

	// The receiver's fields with maps that it uses, by index, if it is sure to take no lock and to wait for nothing.
	Unlocked []int
}

// An Access is what a function does with a package variable, or with the objects in a parameter.
type Access struct {
	Mode    facts.AccessMode
	Changes []types.Type // of the fields that it writes, or writes through
	Shares  []types.Type // of what it stores in another, or returns
}

// Accessors returns the sharing of the getter and the setter of a field or a variable of type t.
// Their Receiver is the struct, or the variable.
func (p *Program) Accessors(t types.Type) (get, set Sharing) {
	get = Sharing{Receiver: Access{Mode: facts.Reads}, SingleWordAccess: gotypes.IsWord(t)}
	set = Sharing{
		Receiver:         Access{Mode: facts.Writes, Changes: []types.Type{t}},
		Params:           []Access{{Mode: facts.Reads}},
		SingleWordAccess: gotypes.IsWord(t),
	}
	if !p.crossesByValue(t) || gotypes.IsStruct(t) || isContainer(t) || mapping.IsLive(t) {
		leaf := leafOf(t)
		get.Receiver = Access{Mode: facts.Reads | facts.Returned, Shares: []types.Type{t, leaf}}
		if gotypes.HasReferences(t) {
			set.Receiver.Mode |= facts.Stored
			set.Params[0] = Access{Mode: facts.Reads | facts.Stored, Shares: []types.Type{t, leaf}}
		}
	}
	if hasMap(t) {
		get.Receiver.Mode |= facts.UsesMap
		set.Receiver.Mode |= facts.UsesMap | facts.ChangesMap
	}
	return get, set
}

// cautiousSharing is the answer for a function that could not be analysed.
func (p *Program) cautiousSharing(recv types.Type, sig *types.Signature) Sharing {
	worst := func(t types.Type) Access {
		const mode = facts.Reads | facts.Writes | facts.MayWait | facts.Stored | facts.Returned |
			facts.Locks | facts.LeavesLock
		return Access{Mode: mode, Changes: []types.Type{t}, Shares: []types.Type{t}}
	}
	s := Sharing{Settings: facts.Settings{ReadsAny: true}}
	if recv != nil {
		s.Receiver = worst(recv)
	}
	for v := range sig.Params().Variables() {
		s.Params = append(s.Params, worst(v.Type()))
	}
	return s
}

// firstPart numbers, downwards, what the fields of Python's objects lead to. Each acts as a package variable does.
const firstPart heap.ID = -1 << 20

// A sharingEntry is the frame that stands for Python in the sharing analysis.
type sharingEntry struct {
	entry
	objects   []*root // the receiver, if there is one, and the parameters
	variables map[*types.Var]*root
	elsewhere *root // all other shared memory
	places    map[heap.ID]place
}

// A place is a field of a root, or the whole of it.
type place struct {
	*root
	part heap.Path
}

func (a *analysis) share(recv types.Type, c call) Sharing {
	s := &sharingEntry{
		entry:     entry{frame: a.outerFrame(), sig: c.sig, yields: map[int]argument{}},
		variables: map[*types.Var]*root{}, elsewhere: newRoot(nil), places: map[heap.ID]place{},
	}
	if c.method != nil {
		c.target = s.pass(recv)
	} else if recv != nil {
		c.args = []heap.Value{s.pass(recv)}
	}
	for v := range c.sig.Params().Variables() {
		c.args = append(c.args, s.pass(v.Type()))
	}
	s.run(c)
	for _, note := range s.notes {
		at := s.locate(note)
		at.verbs[note.At] = append(at.verbs[note.At], at.part)
	}

	all := Sharing{
		ResultsShare:     s.relateResults(),
		SingleWordAccess: code.TouchesOneWord(c.static),
		Variables:        map[*types.Var]Access{},
	}
	s.relateStores()
	// Whatever a call waits for may need any variable, and a mutex that is a variable may guard any.
	blocks := s.anyRoot((*root).blocks)
	locksVariable := s.anyRoot(func(r *root) bool { return r.isVariable && r.has(guards) })
	free := blocks || s.anyRoot(func(r *root) bool { return r.isVariable && r.hasOwnLock() })
	for _, r := range s.objects {
		mode := r.objectMode(s.elsewhere.has(waits, joins, mayWait))
		all.Params = append(all.Params, r.access(mode|r.lockMode(locksVariable, r.blocks() || mode&facts.MayWait != 0)))
	}
	if recv != nil {
		all.Receiver = all.Params[0]
		all.Params = all.Params[1:]
		all.Unlocked = s.unlockedMaps()
	}
	for v, r := range s.variables {
		if s.Satisfies(v.Type(), gotypes.ErrorType) {
			r.related, r.shares = 0, nil // nothing is changed through a sentinel
		}
		locking := r.lockMode(locksVariable && hasMap(r.typ), blocks) &^ facts.LeavesHalfChanged
		all.Variables[v] = r.access(r.variableMode(free) | locking)
	}
	all.Settings = s.settings()
	return all
}

func (s *sharingEntry) roots() []*root {
	return slices.AppendSeq(append(slices.Clone(s.objects), s.elsewhere), maps.Values(s.variables))
}

func (s *sharingEntry) anyRoot(holds func(*root) bool) bool {
	return slices.ContainsFunc(s.roots(), holds)
}

// pass adds a root, and returns what Python passes for it.
func (s *sharingEntry) pass(t types.Type) heap.Value {
	r := newRoot(t)
	s.objects = append(s.objects, r)
	part := func(p heap.Path) heap.Value {
		id := firstPart - heap.ID(len(s.places))
		s.places[id] = place{r, p}
		return heap.PointerTo(id).Under(p)
	}
	pointer, isPointer := t.Underlying().(*types.Pointer)
	switch {
	case holdsAny(t, mapping.Callable) && s.GivesFunc(t):
		return s.newArgument(len(s.objects), t).objects.Union(part(0))
	case isFunction(t) || s.crossesByValue(t) && !gotypes.IsStruct(t):
		return s.newArgument(len(s.objects), t).value
	case isPointer && gotypes.IsStruct(pointer.Elem()):
		r.fields = pointer.Elem().Underlying().(*types.Struct)
	case gotypes.IsStruct(t):
		r.fields = t.Underlying().(*types.Struct)
	default:
		return part(0)
	}
	var contents heap.Value
	for i := range r.fields.NumFields() {
		if gotypes.HasReferences(r.fields.Field(i).Type()) {
			contents = contents.Union(part(heap.Field(i)))
		}
	}
	if !isPointer {
		return contents
	}
	object := s.Alloc(heap.Object{Kind: heap.Lasting, Origin: s.Origin(len(s.objects), 0)}, contents)
	s.places[object[0].Obj] = place{root: r}
	return object
}

// locate returns the place that a ref points into.
func (s *sharingEntry) locate(r heap.Ref) place {
	if at, known := s.places[r.Obj]; known {
		at.part |= r.Off
		return at
	}
	if r.Obj >= heap.Outside {
		return place{root: s.elsewhere}
	}
	v, declared := s.globalAt(r.Obj).Object().(*types.Var)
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
func (s *sharingEntry) relateStores() {
	holders := slices.DeleteFunc(s.roots(), func(r *root) bool { return !r.has(storesRoot) })
	for _, r := range s.roots() {
		if !r.has(storedInRoot) || len(holders) == 1 && holders[0] == r {
			continue
		}
		r.shares = append(r.shares, r.typesOf(storedInRoot)...)
		for _, related := range append(holders, r) {
			related.related |= facts.Stored
		}
	}
}

// relateResults marks the roots that the results share memory with, and returns the types of what they share
// only with each other.
func (s *sharingEntry) relateResults() (common []types.Type) {
	var earlier heap.Value
	for i := range s.sig.Results().Len() {
		t := s.sig.Results().At(i).Type()
		leaf := leafOf(t)
		if !staysInGo(t) &&
			(s.crossesByValue(t) || gotypes.IsError(t) || isIterator(t) || !gotypes.HasReferences(leaf)) {
			continue
		}
		for _, r := range s.rootsOf(s.resultAt(i)) {
			at := s.locate(r)
			at.related = at.related | facts.Returned
			at.shares = append(at.shares, at.typeOf(at.part))
			if leaf != t || slices.ContainsFunc(s.resultAt(i), s.Lasts) {
				at.shares = append(at.shares, leaf) // the result is that memory, and not something new around it
			}
		}
		made := s.Reach(s.resultAt(i)).Filter(func(r heap.Ref) bool { return s.Is(r, heap.Cell) })
		isKept := slices.ContainsFunc(made, func(r heap.Ref) bool { return s.frame.Objects[r.Obj].Kept != nil })
		for _, r := range s.roots() {
			if isKept && r.has(storesNew) {
				r.related = r.related | facts.Returned
				r.shares = append(append(r.shares, leaf), r.typesOf(storesNew)...)
			}
		}
		for _, r := range made.Filter(earlier.Has) {
			if site, ok := s.frame.Objects[r.Obj].Origin.Site.(ssa.Value); ok {
				common = append(common, site.Type())
			}
		}
		earlier = earlier.Union(made)
	}
	return common
}

// A root is a receiver, a parameter or a package variable, with the notes that a call has made on it.
type root struct {
	typ        types.Type
	fields     *types.Struct // if it is a struct, or points to one
	isVariable bool
	verbs      map[heap.Path][]heap.Path // for each, the fields that it applies to; the empty path is the whole

	related facts.AccessMode
	shares  []types.Type
}

func newRoot(t types.Type) *root { return &root{typ: t, verbs: map[heap.Path][]heap.Path{}} }

func (r *root) has(verbs ...heap.Path) bool {
	return slices.ContainsFunc(verbs, func(verb heap.Path) bool { return len(r.verbs[verb]) > 0 })
}

func (r *root) typeOf(part heap.Path) types.Type {
	if r.fields == nil || part == 0 || int(part) > r.fields.NumFields() {
		return r.typ
	}
	return r.fields.Field(int(part) - 1).Type()
}

func (r *root) typesOf(verb heap.Path) (found []types.Type) {
	for _, part := range r.verbs[verb] {
		found = append(found, r.typeOf(part))
	}
	return found
}

// blocks reports whether the call may wait for another that uses the root, or be what that one waits for.
// A WaitGroup that it both adds to and waits for serves only its own goroutines.
func (r *root) blocks() bool {
	return r.has(waits, locks, unlocks) ||
		slices.ContainsFunc(r.verbs[joins], func(part heap.Path) bool { return !slices.Contains(r.verbs[adds], part) })
}

// hasOwnLock reports whether the call takes a mutex that is the root, or one of its own fields.
func (r *root) hasOwnLock() bool { return slices.ContainsFunc(r.typesOf(guards), isPrimitive) }

// objectMode says how the call uses an object. It may also wait for something that is not known to be part of it.
func (r *root) objectMode(waitsElsewhere bool) facts.AccessMode {
	mode := facts.Reads
	if r.has(writes, maybeWrites) {
		mode |= facts.Writes
	}
	plain := func(t types.Type) bool { return !isPrimitive(t) }
	switch {
	case r.fields != nil && (r.blocks() || r.hasOwnLock()):
		return 0
	case r.fields != nil && mode == facts.Reads && r.has(reads) && !slices.ContainsFunc(r.typesOf(reads), plain):
		return 0
	case waitsElsewhere || r.has(mayWait), r.fields == nil && (r.blocks() || r.has(guards, mayLock)):
		return mode | facts.MayWait
	}
	return mode
}

// variableMode says how the call uses a package variable. It counts only the writes that were seen, since otherwise
// every function that logs would exclude every other. free says that the call does its own synchronising.
func (r *root) variableMode(free bool) facts.AccessMode {
	switch {
	case free:
		return 0
	case r.has(writes):
		return facts.Reads | facts.Writes
	}
	return facts.Reads
}

func (r *root) access(mode facts.AccessMode) Access {
	a := Access{Mode: mode | r.related, Shares: r.shares}
	if mode&facts.Writes != 0 {
		a.Changes = append(r.typesOf(writes), r.typesOf(maybeWrites)...)
	}
	return a
}

// isPrimitive reports whether t is a channel or a type of package sync or atomic, or points to or lists those.
func isPrimitive(t types.Type) bool {
	switch u := types.Unalias(t).(type) {
	case *types.Array, *types.Slice:
		return isPrimitive(gotypes.ElemOf(u))
	}
	_, isChannel := t.Underlying().(*types.Chan)
	name := gotypes.NameOf(t)
	isFromSync := name != nil && name.Pkg() != nil &&
		slices.Contains([]string{"sync", "sync/atomic"}, name.Pkg().Path())
	return isChannel || isFromSync
}
