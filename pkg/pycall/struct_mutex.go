package pycall

import (
	"reflect"
	"sync"

	"github.com/dlpackgo/dlpackgo/pkg/internal/objlock"
)

// A goMutex is a sync.Mutex or a sync.RWMutex inside an object.
type goMutex struct {
	owner *objlock.Object
	lock  tryLocker
}

type tryLocker interface {
	sync.Locker
	TryLock() bool
}

// mutexIn returns nil if the way to the mutex has a nil pointer, or the object is of another class.
func mutexIn(o *object, index []int) *goMutex {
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
	lock, ok := reflect.NewAt(v.Type(), v.Addr().UnsafePointer()).Interface().(tryLocker)
	if !ok {
		return nil
	}
	return &goMutex{&o.Object, lock}
}
