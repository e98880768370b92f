package analyse

import (
	"cmp"
	"fmt"
	"go/types"
	"maps"
	"slices"
	"strings"

	"github.com/dlpackgo/dlpackgo/internal/flow"
	"github.com/dlpackgo/dlpackgo/internal/mapping"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/facts"
)

// evidence is what the analysis found out about a function, before any directive.
type evidence struct {
	goName    string
	obj       *types.Func
	summaries []flow.Summary // one for each instance
}

// Explain returns the facts behind the treatment of a function or a method, given by its Go or Python name.
func (e *Extension) Explain(name string) (string, error) {
	for _, fn := range e.AllFunctions() {
		if fn.evidence != nil && (name == fn.evidence.goName || name == strings.ReplaceAll(fn.Key, ":", ".")) {
			return fmt.Sprintf("%s is %s:\n  %s\n", fn.evidence.goName, fn.Label, strings.Join(fn.lines(), "\n  ")), nil
		}
	}
	return "", fmt.Errorf("--explain: no function or method is bound as %q; write Func or Type.Method", name)
}

func (fn *Function) lines() (lines []string) {
	add := func(subject string, found []string) {
		for _, fact := range found {
			if line := subject + " " + fact; fact != "" && !slices.Contains(lines, line) {
				lines = append(lines, line)
			}
		}
	}
	for _, p := range fn.Params {
		add(p.Name, fn.memoryFacts(p))
		add(p.Name, []string{
			when(p.KeepsArrow, "has its Arrow data copied: "+p.whyArrow),
			when(p.Raw, "is copied if it has gaps, since its raw data is used"),
		})
		if fn.typeOf(p).Has(mapping.Objects) {
			add(p.Name, accessFacts(p.Access.Mode))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(fn.Variables)) {
		add("variable "+name, accessFacts(fn.Variables[name].Mode))
	}
	if slices.ContainsFunc(fn.Instances[0].Results, func(t *Type) bool { return t.Has(mapping.Sequence) }) {
		add("its iterator", handoutFacts(fn.FreshYields, fn.Reuse))
		add("its iterator", []string{when(fn.RunsAhead, "runs ahead in batches")})
	}
	if len(lines) == 0 {
		lines = []string{"it has only values, and uses no variable that another call changes"}
	}
	return append(lines, fn.gilFact())
}

func (fn *Function) gilFact() string {
	if fn.ShortUpTo == 0 {
		return "it releases the GIL"
	}
	var limited []string
	for _, p := range fn.Params {
		if t := fn.typeOf(p); p.IsCount || t.Mapping == mapping.String || t.Has(mapping.Tensors|mapping.Items) {
			limited = append(limited, p.Name)
		}
	}
	if limited == nil {
		return "it keeps the GIL"
	}
	return fmt.Sprintf("it keeps the GIL up to a size of %d for %s", fn.ShortUpTo, strings.Join(limited, ", "))
}

func (fn *Function) memoryFacts(p *Param) (found []string) {
	in := fn.Instances[0]
	var kept, written string
	for _, s := range fn.evidence.summaries {
		verdict, analysed := fn.verdictOn(p, s)
		hasMemory := in.Params[p.Index].Has(mapping.Tensors | mapping.Callable | mapping.Items)
		if !analysed || !hasMemory && verdict.Kept == "" && verdict.Written == "" {
			return nil
		}
		kept = cmp.Or(kept, whyKept(verdict, in.Signature))
		written = cmp.Or(written, verdict.Written)
		for _, result := range verdict.Results {
			found = append(found, fmt.Sprintf("may be part of result %d", result+1))
		}
		found = append(found, when(verdict.UsedByGoroutines, "is used by goroutines"))
	}
	verdicts := []string{cmp.Or(when(kept != "", "is kept: "+kept), "is not kept")}
	if in.Params[p.Index].Has(mapping.Callable) {
		verdicts = append(verdicts, handoutFacts(p.FreshArgs, p.Reuse)...)
	} else {
		verdicts = append(verdicts, cmp.Or(when(written != "", "is written: "+written), "is not written"))
	}
	return append(append(verdicts, found...),
		when(p.Copy, "is copied, by its directive"),
		when(kept != "" && !p.Kept && !p.Copy, "is borrowed, by its directive"))
}

func handoutFacts(fresh bool, reuse facts.Reuse) []string {
	return []string{
		cmp.Or(when(fresh, "gets no tensor that Go uses again"), "gets copies of tensors, which Go may use again"),
		when(reuse.Buffers, "gets copies of the buffers inside structs, which Go may refill"),
		when(len(reuse.Pointers) > 0,
			"gets copies of the structs that Go refills: "+strings.Join(reuse.Pointers, ", ")),
	}
}

func accessFacts(mode facts.AccessMode) []string {
	return []string{
		cmp.Or(
			when(mode&facts.Writes != 0, "may be changed, so the call has it alone"),
			when(mode&facts.Reads != 0, "is only read, so other readers may run too"),
			"needs no turn between threads"),
		when(mode&facts.MayWait != 0, "needs no turn if its type has the means to wait"),
		when(mode&facts.Stored != 0, "is stored in another object or variable, or holds one"),
		when(mode&facts.Returned != 0, "may share memory with a result"),
	}
}

func when(holds bool, fact string) string {
	if holds {
		return fact
	}
	return ""
}
