package analyse

import (
	"go/types"
	"path"
	"slices"
	"strings"

	"github.com/dlpackgo/dlpackgo/internal/gotypes"
	"github.com/dlpackgo/dlpackgo/internal/mapping"
)

// retired has the kinds that stored pickles name by a class, and that Python now has as its own values.
var retired = []*mapping.Mapping{mapping.Time, mapping.Duration, mapping.DeepImage}

// listRetired tells each module the names that such a class may have had in it, so that those pickles still open.
func (a *analyser) listRetired() {
	for _, kind := range retired {
		if !a.out.Used[kind] {
			continue
		}
		for _, name := range kind.Names {
			goName := strings.TrimPrefix(name, "*")
			pkg, own, _ := strings.Cut(goName, ".")
			for _, m := range a.out.Modules {
				m.retire(goName, append(m.aliasesOf(pkg, own), own, capitalised(path.Base(pkg))+own))
			}
		}
	}
}

func (m *Module) aliasesOf(pkg, name string) (aliases []string) {
	for _, obj := range m.exported {
		if _, isType := obj.(*types.TypeName); isType && gotypes.IsNamed(obj.Type(), pkg, name) {
			aliases = append(aliases, obj.Name())
		}
	}
	return aliases
}

func (m *Module) retire(goName string, classNames []string) {
	if m.Retired == nil {
		m.Retired = map[string]string{}
	}
	for _, name := range slices.DeleteFunc(classNames, func(name string) bool { return m.names[name] }) {
		m.Retired[name] = goName
	}
}
