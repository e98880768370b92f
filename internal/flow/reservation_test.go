package flow

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestWorkersNeverWaitInACircle(t *testing.T) {
	p := new(Program)
	a := &analysis{Program: p}
	b := &analysis{Program: p}
	c := &analysis{Program: p}
	assert.True(t, a.beginWaitFor(b))
	assert.True(t, b.beginWaitFor(c))
	assert.False(t, c.beginWaitFor(a))
	assert.Nil(t, c.waitingFor)
}

func TestAReservationCoversOneLayoutUntilItIsReleased(t *testing.T) {
	callee := new(treatment)
	call := func(layout string) *input { return &input{callee: callee, layout: []byte(layout)} }
	first, second := new(analysis), new(analysis)
	var c reservation
	c.take(first, call("same"))

	by, _ := second.reserverOf(call("other"))
	assert.Nil(t, by)
	by, released := second.reserverOf(call("same"))
	require.Same(t, first, by)

	c.release()
	<-released
	by, _ = second.reserverOf(call("same"))
	assert.Nil(t, by)
}
