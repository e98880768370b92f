//go:build !purego

package plane

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestAVX2IsUsedWhereTheSystemHasIt(t *testing.T) {
	info, err := os.ReadFile("/proc/cpuinfo")
	require.NoError(t, err)
	require.Equal(t, slices.Contains(strings.Fields(string(info)), "avx2"), hasVectors)
}
