package wire

// What Go and the runtime package say to each other in several parts crosses as a dict with the parts' names as its
// keys. A tuple serves only where the path is hot or the format is stored, and each side then names its positions.

// Field returns what a dict has under a name. If it has nothing there, the value is None.
func (v *Value) Field(name string) *Value {
	items := v.Items()
	for i := 0; v.Kind == KindDict && i < len(items); i += 2 {
		if key := &items[i]; key.Kind == KindStr && string(key.Bytes()) == name {
			return &items[i+1]
		}
	}
	return &Value{Kind: KindNone}
}

// Fields fills in a dict whose keys are names.
type Fields struct {
	frame *Frame
	dict  *Value
	items []Value // those in use, and room for the rest
}

// SetFields makes out an empty dict that has room for some fields.
func (f *Frame) SetFields(out *Value, room int) Fields {
	items := f.SetSequence(out, KindDict, room)
	out.Count = 0
	return Fields{frame: f, dict: out, items: items}
}

// Add adds a field, and returns its value to be filled in. It panics if there is no more room.
func (d Fields) Add(name string) *Value {
	key, value := &d.items[2*d.dict.Count], &d.items[2*d.dict.Count+1]
	d.frame.SetText(key, name)
	d.dict.Count++
	return value
}

// AddText adds a field that is a str.
func (d Fields) AddText(name, text string) { d.frame.SetText(d.Add(name), text) }
