package dlpack_test

import (
	"fmt"
	"os"
	"os/exec"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/dlpackgo/dlpackgo/pkg/dlpack"
)

// The limit is set in a child process, where the runtime's own needs cannot disturb other tests.
func TestAllocationUnderAnAddressSpaceLimit(t *testing.T) {
	const inChild = "DLPACKGO_TEST_LIMITED"
	if os.Getenv(inChild) == "" {
		child := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
		child.Env = append(os.Environ(), inChild+"=1")
		out, err := child.CombinedOutput()
		require.NoError(t, err, "%s", out)
		return
	}
	var pages uint64
	must(fmt.Sscan(string(must(os.ReadFile("/proc/self/statm"))), &pages))
	limit := pages*uint64(os.Getpagesize()) + 512<<20
	require.NoError(t, syscall.Setrlimit(syscall.RLIMIT_AS, &syscall.Rlimit{Cur: limit, Max: limit}))

	_, err := dlpack.Zeros(float32Type, 1<<28)
	assert.ErrorIs(t, err, dlpack.ErrNoMemory)
	assert.Equal(t, 8<<20, must(dlpack.Zeros(float32Type, 2<<20)).NBytes())
}
