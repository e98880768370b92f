package analyse

import (
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

var keywords = strings.Fields(`False None True and as assert async await break class continue def del elif else
	except finally for from global if import in is lambda nonlocal not or pass raise return try while with yield`)

// Unreserved returns name, with an underscore after it if it is a Python keyword.
func Unreserved(name string) string {
	if slices.Contains(keywords, name) {
		return name + "_"
	}
	return name
}

// Words that the rule for capitals would split.
var mixedWords = strings.NewReplacer("NaN", "Nan", "IPv4", "Ipv4", "IPv6", "Ipv6", "DLPack", "Dlpack")

// snake converts a Go name: HTTPServer is http_server, L2Norm is l2_norm, and Blur2D is blur2d.
func snake(name string) string {
	runes := []rune(mixedWords.Replace(name))
	lowerAt := func(i int) bool { return i < len(runes) && unicode.IsLower(runes[i]) }
	var out strings.Builder
	for i, r := range runes {
		if i > 0 && unicode.IsUpper(r) && runes[i-1] != '_' {
			plural := lowerAt(i+1) && runes[i+1] == 's' && !lowerAt(i+2) && unicode.IsUpper(runes[i-1]) // as in IDs
			if lowerAt(i-1) || lowerAt(i+1) && !plural {
				out.WriteByte('_')
			}
		}
		out.WriteRune(unicode.ToLower(r))
	}
	return out.String()
}

// A namespace hands out distinct Python names. The first to ask for a name gets it, and each later one
// gets one more underscore.
type namespace map[string]bool

func (n namespace) reserve(name string) string {
	name = Unreserved(asPythonReads(name))
	for n[name] {
		name += "_"
	}
	n[name] = true
	return name
}

// reserveText is reserve for a name that is no identifier.
func (n namespace) reserveText(name string) string {
	for n[name] {
		name += "_"
	}
	n[name] = true
	return name
}

// What the bases of plain values' classes have, in any CPython that a wheel may meet.
const intAttributes = `as_integer_ratio bit_count bit_length conjugate denominator from_bytes imag is_integer numerator
	real to_bytes`

var baseAttributes = map[string]string{
	"bool": intAttributes, "int": intAttributes,
	"float":   "as_integer_ratio conjugate from_number fromhex hex imag is_integer real",
	"complex": "conjugate from_number imag real",
	"str": `capitalize casefold center count encode endswith expandtabs find format format_map index isalnum isalpha
		isascii isdecimal isdigit isidentifier islower isnumeric isprintable isspace istitle isupper join ljust lower
		lstrip maketrans partition removeprefix removesuffix replace rfind rindex rjust rpartition rsplit rstrip split
		splitlines startswith strip swapcase title translate upper zfill`,
	"bytes": `capitalize center count decode endswith expandtabs find fromhex hex index isalnum isalpha isascii isdigit
		islower isspace istitle isupper join ljust lower lstrip maketrans partition removeprefix removesuffix replace
		rfind rindex rjust rpartition rsplit rstrip split splitlines startswith strip swapcase title translate upper
		zfill`,
	"list": "append clear copy count extend index insert pop remove reverse sort",
	"dict": "clear copy fromkeys get items keys pop popitem setdefault update values",
	"set": `add clear copy difference difference_update discard intersection intersection_update isdisjoint issubset
		issuperset pop remove symmetric_difference symmetric_difference_update union update`,
	"Tensor": `copy data_ptr device dtype equal is_contiguous item jax nbytes ndim numpy readonly shape size strides
		to_numpy tobytes tolist torch`,
}

// attributesOf returns the names that the members of a class must not hide.
func attributesOf(c *Class) namespace {
	var names string
	if c.IsPlain() {
		names = baseAttributes[c.Plain.Base]
	}
	if c.Kind == Enum {
		names += " name value"
	}
	if c.IsError {
		names += " add_note args results with_traceback"
	}
	if c.IsError && c.IsPlain() {
		names += " value"
	}
	taken := namespace{}
	for name := range strings.FieldsSeq(names) {
		taken[name] = true
	}
	return taken
}

// asPythonReads normalises an identifier as Python's parser does. A few letters turn into
// something that no identifier may hold.
func asPythonReads(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.In(r, unicode.L, unicode.Nd) && !unicode.Is(unicode.Pattern_Syntax, r) {
			return r
		}
		return '_'
	}, norm.NFKC.String(name))
}
