package flow

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/tools/txtar"

	"github.com/dlpackgo/dlpackgo/internal/flow/contract"
)

// TestArrow has a few of arrow-go's declarations stand in for it, since its code is not followed.
func TestArrow(t *testing.T) {
	t.Parallel()
	archive, err := txtar.ParseFile("testdata/arrow.txtar")
	require.NoError(t, err)
	files := map[string]string{}
	for _, file := range archive.Files {
		files[file.Name] = string(file.Data)
	}
	p := loadSource(t, "", files)
	fns, _ := exported(p)
	require.NotEmpty(t, fns)
	for _, fn := range fns {
		why := summaryOf(t, p, fn).Params[0].KeepsArrow
		assert.Equal(t, strings.HasPrefix(fn.Name(), "Copied"), why != "", "%s: %s", contract.MemberName(fn), why)
	}
}
