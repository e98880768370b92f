package analyse

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestSnake(t *testing.T) {
	for name, want := range map[string]string{
		"Sum": "sum", "x": "x", "MeanStdDev": "mean_std_dev", "HTTPServer": "http_server", "ID": "id",
		"UserIDs": "user_ids", "L2Norm": "l2_norm", "Blur2D": "blur2d", "Float64s": "float64s",
		"HasNaN": "has_nan", "NaNs": "nans", "ToIPv6": "to_ipv6", "FromDLPack": "from_dlpack",
		"Already_Snake": "already_snake", "ÜberGröße": "über_größe",
	} {
		assert.Equal(t, want, snake(name), name)
	}
}

func TestLaterClaimsGetUnderscores(t *testing.T) {
	names := namespace{"runtime": true}
	var got []string
	for _, name := range []string{"a", "a", "a_", "in", "in_", "runtime", "match"} {
		got = append(got, names.reserve(name))
	}
	assert.Equal(t, []string{"a", "a_", "a__", "in_", "in__", "runtime_", "match"}, got)
}
