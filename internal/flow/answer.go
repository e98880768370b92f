package flow

import (
	"slices"
	"sync"

	"golang.org/x/tools/go/ssa"

	"github.com/dlpackgo/dlpackgo/internal/flow/heap"
)

// Every goroutine of the analysis saves its answers here, and uses those of the others. If two work out the same one
// at once, both go on with the first to be saved, so that each shape has one cost, as it would with one goroutine.
//
// Where sites are merged, a shape says where each object came from. That makes a difference only if the callee may
// allocate there too. So calls that differ in other origins are alike: they have one finding, which is worked out once.
// Each still has an answer of its own, so that the budget is charged as if it had been evaluated.

// A finding is what a finished group has found.
type finding struct {
	summary   *summary    // nil if it was too much work
	reached   functionSet // every function that it led to
	functions functionSet // those of its members; saved only if it was too much work
}

// An answer is the finding for one shape, with the work behind it. Each group that uses the answer is charged for that,
// whoever did the work. It never changes once it is saved.
type answer struct {
	*finding
	cost
	number  int
	callee  *treatment
	layout  string         // the shape, but for the origins
	origins []*heap.Origin // of the input's objects, if sites are merged
}

// answers are those for one function.
type answers struct {
	mu           sync.Mutex
	byShape      map[string]*answer
	byLayout     map[string][]*answer // one for each finding, if there are origins
	reached      []functionSet
	reservations []*reservation
}

func (all *answers) forShape(shape []byte) *answer {
	all.mu.Lock()
	defer all.mu.Unlock()
	return all.byShape[string(shape)]
}

func (all *answers) forLayout(layout []byte) []*answer {
	all.mu.Lock()
	defer all.mu.Unlock()
	return all.byLayout[string(layout)]
}

// keep returns a lasting copy of the functions that a call led to. Those are mostly the same for every shape.
func (all *answers) keep(reached functionSet) functionSet {
	all.mu.Lock()
	defer all.mu.Unlock()
	for _, known := range all.reached {
		if slices.Equal(known, reached) {
			return known
		}
	}
	all.reached = append(all.reached, slices.Clone(reached))
	return all.reached[len(all.reached)-1]
}

// save adds an answer, and returns the one that its shape has from now on. isNew says that its finding is.
func (p *Program) save(found *answer, isNew bool) *answer {
	shape := string(appendOrigins([]byte(found.layout), found.origins))
	all := &found.callee.answers
	all.mu.Lock()
	defer all.mu.Unlock()
	if first := all.byShape[shape]; first != nil {
		return first
	}
	if all.byShape == nil {
		all.byShape = map[string]*answer{}
		all.byLayout = map[string][]*answer{}
	}
	found.number = int(p.answers.Add(1))
	found.layout = shape[:len(found.layout)] // so that the text is kept only once
	all.byShape[shape] = found
	if isNew && len(found.origins) > 0 {
		all.byLayout[found.layout] = append(all.byLayout[found.layout], found)
	}
	return found
}

// saveGroup saves what a finished group has found for its input.
func (a *analysis) saveGroup(g *group, in *input) *answer {
	found := &finding{summary: g.summary, reached: in.callee.answers.keep(g.reached)}
	if g.summary == nil {
		found.functions = slices.Clone(g.functions)
	}
	return a.save(&answer{
		finding: found, cost: cost{g.own, slices.Clone(g.callees)},
		callee: in.callee, layout: string(in.layout), origins: slices.Clone(in.origins),
	}, true)
}

// recall returns the answer for an input, or nil if it has to be evaluated.
func (a *analysis) recall(in *input) *answer {
	if saved := in.callee.answers.forShape(in.shape); saved != nil || len(in.origins) == 0 {
		return saved
	}
	for _, other := range in.callee.answers.forLayout(in.layout) {
		if a.isAlike(other, in.origins) {
			return a.withOrigins(other, in.origins)
		}
	}
	return nil
}

// isAlike reports whether an answer's finding also holds for an input with other origins.
func (p *Program) isAlike(saved *answer, origins []*heap.Origin) bool {
	mayAllocateAt := func(o *heap.Origin) bool {
		switch site := o.Site.(type) {
		case *ssa.Function:
			return true // any function may use it as a value
		case ssa.Instruction:
			return saved.reached.has(p.treatmentOf(site.Parent()).id)
		}
		return false // it is Python's
	}
	for i, o := range saved.origins {
		if o != origins[i] && (mayAllocateAt(o) || mayAllocateAt(origins[i])) {
			return false
		}
	}
	return true
}

// withOrigins returns the answer for a call that is like that of saved, but whose objects have other origins. Its
// callees are given those objects in turn.
func (a *analysis) withOrigins(saved *answer, origins []*heap.Origin) *answer {
	if slices.Equal(saved.origins, origins) {
		return saved
	}
	a.shape = appendOrigins(append(a.shape[:0], saved.layout...), origins)
	if known := saved.callee.answers.forShape(a.shape); known != nil {
		return known
	}
	alike := *saved
	alike.origins = slices.Clone(origins)
	alike.callees = make([]*answer, len(saved.callees))
	var given []*heap.Origin
	for i, callee := range saved.callees {
		given = append(given[:0], callee.origins...)
		for j, o := range given {
			if at := slices.Index(saved.origins, o); at >= 0 {
				given[j] = origins[at]
			}
		}
		alike.callees[i] = a.withOrigins(callee, given)
	}
	return a.save(&alike, false)
}
