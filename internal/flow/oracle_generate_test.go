package flow

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/tools/txtar"
)

// A template is one way to wrap, pass, wait for or use a value: see testdata/oracle/README.md.
type template struct {
	name     string
	flags    []string
	sections map[string]string
}

func (t template) is(flag string) bool { return slices.Contains(t.flags, flag) }

func readTemplates(t *testing.T) map[string][]template {
	byKind := map[string][]template{}
	for _, kind := range []string{"params", "wraps", "passes", "waits", "ends", "sources"} {
		archive, err := txtar.ParseFile("testdata/oracle/" + kind + ".txtar")
		require.NoError(t, err)
		for _, file := range archive.Files {
			name, flags, _ := strings.Cut(file.Name, ":")
			sections, section := map[string]string{}, ""
			for line := range strings.Lines(string(file.Data)) {
				if next, ok := strings.CutPrefix(line, "@"); ok {
					section = strings.TrimSpace(next)
				} else {
					sections[section] += line
				}
			}
			byKind[kind] = append(byKind[kind], template{name, strings.Fields(flags), sections})
		}
	}
	return byKind
}

// A specimen is a generated type with a method Run.
type specimen struct {
	name   string
	source string   // its declarations
	python string   // the body of a function that calls it, and returns an outcome
	recipe []string // the names of its templates

	handsOut bool // it gives values to Python, where the others take two arguments
	iterates bool // by returning an iterator
	shared   bool // and they come from memory that outlives the call
}

// A generator makes one specimen.
type generator struct {
	*rand.Rand
	specimen
	templates     map[string][]template
	names         int
	fields, setup string
}

// An operand is a variable, and the wrappers around its bytes, outermost last.
type operand struct {
	name, typ string
	layers    []layer
}

type layer struct{ unwrap, inner string }

// A situation says what may happen in some statements without ending the process or hanging it.
type situation struct{ mayPanic, mayExit bool }

// generate returns the specimen with this number. It does not depend on the others.
func generate(templates map[string][]template, seed uint64, number int) specimen {
	g := &generator{Rand: rand.New(rand.NewPCG(seed, uint64(number))), templates: templates}
	g.name = fmt.Sprint("Case", number)
	g.handsOut = g.IntN(5) == 0
	if g.handsOut {
		g.handOut()
	} else {
		g.takeArguments()
	}
	g.source += fmt.Sprintf("type %s struct {\n%s}\n", g.name, g.fields)
	g.python = fmt.Sprintf("r := new(%s)\nheld = append(held, r)\n%s%s", g.name, g.setup, g.python)
	return g.specimen
}

func (g *generator) takeArguments() {
	var params, makers, body []string
	for _, name := range []string{"x", "y"} {
		t := g.pick("params", func(template) bool { return true })
		v := operand{name, strings.TrimSpace(t.sections["type"]), nil}
		if v.typ != "[]byte" {
			v.layers = []layer{{t.sections["unwrap"], "[]byte"}}
		}
		params = append(params, name+" "+v.typ)
		makers = append(makers, fmt.Sprintf("func(b []byte) %s { %s }", v.typ, t.sections["python"]))
		body = append(body, g.use(v, 1+g.IntN(6), situation{mayPanic: g.IntN(4) == 0}))
	}
	g.source += fmt.Sprintf(
		"func (r *%s) Run(%s, f func(any)) (result any) {\nout := &result\n_ = out\n%s\nreturn\n}\n",
		g.name, strings.Join(params, ", "), strings.Join(body, "\n"))
	g.python = fmt.Sprintf("return lend(%s, r.Run)", strings.Join(makers, ", "))
}

// use returns statements that take v through some steps, and then do something with it.
func (g *generator) use(v operand, steps int, s situation) string {
	fits := func(t template) bool { return !t.is("bytes") || len(v.layers) == 0 }
	rest := func(v operand, s situation) string { return g.use(v, steps-1, s) }
	switch choice := g.IntN(20); {
	case len(v.layers) > 0 && (steps <= 0 && choice < 16 || steps > 0 && choice < 2):
		code, inner := g.unwrap(v)
		return code + g.use(inner, steps, s)
	case steps <= 0:
		return g.expand(g.pick("ends", fits), v, nil)
	case choice < 8:
		code, outer := g.wrap(g.pick("wraps", fits), v)
		return code + rest(outer, s)
	case choice < 14:
		return g.pass(g.pick("passes", fits), v, s, rest)
	case choice < 19:
		return g.pass(g.pick("waits", fits), v, s, rest)
	}
	return g.use(v, steps/2, s) + rest(v, s)
}

func (g *generator) handOut() {
	v := operand{name: g.variable(), typ: "[]byte"}
	made := "make([]byte, 8)"
	refill := "[0]++\n"
	if g.IntN(4) == 0 {
		v = operand{v.name, "*Counted", nil}
		made = "new(Counted)"
		refill = ".N++\n"
	}
	wrapped := func(v operand) (code string, outer operand) {
		for range g.IntN(3) {
			var more string
			more, v = g.wrap(g.pick("wraps", func(t template) bool { return t.is("data") }), v)
			code += more
		}
		return code, v
	}
	making, first := wrapped(v)
	making = v.name + " := " + made + "\n" + making + "v := " + first.name + "\n"
	handing, last := wrapped(operand{"given", first.typ, nil})
	if call := func(v operand, _ situation) string { return "f(" + v.name + ")" }; g.IntN(2) == 0 {
		handing += call(last, situation{})
	} else {
		// A helper's parameters have no room for this f, and shared memory hides which struct a pointer is to.
		t := g.pick([]string{"passes", "passes", "waits"}[g.IntN(3)], func(t template) bool {
			return !t.is("bytes") && !t.is("shared") && !strings.Contains(t.sections[""], "$args")
		})
		handing += g.pass(t, last, situation{}, call)
	}
	refilling := ""
	inner := operand{"given", first.typ, first.layers}
	for len(inner.layers) > 0 {
		var more string
		more, inner = g.unwrap(inner)
		refilling += more
	}
	source := g.pick("sources", func(template) bool { return true })
	g.shared = source.is("shared")
	body := g.expand(source, first, map[string]string{"make": making})
	for name, code := range map[string]string{"hand": handing, "refill": refilling + inner.name + refill} {
		body = regexp.MustCompile(`\$`+name+`\(([\w.]+)\)`).ReplaceAllString(body, "{\ngiven := $1\n"+code+"\n}")
	}
	g.iterates = g.IntN(2) == 0
	if g.iterates {
		body = regexp.MustCompile(`\bf\(`).ReplaceAllString(body, "yield(")
		g.source += fmt.Sprintf("func (r *%s) Run() iter.Seq[%s] {\nreturn func(yield func(%[2]s) bool) {\n%s}\n}\n",
			g.name, last.typ, body)
		g.python = fmt.Sprintf("return receive(func(f func(%s)) { r.Run()(func(v %[1]s) bool { f(v); return true }) })",
			last.typ)
	} else {
		g.source += fmt.Sprintf("func (r *%s) Run(f func(%s)) {\n%s}\n", g.name, last.typ, body)
		g.python = "return receive(r.Run)"
	}
}

func (g *generator) wrap(t template, v operand) (code string, outer operand) {
	n, out := g.unique(), g.variable()
	own := strings.NewReplacer("$n", n, "$T", v.typ)
	wrapped := own.Replace(strings.TrimSpace(t.sections["type"]))
	outer = operand{out, wrapped, append(slices.Clip(v.layers), layer{own.Replace(t.sections["unwrap"]), v.typ})}
	return g.expand(t, v, map[string]string{"n": n, "out": out}), outer
}

func (g *generator) unwrap(v operand) (code string, inner operand) {
	top := v.layers[len(v.layers)-1]
	inner = operand{g.variable(), top.inner, v.layers[:len(v.layers)-1]}
	return strings.NewReplacer("$in", v.name, "$out", inner.name).Replace(top.unwrap), inner
}

// pass returns the statements of t around those that rest makes.
func (g *generator) pass(t template, v operand, s situation, rest func(operand, situation) string) string {
	meanwhile := []string{""}
	if s.mayPanic {
		meanwhile = append(meanwhile, "trip()", "_ = *(*int)(nil)")
	}
	if s.mayExit && g.IntN(2) == 0 {
		meanwhile = append(meanwhile, "quit()", "quitter()")
	}
	if t.is("goroutine") {
		s = situation{mayExit: t.is("exitable")}
	}
	s.mayPanic = s.mayPanic || t.is("recovers")
	ways := []string{"twice", "twiceFarAway", "twiceInLoop", "twiceByGoto", "twiceInRecursion", "twiceInGoroutines"}
	twice := ways[g.IntN(len(ways))]
	out := operand{g.variable(), v.typ, v.layers}
	return g.expand(t, v, map[string]string{
		"out": out.name, "body": strings.TrimSpace(rest(out, s)), "meanwhile": meanwhile[g.IntN(len(meanwhile))],
		"groups": twice + "(newGroup)", "channels": twice + "(newChannel)",
	})
}

// expand returns the statements of t, and adds its other sections to the specimen.
func (g *generator) expand(t template, v operand, values map[string]string) string {
	var pairs []string
	for name, text := range values {
		pairs = append(pairs, "$"+name, text)
	}
	r := strings.NewReplacer(append(pairs, "$in", v.name, "$T", v.typ, "$n", g.unique(), "$Case", g.name,
		"$params", "r *"+g.name+", out *any, f func(any)", "$args", "r, out, f")...)
	g.source += r.Replace(t.sections["decl"])
	g.fields += r.Replace(t.sections["field"])
	g.setup += r.Replace(t.sections["python"])
	return r.Replace(t.sections[""])
}

func (g *generator) pick(kind string, fits func(template) bool) template {
	for {
		if t := g.templates[kind][g.IntN(len(g.templates[kind]))]; fits(t) && (!t.is("rare") || g.IntN(3) == 0) {
			g.recipe = append(g.recipe, t.name)
			return t
		}
	}
}

// unique returns a suffix that no other name in any specimen has.
func (g *generator) unique() string {
	g.names++
	return strings.TrimPrefix(g.name, "Case") + "_" + strconv.Itoa(g.names)
}

func (g *generator) variable() string { return "v" + g.unique() }
