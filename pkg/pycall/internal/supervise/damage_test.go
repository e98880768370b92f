package supervise

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/dlpackgo/dlpackgo/pkg/internal/objlock"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/facts"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/failures"
)

// newObject returns one whose damage is forgotten when the test ends.
func newObject(t *testing.T) *objlock.Object {
	o := &objlock.Object{Value: new([4]int)}
	t.Cleanup(func() {
		if d := DamageOf(o); d != nil {
			d.forget()
		}
		assert.False(t, IsAnyDamaged())
		assert.Zero(t, uint32(objlock.Activity.Load()))
	})
	return o
}

func refusalOf(o *objlock.Object) error {
	return failures.CatchPanic(func() { RefuseIfBroken(o, "g()") })
}

func TestAValueStaysBrokenByItsFirstIncident(t *testing.T) {
	o := newObject(t)
	first := failures.NewIncident(errFirst, "f()")
	RecordDamage(first, o, true)
	RecordDamage(failures.NewIncident(errSecond, "f()"), o, true)
	ForgetLockDamage([]objlock.Use{{Object: o, Access: &facts.Access{Mode: facts.LeavesLock}}})

	var broken *failures.BrokenError
	require.ErrorAs(t, refusalOf(&objlock.Object{Value: o.Value}), &broken, "through another object for the value")
	assert.Same(t, first, broken.Incident)
	assert.EqualValues(t, 1, uint32(objlock.Activity.Load()), "C must not read its fields")
	assert.NoError(t, refusalOf(&objlock.Object{Value: new([4]int)}))
}

func TestAnObjectThatMayBeLockedIsClearedByACallThatLocksIt(t *testing.T) {
	o := newObject(t)
	RecordDamage(failures.NewIncident(errFirst, "f()"), o, false)
	assert.NoError(t, refusalOf(o))
	ForgetLockDamage([]objlock.Use{{Object: o, Access: &facts.Access{Mode: facts.Reads}}})
	assert.NotNil(t, DamageOf(o))
	ForgetLockDamage([]objlock.Use{{Object: o, Access: &facts.Access{Mode: facts.LeavesLock}}})
	assert.Nil(t, DamageOf(o))
}
