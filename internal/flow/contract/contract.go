// Package contract restates the documentation of code that the analysis does not read. A Contract gives
// each argument a Usage, such as "written" or "kept". table.go has the entries, and package flow applies them.
package contract

import (
	"go/types"
	"strings"
	"unicode"

	"github.com/dlpackgo/dlpackgo/internal/gotypes"
)

// A Contract stands in for code that is not followed. It lists what becomes of
// each argument, receiver first; the last entry covers any further arguments.
type Contract struct {
	Args  []Usage
	Fresh bool   // results are newly allocated, where otherwise they are unknown
	Why   string // replaces the function's name in reasons
}

// A Usage is a set of things that a function does with an argument.
type Usage uint32

const Ignored Usage = 0

const (
	Read       Usage = 1 << iota
	Written          // anything reachable from it is changed
	Exposed          // the same, but only for all we know
	Shuffled         // only what it points to directly is changed
	Filled           // as written, and new pointers are stored in it
	Aliased          // results may point to the same memory
	Owned            // as aliased, but a borrowed tensor becomes an owning handle
	Opened           // results come out of it, so belong to the same package variable
	Wrapped          // errors among these variadic arguments stay inside the result
	Drawn            // it is a pool: results come from its New, or are what was put in
	Attached         // it is stored in the receiver
	Kept             // it outlives the call
	Escapes          // it may be kept and written
	Called           // it is a func, and is called before returning
	CalledOnce       // the same, but its writes to package variables are initialisation
	encoded          // methods such as String and MarshalJSON are called, at any depth
	Decoded          // it is passed to methods such as UnmarshalJSON
	Writer           // its Write method is called
	Forwarded        // it may itself be passed to that Write method
	Reader           // its Read method is called
	locked           // the Lock and Unlock methods inside it are called
	Plain            // its methods get the other arguments, so the contract holds only if its type is a standard one
	Counted          // it is a WaitGroup, and this is Add
	Finished         // it is a WaitGroup, and this is Done
	Awaited          // it is a WaitGroup, and this is Wait
	Started          // it is a func, run in a goroutine of the WaitGroup that comes first
)

// UsageOf returns what becomes of the i-th argument.
func (k *Contract) UsageOf(i int) Usage { return k.Args[min(i, len(k.Args)-1)] }

// Describe returns the reason to give for what callee does under the contract.
func (k *Contract) Describe(callee *types.Func) string {
	what := "passed to " + callee.Pkg().Name() + "." + MemberName(callee)
	if k.Why != "" {
		what += ", " + k.Why
	}
	return what
}

// MemberName returns F or T.M.
func MemberName(fn *types.Func) string {
	if recv := fn.Signature().Recv(); recv != nil && gotypes.NameOf(recv.Type()) != nil {
		return gotypes.NameOf(recv.Type()).Name() + "." + fn.Name()
	}
	return fn.Name()
}

// For returns the contract of fn, or nil if its code is to be followed.
func For(fn *types.Func, followed bool) *Contract {
	verb := strings.IndexFunc(fn.Name()[1:], unicode.IsUpper) + 1
	names := []string{fn.Name(), fn.Name()[:verb] + "*", "*"}
	if typ, method, ok := strings.Cut(MemberName(fn), "."); ok {
		names = []string{typ + "." + method, "*." + method, typ + ".*", "*"}
	}
	for _, name := range names {
		k := contracts[[2]string{fn.Pkg().Path(), name}]
		if k != nil && (!strings.HasSuffix(name, "*") || k.covers(fn)) {
			return k
		}
	}
	if followed {
		return nil
	}
	if k := ForInterface(fn); k != nil {
		return k
	}
	return &Unfollowed
}

// covers reports whether an entry for all the rest of a package or type can speak for fn.
// It cannot know what becomes of a func or an interface, unless it assumes that they are kept or called on.
func (k *Contract) covers(fn *types.Func) bool {
	for i, v := range gotypes.InputsOf(fn.Signature()) {
		_, isParam := types.Unalias(v.Type()).(*types.TypeParam)
		if !isParam && gotypes.IsCode(v.Type()) && k.UsageOf(i)&(Kept|Filled) == 0 {
			return false
		}
	}
	return true
}

// ForInterface returns the entry of ioContracts that method is declared like, or nil.
func ForInterface(method *types.Func) *Contract {
	sig := method.Signature()
	if sig.Recv() == nil || sig.Params().Len() == 0 {
		return nil
	}
	first := sig.Params().At(0).Type()
	if !gotypes.IsString(first) && !types.Identical(first, types.NewSlice(types.Typ[types.Byte])) {
		return nil
	}
	return ioContracts[method.Name()]
}
