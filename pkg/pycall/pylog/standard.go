package pylog

import (
	"runtime"
	"strings"
	"time"
	_ "unsafe" // for go:linkname
)

// These are variables of the patched package log, to which the linker gives their values from here.
var (
	//go:linkname onPrint log.dlpackgoPrint
	onPrint = logMessage
	//go:linkname onExit log.dlpackgoExiting
	onExit = printQueue
)

// logMessage takes a message of the standard logger. That has no levels, so they follow from the function.
func logMessage(message string) {
	r := Record{Logger: &Module, Level: Info, Time: time.Now(), Message: strings.TrimSuffix(message, "\n")}
	var callers [8]uintptr
	const skip = 2 // Callers, and this function
	for _, pc := range callers[:runtime.Callers(skip, callers[:])] {
		frame, _ := runtime.CallersFrames([]uintptr{pc}).Next()
		name, isInLog := strings.CutPrefix(frame.Function, "log.")
		if !isInLog {
			r.Caller = pc
			break
		}
		if strings.Contains(name, "Fatal") || strings.Contains(name, "Panic") {
			r.Level = Critical
		}
	}
	if Module.IsEnabled(r.Level) {
		Log(r)
	}
}
