// Package pyinspect has the built-in functions that show Python the inside of Go's runtime. Every module links it. Its
// only state is the CPU profile that is being taken.
package pyinspect

import (
	"bytes"
	"runtime"
	"runtime/metrics"
	"runtime/pprof"

	"github.com/dlpackgo/dlpackgo/pkg/pycall"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/wire"
)

func init() {
	pycall.Register(
		pycall.Builtin(":threads", "get_num_threads()", giveThreads),
		pycall.Builtin(":heap", "stats()", giveHeapBytes),
		pycall.Builtin(":goroutines", "goroutines()", giveStacks),
		pycall.Builtin(":start profile", "profile()", startProfile),
		pycall.Builtin(":stop profile", "profile()", stopProfile),
	)
}

func giveThreads(c pycall.Conv) { c.Frame.Result = wire.IntValue(runtime.GOMAXPROCS(0)) }

// giveHeapBytes does not use Go's figure for the live heap, which is as old as the last collection.
func giveHeapBytes(c pycall.Conv) {
	samples := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}}
	metrics.Read(samples)
	c.Frame.Result = wire.IntValue(int(samples[0].Value.Uint64()))
}

func giveStacks(c pycall.Conv) {
	const asAPanicPrintsThem = 2
	var text bytes.Buffer
	c.Must(pprof.Lookup("goroutine").WriteTo(&text, asAPanicPrintsThem))
	c.Frame.SetText(&c.Frame.Result, text.String())
}

// profile is written between startProfile and stopProfile. Python lets one thread at a time use those.
var profile bytes.Buffer

func startProfile(c pycall.Conv) { c.Must(pprof.StartCPUProfile(&profile)) }

func stopProfile(c pycall.Conv) {
	pprof.StopCPUProfile()
	c.Frame.SetBytes(&c.Frame.Result, profile.Bytes())
	profile = bytes.Buffer{}
}
