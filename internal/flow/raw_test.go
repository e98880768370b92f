package flow

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestRawData(t *testing.T) {
	t.Parallel()
	p := load(t, testdata+"raw")
	fns, _ := exported(p)
	assert.Len(t, fns, 10)
	for _, fn := range fns {
		params := summaryOf(t, p, fn).Params
		assert.Equal(t, strings.HasPrefix(fn.Name(), "Raw"), params[0].Raw, fn.Name())
		assert.False(t, len(params) > 1 && params[1].Raw, fn.Name())
	}
}
