package flow

import (
	"go/types"
	"slices"
	"strings"
)

// Contracts speak of the memory of arguments. This file adds what the sharing analysis must know besides.

// threadSafe lists the packages under contract whose types may be used concurrently.
var threadSafe = strings.Fields(`
	context crypto/rand crypto/tls html/template io log log/slog net net/http os os/exec regexp runtime sync
	sync/atomic text/template time unique weak`)

// stateful lists the trees under contract whose methods change their receivers.
var stateful = []string{"compress", "encoding", "hash"}

// syncVerbs says what a function does to its first argument, by package and by F, M or T.M.
var syncVerbs = map[string]map[string]path{
	"sync": {
		"Lock": locks, "RLock": locks, "TryLock": locks, "TryRLock": locks, "Unlock": unlocks, "RUnlock": unlocks,
		"Cond.Wait": waits, "Signal": waits, "Broadcast": waits, "Add": adds, "Go": adds, "Wait": joins, "Load": polls,
	},
	"sync/atomic": {"Load": polls, "LoadInt32": polls, "LoadInt64": polls, "LoadUint32": polls, "LoadUint64": polls},
	"context":     {"Err": polls},
	"io":          {"Read": waits, "Write": waits},
	"net":         {"Accept": waits, "AcceptTCP": waits, "AcceptUnix": waits, "Read": waits, "ReadFrom": waits, "ReadFromUDP": waits},
	"net/http":    {"Serve": waits, "ServeTLS": waits, "ListenAndServe": waits, "ListenAndServeTLS": waits},
	"crypto/tls":  {"Read": waits},
	"os":          {"Wait": waits},
	"os/exec":     {"Wait": waits},
}

// noteContract notes a call of a function under contract, or of any stream of the standard library if isStream.
// It reports whether the first argument looks after itself, whatever the contract says is written.
func (f *frame) noteContract(c *call, k *contract, callee *types.Func, isStream bool, args []value) (safe bool) {
	if f.mode != sharing || len(args) == 0 {
		return false
	}
	for i, arg := range args {
		if k.usageOf(i) != ignored {
			f.note(reads, f.rootsOf(arg))
		}
		if i > 0 && k.usageOf(i)&(kept|surrendered|attached) != 0 {
			f.noteHeld(args[0], arg)
		}
	}
	pkg := callee.Pkg().Path()
	tree, _, _ := strings.Cut(pkg, "/")
	isMethod := callee.Signature().Recv() != nil || pkg == "sync/atomic"
	verb, found := syncVerbs[pkg][memberName(callee)]
	if !found {
		verb = syncVerbs[pkg][callee.Name()]
	}
	switch {
	case isStream:
		f.note(mayWait, args[0])
		f.note(doubts, args[0])
	case pkg == "runtime/pprof":
		f.note(mayWait, unknown) // a goroutine with labels of its own is not known as the call's
	case isMethod && slices.Contains(stateful, tree):
		f.note(writes, args[0])
	case verb == polls:
		f.notePolls(args[0], c.site)
	case verb != 0 && isMethod:
		f.note(verb, args[0])
	case verb != 0:
		f.note(verb, unknown)
	}
	return isMethod && !isStream && slices.Contains(threadSafe, pkg)
}
