// Package tearing has methods that a failure may cut short.
package tearing

import "sync"

type Ledger struct {
	mu   sync.Mutex
	a, b int
	rows []int

	sync.RWMutex
	names map[string]int
}

func (l *Ledger) Update(f func(int) int) { l.a = f(l.a) }

func (l *Ledger) CountThenCall(f func()) {
	l.a++
	f()
}

// want tears
func (l *Ledger) Transfer(f func()) {
	l.a--
	f()
	l.b++
}

// want tears
func (l *Ledger) TransferInside(f func()) { l.Transfer(f) }

// want tears
func (l *Ledger) UpdateTwice(f func(int) int) {
	l.Update(f)
	l.Update(f)
}

func (l *Ledger) TransferOrRollBack(f func()) {
	a := l.a
	defer func() { l.a = a - l.b }()
	l.Transfer(f)
}

// want tears
func (l *Ledger) Rewrite(f func(int) int) {
	for i := range l.rows {
		l.rows[i] = f(l.rows[i])
	}
}

// want tears
func (l *Ledger) ClearAtOnce() {
	var wg sync.WaitGroup
	for i := range l.rows {
		wg.Go(func() { l.rows[i] = 0 })
	}
	wg.Wait()
}

func (l *Ledger) ComputeThenStore(f func(int) int) {
	var wg sync.WaitGroup
	rows := make([]int, len(l.rows))
	for i := range rows {
		wg.Go(func() { rows[i] = f(l.rows[i]) })
	}
	wg.Wait()
	l.rows = rows
}

func (l *Ledger) Deferred(f func(int) int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.a = f(l.a)
}

// want tears locked
func (l *Ledger) NotDeferred(f func()) {
	l.mu.Lock()
	f()
	l.mu.Unlock()
}

// want locked
func (l *Ledger) CallUnlocked(f func(int)) {
	for range 3 {
		l.mu.Lock()
		a := l.a
		l.mu.Unlock()
		f(a)
	}
}

func (l *Ledger) Name(name string) {
	l.Lock()
	defer l.Unlock()
	l.name(name)
}

func (l *Ledger) name(name string) { l.names[name]++ }

func (l *Ledger) Names() int { return len(l.names) }
