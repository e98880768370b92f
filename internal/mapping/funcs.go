package mapping

import (
	"go/types"

	"github.com/dlpackgo/dlpackgo/internal/gotypes"
)

// Code that runs during a call, or after it.
var (
	Func = add(Mapping{
		Match: is[*types.Signature], General: true, Memory: Callable, HasClass: true, InAny: Opaque,
		Codec:   `pycallback.Func[{{.Go}}]({{quote .Shown}}, {{template "func" .}})`,
		Accepts: "{{with .Signature}}_abc.Callable[{{givenTo .}}, {{acceptedFrom .}}]{{else}}{{class .}}{{end}}",
		Gives:   "{{class .}}",
	})
	Context = add(Mapping{Names: []string{"context.Context"}, Only: Parameter, Memory: Hidden, InAny: Opaque})

	Seq = sequence(1, false, "Seq[{{.Go}}]({{mode .Elem}}, {{codec .Elem}})",
		"{{gives .Elem}}", "{{accepts .Elem}}")
	SeqOrError = sequence(1, true, "SeqOrError[{{.Go}}]({{mode .Elem}}, {{codec .Elem}})",
		"{{gives .Elem}}", "{{accepts .Elem}}")
	SeqOfPairs = sequence(2, false, "SeqOfPairs[{{.Go}}]({{mode .Key .Elem}}, {{codec .Key}}, {{codec .Elem}})",
		"_builtins.tuple[{{gives .Key}}, {{gives .Elem}}]", "_builtins.tuple[{{accepts .Key}}, {{accepts .Elem}}]")

	// Receiving is a channel that is only received from. Nothing says which way a function uses any other, so that can
	// only be a result.
	Receiving = channel(types.RecvOnly, Signature)
	TwoWay    = channel(types.SendRecv, Result)
)

// sequence maps those that yield n values, and with fails an error after them.
func sequence(n int, fails bool, constructor, given, accepted string) *Mapping {
	return add(Mapping{
		Match: func(t types.Type) bool {
			values, failing := yielded(t)
			return len(values) == n && failing == fails
		},
		Inner: func(t types.Type) ([]types.Type, error) {
			values, _ := yielded(t)
			return values, nil
		},
		Only: Signature, Memory: Sequence, InAny: Opaque,
		Codec:   "pyiter." + constructor,
		Accepts: "_abc.Iterable[" + accepted + "]",
		Gives:   "_ext._Iterator[" + given + "]",
	})
}

func channel(direction types.ChanDir, only Place) *Mapping {
	return add(Mapping{
		Match: func(t types.Type) bool {
			c, ok := t.Underlying().(*types.Chan)
			return ok && c.Dir() == direction
		},
		Inner: element, Only: only, Memory: Channel, InAny: Opaque,
		Codec:   "pyiter.Channel[{{.Go}}]({{mode .Elem}}, {{codec .Elem}})",
		Accepts: "_abc.Iterable[{{accepts .Elem}}] | None", Gives: "_ext._Iterator[{{gives .Elem}}]",
	})
}

// yielded returns what t yields if it has the shape of an iter.Seq or an iter.Seq2.
func yielded(t types.Type) (values []types.Type, fails bool) {
	sig, ok := t.Underlying().(*types.Signature)
	if !ok || sig.Params().Len() != 1 || sig.Results().Len() != 0 {
		return nil, false
	}
	yield, ok := sig.Params().At(0).Type().(*types.Signature)
	if !ok || yield.Variadic() || yield.Results().Len() != 1 ||
		!types.Identical(yield.Results().At(0).Type(), types.Typ[types.Bool]) {
		return nil, false
	}
	for v := range yield.Params().Variables() {
		values = append(values, v.Type())
	}
	if len(values) == 2 && gotypes.IsError(values[1]) {
		return values[:1], true
	}
	return values, false
}
