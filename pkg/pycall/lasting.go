package pycall

import (
	"reflect"
	"strings"
	"unsafe"

	"github.com/dlpackgo/dlpackgo/pkg/internal/memory"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/reflection"
)

// An exception keeps its error, which Python may look into or pass back at any time. The analysis does not count that as keeping
// an argument, or every parser would copy its input. So the error is searched for lent memory when it comes.

// withoutLoans returns an error that holds no lent memory, or nil if that cannot be made sure of.
func withoutLoans(c Conv, err error) error {
	if !borrows(c) {
		return err
	}
	s := loanCopier{Conv: c, seen: map[reflection.Place]bool{}, budget: 100_000}
	if s.copyVariable(reflect.ValueOf(&err).Elem(), false); s.budget < 0 {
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
	budget int // of the values that it may yet look at; negative once it has given up
}

func (s *loanCopier) giveUp() { s.budget = -1 }

func (s *loanCopier) isLent(p unsafe.Pointer) bool {
	address := uintptr(p)
	return p != nil && (s.Loans.Find(address, address+1) != nil || !memory.IsGos(p) && MayBeLent(s.Conv, address, address+1))
}

// copyVariable works on a variable, and reports whether it has changed that. inError says that it is a field of an error.
func (s *loanCopier) copyVariable(v reflect.Value, inError bool) (changed bool) {
	if s.budget--; s.budget < 0 {
		return false
	}
	switch t := v.Type(); v.Kind() {
	case reflect.String:
		if changed = v.Len() > 0 && s.isLent(unsafe.Pointer(unsafe.StringData(v.String()))); changed {
			v.SetString(strings.Clone(v.String()))
		}
	case reflect.Struct:
		for i := 0; i < v.NumField() && !reflection.IsView(t); i++ { // a view that has ended refuses to be read
			changed = s.copyVariable(reflection.FieldOf(v, i), reflection.IsError(t)) || changed
		}
	case reflect.Interface:
		if !v.IsNil() {
			inner := reflection.VariableOf(v.Elem())
			if changed = s.copyVariable(inner, inError); changed {
				v.Set(inner)
			}
		}
	case reflect.Pointer:
		if t == reflect.TypeOf(t) {
			break // a reflect.Type, as many errors have, is neither Go's heap nor lent
		} else if s.isLent(v.UnsafePointer()) {
			s.giveUp()
		} else if memory.IsGos(v.UnsafePointer()) && s.isNew(v, 1) {
			s.copyVariable(v.Elem(), inError)
		}
	case reflect.Slice:
		if changed = v.Cap() > 0 && s.isLent(v.UnsafePointer()); changed {
			v.Set(reflect.AppendSlice(reflect.MakeSlice(t, 0, v.Len()), v))
		} else if s.isNew(v, v.Len()) {
			s.copyItems(v)
		}
	case reflect.Array:
		changed = s.copyItems(v)
	case reflect.Map:
		s.copyEntries(v, inError || reflection.IsError(t))
	case reflect.Chan, reflect.Func, reflect.UnsafePointer:
		if !v.IsNil() {
			s.giveUp()
		}
	}
	return changed
}

func (s *loanCopier) isNew(v reflect.Value, length int) bool {
	at := reflection.Place{Address: v.Pointer(), Length: length, Type: v.Type()}
	isNew := !s.seen[at]
	s.seen[at] = true
	return isNew
}

func (s *loanCopier) copyItems(v reflect.Value) (changed bool) {
	_, areNumbers := reflection.DTypeOf(v.Type().Elem())
	for i := 0; i < v.Len() && !areNumbers && s.budget >= 0; i++ {
		changed = s.copyVariable(v.Index(i), false) || changed
	}
	return changed
}

// copyEntries looks only into an error's own maps. Another thread may be writing any other, and to read it then is fatal.
func (s *loanCopier) copyEntries(v reflect.Value, isOwn bool) {
	if v.IsNil() || reflection.IsScalarType(v.Type().Key()) && reflection.IsScalarType(v.Type().Elem()) {
		return
	}
	if !isOwn {
		s.giveUp()
		return
	}
	if !s.isNew(v, 0) {
		return
	}
	for key, item := range v.Seq2() {
		if s.copyVariable(reflection.VariableOf(key), false) {
			s.giveUp()
		} else if item = reflection.VariableOf(item); s.copyVariable(item, false) {
			v.SetMapIndex(key, item)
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
