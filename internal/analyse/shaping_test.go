package analyse

import (
	"maps"
	"os"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/dlpackgo/dlpackgo/internal/flow"
	"github.com/dlpackgo/dlpackgo/internal/toolchain"
)

const shop = `package shop

import "io"

type Shop struct {
	Name  string
	items []Item
}

type Item struct{ Price Cents }

type Cents int

type Receipt struct{ Total int }

type ledger struct{ Lines int }

const Version = 1

func New() *Shop                             { return new(Shop) }
func Open(r io.Reader) (*Shop, error)        { return nil, nil }
func (s *Shop) Add(item Item)                { s.items = append(s.items, item) }
func (s *Shop) Len() int                     { return len(s.items) }
func (s *Shop) Find(key int) Item            { return s.items[key] }
func (s *Shop) Pick(i int) Item              { return s.items[i] }
func (s *Shop) Pay() Receipt                 { return Receipt{} }
func (s *Shop) Ledger() *ledger              { return nil }
func Decode(data []byte, into any, n int) {}
`

// loadModule loads some packages of a module, given by their files, and returns what analyses them.
func loadModule(t *testing.T, files map[string]string, linked ...string) func(Options) (*Extension, error) {
	dir, contents := t.TempDir(), map[string][]byte{"go.mod": []byte("module m\n\ngo 1.26\n")}
	var paths []string
	for _, name := range slices.Sorted(maps.Keys(files)) {
		contents[name+"/p.go"] = []byte(files[name])
		paths = append(paths, "m/"+name)
	}
	require.NoError(t, toolchain.WriteFiles(dir, contents))
	program, err := flow.Load(dir, os.Environ(), paths, linked...)
	require.NoError(t, err)
	return func(o Options) (*Extension, error) {
		o.From, o.Linked = "m/ext", linked
		return Packages(program, o)
	}
}

// listing returns the names that the top level shows, with those of its classes' members.
func listing(e *Extension) (names []string) {
	top := e.Modules[0]
	for _, fn := range top.Functions {
		names = append(names, fn.Name)
	}
	for _, c := range top.Constants {
		names = append(names, c.Name)
	}
	for _, c := range slices.DeleteFunc(slices.Clone(top.Classes), func(c *Class) bool { return c.IsUnlisted }) {
		names = append(names, c.Name)
		for _, field := range c.Fields {
			names = append(names, c.Name+"."+field.Name)
		}
		for _, fn := range c.Methods {
			names = append(names, c.Name+"."+fn.Name)
		}
	}
	return names
}

func classOf(t *testing.T, e *Extension, name string) *Class {
	at := slices.IndexFunc(e.Classes, func(c *Class) bool { return c.Name == name })
	require.GreaterOrEqual(t, at, 0, "there is no class %s", name)
	return e.Classes[at]
}

func TestOnly(t *testing.T) {
	analyse := loadModule(t, map[string]string{"shop": shop})
	only := func(globs ...string) *Extension {
		e, err := analyse(Options{Only: globs})
		require.NoError(t, err)
		return e
	}
	assert.ElementsMatch(t, []string{"decode", "Version"}, listing(only("Dec*", "shop.Version")))
	assert.ElementsMatch(t, []string{"Shop", "Shop.name", "Shop.add", "Item", "Item.price", "Cents"},
		listing(only("Shop.Add")), "a method brings its type and those that it needs")
	assert.Subset(t, listing(only("New")), []string{"new", "Shop.add", "Shop.pay", "Receipt.total"},
		"a type that is needed is whole")
	assert.Subset(t, listing(only("Shop", "Shop.Add")), []string{"Shop.pay"})
	assert.Len(t, classOf(t, only("Shop.Add"), "Shop").Makers, 1, "its constructor serves, though it is left out")
	assert.Equal(t, "Bound 1 of 1 exported functions and methods; 0 skipped.\n", only("Decode").Report.String())

	_, err := analyse(Options{Only: []string{"New", "decode"}})
	assert.EqualError(t, err, `--only "decode" matches no Func, Type or Type.Method; write Go's names`)
	_, err = analyse(Options{Only: []string{"["}})
	assert.ErrorContains(t, err, "syntax error in pattern")
}

func TestName(t *testing.T) {
	analyse := loadModule(t, map[string]string{"shop": shop})
	e, err := analyse(Options{Directives: []string{
		"New name open", "Open name new", "Item name Article", "Item.Price name cost", "Version name VERSION",
		"Shop.Len name size", "ledger name Books",
	}})
	require.NoError(t, err)
	assert.Subset(t, listing(e), []string{"open", "new", "Article.cost", "VERSION", "Shop.size", "Books.lines"})
	assert.Equal(t, "pkg0.New", functionOf(t, e, "open").Instances[0].Target)
	assert.Equal(t, "size", classOf(t, e, "Shop").Special["len"].Name)
	assert.Equal(t, "cost", classOf(t, e, "Article").RecordFields[0].Name)
	assert.Empty(t, e.Report.Renamed)

	for directive, want := range map[string]string{
		"New name open":        "shop.New and m/shop.Open would both be called open",
		"Open name new":        "shop.New and m/shop.Open would both be called new",
		"Shop.P* name take":    "shop.Shop.Pay and m/shop.Shop.Pick would both be called take",
		"New name runtime":     "New cannot be called runtime",
		"Shop.Name name self":  "Shop.Name cannot be called self",
		"New name lambda":      `wants a Python name that is no keyword and starts with a letter, got "lambda"`,
		"New name a.b":         `got "a.b"`,
		"New name _ext":        `got "_ext"`,
		"New name a b":         "takes one name",
		"Missing name another": "applies nowhere",
	} {
		_, err := analyse(Options{Directives: []string{directive}})
		assert.ErrorContains(t, err, want, directive)
	}
}

func TestPackagesThatShareAModule(t *testing.T) {
	analyse := loadModule(t, map[string]string{"shop": shop, "own": "package own\nfunc Open() {}\nfunc Mine() {}"})
	_, err := analyse(Options{})
	assert.ErrorContains(t, err, "own.Open and m/shop.Open would both be called open: use a name or a skip directive")

	e, err := analyse(Options{Directives: []string{"m/shop.Open skip"}})
	require.NoError(t, err)
	assert.Subset(t, listing(e), []string{"open", "mine", "new", "Shop"})
}

func TestAnUnexportedTypeIsUnlisted(t *testing.T) {
	e, err := loadModule(t, map[string]string{"shop": shop})(Options{})
	require.NoError(t, err)
	assert.True(t, classOf(t, e, "Ledger").IsUnlisted)
	assert.False(t, classOf(t, e, "Reader").IsUnlisted)
}

func TestIndexingMethod(t *testing.T) {
	analyse := loadModule(t, map[string]string{"shop": shop})
	for directive, indexes := range map[string]bool{
		"Shop.Pick name pick": false, "Shop.Pick name at": true, "Shop.Find name get": false, "Shop.Pay name at": false,
	} {
		e, err := analyse(Options{Directives: []string{directive}})
		require.NoError(t, err)
		assert.Equal(t, indexes, classOf(t, e, "Shop").Special["item"] != nil, directive)
	}
}

func TestConstructors(t *testing.T) {
	e, err := loadModule(t, map[string]string{"p": `package p
		type Usual struct{ n int }
		type Sole struct{ n int }
		type Several struct{ n int }
		type Open struct{ N int }
		type Skipped struct{ n int }
		func New() *Usual                        { return nil }
		func NewUsual(n int) (Usual, error)      { return Usual{}, nil }
		func NewUsualFromText(s string) *Usual   { return nil }
		func NewDefault() *Sole                  { return nil }
		func NewPair() (*Sole, *Sole)            { return nil, nil }
		func NewFast() *Several                  { return nil }
		func NewSmall() *Several                 { return nil }
		func NewOpen() *Open                     { return nil }
		//dlpackgo:skip
		func NewSkipped() *Skipped               { return nil }
	`})(Options{})
	require.NoError(t, err)
	found := map[string][]string{}
	for _, c := range e.Classes {
		for _, fn := range c.Makers {
			found[c.Name] = append(found[c.Name], fn.Name)
		}
	}
	assert.Equal(t, map[string][]string{"Usual": {"new_usual", "new"}, "Sole": {"new_default"}}, found)
}

func TestArgRef(t *testing.T) {
	analyse := loadModule(t, map[string]string{"shop": shop})
	e, err := analyse(Options{Directives: []string{"Decode arg into ref"}})
	require.NoError(t, err)
	assert.True(t, functionOf(t, e, "decode").Params[1].ByPointer)
	_, err = analyse(Options{Directives: []string{"Decode arg n ref"}})
	assert.ErrorContains(t, err, "dlpackgo:arg n ref needs an any, or several, and not int")
}

func TestTheReportAdvisesOnRegistries(t *testing.T) {
	files := map[string]string{"p": `package p
		import ("database/sql"; "image"; _ "image/gif"; "io")
		func Read(r io.Reader) error { _, _, err := image.Decode(r); return err }
		func Connect() error { _, err := sql.Open("", ""); return err }
	`}
	drivers := "p uses sql.Open, and the wheel has no drivers; add one with --import PKG"
	e, err := loadModule(t, files)(Options{})
	require.NoError(t, err)
	assert.Equal(t, []string{
		"p uses image.Decode, and the wheel has only the formats of image/gif; " +
			"add each that it should read, as with --import image/png --import image/jpeg",
		drivers,
	}, e.Report.Imports)

	e, err = loadModule(t, files, "image/png")(Options{})
	require.NoError(t, err)
	assert.Equal(t, []string{drivers}, e.Report.Imports)
}
