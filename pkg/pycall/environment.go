package pycall

import (
	"math"
	"os"
	"os/signal"
	"runtime"
	"runtime/debug"
	"strconv"
	"strings"
	"syscall"

	"github.com/dlpackgo/dlpackgo/pkg/internal/process"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/wire"
)

// The runtime reads its settings from the environment that the process started with. Those that Python has set since,
// but before the import, are applied here. GODEBUG follows by itself, and package process sees to GOMAXPROCS.
func init() {
	// Otherwise a write to a closed standard output ends the process, where Python would raise.
	signal.Ignore(syscall.SIGPIPE)

	if value := process.SetSinceStart["GOGC"]; value == "off" {
		debug.SetGCPercent(-1)
	} else if percent, err := strconv.Atoi(value); err == nil {
		debug.SetGCPercent(percent)
	}
	if limit, ok := parseMemoryLimit(process.SetSinceStart["GOMEMLIMIT"]); ok {
		debug.SetMemoryLimit(limit)
	}
	if level := process.SetSinceStart["GOTRACEBACK"]; level != "" {
		debug.SetTraceback(level)
	}
}

// setThreads does what Python has last asked for, in this process or before it was forked.
func setThreads() {
	if count, isImplied := wire.WantedThreads(); count > 0 && !(isImplied && process.HasGOMAXPROCS()) {
		runtime.GOMAXPROCS(count)
	}
}

// unitShifts has the power of two that each unit of GOMEMLIMIT stands for.
var unitShifts = map[string]int{"": 0, "B": 0, "KiB": 10, "MiB": 20, "GiB": 30, "TiB": 40}

// parseMemoryLimit reads a value of GOMEMLIMIT.
func parseMemoryLimit(text string) (bytes int64, ok bool) {
	if text == "off" {
		return math.MaxInt64, true
	}
	number := strings.TrimRight(text, "KMGTiB")
	shift, known := unitShifts[text[len(number):]]
	n, err := strconv.ParseUint(number, 10, 63-shift)
	return int64(n) << shift, known && err == nil
}

// setVariable gives Go's copy of the environment a change that Python has made to C's. None stands for no value.
func setVariable(c Conv) {
	name := strings.Clone(c.ForArg(0).TakeString(c.Arg(0)))
	if c.Arg(1).Kind == wire.KindNone {
		c.Must(os.Unsetenv(name))
	} else {
		c.Must(os.Setenv(name, strings.Clone(c.ForArg(1).TakeString(c.Arg(1)))))
	}
}
