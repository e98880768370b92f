package flow

import (
	"fmt"
	"go/types"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/dlpackgo/dlpackgo/internal/flow/brevity"
)

// Each function in testdata/brevity has its verdict as the last line of its comment.
func TestBrevity(t *testing.T) {
	p := load(t, testdata+"brevity")
	fns, docs := exported(p)
	require.Greater(t, len(fns), 60)
	for i, fn := range fns {
		var found brevity.Verdict
		if recv := fn.Signature().Recv(); recv != nil {
			found = p.BrevityOfMethod(recv.Type(), fn.Name())
		} else if fn.Signature().TypeParams().Len() > 0 {
			found = p.BrevityOfFunction(fn, []types.Type{types.Typ[types.Float32]})
		} else {
			found = p.BrevityOfFunction(fn, nil)
		}
		lines := strings.Split(strings.TrimSpace(docs[i]), "\n")
		assert.Equal(t, lines[len(lines)-1], brevityInWords(fn, found), fn.Name())
	}
}

func brevityInWords(fn *types.Func, v brevity.Verdict) string {
	results := fn.Signature().Results()
	switch {
	case v.RunsAhead:
		return "runs ahead"
	case results.Len() > 0 && isIterator(results.At(0).Type()):
		return "keeps in step"
	case v.ShortUpTo == 0:
		return "long"
	case v.Counts != nil:
		return fmt.Sprint("short up to ", v.ShortUpTo, ", counting ", v.Counts)
	}
	return fmt.Sprint("short up to ", v.ShortUpTo)
}
