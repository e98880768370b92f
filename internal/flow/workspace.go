package flow

import "github.com/dlpackgo/dlpackgo/internal/flow/heap"

// A workspace is the memory that one analysis leaves to the next.
type workspace struct {
	scratches []*scratch // by the length of the stack
	shape     []byte     // for withOrigins
	groups    int        // how many there have been
	paidBy    []int      // for each answer, by number: the innermost unfinished group that has been charged for it
}

// A scratch is the memory of one frame, and of the call that it is making. The next frame at that depth overwrites it,
// so a summary must share none of it.
type scratch struct {
	frame   frame
	heap    heap.Heap
	input   input
	group   group
	effects []effect
}

func (a *analysis) scratch() *scratch {
	for len(a.scratches) <= len(a.stack) {
		a.scratches = append(a.scratches, new(scratch))
	}
	return a.scratches[len(a.stack)]
}

func (p *Program) takeWorkspace() *workspace {
	select {
	case w := <-p.workspaces:
		return w
	default:
		return new(workspace)
	}
}

func (p *Program) leaveWorkspace(w *workspace) {
	select {
	case p.workspaces <- w:
	default: // there is one for each worker already
	}
}
