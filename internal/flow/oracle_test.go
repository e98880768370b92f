package flow

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"go/format"
	"go/types"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/dlpackgo/dlpackgo/internal/flow/heap"
)

var (
	oracleFunctions = flag.Int("oracle.functions", 400, "how many functions TestOracle generates")
	oracleSeed      = flag.Uint64("oracle.seed", 1, "the seed of TestOracle")
)

// batchSize is how many specimens share a package.
const batchSize = 500

// An outcome is what really happened when a specimen ran.
type outcome struct {
	Args     [2]fate
	Panicked bool
	Changes  []change
}

// A fate is what became of an argument.
type fate struct {
	Written   bool // by the time of the return
	UsedLater bool // by a goroutine, after the return
	Kept      bool // the collector finds it reachable, without the result
	Returned  bool // it is reachable from the result alone
}

// A change is a write to memory that Python had been given.
type change struct {
	Bare, Buffer bool     // it is a tensor in Python; it is a slice inside a struct
	Pointers     []string // the types of those that lead to it
}

// A claim is one thing that the analysis has to say if it is true.
type claim struct {
	name       string
	real, said bool
}

// claims compares a verdict with what happened.
func claims(s specimen, o outcome, verdict Summary) (all []claim) {
	if !s.handsOut {
		for i, arg := range o.Args {
			p := verdict.Params[i]
			kept := p.Kept != ""
			name := "written"
			if kept {
				name = "written, if kept"
			}
			all = append(all, claim{name, arg.Written, p.Written != ""})
			if o.Panicked && !arg.Kept {
				// The run time sees a panic, and then looks after the arguments of goroutines.
				all = append(all, claim{"stranded", arg.UsedLater, kept || p.UsedByGoroutines})
			} else {
				all = append(all, claim{"kept", arg.Kept || arg.UsedLater, kept})
			}
			if !kept {
				all = append(all, claim{"returned", arg.Returned, len(p.Results) > 0})
			}
		}
		return all
	}
	fresh, reuse := verdict.FreshYields, verdict.Yields
	if !s.iterates {
		fresh = verdict.Params[0].FreshArgs
		reuse = verdict.Params[0].Args
	}
	tensor := claim{"tensor refilled", false, !fresh}
	buffer := claim{"buffer refilled", false, reuse.Buffers}
	pointers := []string{}
	for _, c := range o.Changes {
		tensor.real = tensor.real || c.Bare
		buffer.real = buffer.real || c.Buffer
		pointers = append(pointers, c.Pointers...)
	}
	all = []claim{tensor, buffer}
	if !s.shared { // where a pointer may be an element of a collection, and so is left alone
		missing := slices.ContainsFunc(pointers, func(name string) bool {
			return !slices.Contains(reuse.Pointers, name)
		})
		all = append(all, claim{"pointer refilled", len(pointers) > 0, len(reuse.Pointers) > 0 && !missing})
	}
	return all
}

// A score counts the claims of one name.
type score struct{ real, missed, unreal, needless int }

// TestOracle runs generated functions, and fails if one does what its verdict rules out.
// So that caution alone cannot pass, most of what does not happen must be ruled out too.
func TestOracle(t *testing.T) {
	t.Parallel()
	templates := readTemplates(t)
	scores := map[string]score{}
	for first := 0; first < *oracleFunctions; first += batchSize {
		var batch []specimen
		for number := first; number < min(first+batchSize, *oracleFunctions); number++ {
			batch = append(batch, generate(templates, *oracleSeed, number))
		}
		dir, env, path := writeSpecimens(t, batch)
		outcomes := runSpecimens(t, dir, env, batch)
		p, err := Load(dir, env, []string{path})
		require.NoError(t, err)
		faultless(t, p)
		for i, s := range batch {
			verdict := p.Method(types.NewPointer(lookup(p, s.name).Type()), "Run")
			for _, c := range claims(s, outcomes[i], verdict) {
				n := scores[c.name]
				if c.real {
					n.real = n.real + 1
					n.missed = n.missed + heap.Count(!c.said)
				} else if !outcomes[i].Panicked {
					n.unreal = n.unreal + 1
					n.needless = n.needless + heap.Count(c.said)
				}
				scores[c.name] = n
				if c.real && !c.said {
					source, _ := format.Source([]byte(s.source))
					t.Errorf("%s: %s, against the verdict (%s)\n%+v\n%+v\n%s",
						s.name, c.name, strings.Join(s.recipe, "; "), outcomes[i], verdict, source)
				}
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(scores)) {
		n := scores[name]
		t.Logf("%-16s happened %5d times, %d of them missed; did not %5d times, %d of them feared",
			name, n.real, n.missed, n.unreal, n.needless)
		assert.Positive(t, n.real, "%s is never put to the test", name)
		if name != "stranded" && name != "written, if kept" { // fears that cost no further copy
			assert.Less(t, 3*n.needless, n.unreal, "%s is feared too often", name)
		}
	}
}

// header imports those of the packages known to the templates that source mentions, and any that it calls by its
// importName.
func header(source string) string {
	text := "package lib\n\n"
	const known = `bufio bytes container/list context crypto/sha256 crypto/subtle encoding/binary encoding/json errors
		fmt image io iter maps reflect slices sort strconv strings sync sync/atomic time unsafe
		golang.org/x/sync/errgroup`
	for _, name := range strings.Fields(known) {
		if regexp.MustCompile(`\b` + filepath.Base(name) + `\.`).MatchString(source) {
			text += fmt.Sprintf("import %q\n", name)
		}
	}
	aliases := regexp.MustCompile(`\bstd_\w+`).FindAllString(source, -1)
	slices.Sort(aliases)
	for _, name := range slices.Compact(aliases) {
		text += fmt.Sprintf("import %s %q\n", name, strings.ReplaceAll(strings.TrimPrefix(name, "std_"), "_", "/"))
	}
	return text
}

// writeSpecimens makes a module with the requirements of this one.
func writeSpecimens(t *testing.T, batch []specimen) (dir string, env []string, path string) {
	read := func(name string) string {
		text, err := os.ReadFile(name)
		require.NoError(t, err)
		return string(text)
	}
	var source, python strings.Builder
	for _, s := range batch {
		source.WriteString(s.source)
		fmt.Fprintf(&python, "func init() {\ncases = append(cases, func() outcome {\n%s\n})\n}\n", s.python)
	}
	_, requirements, _ := strings.Cut(read("../../go.mod"), "\n")
	return module(t, "", map[string]string{
		"go.mod":         "module example.com/lib\n" + requirements,
		"go.sum":         read("../../go.sum"),
		"common.go":      read("testdata/oracle/common.go.txt"),
		"python_test.go": read("testdata/oracle/python.go.txt"),
		"cases.go":       header(source.String()) + source.String(),
		"cases_test.go":  header(python.String()) + python.String(),
	})
}

func runSpecimens(t *testing.T, dir string, env []string, batch []specimen) []outcome {
	program := filepath.Join(dir, "cases.test")
	// Optimising would take longer, and could drop a store that nothing reads.
	build := exec.Command("go", "test", "-c", "-vet=off", "-gcflags=-N -l -dwarf=false", "-ldflags=-s", "-o", program)
	build.Dir, build.Env = dir, env
	out, err := build.CombinedOutput()
	require.NoError(t, err, "%s", out)
	defer os.Remove(program)

	var stderr bytes.Buffer
	run := exec.Command(program, "-test.timeout=5m")
	run.Dir, run.Stderr = dir, &stderr
	out, _ = run.Output()
	outcomes := make([]outcome, len(batch))
	decoder := json.NewDecoder(bytes.NewReader(out))
	for i, s := range batch {
		require.NoError(t, decoder.Decode(&outcomes[i]), "%s did not finish\n%s\n%.4000s",
			s.name, s.source, stderr.String())
	}
	return outcomes
}
