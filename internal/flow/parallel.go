package flow

import (
	"fmt"
	"go/types"
	"math/rand/v2"
	"reflect"
	"runtime"
	"sync"
	"sync/atomic"
)

// maxWorkers bounds the memory of the analysis, since each worker has the frames of its own question. More would gain
// little, because a large library's longest question takes about a tenth of the time of all.
const maxWorkers = 8

// InParallel returns the result of work, which asks p for summaries, and has those worked out on all cores.
//
// It learns the questions by rehearsing work, with a stand-in for each summary that it lacks. Then it answers them, and
// runs work again. So work must have no effect but its result, which comes from a run that was given no stand-in.
func InParallel[T any](p *Program, work func() (T, error)) (T, error) {
	p.agenda = &agenda{typeID: p.TypeID, items: map[itemKey]*item{}}
	defer func() { p.agenda = nil }()
	for {
		result, err := work()
		due := p.agenda.due
		if len(due) == 0 {
			return result, err
		}
		p.agenda.due = nil
		// Neighbours tend to call the same code, which workers would then evaluate side by side instead of sharing it.
		rand.New(rand.NewPCG(0, 0)).Shuffle(len(due), reflect.Swapper(due))
		onAllCores(due, func(it *item) {
			it.summary = it.analyse()
			it.isAnswered = true
		})
	}
}

// An agenda has the questions that were asked under InParallel, and that no Cache could answer.
type agenda struct {
	typeID func(types.Type) int
	items  map[itemKey]*item
	due    []*item // those without an answer
}

type item struct {
	analyse    func() Summary
	summary    Summary
	isAnswered bool
}

// An itemKey is a question as a value. Unlike its key in a Cache, every question has one.
type itemKey struct {
	kind, name, types string
	fn                *types.Func
}

func (a *agenda) keyOf(q question) itemKey {
	ids := make([]int, len(q.types))
	for i, t := range q.types {
		ids[i] = a.typeID(t)
	}
	return itemKey{q.kind, q.name, fmt.Sprint(ids), q.fn}
}

// answerTo returns the summary that was worked out for a question. The agenda may be nil.
func (a *agenda) answerTo(q question) (_ Summary, known bool) {
	if a == nil {
		return Summary{}, false
	}
	it := a.items[a.keyOf(q)]
	if it == nil {
		return Summary{}, false
	}
	return it.summary, it.isAnswered
}

func (a *agenda) add(q question, analyse func() Summary) {
	if key := a.keyOf(q); a.items[key] == nil {
		a.items[key] = &item{analyse: analyse}
		a.due = append(a.due, a.items[key])
	}
}

// onAllCores does a job for each of some things, and returns when all are done.
func onAllCores[T any](things []T, job func(T)) {
	var taken atomic.Int64
	var workers sync.WaitGroup
	for range min(runtime.GOMAXPROCS(0), maxWorkers, len(things)) {
		workers.Go(func() {
			for n := taken.Add(1); int(n) <= len(things); n = taken.Add(1) {
				job(things[n-1])
			}
		})
	}
	workers.Wait()
}
