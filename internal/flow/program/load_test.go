package program

import (
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestBuildTags(t *testing.T) {
	for goflags, want := range map[string][]string{"-mod=mod": {}, "-tags=a -mod=mod --tags=b,c\n": {"b", "c"}} {
		target, err := buildContext(".", append(os.Environ(), "GOFLAGS="+goflags))
		require.NoError(t, err)
		assert.Equal(t, want, target.BuildTags)
	}
}
