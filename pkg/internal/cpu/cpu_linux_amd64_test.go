//go:build !purego

package cpu

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestFeaturesAreThoseOfTheSystem(t *testing.T) {
	info, err := os.ReadFile("/proc/cpuinfo")
	require.NoError(t, err)
	flags := strings.Fields(string(info))
	require.Equal(t, slices.Contains(flags, "avx2"), HasAVX2)
	require.Equal(t, slices.Contains(flags, "f16c"), HasF16C)
}
