package handles

import (
	"reflect"
	"sync"

	"github.com/dlpackgo/dlpackgo/pkg/internal/objlock"
)

// A GoMutex is a sync.Mutex or a sync.RWMutex inside an object.
type GoMutex struct {
	Owner *objlock.Object
	Lock  TryLocker
}

// A TryLocker has the methods that both of those types have.
type TryLocker interface {
	sync.Locker
	TryLock() bool
}

// MutexIn returns the mutex that a path of field indexes leads to. It returns nil if the path has a nil pointer, or the
// object is of another class.
func MutexIn(o *Object, index []int) *GoMutex {
	v := reflect.ValueOf(o.Value)
	for _, i := range index {
		v = reflect.Indirect(v)
		if v.Kind() != reflect.Struct || i >= v.NumField() {
			return nil
		}
		v = v.Field(i)
	}
	v = reflect.Indirect(v)
	if !v.CanAddr() {
		return nil
	}
	lock, ok := reflect.NewAt(v.Type(), v.Addr().UnsafePointer()).Interface().(TryLocker)
	if !ok {
		return nil
	}
	return &GoMutex{&o.Object, lock}
}
