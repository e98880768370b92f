package pycallback

import (
	"io"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAFileThatIsPassedTwiceHasOneBuffer(t *testing.T) {
	var l lookahead
	first := l.bufferOf(1, new(file))
	assert.Same(t, first, l.bufferOf(1, new(file)))
	assert.NotSame(t, first, l.bufferOf(2, new(file)))
}

func TestReadsUseUpWhatHasBeenReadAhead(t *testing.T) {
	var l lookahead
	b := l.bufferOf(1, nil) // so any call of Python would panic
	b.unused = []byte("abcde")
	p := make([]byte, 3)
	for _, want := range []string{"abc", "de"} {
		n, err := b.Read(p)
		require.NoError(t, err)
		assert.Equal(t, want, string(p[:n]))
	}
	assert.NoError(t, l.giveBack(), "nothing is left to give back")
}

func TestOnlyAReadThatWantedBytesFindsTheEnd(t *testing.T) {
	_, err := endIfEmpty(make([]byte, 1), 0, nil)
	assert.Equal(t, io.EOF, err)
	_, err = endIfEmpty(nil, 0, nil)
	assert.NoError(t, err)
	_, err = endIfEmpty(make([]byte, 1), 0, io.ErrClosedPipe)
	assert.Equal(t, io.ErrClosedPipe, err)
}
