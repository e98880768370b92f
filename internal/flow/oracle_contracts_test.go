package flow

import (
	"fmt"
	"go/types"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/dlpackgo/dlpackgo/internal/flow/contract"
	"github.com/dlpackgo/dlpackgo/internal/gotypes"
)

// The contracts are written by hand, so each is put to the oracle by itself: every function of the standard library
// that one covers is called with the argument's bytes in each place that can hold them.

// carriers has, for a type, the expressions that make one of the bytes x. A Carrier is many interfaces at once.
var carriers = map[string][]string{
	"[]byte":         {"x"},
	"string":         {"unsafe.String(&x[0], len(x))"},
	"any":            {"x", "&x", "&Carrier{x}", "map[string][]byte{\"k\": x}", "unsafe.String(&x[0], len(x))"},
	"error":          {"&Carrier{x}"},
	"io.Reader":      {"&Carrier{x}"},
	"io.Writer":      {"&Carrier{x}"},
	"sync.Locker":    {"&Carrier{x}"},
	"func()":         {"func() { x[0]++ }"},
	"unsafe.Pointer": {"unsafe.Pointer(&x[0])"},
	"*int32":         {"(*int32)(unsafe.Pointer(&x[0]))"},
	"*uint64":        {"(*uint64)(unsafe.Pointer(&x[0]))"},
	"[]uintptr":      {"unsafe.Slice((*uintptr)(unsafe.Pointer(&x[0])), 8)"},
	"reflect.Value": {
		"reflect.ValueOf(x)", "reflect.ValueOf(x).Index(0)",
		"reflect.ValueOf(&Carrier{x})", "reflect.ValueOf(&Carrier{x}).Elem()",
		"reflect.ValueOf(map[string][]byte{\"k\": x})",
	},
	"time.Time":      {"time.Now().In(time.FixedZone(unsafe.String(&x[0], len(x)), 1))"},
	"*time.Location": {"time.FixedZone(unsafe.String(&x[0], len(x)), 1)"},
	"*sync.Pool":     {"&sync.Pool{New: func() any { return x }}"},
	"*json.Decoder":  {"std_encoding_json.NewDecoder(&Carrier{x})"},
	"*json.Encoder":  {"std_encoding_json.NewEncoder(&Carrier{x})"},
	"*gob.Decoder":   {"std_encoding_gob.NewDecoder(&Carrier{x})"},
	"*gob.Encoder":   {"std_encoding_gob.NewEncoder(&Carrier{x})"},
	"*gzip.Writer":   {"std_compress_gzip.NewWriter(&Carrier{x})"},
	"*zlib.Writer":   {"std_compress_zlib.NewWriter(&Carrier{x})"},
}

// samples has a value for each type whose zero would make a call fail at once.
var samples = map[string]string{
	"int": "1", "string": `"%v"`, "[]byte": "make([]byte, 200)", "any": "new(any)", "func()": "func() {}",
	"io.Reader": "new(Carrier)", "io.Writer": "new(bytes.Buffer)", "binary.ByteOrder": "std_encoding_binary.BigEndian",
	"time.Time": "time.Now()", "*time.Location": "time.UTC", "*regexp.Regexp": "everything",
	"reflect.Value": `reflect.ValueOf("k")`, "reflect.Type": "reflect.TypeFor[[]byte]()",
	"*log.Logger": `std_log.New(new(bytes.Buffer), "", 0)`, "*os.File": "scratch()",
	"*crc32.Table": "std_hash_crc32.IEEETable", "maphash.Seed": "std_hash_maphash.MakeSeed()",
	"*json.Decoder": `std_encoding_json.NewDecoder(strings.NewReader("\"YQ==\""))`,
	"*json.Encoder": "std_encoding_json.NewEncoder(new(bytes.Buffer))",
	"*gob.Encoder":  "std_encoding_gob.NewEncoder(new(bytes.Buffer))",
	"*gzip.Writer":  "std_compress_gzip.NewWriter(new(bytes.Buffer))",
	"*zlib.Writer":  "std_compress_zlib.NewWriter(new(bytes.Buffer))",
	"*flate.Writer": "must(std_compress_flate.NewWriter(new(bytes.Buffer), 1))",
}

// uncallable matches the functions that would end the process, or wait for ever.
var uncallable = regexp.MustCompile(`^(log\..*Fatal.*|runtime\.(SetFinalizer|Pinner\.Pin)|io\.Pipe.*)$`)

const carrierSource = `
type Carrier struct{ B []byte }

func (c *Carrier) Error() string               { return unsafe.String(&c.B[0], len(c.B)) }
func (c *Carrier) Read(p []byte) (int, error)  { return copy(p, c.B), io.EOF }
func (c *Carrier) Write(p []byte) (int, error) { copy(c.B, p); return len(p), nil }
func (c *Carrier) Lock()                       { c.B[0]++ }
func (c *Carrier) Unlock()                     {}

func must[T any](x T, _ error) T { return x }

func scratch() *std_os.File { return must(std_os.Create("scratch")) }
`

func TestOracleOnContracts(t *testing.T) {
	t.Parallel()
	batch := []specimen{}
	for _, fn := range functionsUnderContract(t) {
		for i, input := range gotypes.InputsOf(fn.Signature()) {
			for _, carrier := range carriers[typeKey(inputType(fn, input))] {
				batch = append(batch, callOf(fn, i, carrier, len(batch)))
			}
		}
	}
	require.Greater(t, len(batch), 500)
	batch[0].source += carrierSource

	dir, env, path := writeSpecimens(t, batch)
	outcomes := runSpecimens(t, dir, env, batch)
	p, err := Load(dir, env, []string{path})
	require.NoError(t, err)
	faultless(t, p)
	happened := map[string]int{}
	for i, s := range batch {
		if outcomes[i].Panicked {
			happened["panicked"]++
		}
		verdict := p.Method(types.NewPointer(lookup(p, s.name).Type()), "Run")
		for _, c := range claims(s, outcomes[i], verdict) {
			if c.real {
				happened[c.name]++
			}
			assert.False(t, c.real && !c.said, "%s, against the contract: %s", c.name, s.recipe[0])
		}
	}
	t.Log(len(batch), "calls:", happened)
	for _, name := range []string{"kept", "written", "returned"} {
		assert.Positive(t, happened[name], "%s is never put to the test", name)
	}
}

// functionsUnderContract returns those of the standard library that other packages can call, without type arguments.
func functionsUnderContract(t *testing.T) (found []*types.Func) {
	paths := slices.DeleteFunc(contract.Packages(), func(path string) bool {
		return strings.Contains(path, ".") || strings.HasPrefix(path, "internal/") || strings.HasPrefix(path, "simd/")
	})
	source := "package lib\n"
	for _, path := range paths {
		source += fmt.Sprintf("import _ %q\n", path)
	}
	p := loadSource(t, "", map[string]string{"lib.go": source})
	consider := func(fn *types.Func) {
		k := contract.For(fn, !contract.Sealed(fn.Pkg().Path()))
		sig := fn.Signature()
		isGeneric := sig.TypeParams().Len()+sig.RecvTypeParams().Len() > 0
		hasContract := k != nil && k != &contract.Unfollowed
		isCallable := fn.Exported() && !isGeneric
		if hasContract && isCallable && !uncallable.MatchString(fn.Pkg().Name()+"."+contract.MemberName(fn)) {
			found = append(found, fn)
		}
	}
	for _, path := range paths {
		scope := p.Imported(path).Scope()
		for _, name := range scope.Names() {
			switch obj := scope.Lookup(name).(type) {
			case *types.Func:
				consider(obj)
			case *types.TypeName:
				if named, ok := obj.Type().(*types.Named); ok && obj.Exported() {
					for method := range named.Methods() {
						consider(method)
					}
				}
			}
		}
	}
	return found
}

// inputType returns the type of one argument for an input, which may be variadic.
func inputType(fn *types.Func, input *types.Var) types.Type {
	if params := fn.Signature().Params(); fn.Signature().Variadic() && input == params.At(params.Len()-1) {
		return gotypes.ElemOf(input.Type())
	}
	return input.Type()
}

func typeKey(t types.Type) string { return types.TypeString(t, (*types.Package).Name) }

// importName is that by which header imports any package of the standard library.
func importName(pkg *types.Package) string { return "std_" + strings.ReplaceAll(pkg.Path(), "/", "_") }

// callOf returns a specimen that calls fn with a carrier as one input, and returns all else that the call had or gave.
func callOf(fn *types.Func, place int, carrier string, number int) specimen {
	var body strings.Builder
	var args, results, returned []string
	for i, input := range gotypes.InputsOf(fn.Signature()) {
		t := inputType(fn, input)
		value, known := samples[typeKey(t)]
		if pointer, isPointer := t.(*types.Pointer); i == place {
			value = carrier
		} else if !known && isPointer {
			value = "new(" + types.TypeString(pointer.Elem(), importName) + ")"
		} else if !known {
			value = "*new(" + types.TypeString(t, importName) + ")"
		}
		name := fmt.Sprint("a", i)
		fmt.Fprintf(&body, "var %s %s = %s\n", name, types.TypeString(t, importName), value)
		args = append(args, name)
		if i != place {
			returned = append(returned, name)
		}
	}
	for i := range fn.Signature().Results().Len() {
		results = append(results, fmt.Sprint("r", i))
	}
	callee := importName(fn.Pkg())
	if fn.Signature().Recv() != nil {
		callee, args = args[0], args[1:]
	}
	if results != nil {
		body.WriteString(strings.Join(results, ", ") + " := ")
	}
	fmt.Fprintf(&body, "%s.%s(%s)\n", callee, fn.Name(), strings.Join(args, ", "))
	fmt.Fprintf(&body, "return []any{%s}\n", strings.Join(append(returned, results...), ", "))

	name := fmt.Sprint("Case", number)
	return specimen{
		name: name,
		recipe: []string{
			fmt.Sprintf("%s.%s with %s as input %d", fn.Pkg().Name(), contract.MemberName(fn), carrier, place),
		},
		source: fmt.Sprintf("type %s struct{}\nfunc (*%[1]s) Run(x, y []byte, f func(any)) any {\n%s}\n",
			name, body.String()),
		python: fmt.Sprintf("return lend(same, same, new(%s).Run)", name),
	}
}
