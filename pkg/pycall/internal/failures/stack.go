package failures

import (
	"path"
	"regexp"
	"runtime"
	"runtime/debug"
	"strconv"
	"strings"
)

// A Frame is one call in a goroutine's stack.
type Frame struct {
	Function string // with the name of its package, but not the path
	File     string
	Line     int
}

// printedFrame matches a call as the runtime prints it. Only the printed stack says where its goroutine was started.
var printedFrame = regexp.MustCompile(
	`(?m)^(?:created by (\S+).*|(.+)\([^()]*\))\n\t(.+):(\d+)(?: \+0x[0-9a-f]+)?(?: fp=.*)?\n`)

// parseFrame takes the submatches of printedFrame. It leaves the path in the function's name.
func parseFrame(match []string) Frame {
	line, _ := strconv.Atoi(match[4]) // which has only digits
	return Frame{Function: match[1] + match[2], File: match[3], Line: line}
}

// FramesOf returns the calls in a printed stack, the innermost first.
func FramesOf(stack string) (frames []Frame) {
	for _, match := range printedFrame.FindAllStringSubmatch(stack, -1) {
		frame := parseFrame(match)
		frame.Function = path.Base(frame.Function)
		frames = append(frames, frame)
	}
	return frames
}

// CurrentStack returns the stack of a goroutine that is panicking or exiting, as the user's code has it.
func CurrentStack() string { return withoutGlue(string(debug.Stack())) }

// withoutGlue drops the calls that recover a panic, and those of our own. If that leaves none, the fault is ours, and
// ours stay.
func withoutGlue(stack string) string {
	header, _, _ := strings.Cut(stack, "\n")
	if at := strings.Index(stack, "\npanic("); at >= 0 {
		stack = header + stack[at:]
	}
	users := printedFrame.ReplaceAllStringFunc(stack, func(printed string) string {
		if isGlue(parseFrame(printedFrame.FindStringSubmatch(printed))) {
			return ""
		}
		return printed
	})
	if !printedFrame.MatchString(users) {
		return stack
	}
	return users
}

// isGlue goes by files where it can, since a closure is named after the function that its own was inlined into.
func isGlue(f Frame) bool {
	_, thisFile, _, _ := runtime.Caller(0)
	ours, _ := strings.CutSuffix(thisFile, "pycall/internal/failures/stack.go")
	if below, isOurs := strings.CutPrefix(f.File, ours); isOurs {
		return !strings.HasPrefix(below, "dlpack/") // which the user's code calls
	}
	isGenerated := strings.HasPrefix(f.Function, "main.") && path.Base(path.Dir(f.File)) == "ext"
	isRuntimes := f.Function == "panic" || strings.HasPrefix(f.Function, "runtime.") ||
		strings.HasPrefix(f.Function, "runtime/debug.")
	name := path.Base(f.File)
	return isGenerated || isRuntimes || name == "_cgo_gotypes.go" || name == patchFile
}

// patchFile is the name of each file that internal/runtimepatch adds to the standard library.
const patchFile = "dlpackgo.go"
