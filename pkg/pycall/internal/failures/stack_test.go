package failures

import (
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

// printed returns a stack in which OURS stands for the directory of our packages.
func printed(text string) string {
	_, file, _, _ := runtime.Caller(0)
	return strings.ReplaceAll(text, "OURS/", strings.TrimSuffix(file, "pycall/internal/failures/stack_test.go"))
}

func TestAStackHasOnlyTheUsersCalls(t *testing.T) {
	stack := withoutGlue(printed(`goroutine 7 [running]:
example.com/lib.recovering()
	example.com/lib@v1.0.0/lib.go:3 +0x1
panic({0x1, 0x2?})
	runtime/panic.go:860 +0x13a
github.com/dlpackgo/dlpackgo/pkg/dlpack.View[...].At(...)
	OURS/dlpack/view.go:20
example.com/lib.(*Tree).Walk(0xc000, {0x1, 0x2})
	/my files (old)/lib.go:12 +0x1d
main.init.func1.Sum.func2()
	example.com/lib@v1.0.0/sum.go:5 +0x2
main.init.func1(0xc000)
	example.com/lib/dlpackgobuild/ext/calls.go:40 +0x3
github.com/dlpackgo/dlpackgo/pkg/pycall.Dispatch(0x1)
	OURS/pycall/dispatch.go:44 +0x4
sync.(*WaitGroup).Go.func1()
	sync/dlpackgo.go:25 +0x5
created by example.com/lib.Start in goroutine 17
	C:/lib/start.go:9 +0x6
`))
	assert.True(t, strings.HasPrefix(stack, "goroutine 7 [running]:\n"))
	assert.Equal(t, []Frame{
		{"dlpack.View[...].At", printed("OURS/dlpack/view.go"), 20},
		{"lib.(*Tree).Walk", "/my files (old)/lib.go", 12},
		{"main.init.func1.Sum.func2", "example.com/lib@v1.0.0/sum.go", 5},
		{"lib.Start", "C:/lib/start.go", 9},
	}, FramesOf(stack))
}

func TestAFaultOfOursKeepsOurCalls(t *testing.T) {
	stack := printed("goroutine 7 [running]:\nexample.com/pycall.Dispatch(0x1)\n\tOURS/pycall/dispatch.go:44 +0x4\n")
	assert.Equal(t, stack, withoutGlue(stack))
}
