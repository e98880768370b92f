package build

import (
	"maps"
	"slices"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestOnlyNoticesArePassedOn(t *testing.T) {
	wanted := []string{
		"COPYING.LESSER", "LICENSE-2.0.txt", "License.md", "MIT-LICENSE", "THIRD_PARTY_LICENSES/fortran", "UNLICENSE",
	}
	others := []string{
		".LICENSE", "license.key", "prod.license", "notices.db", "license.go", "license/check.go", "license/key",
		"README",
	}
	module := fstest.MapFS{}
	for _, name := range slices.Concat(wanted, others) {
		module[name] = &fstest.MapFile{}
	}
	found := map[string][]byte{}
	require.NoError(t, addNotices(found, module, ".", ""))
	assert.Equal(t, wanted, slices.Sorted(maps.Keys(found)))
}
