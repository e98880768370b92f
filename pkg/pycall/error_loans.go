package pycall

import (
	"reflect"
	"strings"
	"unsafe"

	"github.com/dlpackgo/dlpackgo/pkg/internal/memory"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/reflection"
)

// An exception keeps its error, which Python may look into or pass back at any time. The analysis does not count that
// as keeping an argument, or every parser would copy its input. So the error is searched for lent memory when it comes.

// withoutLoans returns an error that holds no lent memory, or nil if that cannot be made sure of.
func withoutLoans(c Conv, err error) error {
	if !borrows(c) {
		return err
	}
	lc := loanCopier{Conv: c, seen: map[reflection.Place]bool{}, budget: 100_000}
	lc.copyVariable(reflect.ValueOf(&err).Elem(), false)
	if lc.budget < 0 {
		return nil
	}
	return err
}

// borrows reports whether Go may have something only for now: an argument that is lent or is to be closed, or what it
// passes to a callback or yields, and may then reuse.
func borrows(c Conv) bool {
	hasClosers := c.deferred != nil && c.deferred.closers != nil
	return len(c.Loans.All) > 0 || c.viewed || hasClosers || c.Policy.InCallback || c.Policy.MustCopy
}

// A loanCopier replaces the lent slices and strings in a value by copies.
type loanCopier struct {
	Conv
	seen   map[reflection.Place]bool
	budget int // how many more values it may look at; negative once it has given up
}

func (lc *loanCopier) giveUp() { lc.budget = -1 }

func (lc *loanCopier) isLent(p unsafe.Pointer) bool {
	address := uintptr(p)
	if p == nil {
		return false
	}
	return lc.Loans.Find(address, address+1) != nil || !memory.IsGos(p) && MayBeLent(lc.Conv, address, address+1)
}

// copyVariable replaces the lent memory that a variable leads to, and reports whether it has changed the variable
// itself. inError says that the variable is a field of an error.
func (lc *loanCopier) copyVariable(v reflect.Value, inError bool) (changed bool) {
	lc.budget--
	if lc.budget < 0 {
		return false
	}
	switch t := v.Type(); v.Kind() {
	case reflect.String:
		changed = v.Len() > 0 && lc.isLent(unsafe.Pointer(unsafe.StringData(v.String())))
		if changed {
			v.SetString(strings.Clone(v.String()))
		}
	case reflect.Struct:
		for i := 0; i < v.NumField() && !reflection.IsView(t); i++ { // a view that has ended refuses to be read
			changed = lc.copyVariable(reflection.FieldOf(v, i), reflection.IsError(t)) || changed
		}
	case reflect.Interface:
		if !v.IsNil() {
			inner := reflection.VariableOf(v.Elem())
			changed = lc.copyVariable(inner, inError)
			if changed {
				v.Set(inner)
			}
		}
	case reflect.Pointer:
		if t == reflect.TypeOf(t) {
			break // a reflect.Type, as many errors have, is neither Go's heap nor lent
		}
		if lc.isLent(v.UnsafePointer()) {
			lc.giveUp()
		} else if memory.IsGos(v.UnsafePointer()) && lc.isNew(v, 1) {
			lc.copyVariable(v.Elem(), inError)
		}
	case reflect.Slice:
		changed = v.Cap() > 0 && lc.isLent(v.UnsafePointer())
		if changed {
			v.Set(reflect.AppendSlice(reflect.MakeSlice(t, 0, v.Len()), v))
		} else if lc.isNew(v, v.Len()) {
			lc.copyItems(v)
		}
	case reflect.Array:
		changed = lc.copyItems(v)
	case reflect.Map:
		lc.copyEntries(v, inError || reflection.IsError(t))
	case reflect.Chan, reflect.Func, reflect.UnsafePointer:
		if !v.IsNil() {
			lc.giveUp()
		}
	}
	return changed
}

// isNew reports whether this is the first visit to what a pointer, a slice or a map refers to.
func (lc *loanCopier) isNew(v reflect.Value, length int) bool {
	at := reflection.Place{Address: v.Pointer(), Length: length, Type: v.Type()}
	isNew := !lc.seen[at]
	lc.seen[at] = true
	return isNew
}

func (lc *loanCopier) copyItems(v reflect.Value) (changed bool) {
	_, areNumbers := reflection.DTypeOf(v.Type().Elem())
	for i := 0; i < v.Len() && !areNumbers && lc.budget >= 0; i++ {
		changed = lc.copyVariable(v.Index(i), false) || changed
	}
	return changed
}

// copyEntries looks only into an error's own maps. Another thread may be writing any other, and to read it then is
// fatal.
func (lc *loanCopier) copyEntries(v reflect.Value, isOwn bool) {
	if v.IsNil() || reflection.IsScalarType(v.Type().Key()) && reflection.IsScalarType(v.Type().Elem()) {
		return
	}
	if !isOwn {
		lc.giveUp()
		return
	}
	if !lc.isNew(v, 0) {
		return
	}
	for key, item := range v.Seq2() {
		if lc.copyVariable(reflection.VariableOf(key), false) {
			lc.giveUp()
			continue
		}
		variable := reflection.VariableOf(item)
		if lc.copyVariable(variable, false) {
			v.SetMapIndex(key, variable)
		}
	}
}

// MayBeLent reports whether memory passed to a callback may belong to an argument of a running call.
func MayBeLent(c Conv, low, high uintptr) bool {
	if !c.Policy.InCallback || low == high {
		return false
	}
	return c.Policy.Caller == nil || c.Policy.Caller.Loans.Find(low, high) != nil
}
