// Package native passes its arguments to code that is not Go. It is never linked.
package native

// want x:written,r0
func Assembly(x []float64) *float64 { return kernel(x) }

func kernel(x []float64) *float64

func PureBuild(x []float64) float64 { return sum(x) }

// want dst:written
func TwinWrites(dst, src []float64) { add(dst, src) }

// want x:written
func TwinIsAStub(x []float64) { scale(x) }

// want x:kept
func GoIsReadAsCompiled(x []float64) float64 { return wrapped(x) }
