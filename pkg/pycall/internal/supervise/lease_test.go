package supervise

import (
	"context"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestACallGoesOnUntilItsLastLeaseEnds(t *testing.T) {
	s := New(nil)
	s.StartContext(context.Background())
	stops := 0
	s.StopWithLeases(func() { stops++ })
	first, second := s.LeaseToIterator(), s.LeaseToIterator()
	require.NoError(t, finish(s, nil))

	first.End()
	first.End()
	assert.NoError(t, s.Ctx.Err())
	assert.Equal(t, 0, stops)

	second.StopUsing()
	assert.Equal(t, context.Canceled, s.Ctx.Err())
	assert.Equal(t, 1, stops)
	assert.False(t, s.HasEnded())

	second.End()
	assert.True(t, s.HasEnded())
	assert.Equal(t, 1, stops)
}

func TestALateFailureComesOutOfAnIteratorButNotOutOfAnObject(t *testing.T) {
	s := New(nil)
	s.LeaseToIterator()
	require.NoError(t, finish(s, nil))
	assert.True(t, s.Fail(errFirst, true))
	assert.Same(t, errFirst, s.Pending(false))

	s = New(nil)
	s.LeaseToObject()
	require.NoError(t, finish(s, nil))
	assert.False(t, s.Fail(errFirst, true))
	assert.NoError(t, s.Pending(false))
}

func TestAReaderFailsBeforeItsSourceIsCancelled(t *testing.T) {
	source, reader := New(nil), New(nil)
	source.LeaseToIterator()
	_, err := source.LeaseToReader(reader)
	require.NoError(t, err)
	var atCancel error
	source.cancel = func() { atCancel = reader.Pending(false) }
	source.SetFailure(errFirst, false)
	assert.Same(t, errFirst, atCancel)

	lease, err := source.LeaseToReader(New(nil))
	assert.Nil(t, lease)
	assert.Same(t, errFirst, err, "a later reader fails at once")
}

func TestEachReaderHearsOfAFailedRead(t *testing.T) {
	source := New(nil)
	early, late := New(nil), New(nil)
	_, err := source.LeaseToReader(early)
	require.NoError(t, err)
	source.NoteUnreported(errFirst)
	_, err = source.LeaseToReader(late)
	require.NoError(t, err)
	assert.Same(t, errFirst, finish(early, nil))
	assert.Same(t, errFirst, finish(late, nil))
}
