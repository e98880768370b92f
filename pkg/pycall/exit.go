package pycall

import (
	"slices"
	"time"

	"github.com/dlpackgo/dlpackgo/pkg/capsule"
	"github.com/dlpackgo/dlpackgo/pkg/internal/process"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/wire"
)

// releaseWait bounds how long the exit waits for deleters that other threads are running.
const releaseWait = 10 * time.Second

var exitSteps []func(*Call)

// AtExit adds a step to Go's last call, in which it can still call Python. The steps run last first, so a package's
// own comes before those of the packages that it imports. It is called during package initialisation.
func AtExit(step func(*Call)) { exitSteps = append(exitSteps, step) }

// prepareExit is that call. It gives a list of the Python objects that Go holds, which the runtime package drops with
// the interpreter's own.
func prepareExit(c Conv) {
	for _, step := range slices.Backward(exitSteps) {
		step(c.Call)
	}
	process.Releases.Close(releaseWait)
	wire.KeepGoroutinesOut()
	references := capsule.Relinquish()
	items := c.Frame.SetSequence(&c.Frame.Result, wire.KindList, len(references))
	for i, reference := range references {
		c.GiveObject(reference, &items[i])
	}
}
