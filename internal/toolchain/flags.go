package toolchain

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// A Flag is one word of GOFLAGS. A boolean flag may have no value.
type Flag struct {
	Name, Value string
	HasValue    bool
}

func (f Flag) String() string {
	if f.HasValue {
		return "-" + f.Name + "=" + f.Value
	}
	return "-" + f.Name
}

// Flags are the words of GOFLAGS, in order.
type Flags []Flag

// ParseFlags reads a value of GOFLAGS.
func ParseFlags(goflags string) (Flags, error) {
	words, err := Split(goflags)
	if err != nil {
		return nil, fmt.Errorf("GOFLAGS: %w", err)
	}
	var flags Flags
	for _, word := range words {
		if !strings.HasPrefix(word, "-") {
			return nil, fmt.Errorf("GOFLAGS: %q is not a flag: "+
				"put quotes around the whole of a flag that has spaces, as in '-ldflags=-X a.B=c'", word)
		}
		name, value, hasValue := strings.Cut(strings.TrimLeft(word, "-"), "=")
		flags = append(flags, Flag{name, value, hasValue})
	}
	return flags, nil
}

// Value returns the value of the last flag of a name, or "".
func (flags Flags) Value(name string) string {
	for _, f := range slices.Backward(flags) {
		if f.Name == name {
			return f.Value
		}
	}
	return ""
}

// IsOn reports whether the last boolean flag of a name is true.
func (flags Flags) IsOn(name string) (on bool) {
	for _, f := range flags {
		if f.Name == name {
			value, _ := strconv.ParseBool(f.Value)
			on = value || !f.HasValue
		}
	}
	return on
}

const spaces = " \t\r\n"

// Split divides a list as the go command does: at white space, but for a word that is wholly in
// single or double quotes. There are no escapes.
func Split(list string) ([]string, error) {
	var words []string
	for {
		list = strings.TrimLeft(list, spaces)
		if list == "" {
			return words, nil
		}
		var word string
		if quote := list[:1]; quote == `'` || quote == `"` {
			var closed bool
			word, list, closed = strings.Cut(list[1:], quote)
			if !closed {
				return nil, fmt.Errorf("a %s is not closed", quote)
			}
		} else if end := strings.IndexAny(list, spaces); end >= 0 {
			word, list = list[:end], list[end:]
		} else {
			word, list = list, ""
		}
		words = append(words, word)
	}
}

// Join is the inverse of Split.
func Join(words ...string) (string, error) {
	quoted := make([]string, len(words))
	for i, word := range words {
		switch {
		case word != "" && !strings.ContainsAny(word, spaces):
			quoted[i] = word
		case !strings.Contains(word, `'`):
			quoted[i] = `'` + word + `'`
		case !strings.Contains(word, `"`):
			quoted[i] = `"` + word + `"`
		default:
			return "", fmt.Errorf("cannot pass %q to the go command: it has a space and both kinds of quote", word)
		}
	}
	return strings.Join(quoted, " "), nil
}
