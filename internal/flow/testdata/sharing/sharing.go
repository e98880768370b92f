// Package sharing has objects that threads may share. A want line gives the modes of each object and variable.
package sharing

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"iter"
	"log"
	"log/slog"
	"math/rand"
	"os"
	"regexp"
	"slices"
	"sort"
	"sync"
	"sync/atomic"
)

type Node struct{ Value int }

type Dataset struct{ rows [][]float64 }

type Metric interface{ Distance(a, b float64) float64 }

type l1 struct{}

func (l1) Distance(a, b float64) float64 { return max(a-b, b-a) }

type Sink interface{ Take(int) }

type listSink struct{ all []int }

func (s *listSink) Take(x int) { s.all = append(s.all, x) }

type lockedSink struct {
	mu    sync.Mutex
	total int
}

func (s *lockedSink) Take(x int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.total += x
}

// Plain has no synchronisation of its own, though some of its parts have.
type Plain struct {
	counts  map[string]int
	weights []float64
	nodes   []*Node
	data    *Dataset
	steps   int
	metric  Metric
	sink    Sink
	locked  *lockedSink
	next    func() int
	rng     *rand.Rand
	buffer  bytes.Buffer
	zip     *gzip.Writer
	lines   *bufio.Reader
	file    *os.File
	pattern *regexp.Regexp
	logger  *log.Logger
	once    sync.Once
	hits    atomic.Int64
	group   sync.WaitGroup
}

// want d:reads,returned
func NewPlain(d *Dataset) *Plain {
	n := 0
	return &Plain{data: d, next: func() int { n++; return n }}
}

// want p:reads
func (p *Plain) Count(key string) int { return p.counts[key] }

// want p:reads,writes
func (p *Plain) Add(key string) { p.counts[key]++ }

// want p:reads,writes
func (p *Plain) Delete(key string) { delete(p.counts, key) }

// want p:reads,writes
func (p *Plain) Sort() { sort.Float64s(p.weights) }

// want p:reads
func (p *Plain) Sorted() []float64 { return slices.Sorted(slices.Values(p.weights)) }

// want p:reads brief
func (p *Plain) Steps() int { return p.steps }

// want p:reads,writes brief
func (p *Plain) Reset() { p.steps = 0 }

// want p:reads,writes
func (p *Plain) Step() { p.steps++ }

// want p:reads
func (p *Plain) Measure() float64 { return p.metric.Distance(1, 2) }

// want p:reads,writes
func (p *Plain) Emit() { p.sink.Take(1) }

// want p:reads
func (p *Plain) EmitLocked() { p.locked.Take(1) }

// want p:reads,writes
func (p *Plain) AddAndEmit(keys []string) {
	for _, key := range keys {
		p.locked.Take(1)
		p.counts[key]++
	}
}

// want p:reads,writes
func (p *Plain) Next() int { return p.next() }

// want p:reads,writes
func (p *Plain) Draw() float64 { return p.rng.Float64() }

// want p:reads,writes
func (p *Plain) Print() { fmt.Fprintln(&p.buffer, 1) }

// want p:reads,writes,mayWait
func (p *Plain) Compress(b []byte) { p.zip.Write(b) }

// want p:reads,writes,mayWait
func (p *Plain) Line() (string, error) { return p.lines.ReadString('\n') }

// want p:reads
func (p *Plain) Inspect(b []byte) bool {
	p.logger.Println(p.counts)
	p.file.ReadAt(b, 0)
	p.hits.Add(1)
	text, _ := json.Marshal(p.weights)
	return p.pattern.Match(text)
}

// want p:reads,writes
func (p *Plain) Load(text []byte) error { return json.Unmarshal(text, &p.counts) }

// want p:reads
func (p *Plain) Lazy() int {
	p.once.Do(func() { p.counts = map[string]int{} })
	return len(p.counts)
}

func (p *Plain) Hits() int64 { return p.hits.Load() }

// want p:reads,writes
func (p *Plain) Fit() {
	for i := range p.weights {
		p.group.Go(func() { p.weights[i] = p.data.rows[i][0] })
	}
	p.group.Wait()
}

// want p:reads,writes other:reads
func (p *Plain) Merge(other *Plain) {
	for key, n := range other.counts {
		p.counts[key] += n
	}
}

// want p:reads,writes,stored d:reads,stored
func (p *Plain) Use(d *Dataset) { p.data = d }

// want p:reads,returned
func (p *Plain) Node(i int) *Node { return p.nodes[i] }

// want p:reads,writes,returned
func (p *Plain) Grow() *Node {
	n := new(Node)
	p.nodes = append(p.nodes, n)
	return n
}

// want p:reads
func (p *Plain) Clone() *Dataset { return &Dataset{rows: [][]float64{slices.Clone(p.weights)}} }

// want p:reads,writes
func (p *Plain) Drain() iter.Seq[string] {
	return func(yield func(string) bool) {
		for key := range p.counts {
			if delete(p.counts, key); !yield(key) {
				return
			}
		}
	}
}

// want p:reads
func (p *Plain) Each(f func([]float64)) { f(p.weights) }

// want nodes:reads,writes
func Raise(nodes []*Node) {
	for _, n := range nodes {
		n.Value++
	}
}

// want x:reads,writes
func RaiseAny(x any) { x.(*Node).Value++ }

// want s:reads,writes,mayWait
func Pour(s Sink) { s.Take(1) }

// want common
func Pipe() (*Plain, *Plain) {
	counts := map[string]int{}
	return &Plain{counts: counts}, &Plain{counts: counts}
}

// Safe synchronises itself.
type Safe struct {
	mu      sync.RWMutex
	ready   *sync.Cond
	items   chan int
	stopped atomic.Bool
	group   sync.WaitGroup
	inner   *gate
	ctx     context.Context
	pipe    *io.PipeReader
	n       int
}

type gate struct {
	mu   sync.Mutex
	open bool
}

func (g *gate) isOpen() bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.open
}

func (s *Safe) Add() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.n++
}

func (s *Safe) Await() { s.ready.Wait(); s.n++ }

func (s *Safe) Put(x int) { s.n++; s.items <- x }

func (s *Safe) Get() int { s.n--; return <-s.items }

func (s *Safe) Join() { s.group.Wait(); s.n++ }

func (s *Safe) Acquire() { s.inner.mu.Lock(); s.n++ }

func (s *Safe) Spin() {
	for !s.stopped.Load() {
		s.n++
	}
}

func (s *Safe) Poll() {
	for !s.inner.isOpen() {
		s.n++
	}
}

// want s:reads,writes
func (s *Safe) Check() {
	if !s.stopped.Load() {
		s.n++
	}
}

// want s:reads,writes,mayWait
func (s *Safe) Expire() { <-s.ctx.Done(); s.n++ }

func (s *Safe) Read(b []byte) { s.n, _ = s.pipe.Read(b) }

var (
	cache   = map[string]int{}
	guard   sync.Mutex
	current *Node
	source  = rand.New(rand.NewSource(1))
	logger  = slog.Default()
	limit   float64
	signal  chan int
)

// want cache:reads,writes
func Remember(key string) { cache[key]++ }

// want cache:reads
func Recall(key string) int { return cache[key] }

func RememberSafely(key string) {
	guard.Lock()
	defer guard.Unlock()
	cache[key]++
}

func RememberLater(key string) { cache[key] = <-signal }

// want n:reads,stored current:reads,writes,stored
func Select(n *Node) { current = n }

// want current:reads,returned
func Selected() *Node { return current }

// want source:reads,writes
func Random() int { return source.Int() }

// want limit:reads logger:reads
func Log(x float64) {
	if x > limit {
		logger.Info("large", "x", x)
	}
}
