// Package variables writes package variables, or only seems to.
package variables

import (
	"errors"
	"flag"
	"fmt"
	"math/rand"
	"regexp"
	"sync"
	"sync/atomic"

	"github.com/dlpackgo/dlpackgo/internal/flow/testdata/variables/counter"
)

type settings struct {
	mu    sync.Mutex
	scale float64
}

func (s *settings) set(v float64) { s.scale = v }

var (
	count    int
	cache    = map[string]int{}
	table    = make([]float64, 4)
	config   = new(settings)
	hits     atomic.Int64
	seen     sync.Map
	current  atomic.Pointer[settings]
	rng      = rand.New(rand.NewSource(1))
	mu       sync.RWMutex
	once     sync.Once
	pool     sync.Pool
	word     = regexp.MustCompile(`\w+`)
	errEmpty = errors.New("empty")
)

// want globals=variables.count
func Assign() { count++ }

// want globals=variables.cache
func Insert() { cache["a"] = 1 }

// want globals=variables.cache,variables.table
func Several() {
	table[0] = 1
	delete(cache, "a")
}

// want globals=variables.config
func Helper() { config.set(2) }

// want globals=variables.table
func Copy(x []float64) { copy(table, x) }

// want globals=variables.hits
func Atomic() { hits.Add(1) }

// want globals=variables.seen
func SyncMap() { seen.Store(1, 2) }

// want globals=variables.current
func ThroughAtomic() { current.Load().set(1) }

// want globals=variables.rng
func Random() float64 { return rng.Float64() }

// want globals=variables.count
func Background() { go Assign() }

// want globals=counter.n
func OtherPackage() int { return counter.Next() }

type Resetter interface{ reset() }

type all struct{}

func (all) reset() { count = 0 }

// want globals=variables.count
func Dynamic(r Resetter) { r.reset() }

func Read() (float64, error) {
	local := settings{scale: config.scale}
	local.set(table[0])
	seen.Load(hits.Load())
	word.ReplaceAllStringFunc("a", func(s string) string { return s })
	return local.scale + float64(cache["a"]+count), fmt.Errorf("%w: %s", errEmpty, errEmpty.Error())
}

func Locks() {
	mu.Lock()
	defer mu.Unlock()
	config.mu.Lock()
	config.mu.Unlock()
}

// want globals=variables.cache
func Once() { once.Do(Insert) }

func Pool() {
	buf := pool.Get().(*[]float64)
	(*buf)[0] = 1
	pool.Put(buf)
}

func StandardLibrary() { flag.Usage = nil }
