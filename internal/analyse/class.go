package analyse

import (
	"errors"
	"fmt"
	"go/types"
	"slices"
	"strings"

	"github.com/dlpackgo/dlpackgo/internal/flow"
)

// The runtime package has classes 0 and 1.
const firstClass = 2

// A candidate is a type that a signature has mentioned. It is bound once such a signature is accepted.
type candidate struct {
	*Class
	named *types.Named
	bound bool
}

func (c *Class) receiver() *Type {
	if c.Constructor == nil {
		return &Type{Kind: Object, Go: c.Go, Class: c}
	}
	return &Type{Kind: Object, Go: "*" + c.Go, Class: c}
}

// classOf returns the class of a struct or interface type.
func (a *analyser) classOf(t types.Type) (*Class, error) {
	named, ok := types.Unalias(t).(*types.Named)
	pointer, _ := nameOf(types.NewPointer(t))
	if _, known := knownKinds[pointer]; known {
		return nil, fmt.Errorf("%s is passed as a pointer", show(t))
	}
	switch {
	case !ok:
		return nil, unsupported(t)
	case named.TypeParams().Len() > 0:
		return nil, fmt.Errorf("%s is a generic type", show(t))
	case a.skips(named.Obj()):
		return nil, fmt.Errorf("%s is skipped", show(t))
	}
	c := a.candidates[named]
	if (c == nil || !c.bound) && a.closed {
		return nil, fmt.Errorf("%s is not used by the package itself", show(t))
	}
	if c == nil {
		spelling, err := a.speller.spell(t)
		if err != nil {
			return nil, err
		}
		c = &candidate{Class: &Class{Go: spelling, Doc: a.comments.doc(named.Obj())}, named: named}
		if !types.IsInterface(named) {
			c.Constructor = &Function{Action: Construct, Class: c.Class, Instances: []*Instance{{Signature: &Signature{}}}}
			c.ByValue = a.goesByValue(named)
			c.IsImage = slices.Contains(deepImages, strings.TrimPrefix(pointer, "*"))
		}
		a.candidates[named], a.byClass[c.Class] = c, c
	}
	return c.Class, nil
}

// bindClass adds a class to the module under the given name, unless it is there.
func (a *analyser) bindClass(class *Class, name string) {
	c := a.byClass[class]
	if c.bound {
		return
	}
	c.bound, c.Number = true, firstClass+len(a.module.Classes)
	c.Name = a.claim(a.names, name, show(c.named))
	if c.Constructor != nil {
		c.Constructor.Key, c.Constructor.Label = c.Name, c.Name+"()"
	}
	a.module.Classes = append(a.module.Classes, class)
}

// use binds the classes of other packages that a function mentions.
func (a *analyser) use(fn *Function) {
	var visit func(sig *Signature)
	visit = func(sig *Signature) {
		for _, t := range slices.Concat(sig.Params, sig.Results) {
			t.Walk(func(t *Type) {
				if t.Signature != nil {
					visit(t.Signature)
				}
				if t.Class == nil {
					return
				}
				obj := a.byClass[t.Class].named.Obj()
				name := obj.Name()
				if a.names[name] || a.pkg.Types.Scope().Lookup(name) != nil {
					name = strings.ToUpper(obj.Pkg().Name()[:1]) + obj.Pkg().Name()[1:] + name
				}
				a.bindClass(t.Class, name)
			})
		}
	}
	if fn != nil {
		for _, instance := range fn.Instances {
			visit(instance.Signature)
		}
	}
}

// members binds the fields and then the methods of a class, promoted ones included.
func (a *analyser) members(c *candidate) {
	names := namespace{}
	var receiver types.Type = c.named
	if c.Constructor != nil {
		receiver = types.NewPointer(c.named)
		for _, v := range fieldsOf(c.named) {
			a.skip(v, c.Name+"."+v.Name(), a.field(c, v, names))
		}
	}
	if c.IsImage {
		pixels := &Signature{Params: []*Type{c.receiver()}, Results: []*Type{{Kind: Image, Go: "*" + c.Go}}}
		c.Exporter = &Function{
			Key: c.Name + ".__dlpack__", Label: c.Name + ".numpy()", Action: GetSelf, Class: c.Class,
			Params: []*Param{{Name: "self", Access: Access{Mode: flow.Reads, own: c.named}}}, Instances: []*Instance{{Signature: pixels}},
		}
	}
	for selection := range types.NewMethodSet(receiver).Methods() {
		if obj := selection.Obj().(*types.Func); obj.Exported() {
			a.skip(obj, c.Name+"."+obj.Name(), a.method(c, receiver, obj, names))
		}
	}
}

// fieldsOf returns the exported fields that a selector reaches, the struct's own first.
func fieldsOf(named *types.Named) (fields []*types.Var) {
	queue, seen := []types.Type{named}, map[types.Type]bool{}
	for ; len(queue) > 0; queue = queue[1:] {
		t := queue[0].Underlying()
		if pointer, ok := t.(*types.Pointer); ok {
			t = pointer.Elem().Underlying()
		}
		s, ok := t.(*types.Struct)
		if !ok || seen[s] {
			continue
		}
		seen[s] = true
		for v := range s.Fields() {
			if reached, _, _ := types.LookupFieldOrMethod(named, true, nil, v.Name()); v.Exported() && reached == v {
				fields = append(fields, v)
			}
			if v.Embedded() {
				queue = append(queue, v.Type())
			}
		}
	}
	return fields
}

func (a *analyser) field(c *candidate, v *types.Var, names namespace) error {
	if a.skips(v) {
		return errSkip
	}
	get, set, err := a.accessors(v, c.Class)
	if err != nil {
		return err
	}
	a.shareAccessors(get, set, v, c.named)
	// A field named self would clash in the constructor.
	name := snake(v.Name())
	if name == "self" {
		name += "_"
	}
	f := &Field{Name: a.claim(names, name, c.Name+"."+v.Name()), Doc: a.comments.doc(v), Get: get, Set: set}
	f.Direct = slices.Contains(slices.Collect(c.named.Underlying().(*types.Struct).Fields()), v)
	set.Label = c.Name + "." + f.Name
	set.Key = set.Label + "="
	if get != nil {
		get.Key, get.Label = set.Label, set.Label
	}
	a.use(set)
	a.reportCopy(set, set.Params[1], "a value that Python assigns to the field")
	c.Fields = append(c.Fields, f)
	return nil
}

func (a *analyser) method(c *candidate, receiver types.Type, obj *types.Func, names namespace) error {
	if a.skips(obj) {
		return errSkip
	}
	sig, err := a.convertSignature(obj.Signature(), parameter, result)
	if err != nil {
		return err
	}
	if len(sig.Params) >= maxParams {
		return errors.New("it has too many parameters")
	}
	sig.Params = slices.Insert(sig.Params, 0, c.receiver())
	fn := &Function{Class: c.Class, Instances: []*Instance{{Target: obj.Name(), Signature: sig}}}
	fn.Name = a.claim(names, snake(obj.Name()), c.Name+"."+obj.Name())
	fn.Key, fn.Label = c.Name+"."+fn.Name, c.Name+"."+fn.Name+"()"
	a.describe(fn, obj, []flow.Summary{a.program.Method(receiver, obj.Name())})
	a.use(fn)
	c.Methods = append(c.Methods, fn)

	if len(sig.Params) == 1 && len(sig.Results) == 1 {
		if obj.Name() == "String" && sig.Results[0].Kind == String {
			c.Stringer = fn
		} else if obj.Name() == "DLPack" && sig.Results[0].Kind == Tensor {
			c.Exporter = fn
		}
	}
	return nil
}
