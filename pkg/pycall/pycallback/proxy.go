package pycallback

import (
	"fmt"
	"io"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"weak"

	"github.com/dlpackgo/dlpackgo/pkg/internal/core"
	"github.com/dlpackgo/dlpackgo/pkg/internal/unexposed"
	"github.com/dlpackgo/dlpackgo/pkg/pycall"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/facts"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/arrays"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/wire"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/pyobject"
)

// A Proxy is a Python object behind a Go interface. Generated code embeds it in a type that has the interface's
// methods.
type Proxy struct {
	pyobject.Implementation
	object  *Callback
	methods map[int][]*Callback // by the number of each interface; nil for one that the object leaves to Go
	union   *unexposed.Union    // of the interfaces' proxy types, if there are several
}

// A ProxyMethod is a method of an interface. Its Modes are zero if Python cannot implement it.
type ProxyMethod struct {
	Go, Name string
	Modes    facts.Modes
}

// A proxyClass is an interface that Python can implement.
type proxyClass struct {
	number  int
	t       reflect.Type
	methods []ProxyMethod
	proxy   func(inGo any, p *Proxy) any
}

// proxyClasses has them by number.
var proxyClasses = map[int]*proxyClass{}

// ProxyClass says that the class with that number is the interface T, which Python can implement. proxy returns a T
// that calls the methods of p, and those that p lacks on inGo.
//
//go:noinline
func ProxyClass[T any](number int, proxy func(inGo T, p *Proxy) T, methods ...ProxyMethod) {
	k := &proxyClass{number: number, t: reflect.TypeFor[T](), methods: methods}
	k.proxy = func(inGo any, p *Proxy) any {
		x, _ := inGo.(T)
		return proxy(x, p)
	}
	proxyClasses[number] = k
	pyobject.InterfaceClass[T](number, k)
}

// Method returns what to call for method i of an interface, or nil.
func Method(p *Proxy, class, i int) *Callback { return p.methods[class][i] }

func proxyFor(object *Callback) *Proxy {
	return &Proxy{Implementation: pyobject.Implementation{InPython: object.Callable}, object: object}
}

// proxies has those that Go may keep, so that an object is equal to itself in Go.
var proxies sync.Map // a weak.Pointer for each proxyKey

type proxyKey struct {
	source uintptr
	class  int
}

// keptProxy returns the one that Go still has for an object, or nil.
func keptProxy(key proxyKey) *Proxy {
	known, ok := proxies.Load(key)
	if !ok {
		return nil
	}
	p := known.(weak.Pointer[Proxy]).Value()
	if p != nil && atomic.LoadUint32(&p.object.isReleased) != 0 {
		return nil // of an earlier object at the same address
	}
	return p
}

// Nothing is known of what Go does with the memory that it passes to a method.
var (
	KeptParam = facts.Param{
		Lifetime:  facts.Lifetime{Kept: true},
		Callbacks: facts.Callbacks{Reuse: facts.Reuse{Buffers: true}},
	}
	passingParam = facts.Param{Callbacks: facts.Callbacks{Reuse: facts.Reuse{Buffers: true}}}
)

// objectCallback returns the object that implements the parameter, as a callback.
func objectCallback(c pycall.Conv, v *wire.Value) *Callback {
	if c.Param.ProxyNotKept && !c.Param.Kept {
		return NewCallback(c, v, &passingParam, facts.Modes{})
	}
	core.CollectSoon(true)
	return NewCallback(c, v, &KeptParam, facts.Modes{})
}

// Implement returns an argument as the interface. inGo is its Go value, if it has one, for the methods that Python
// does not override.
func (k *proxyClass) Implement(c pycall.Conv, v *wire.Value, name string, inGo any) any {
	if v.Kind == wire.KindObject || inGo == nil {
		if file := fileAs(c, v, k.t); file != nil {
			return file
		}
	}
	p := proxyOf(c, v, name, k, inGo != nil)
	if p == nil {
		return inGo
	}
	if p.union != nil {
		return p.union.Convert(k.proxy(inGo, p))
	}
	return k.proxy(inGo, p)
}

// Kept returns the implementation that Go still has for an object, or nil.
func (k *proxyClass) Kept(source uintptr) any {
	if p := keptProxy(proxyKey{source, k.number}); p != nil {
		return k.proxy(nil, p)
	}
	return nil
}

// proxyOf returns nil for an object that is one of Go's and overrides nothing.
func proxyOf(c pycall.Conv, v *wire.Value, name string, k *proxyClass, isGos bool) *Proxy {
	key := proxyKey{v.Source, k.number}
	if p := keptProxy(key); p != nil {
		atomic.StoreUint32(&p.object.form, uint32(arrays.ArrayForm(c)))
		return p
	}
	if c.Param.ProxyNotKept && !c.Param.Kept {
		copyKey := arrays.CopyKey{Source: v.Source, Form: k.number}
		return arrays.Once(c, copyKey, func() *Proxy { return newProxy(c, v, name, k, isGos) })
	}
	p := newProxy(c, v, name, k, isGos)
	if p != nil {
		pointer := weak.Make(p)
		proxies.Store(key, pointer)
		pycall.CountKeptImplementation(1)
		runtime.AddCleanup(p, func(key proxyKey) {
			proxies.CompareAndDelete(key, pointer)
			pycall.CountKeptImplementation(-1)
		}, key)
	}
	return p
}

// methodsOf says where an object has each method of an interface, and which others its class is derived from.
func methodsOf(c pycall.Conv, v *wire.Value, k *proxyClass) (found, interfaces []wire.Value) {
	var names []string
	for _, m := range k.methods {
		names = append(names, m.Name)
	}
	answer := c.CallHook(wire.HookMethods, v, strings.Join(names, " "), facts.Plain)
	return answer.Field("places").Items(), answer.Field("interfaces").Items()
}

func isInPython(place wire.Value) bool { return place.Word == facts.MethodInPython }

func newProxy(c pycall.Conv, v *wire.Value, name string, k *proxyClass, isGos bool) *Proxy {
	found, interfaces := methodsOf(c, v, k)
	for i, m := range k.methods {
		switch {
		case isGos && !isInPython(found[i]):
		case m.Modes == facts.Modes{}:
			pyobject.FailInterface(c, v, name, k.t, "; only Go can implement its method "+m.Go)
		case isGos && m.Go == "Read" && k.t.Implements(reflect.TypeFor[io.Reader]()):
			pyobject.FailInterface(c, v, name, k.t,
				", which overrides a file's read(); Go can follow that only for an interface of io's methods")
		case found[i].Word == facts.MethodMissing:
			pyobject.FailInterface(c, v, name, k.t, ", which has no method "+m.Name+"()")
		}
	}
	others := alsoImplemented(c, v, k, interfaces)
	if isGos && !slices.ContainsFunc(found, isInPython) && others == nil {
		return nil
	}
	p := proxyFor(objectCallback(c, v))
	p.methods = map[int][]*Callback{}
	p.addMethods(name, k, func(i int) bool { return !isGos || isInPython(found[i]) })
	for _, other := range others {
		p.addMethods(other.t.Name(), other, func(int) bool { return true })
	}
	if others != nil {
		p.union = unionOf(append([]*proxyClass{k}, others...))
	}
	return p
}

// alsoImplemented returns those of some interfaces that add to k, and whose further methods the object has in Python.
func alsoImplemented(c pycall.Conv, v *wire.Value, k *proxyClass, interfaces []wire.Value) (others []*proxyClass) {
	for _, number := range interfaces {
		other := proxyClasses[int(number.Word)]
		if other == nil || k.t.Implements(other.t) {
			continue
		}
		found, _ := methodsOf(c, v, other)
		isWhole := true
		for i, m := range other.methods {
			_, isKs := k.t.MethodByName(m.Go)
			isWhole = isWhole && (isKs || isInPython(found[i]) && m.Modes != facts.Modes{})
		}
		if isWhole {
			others = append(others, other)
		}
	}
	return others
}

func (p *Proxy) addMethods(name string, k *proxyClass, isPythons func(i int) bool) {
	methods := make([]*Callback, len(k.methods))
	for i, m := range k.methods {
		if isPythons(i) {
			methods[i] = p.object.method(name, m.Name, m.Modes)
			methods[i].reads = m.Go == "Read" && k.t.Implements(reflect.TypeFor[io.Reader]())
			methods[i].movesData = methods[i].reads || m.Go == "Write" && k.t.Implements(reflect.TypeFor[io.Writer]())
		}
	}
	p.methods[k.number] = methods
}

// unions has those that have been made, by the numbers of their interfaces.
var unions sync.Map

func unionOf(interfaces []*proxyClass) *unexposed.Union {
	var numbers []int
	var parts []reflect.Type
	for _, k := range interfaces {
		numbers = append(numbers, k.number)
		parts = append(parts, reflect.TypeOf(k.proxy(nil, nil)))
	}
	unite := sync.OnceValue(func() *unexposed.Union { return new(unexposed.Unite(parts...)) })
	union, _ := unions.LoadOrStore(fmt.Sprint(numbers), unite)
	return union.(func() *unexposed.Union)()
}
