package dlcuda_test

import (
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/dlpackgo/dlpackgo/pkg/dlpack"
	"github.com/dlpackgo/dlpackgo/pkg/dlpack/dlcuda"
	"github.com/dlpackgo/dlpackgo/pkg/dlpack/dlpacktest"
)

const (
	driverVariable = "DLPACKGO_CUDA_DRIVER"
	childVariable  = "DLPACKGO_TEST_FRESH_PROCESS"
)

var (
	float32Type = dlpack.DTypeOf[float32]()
	cuda0       = dlpack.Device{Type: dlpack.CUDA}
	cuda1       = dlpack.Device{Type: dlpack.CUDA, ID: 1}
	side        = dlpack.StreamHandle(100)
)

func TestMain(m *testing.M) {
	if os.Getenv(childVariable) == "" {
		dir := must(os.MkdirTemp("", "dlcuda"))
		defer os.RemoveAll(dir)
		library := filepath.Join(dir, "libtestcuda.so")
		build := exec.Command("cc", "-Wall", "-Wextra", "-Werror", "-shared", "-fPIC", "-pthread",
			"-o", library, "testdata/driver.c")
		if out, err := build.CombinedOutput(); err != nil {
			log.Panicf("%v: %s", err, out)
		}
		os.Setenv(driverVariable, library)
	}
	m.Run()
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// record returns a function that gives the driver calls made since it was last called.
func record(t *testing.T) func() []string {
	path := filepath.Join(t.TempDir(), "calls")
	t.Setenv("DLPACKGO_TEST_DRIVER_LOG", path)
	return func() []string {
		text, _ := os.ReadFile(path) // there is no file until there is a call
		os.Remove(path)
		return strings.FieldsFunc(string(text), func(r rune) bool { return r == '\n' })
	}
}

// start is record with both devices in use already, and a check for leaks.
func start(t *testing.T) func() []string {
	dlpacktest.NoLeaks(t)
	for device := range 2 {
		require.NoError(t, dlcuda.Synchronize(device, dlpack.NoSync))
	}
	return record(t)
}

// on returns calls as they appear inside a device's context.
func on(device string, calls ...string) []string {
	return append(append([]string{"cuCtxPushCurrent_v2 device=" + device}, calls...), "cuCtxPopCurrent_v2")
}

func TestFirstUse(t *testing.T) {
	if os.Getenv(childVariable) == "" {
		child := exec.Command(os.Args[0], "-test.run=^TestFirstUse$")
		child.Env = append(os.Environ(), childVariable+"=1")
		out, err := child.CombinedOutput()
		require.NoError(t, err, "%s", out)
		return
	}
	calls, library := record(t), os.Getenv(driverVariable)
	for path, message := range map[string]string{
		filepath.Join(t.TempDir(), "absent.so"): "absent.so",
		"libc.so.6":                             "libc.so.6 has no cuInit",
	} {
		t.Setenv(driverVariable, path)
		_, makeErr := dlcuda.Make(0, float32Type, side, 1)
		_, deviceErr := dlcuda.DeviceOf(1 << 20)
		errs := []error{dlcuda.Available(), makeErr, deviceErr, dlpack.Order(cuda0, side, dlpack.Stream{})}
		for _, err := range errs {
			assert.ErrorIs(t, err, dlpack.ErrDevice)
			assert.ErrorContains(t, err, message)
		}
	}

	t.Setenv(driverVariable, library)
	t.Setenv("DLPACKGO_TEST_DRIVER_FAIL", "cuInit")
	assert.EqualError(t, dlcuda.Available(), "cuInit failed with CUDA_ERROR_UNKNOWN (999)")
	t.Setenv("DLPACKGO_TEST_DRIVER_FAIL", "")
	calls()

	wait := on("1", "cuStreamSynchronize stream=100")
	require.NoError(t, dlcuda.Synchronize(1, side))
	setUp := []string{"cuInit", "cuDeviceGet device=1", "cuDevicePrimaryCtxRetain device=1"}
	assert.Equal(t, append(setUp, wait...), calls())
	require.NoError(t, dlcuda.Synchronize(1, side))
	assert.Equal(t, wait, calls())
}

// With NVIDIA's header in view, a function of the test driver that the header does not declare, or
// declares differently, fails to compile.
func TestDriverMatchesTheVendorHeader(t *testing.T) {
	dir := os.Getenv("DLPACKGO_TEST_CUDA_INCLUDE")
	if dir == "" {
		t.Skip("set DLPACKGO_TEST_CUDA_INCLUDE to the folder that holds cuda.h")
	}
	out, err := exec.Command("cc", "-Werror", "-Wmissing-prototypes", "-fsyntax-only", "-DWITH_CUDA_HEADER",
		"-I"+dir, "testdata/driver.c").CombinedOutput()
	require.NoError(t, err, "%s", out)
}
