package reflection

import (
	"bytes"
	"reflect"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

type digested struct {
	Text    string
	Numbers []float64
	Any     any
	Next    *digested
	Count   *int
	When    time.Time
	Object  *bytes.Buffer
}

func TestDigestShowsEachChangeThatPythonCouldSee(t *testing.T) {
	object := new(bytes.Buffer)
	build := func() *digested {
		x := &digested{
			Text: "a", Numbers: []float64{1, 2}, Any: map[string]any{"a": []any{1, "b"}, "b": 2, "c": 3},
			Next: &digested{}, Count: new(0), Object: object,
		}
		x.Next.Next = x
		return x
	}
	digest := func(x *digested) uint64 { return Digest(reflect.ValueOf(x).Elem()) }
	before := digest(build())
	object.WriteString("it is Go's own object, wherever Python has it")
	assert.Equal(t, before, digest(build()))

	for name, change := range map[string]func(*digested){
		"a string":          func(x *digested) { x.Text = "b" },
		"an element":        func(x *digested) { x.Numbers[1] = 3 },
		"a length":          func(x *digested) { x.Numbers = x.Numbers[:1] },
		"a nested item":     func(x *digested) { x.Any.(map[string]any)["a"].([]any)[1] = "c" },
		"only a type":       func(x *digested) { x.Any.(map[string]any)["b"] = uint(2) },
		"swapped values":    func(x *digested) { m := x.Any.(map[string]any); m["b"], m["c"] = 3, 2 },
		"behind a pointer":  func(x *digested) { x.Next.Text = "b" },
		"a pointer, to nil": func(x *digested) { x.Count = nil },
		"a time":            func(x *digested) { x.When = time.Unix(1, 0) },
		"another object":    func(x *digested) { x.Object = new(bytes.Buffer) },
	} {
		x := build()
		change(x)
		assert.NotEqual(t, before, digest(x), name)
	}
}
