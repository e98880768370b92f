package arrays

import (
	"bytes"
	"reflect"
	"slices"
	"strings"

	"github.com/dlpackgo/dlpackgo/pkg/internal/memory"
	"github.com/dlpackgo/dlpackgo/pkg/pycall"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/reflection"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/strided"
)

// Go may go on changing what is inside the structs that it yields or passes to a callable. A facts.Reuse says which
// memory that is. Python gets copies of it, so that the values which Python keeps stay right.

// CopyInside returns x with copies in place of the memory that Go reuses.
func CopyInside(c pycall.Conv, x any) any {
	if !Reuses(c) {
		return x
	}
	v := reflection.VariableOf(reflect.ValueOf(x))
	CopyAt(c, v)
	return v.Interface()
}

// Reuses reports whether Go may reuse any memory inside the structs that are being given.
func Reuses(c pycall.Conv) bool {
	reuse := c.Policy.Reuse
	return reuse != nil && (reuse.Buffers || len(reuse.Pointers) > 0)
}

// CopyAt replaces the reused memory in a variable by copies.
func CopyAt(c pycall.Conv, v reflect.Value) {
	if Reuses(c) {
		DeepCopy(c, v)
	}
}

// DeepCopy replaces the slices, maps, views and reused pointers in a variable by copies, at any depth. The policy must
// have a Reuse.
func DeepCopy(c pycall.Conv, v reflect.Value) {
	(&deepCopier{Conv: c, copies: map[reflection.Place]reflect.Value{}}).copyVariable(v)
}

// A deepCopier copies each place once, so that the copy has the same aliases and cycles as the original.
type deepCopier struct {
	pycall.Conv
	copies   map[reflection.Place]reflect.Value
	isShared bool // what it is copying lies behind a pointer to a struct, through which Go may expect a write
}

// storesBack reports whether Go is to see what Python writes to a copy. A callable's writes go back when it returns,
// and those to a yielded pointer before the sequence goes on.
func (d *deepCopier) storesBack() bool {
	return d.Policy.InCallback || d.isShared && d.Policy.Edits != nil
}

// later queues a step that gives Go what Python has written to a copy.
func (d *deepCopier) later(store func()) {
	if d.Policy.InCallback {
		d.DeferWriteBack(store)
	} else {
		*d.Policy.Edits = append(*d.Policy.Edits, store)
	}
}

func (d *deepCopier) copyVariable(v reflect.Value) {
	switch t := v.Type(); v.Kind() {
	case reflect.Struct:
		if reflection.IsView(t) {
			d.copyView(v)
			return
		}
		for i := range v.NumField() {
			d.copyVariable(reflection.FieldOf(v, i))
		}
	case reflect.Array:
		if _, numbers := reflection.DTypeOf(t.Elem()); !numbers {
			for i := range v.Len() {
				d.copyVariable(v.Index(i))
			}
		}
	case reflect.Interface:
		if !v.IsNil() {
			inner := reflection.VariableOf(v.Elem())
			d.copyVariable(inner)
			v.Set(inner)
		}
	case reflect.Pointer:
		name, _, _ := strings.Cut(t.Elem().Name(), "[")
		path := t.Elem().PkgPath()
		if v.IsNil() {
			return
		}
		if reflection.IsTensorPackage(path) || slices.Contains(d.Policy.Reuse.Pointers, path+"."+name) {
			d.replace(v, 1, reflect.New(t.Elem()), d.fillPointer)
		}
	case reflect.Slice:
		if v.Len() > 0 {
			d.replace(v, v.Len(), reflect.MakeSlice(t, v.Len(), v.Len()), d.fillSlice)
		}
	case reflect.Map:
		if !v.IsNil() {
			d.replace(v, 0, reflect.MakeMapWithSize(t, v.Len()), d.fillMap)
		}
	}
}

// replace points v at a copy: the one made earlier for the same address, length and type, or else fresh, once filled.
func (d *deepCopier) replace(v reflect.Value, length int, fresh reflect.Value, fill func(to, from reflect.Value)) {
	at := reflection.Place{Address: v.Pointer(), Length: length, Type: v.Type()}
	if _, done := d.copies[at]; !done {
		d.copies[at] = fresh
		fill(fresh, reflection.VariableOf(v))
	}
	v.Set(d.copies[at])
}

func (d *deepCopier) fillPointer(to, from reflect.Value) {
	wasShared := d.isShared
	d.isShared = wasShared || !reflection.IsTensorPackage(from.Type().Elem().PkgPath())
	d.fillVariable(to.Elem(), from.Elem())
	d.isShared = wasShared
}

func (d *deepCopier) fillVariable(to, from reflect.Value) {
	to.Set(from)
	d.copyVariable(to)
	if d.storesBack() {
		before := reflection.VariableOf(to)
		d.later(func() { reflection.MergeChanges(from, to, before) })
	}
}

func (d *deepCopier) fillSlice(to, from reflect.Value) {
	dt, numbers := reflection.DTypeOf(from.Type().Elem())
	if !numbers {
		for i := range from.Len() {
			d.fillVariable(to.Index(i), from.Index(i))
		}
		return
	}
	d.Copied(reusedMemory)
	reflect.Copy(to, from)
	original := VectorOf(d.Conv, from.UnsafePointer(), from.Len(), dt)
	given := VectorOf(d.Conv, to.UnsafePointer(), to.Len(), dt)
	if d.Policy.InCallback {
		OnCallableWrite(d.Conv, given.PackedBytes(), func(now, before []byte) {
			storeInGo(d.Conv, original, now, before)
		})
	} else if d.storesBack() && memory.IsGos(original.First) {
		original.Dims = slices.Clone(original.Dims) // the step may run after the frame is gone
		now := given.PackedBytes()
		before := bytes.Clone(now)
		d.later(func() { original.StoreChanges(now, before) })
	}
}

func (d *deepCopier) fillMap(to, from reflect.Value) {
	before := reflect.MakeMapWithSize(from.Type(), from.Len())
	for key, x := range from.Seq2() {
		x = reflection.VariableOf(x)
		d.copyVariable(x)
		to.SetMapIndex(key, x)
		before.SetMapIndex(key, x)
	}
	if !d.storesBack() {
		return
	}
	d.later(func() {
		for key := range before.Seq() {
			if !to.MapIndex(key).IsValid() {
				from.SetMapIndex(key, reflect.Value{})
			}
		}
		for key, x := range to.Seq2() {
			old := before.MapIndex(key)
			if !old.IsValid() || !reflection.SameBits(reflection.VariableOf(x), reflection.VariableOf(old)) {
				from.SetMapIndex(key, x)
			}
		}
	})
}

func (d *deepCopier) copyView(v reflect.Value) {
	t := v.Interface().(reflection.AnyView).Tensor()
	pycall.Closing(d.Call, t)
	if t.Size() > 0 {
		b := strided.Elements{First: strided.FirstOf(t), Dims: append(t.Shape(), t.Strides()...), DType: t.DType()}
		b = copyReused(d.Conv, b, t.Flags(), reusedMemory)
		strided.SetView(v, b.First, slices.Clone(b.Dims))
	}
}
