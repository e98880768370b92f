package turns

import (
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/dlpackgo/dlpackgo/pkg/pycall/facts"
)

func ticket(o *Object, how facts.Access) *Ticket {
	t := &Ticket{Function: new(facts.Function)}
	t.Add(o, &how)
	return t
}

// admits reports whether the second call may run while the first does.
func admits(first, second *Ticket) bool {
	for _, t := range []*Ticket{first, second} {
		t.Enter(func() bool { return false })
		defer t.Leave()
	}
	return second.running
}

func TestOnlyAWriteToTheSameValueExcludes(t *testing.T) {
	reads, writes, value := facts.Access{Mode: facts.Reads}, facts.Access{Mode: facts.Writes}, new(int)
	a, sameValue, other := &Object{Value: value}, &Object{Value: value}, &Object{Value: new(int)}
	assert.True(t, admits(ticket(a, reads), ticket(a, reads)))
	assert.True(t, admits(ticket(a, writes), ticket(other, writes)))
	assert.False(t, admits(ticket(a, writes), ticket(sameValue, reads)))
	assert.False(t, admits(ticket(a, reads), ticket(a, writes)))
}

func TestATicketIsEmptiedUnlessACallbackMayHaveIt(t *testing.T) {
	for name, prepare := range map[string]func(*Ticket){
		"plain":     func(*Ticket) {},
		"belongs":   func(t *Ticket) { t.BelongTo(new(int), false) },
		"delegates": func(t *Ticket) { t.Function.Delegates = true },
	} {
		used := ticket(&Object{Value: new(int)}, facts.Access{Mode: facts.Writes})
		prepare(used)
		used.Enter(nil)
		used.Leave()
		assert.Equal(t, name == "plain", used.Empty(), name)
		assert.Equal(t, name == "plain", len(used.Uses) == 0, name)
	}
}

func TestAValueThatCanWaitForItselfTakesNoTurn(t *testing.T) {
	mayWait := facts.Access{Mode: facts.Writes | facts.MayWait}
	locked, plain := &Object{Value: new(struct{ mu sync.Mutex })}, &Object{Value: new(int)}
	assert.True(t, admits(ticket(locked, mayWait), ticket(locked, mayWait)))
	assert.False(t, admits(ticket(plain, mayWait), ticket(plain, mayWait)))
}

func TestAResultRacesWithItsSourceOverWhatTheyShare(t *testing.T) {
	const shared, private = 1, 2
	source, result := &Object{Value: new(int)}, &Object{Value: new(int)}
	call := ticket(source, facts.Access{Mode: facts.Returned, Shares: shared})
	call.Enter(nil)
	call.Relate(result)
	call.Leave()
	for changes, want := range map[uint64]bool{shared: false, private: true} {
		writer := ticket(source, facts.Access{Mode: facts.Writes, Changes: changes})
		assert.Equal(t, want, admits(writer, ticket(result, facts.Access{Mode: facts.Reads, Reaches: shared | private})))
	}
}
