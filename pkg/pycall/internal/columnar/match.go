package columnar

import (
	"slices"
	"strings"

	"github.com/dlpackgo/dlpackgo/pkg/internal/core"
)

// A Match pairs a field of a struct, or of a struct inside that, with one of a table's columns.
type Match struct {
	Field
	Column int
}

// MatchFields finds a column for each field of a struct. A struct inside it is one column, or else a column for each of
// its own fields, with a name such as at_x.
func (t *Type) MatchFields(columns []string) ([]Match, error) {
	return matchFields(Field{Type: t}, "", columns)
}

func matchFields(outer Field, prefix string, columns []string) (matches []Match, err error) {
	for _, field := range outer.Fields {
		field.Name = prefix + field.Name
		field.Offset += outer.Offset
		column, err := IndexOfName(columns, field.Name)
		found := []Match{{field, column}}
		switch {
		case err != nil || column >= 0:
		case field.Kind == Struct:
			found, err = matchFields(field, field.Name+".", columns)
		default:
			err = core.Errorf(core.TypeError, "it has no field '%s' among %q", field.Name, columns)
		}
		if err != nil {
			return nil, err
		}
		matches = append(matches, found...)
	}
	return matches, nil
}

// IndexOfName returns the place of the one among some names that is name. If none is, it looks for one that differs
// only in case, underscores and dots, so that Go's spelling serves too. It returns -1 if that finds none either.
func IndexOfName(names []string, name string) (int, error) {
	isSame := func(other string) bool { return other == name }
	if !slices.Contains(names, name) {
		isSame = func(other string) bool { return looseName(other) == looseName(name) }
	}
	first := slices.IndexFunc(names, isSame)
	rest := names[first+1:]
	if second := slices.IndexFunc(rest, isSame); second >= 0 {
		return -1, core.Errorf(core.TypeError,
			"its fields '%s' and '%s' could both be '%s'; rename one", names[first], rest[second], name)
	}
	return first, nil
}

var separators = strings.NewReplacer("_", "", ".", "")

func looseName(name string) string { return strings.ToLower(separators.Replace(name)) }
