package analyse

import (
	"cmp"
	"fmt"
	"go/types"
	"maps"
	"slices"
	"strings"

	"github.com/dlpackgo/dlpackgo/internal/flow"
)

// evidence is what the analysis found out about a function, before any directive.
type evidence struct {
	goName    string
	summaries []flow.Summary // one for each instance
}

func newEvidence(fn *Function, obj *types.Func, summaries []flow.Summary) *evidence {
	if fn.Class != nil {
		return &evidence{fn.Class.Name + "." + obj.Name(), summaries}
	}
	return &evidence{obj.Name(), summaries}
}

// Explain returns the facts behind the treatment of a function or a method, given by its Go or Python name.
func (m *Module) Explain(name string) (string, error) {
	for _, fn := range m.AllFunctions() {
		if fn.evidence != nil && (name == fn.evidence.goName || name == fn.Key) {
			return fmt.Sprintf("%s is %s:\n  %s\n", fn.evidence.goName, fn.Label, strings.Join(fn.facts(), "\n  ")), nil
		}
	}
	return "", fmt.Errorf("--explain: no function or method is bound as %q; write Func or Type.Method", name)
}

func (fn *Function) facts() (lines []string) {
	add := func(subject string, facts []string) {
		for _, fact := range facts {
			if line := subject + " " + fact; fact != "" && !slices.Contains(lines, line) {
				lines = append(lines, line)
			}
		}
	}
	for _, p := range fn.Params {
		add(p.Name, fn.memoryFacts(p))
		if fn.Instances[0].Params[p.Index].Contains(Object, Struct, Any) {
			add(p.Name, accessFacts(p.Access.Mode))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(fn.Variables)) {
		add("variable "+name, accessFacts(fn.Variables[name].Mode))
	}
	if slices.ContainsFunc(fn.Instances[0].Results, func(t *Type) bool { return t.Contains(Seq, SeqOrError, SeqOfPairs) }) {
		add("its iterator", handoutFacts(fn.Fresh, fn.Reuse))
	}
	if len(lines) == 0 {
		return []string{"it has only values, and uses no variable that another call changes"}
	}
	return lines
}

func (fn *Function) memoryFacts(p *Param) (facts []string) {
	in, i := fn.Instances[0], p.Index
	if t := in.Params[i]; fn.Class != nil && i == 0 || !t.HasTensors() && !t.Contains(Func, List, Map) {
		return nil
	}
	if fn.Class != nil {
		i--
	}
	var kept, written string
	for _, s := range fn.evidence.summaries {
		kept, written = cmp.Or(kept, whyKept(s.Params[i], in.Signature)), cmp.Or(written, s.Params[i].Written)
		for _, result := range s.Params[i].Results {
			facts = append(facts, fmt.Sprintf("may be part of result %d", result+1))
		}
		facts = append(facts, when(s.Params[i].Concurrent, "is used by goroutines"))
	}
	verdicts := []string{cmp.Or(when(kept != "", "is kept: "+kept), "is not kept")}
	if in.Params[p.Index].Kind == Func {
		verdicts = append(verdicts, handoutFacts(p.Fresh, p.Reuse)...)
	} else {
		verdicts = append(verdicts, cmp.Or(when(written != "", "is written: "+written), "is not written"))
	}
	return append(append(verdicts, facts...),
		when(p.Copy, "is copied, by its directive"), when(kept != "" && !p.Kept && !p.Copy, "is borrowed, by its directive"))
}

func handoutFacts(fresh bool, reuse flow.Reuse) []string {
	return []string{
		cmp.Or(when(fresh, "gets no tensor that Go uses again"), "gets copies of tensors, which Go may use again"),
		when(reuse.Buffers, "gets copies of the buffers inside structs, which Go may refill"),
		when(len(reuse.Pointers) > 0, "gets copies of the structs that Go refills: "+strings.Join(reuse.Pointers, ", ")),
	}
}

func accessFacts(mode flow.AccessMode) []string {
	return []string{
		cmp.Or(
			when(mode&flow.Writes != 0, "may be changed, so the call has it alone"),
			when(mode&flow.Reads != 0, "is only read, so other readers may run too"),
			"needs no turn between threads"),
		when(mode&flow.MayWait != 0, "needs no turn if its type has the means to wait"),
		when(mode&flow.Stored != 0, "is stored in another object or variable, or holds one"),
		when(mode&flow.Returned != 0, "may share memory with a result"),
	}
}

func when(holds bool, fact string) string {
	if holds {
		return fact
	}
	return ""
}
