// Package runtimepatch gives the go command an overlay of the standard library, in which a goroutine's panic does not
// end the process, logs go to Python, and the race detector sees Python's arrays. Go has no hooks for those. Each edit
// below changes one line, mostly to rename a function that a file in the directory added then wraps. No line moves, so
// stacks still match Go's sources.
package runtimepatch

import (
	"embed"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

//go:embed added
var added embed.FS

// An edit replaces a text that must occur exactly once in a file below GOROOT/src.
type edit struct{ file, old, new string }

func rename(file, prefix, old, new string) edit {
	return edit{file, "\n" + prefix + old + "(", "\n" + prefix + new + "InGo("}
}

func wrap(file, function string) edit { return rename(file, "func ", function, function) }

func before(file, line, statement string) edit { return edit{file, line, statement + "; " + line} }

func after(file, line, statement string) edit { return edit{file, line, line + "; " + statement} }

// leaveThread starts a function that may block its thread, or depends on which thread that is.
func leaveThread(file, heading string) edit { return after(file, heading, "dlpackgoLeaveThread()") }

// misuse makes a panic of one of package sync's fatal errors, after a statement that undoes the harm.
func misuse(file, text, undo string) edit {
	return edit{file, `fatal("sync: ` + text + `")`, undo + `; panic("sync: ` + text + `")`}
}

// watchForeignMemory puts a search at the start of the function that checks each address for the race detector. That
// moves an address into the stand-in of the first entry that holds it, as pkg/internal/races describes. Entries have 48
// bytes, and are sorted by their ends, the highest first.
func watchForeignMemory(arch, search string) edit {
	const variable = "GLOBL runtime·dlpackgoWatched(SB), NOPTR, $8"
	const start = "TEXT\tracecalladdr<>(SB), NOSPLIT, $0-0"
	lines := strings.ReplaceAll(strings.TrimSpace(search), "\n", ";")
	return edit{"runtime/race_" + arch + ".s", start, variable + "; " + start + "; " + lines}
}

var edits = []edit{
	// Which call a goroutine works for.
	after("runtime/runtime2.go", "gcAssistBytes int64", "dlpackgo dlpackgoLocal"),
	after("runtime/proc.go", "newg.bubble = callergp.bubble", "dlpackgoInherit(newg, callergp, parked)"),
	wrap("runtime/proc.go", "goexit1"),
	rename("time/sleep.go", "func ", "AfterFunc", "afterFunc"),

	// What would end the process.
	after("runtime/panic.go", "p.arg = e", "dlpackgoNotePanic(gp, &p)"),
	after("runtime/panic.go", "p.recovered = true", "dlpackgoNotePanic(getg(), p.link)"),
	before("runtime/panic.go", "preprintpanics(&p)", "dlpackgoPanicked(gp, &p)"),
	rename("runtime/panic.go", "func ", "Goexit", "goexit"),
	rename("os/proc.go", "func ", "Exit", "exit"),

	// A function that unwinds out of a wait may have let go of a mutex whose Unlock it has deferred.
	misuse("internal/sync/mutex.go", "unlock of unlocked mutex", "atomic.AddInt32(&m.state, mutexLocked)"),
	misuse("sync/rwmutex.go", "RUnlock of unlocked RWMutex", "rw.readerCount.Add(1)"),
	misuse("sync/rwmutex.go", "Unlock of unlocked RWMutex", "rw.readerCount.Add(-rwmutexMaxReaders)"),

	// The waits that a failure must end, and the signals of a goroutine that is failing.
	after("runtime/chan.go", "bubble   *synctestBubble", "dlpackgo dlpackgoChannel"),
	wrap("runtime/chan.go", "chansend"),
	wrap("runtime/chan.go", "chanrecv"),
	wrap("runtime/chan.go", "closechan"),
	wrap("runtime/select.go", "selectgo"),
	wrap("runtime/select.go", "block"),
	wrap("runtime/sema.go", "semacquire1"),
	wrap("runtime/sema.go", "notifyListWait"),
	wrap("runtime/time.go", "timeSleep"),
	rename("runtime/proc.go", "func ", "Gosched", "gosched"),
	wrap("runtime/mgc.go", "gcBgMarkStartWorkers"),
	rename("sync/cond.go", "func (c *Cond) ", "Wait", "wait"),
	rename("sync/waitgroup.go", "func (wg *WaitGroup) ", "Add", "add"),
	rename("sync/waitgroup.go", "func (wg *WaitGroup) ", "Wait", "wait"),
	rename("sync/waitgroup.go", "func (wg *WaitGroup) ", "Go", "go"),

	// What Go can reach without some of Python's objects.
	before("runtime/mgc.go", "if restart || (work.goroutineLeak.enabled", "restart = restart || dlpackgoMarked()"),

	// When a sequence gives back the thread that it has borrowed.
	wrap("runtime/proc.go", "gopreempt_m"),
	leaveThread("runtime/proc.go", "func entersyscall() {"),
	leaveThread("runtime/cgocall.go", "func cgocall(fn, arg unsafe.Pointer) int32 {"),
	leaveThread("runtime/syscall_windows.go",
		"func syscall_syscalln(fn, n uintptr, args ...uintptr) (r1, r2, err uintptr) {"),
	leaveThread("runtime/proc.go", "func LockOSThread() {"),
	leaveThread("runtime/coro.go", "func newcoro(f func(*coro)) *coro {"),
	leaveThread("runtime/coro.go", "func coroswitch(c *coro) {"),

	// Go forgets a request to preempt a thread that has just returned to C, and then never sends that thread another.
	after("runtime/signal_unix.go", "if gp == nil || (gp.m != nil && gp.m.isExtraInC) {",
		"if gp != nil && sig == sigPreempt { gp.m.preemptGen.Add(1); gp.m.signalPending.Store(0) }"),

	// Each call from C would lock a channel, to wait for initialisers that are long over.
	{"runtime/cgocall.go", "if gp.m.ncgo == 0 {", "if gp.m.ncgo == 0 && !dlpackgoIsStarted() {"},

	// How soon to collect again.
	before("runtime/mgc.go", "gcController.endCycle(", "dlpackgoPace(now)"),

	// Where the default loggers write.
	before("log/log.go", "now := time.Now() // get this early.", "if dlpackgoRelayed(l, appendOutput) { return nil }"),
	after("log/slog/logger.go", "defaultLogger.Store(New(newDefaultHandler(loginternal.DefaultOutput)))",
		"dlpackgoReplaceDefault()"),

	// Which memory the race detector sees.
	watchForeignMemory("amd64", `
		MOVQ runtime·dlpackgoWatched(SB), RARG0; TESTQ RARG0, RARG0; JEQ unwatched; SUBQ $48, RARG0
		next: ADDQ $48, RARG0; CMPQ RARG1, 8(RARG0); JAE unwatched; CMPQ RARG1, 0(RARG0); JB next
		ADDQ 16(RARG0), RARG1
		unwatched:`),
	watchForeignMemory("arm64", `
		MOVD runtime·dlpackgoWatched(SB), R0; CBZ R0, unwatched; SUB $48, R0
		next: ADD $48, R0; MOVD 8(R0), R10; CMP R10, R1; BHS unwatched; MOVD (R0), R10; CMP R10, R1; BLO next
		MOVD 16(R0), R10; ADD R10, R1
		unwatched:`),
}

// An Overlay is the patch for one Go.
type Overlay struct {
	Replace map[string]string // the file that stands for each of Go's
	Env     []string          // to add for the go command
}

// Write puts the changed and the added files for the Go at root into dir.
func Write(root, moduleCache, dir string) (o Overlay, err error) {
	texts, err := patched(root)
	if err != nil {
		return o, err
	}
	if err := errors.Join(os.RemoveAll(dir), os.MkdirAll(dir, 0o777)); err != nil {
		return o, err
	}
	// The go command refuses an overlay in the module cache, where a toolchain that it has downloaded lies.
	if below, err := filepath.Rel(moduleCache, root); err == nil && filepath.IsLocal(below) {
		link := filepath.Join(dir, "goroot")
		if err := os.Symlink(root, link); err != nil {
			return o, fmt.Errorf("%w: install %s outside the module cache, or allow symbolic links",
				err, filepath.Base(root))
		}
		root = link
		o.Env = []string{"GOROOT=" + link}
	}
	o.Replace = map[string]string{}
	for name, text := range texts {
		file := filepath.Join(dir, strings.ReplaceAll(name, "/", "_"))
		if err := os.WriteFile(file, []byte(text), 0o666); err != nil {
			return o, err
		}
		o.Replace[filepath.Join(root, "src", name)] = file
	}
	return o, nil
}

// patched returns the text of each file, by its name below GOROOT/src.
func patched(root string) (map[string]string, error) {
	texts := map[string]string{}
	for _, e := range edits {
		if texts[e.file] == "" {
			text, err := os.ReadFile(filepath.Join(root, "src", e.file))
			if err != nil {
				return nil, unsupported(err)
			}
			texts[e.file] = string(text)
		}
		if n := strings.Count(texts[e.file], e.old); n != 1 {
			return nil, unsupported(fmt.Errorf("%s has %q %d times, not once", e.file, strings.TrimSpace(e.old), n))
		}
		texts[e.file] = strings.Replace(texts[e.file], e.old, e.new, 1)
	}
	entries, err := added.ReadDir("added")
	if err != nil {
		return nil, err
	}
	for _, entry := range entries {
		text, err := added.ReadFile("added/" + entry.Name())
		if err != nil {
			return nil, err
		}
		texts[placeOf(entry.Name())] = string(text)
	}
	return texts, nil
}

// placeOf returns where an added file goes: log_slog.go.txt is log/slog/dlpackgo.go, and runtime.coroutine.go.txt is
// runtime/dlpackgo.coroutine.go.
func placeOf(name string) string {
	pkg, rest, _ := strings.Cut(strings.TrimSuffix(name, ".txt"), ".")
	return strings.ReplaceAll(pkg, "_", "/") + "/dlpackgo." + rest
}

// unsupported says that a Go differs from those that the edits were written for.
func unsupported(cause error) error {
	return fmt.Errorf("this Go's runtime differs from those that dlpackgo knows (1.26 and 1.27), "+
		"so a goroutine's panic could not be kept from ending Python; "+
		"select one of those with GOTOOLCHAIN, or upgrade dlpackgo: %w", cause)
}

// Explain returns the error of a build as unsupported, if the compiler has refused a package that was patched.
func Explain(err error) error {
	for line := range strings.Lines(err.Error()) {
		name, isHeading := strings.CutPrefix(strings.TrimSpace(line), "# ")
		name = strings.ReplaceAll(name, "/", "_")
		if _, missing := added.Open("added/" + name + ".go.txt"); isHeading && missing == nil {
			return unsupported(err)
		}
	}
	return err
}
