package analyse

import (
	"slices"

	"github.com/dlpackgo/dlpackgo/pkg/pycall/facts"
)

// A forked child's package variables start over. pkg/pycall/settings.go has the rules, and this file gives it the
// facts.

func (fn *Function) addSettings(more facts.Settings) {
	union := func(a, b []string) []string { return slices.Compact(slices.Sorted(slices.Values(slices.Concat(a, b)))) }
	s := &fn.Settings
	s.Reads = union(s.Reads, more.Reads)
	s.Changes = union(s.Changes, more.Changes)
	s.Gives = union(s.Gives, more.Gives)
	s.ReadsAny = s.ReadsAny || more.ReadsAny
}

// configures reports whether a function's only possible purpose is to change its receiver or some variables: it takes
// arguments, returns nothing, and has no output parameter.
func (fn *Function) configures() bool {
	params := fn.Params
	if fn.Class != nil && len(params) > 0 {
		params = params[1:]
	}
	isOutput := func(p *Param) bool { return p.Written && !p.Kept }
	return len(fn.Instances[0].Results) == 0 && len(params) > 0 && !slices.ContainsFunc(params, isOutput)
}

// completeSettings leaves out the variables that nothing changes.
func completeSettings(functions []*Function) {
	changed, anyGiven := map[string]bool{}, false
	for _, fn := range functions {
		for _, name := range slices.Concat(fn.Settings.Changes, fn.Settings.Gives) {
			changed[name] = true
		}
		anyGiven = anyGiven || fn.Settings.Gives != nil
	}
	for _, fn := range functions {
		s := &fn.Settings
		s.Reads = slices.DeleteFunc(slices.Clone(s.Reads), func(name string) bool { return !changed[name] })
		if len(s.Reads) == 0 {
			s.Reads = nil
		}
		s.ReadsPart = anyGiven && fn.Action == GetHeld && fn.Instances[0].Results[0].HasParts()
		s.ReadsAny = s.ReadsAny && len(changed) > 0
		s.Configures = fn.configures() && fn.Class == nil && s.Changes != nil
		s.Edits = fn.configures() && fn.changesReceiver && anyGiven
	}
}
