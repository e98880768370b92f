package flow

import (
	"errors"
	"fmt"

	"golang.org/x/tools/go/ssa"
)

// Work is counted in instructions and objects visited, not in time, so that
// the answers do not depend on the machine. These are for one exported function.
var budgets = [modes]int{precise: 1_500_000, coarse: 1_500_000, freshness: 500_000, variables: 300_000, sharing: 500_000}

const (
	leastBudget = 100_000 // what repeated failures bring a budget down to
	maxDepth    = 300     // of a chain of calls
	maxAttempts = 3
)

var errBudget = errors.New("too much code to analyse")

type budget struct {
	steps     int                    // what is left
	nesting   int                    // of calls back, which are not on the stack
	allowance int                    // what each attempt starts with
	abandoned map[*ssa.Function]bool // treated as unresolved from now on
}

func (a *analysis) spend(steps int) {
	if a.steps -= steps; a.steps < 0 || len(a.stack)+a.nesting > maxDepth {
		panic(errBudget)
	}
}

// attempt runs work within the budget. If one callee uses it up, the analysis
// gives up on that callee and tries again, so that only what is passed to it suffers.
// The precise analysis leaves that to the coarse one.
func (a *analysis) attempt(work func()) error {
	for attempts := 1; ; attempts++ {
		a.restart()
		a.steps, a.nesting = a.allowance, 0
		err := recovered(work)
		if err != errBudget {
			return err
		}
		culprit := a.culprit()
		a.allowance = max(a.allowance*2/3, leastBudget)
		if a.mode == precise || culprit == nil || attempts == maxAttempts {
			return err
		}
		a.abandoned[culprit] = true
	}
}

// culprit returns the innermost unfinished callee that took most of the work done, or nil.
func (a *analysis) culprit() *ssa.Function {
	for i := len(a.stack) - 1; i > 0; i-- {
		if active := a.stack[i]; 2*(active.stepsLeft-a.steps) > a.allowance-a.steps {
			return active.fn
		}
	}
	return nil
}

func recovered(work func()) (err error) {
	defer func() {
		if r := recover(); r == errBudget {
			err = errBudget
		} else if r != nil {
			err = fmt.Errorf("the analysis failed: %v", r)
		}
	}()
	work()
	return nil
}
