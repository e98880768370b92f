package analyse

import (
	"errors"
	"go/types"
	"slices"

	"github.com/dlpackgo/dlpackgo/internal/flow"
	"github.com/dlpackgo/dlpackgo/internal/gotypes"
	"github.com/dlpackgo/dlpackgo/internal/mapping"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/facts"
)

// HasHandles reports whether the receiver of its methods is always a handle on a Go object.
func (c *Class) HasHandles() bool { return c != nil && c.Plain == nil }

// receiver returns the type of self, for a class that HasHandles.
func (c *Class) receiver() *Type {
	switch c.Kind {
	case Interface:
		return &Type{Mapping: mapping.Interface, Go: c.Go, Class: c, of: c.of}
	case Unnamed:
		return &Type{Mapping: mapping.Unnamed, Go: c.Go, Class: c, StandIn: true, of: c.of}
	}
	return &Type{Mapping: mapping.Pointer, Go: "*" + c.Go, Class: c, of: types.NewPointer(c.of)}
}

// members binds the fields and then the methods of a class, promoted ones included.
func (a *analyser) members(c *Class) {
	if c.Kind == Func {
		c.Plain, _ = a.convert(c.of, mapping.Parameter) // its signature depends on the classes that may be added now
	}
	c.names = attributesOf(c)
	if c.HasHandles() {
		for _, v := range fieldsOf(c.of) {
			a.attempt(declaration{v, c}, func() error { return a.field(c, v) })
		}
	}
	for _, obj := range a.only.methodsOf(c) {
		a.attempt(declaration{obj, c}, func() error { return a.method(c, obj) })
	}
	c.addIndexing()
	a.makeFile(c)
	a.addMakers(c)
	a.specialMembers(c)
}

// fieldsOf returns the exported fields that a selector reaches, the struct's own first.
func fieldsOf(t types.Type) (fields []*types.Var) {
	queue, seen := []types.Type{t}, map[types.Type]bool{}
	for ; len(queue) > 0; queue = queue[1:] {
		s, ok := gotypes.Pointee(queue[0]).Underlying().(*types.Struct)
		if !ok || seen[s] {
			continue
		}
		seen[s] = true
		for v := range s.Fields() {
			if reached, _, _ := types.LookupFieldOrMethod(t, true, nil, v.Name()); v.Exported() && reached == v {
				fields = append(fields, v)
			}
			if v.Embedded() {
				queue = append(queue, v.Type())
			}
		}
	}
	return fields
}

func (a *analyser) field(c *Class, v *types.Var) error {
	get, set, err := a.accessors(v, c)
	if err != nil {
		return err
	}
	// A field named self would clash in the constructor.
	name := snake(v.Name())
	if name == "self" {
		name += "_"
	}
	f := &Field{Name: a.declare(c.Module, declaration{v, c}, name), Doc: a.comments.doc(v), Get: get, Set: set}
	f.Direct = set != nil && slices.Contains(slices.Collect(c.of.Underlying().(*types.Struct).Fields()), v)
	if f.Direct && a.chosenName(declaration{v, c}) != "" {
		a.out.chosenFields[v.Origin()] = f.Name
	}
	get.Label = c.Name + "." + f.Name
	get.Key = c.Module.Key(get.Label)
	a.use(get)
	if t := get.Instances[0].Results[0]; c.Kind == Struct && f.Direct && t.IsNumber() && t.Class == nil && !t.StandIn {
		get.Field = &facts.Field{Class: c.Number, Name: v.Name()}
	}
	if set != nil {
		set.Key, set.Label = get.Key+"=", get.Label
		a.use(set)
		a.reportCopy(set, set.Params[1], "a value that Python assigns to the field")
	}
	c.Fields = append(c.Fields, f)
	return nil
}

func (a *analyser) method(c *Class, obj *types.Func) error {
	fn, summary, err := a.call(c, obj.Name(), obj.Signature())
	if err != nil {
		return err
	}
	fn.Name = a.declare(c.Module, declaration{obj, c}, snake(obj.Name()))
	fn.Key = c.Module.Key(c.Name + "." + fn.Name)
	fn.Label = c.Name + "." + fn.Name + "()"
	a.describe(fn, obj, []flow.Summary{summary})
	a.use(fn)
	c.Methods = append(c.Methods, fn)
	c.addProtocol(fn)
	return nil
}

// call converts a call of the named method. If name is "", c is a func type and the call is of the func itself.
func (a *analyser) call(c *Class, name string, declared *types.Signature) (*Function, flow.Summary, error) {
	sig, err := a.convertSignature(declared, mapping.Parameter, mapping.Result)
	if err == nil && len(sig.Params) >= maxParams {
		err = errors.New("it has too many parameters")
	}
	if err != nil {
		return nil, flow.Summary{}, err
	}
	self, summary := c.Plain, flow.Summary{}
	if c.HasHandles() {
		self = c.receiver()
		summary = a.program.Method(methodsOn(c.of), name)
	} else {
		if name != "" && types.NewMethodSet(self.of).Lookup(nil, name) == nil {
			if self, err = a.convert(types.NewPointer(c.of), mapping.Parameter); err != nil {
				return nil, summary, err
			}
		}
		summary = a.program.ValueMethod(self.of, name, declared)
	}
	sig.Params = slices.Insert(sig.Params, 0, self)
	return &Function{Class: c, Instances: []*Instance{{Target: name, Signature: sig}}}, summary, nil
}

// methodsOn returns the type that has all of t's methods.
func methodsOn(t types.Type) types.Type {
	if types.IsInterface(t) {
		return t
	}
	return types.NewPointer(t)
}

// specialMembers adds the functions that no Go declaration stands behind: for pickling, and for making and checking a
// plain value.
func (a *analyser) specialMembers(c *Class) {
	add := func(purpose, label string, action Action, self *Type, results ...*Type) *Function {
		sig := &Signature{Params: []*Type{self}, Results: results}
		fn := &Function{Action: action, Class: c, Params: []*Param{newParam("self", 0)}}
		fn.Instances = []*Instance{{Signature: sig}}
		fn.Key = c.Module.Key(c.Name + " " + purpose)
		fn.Label = label
		c.Special[purpose] = fn
		return fn
	}
	if mode := pickles(c); mode != 0 {
		access := flow.Access{Mode: mode, Changes: []types.Type{c.of}}
		save := add("save", "pickling "+c.Name, Save, c.receiver())
		save.share([]types.Type{c.of}, flow.Sharing{Receiver: access})
		save.Params = append(save.Params, newParam("graph", 1))
		save.Instances[0].Params = append(save.Instances[0].Params, c.receiver()) // it is read as any object is
	}
	if c.Plain == nil {
		return
	}
	convert := func(purpose string, results ...*Type) *Function {
		fn := add(purpose, c.Name+"()", Convert, c.Plain, results...)
		fn.Params[0].Name = "value"
		fn.Params[0].Kept = len(results) > 0 && c.Plain.holdsMemory()
		fn.Params[0].Reuse.Buffers = c.Kind == Func
		return fn
	}
	c.Constructor = convert("new", c.Plain)
	c.Constructor.Params[0].Nilable = c.Plain.Memory == mapping.ElementsCopy // for its zero value
	if c.IsLive {
		c.Constructor.Params[0].Kept = true
		c.Constructor.Params[0].Copy = true // the view has items of its own
	}
	if c.Plain.Memory&mapping.Tensors != 0 && !(c.IsLive && c.Plain.Mapping == mapping.Records) {
		c.Constructor.Returns.Form = facts.TensorForm // the class is derived from Tensor
	} else if name := gotypes.NameOf(c.of); name != nil {
		a.applyCLIReturns(declaration{name, nil}, c.Constructor)
		c.Constructor.Returns = facts.Returns{Form: c.Constructor.Returns.Form}
	}
	c.Analysed = slices.ContainsFunc(a.program.Roots, c.isDeclaredBy)
	a.useTypes(false, c.Plain)
	a.useTypes(true, c.Plain.Key, c.Plain.Elem)
	if c.Plain.IsContainer() && c.Plain.Base != "bytes" {
		convert("check").Params[0].Nilable = c.Constructor.Params[0].Nilable
	}
	if c.Kind == Func {
		a.callable(c)
	}
}

// callable lets Python call a func, if its signature has a Python form.
func (a *analyser) callable(c *Class) {
	sig := c.of.Underlying().(*types.Signature)
	if slices.ContainsFunc(slices.Collect(sig.Params().Variables()), a.isPrivate) {
		return // such a func is usually a functional option, which only Go calls
	}
	if fn, summary, err := a.call(c, "", sig); err == nil {
		fn.Name = "__call__"
		fn.Key = c.Module.Key(c.Name + " call")
		fn.Label = c.Name + "()"
		c.Special["call"] = fn
		a.describe(fn, types.NewFunc(0, nil, fn.Name, sig), []flow.Summary{summary})
		a.use(fn)
	}
}

func (a *analyser) isPrivate(v *types.Var) bool {
	_, err := a.speller.spell(v.Type())
	return err != nil
}

// pickles returns what saving a struct does to it, or 0 if it cannot be saved.
func pickles(c *Class) facts.AccessMode {
	if c.Kind != Struct {
		return 0
	}
	methods := types.NewMethodSet(types.NewPointer(c.of))
	if methods.Lookup(nil, "MarshalBinary") != nil && methods.Lookup(nil, "UnmarshalBinary") != nil {
		return facts.Reads | facts.Writes
	}
	for v := range c.of.Underlying().(*types.Struct).Fields() {
		if !v.Exported() && v.Name() != "_" && !v.Embedded() {
			return 0
		}
	}
	return facts.Reads
}
