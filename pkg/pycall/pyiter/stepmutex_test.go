package pyiter

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestAStepMutexIsLockedByReceiving(t *testing.T) {
	m := newStepMutex()
	assert.False(t, m.isLocked())
	<-m
	assert.True(t, m.isLocked())
	assert.False(t, m.tryLock())
	m.unlock()
	assert.True(t, m.tryLock())
	assert.True(t, m.isLocked())
}
