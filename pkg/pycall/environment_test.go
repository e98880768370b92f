package pycall

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestParseMemoryLimit(t *testing.T) {
	for text, want := range map[string]int64{"off": math.MaxInt64, "0": 0, "7B": 7, "3KiB": 3 << 10, "2TiB": 2 << 40} {
		limit, ok := parseMemoryLimit(text)
		assert.Equal(t, []any{want, true}, []any{limit, ok}, text)
	}
	for _, text := range []string{"", "MiB", "-1", "1MB", "1.5GiB", "9999999TiB"} {
		_, ok := parseMemoryLimit(text)
		assert.False(t, ok, text)
	}
}
