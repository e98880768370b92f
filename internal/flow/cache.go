package flow

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"go/types"
	"slices"
	"sync"

	"github.com/rogpeppe/go-internal/cache"

	"github.com/dlpackgo/dlpackgo/internal/flow/symbol"
)

// A Cache keeps verdicts on disk, one entry for each program and analyser. A stale verdict would let Go use freed
// memory, so any change to either leads to another entry. An entry is therefore read only by the analyser that wrote
// it, and its format needs no version of its own.
//
// Several processes may share a Cache. An entry that has not been used for five days is deleted.
type Cache struct {
	entries  *cache.Cache
	analyser [sha256.Size]byte
}

// OpenCache opens the Cache in a directory that exists. analyser is the path of the program that gives the verdicts.
func OpenCache(dir, analyser string) (*Cache, error) {
	entries, err := cache.Open(dir)
	if err != nil {
		return nil, fmt.Errorf("opening the cache of verdicts: %w", err)
	}
	sum, err := cache.FileHash(analyser)
	if err != nil {
		return nil, fmt.Errorf("identifying the analyser: %w", err)
	}
	return &Cache{entries, sum}, nil
}

func (c *Cache) keyOf(p *Program) cache.ActionID {
	return sha256.Sum256(slices.Concat(c.analyser[:], p.Digest[:]))
}

// A ledger has the verdicts on one program that are in a Cache, or are to go there.
type ledger struct {
	mu       sync.Mutex // for the goroutines of the analysis, which record their verdicts
	symbols  *symbol.Table
	verdicts map[string]json.RawMessage // by the key of their question
	grew     bool                       // since it was restored or saved
}

// Restore makes p answer from the verdicts that were saved for the same code, and note those that it has to work out.
// It reports whether there were any. A damaged entry counts as none.
func (c *Cache) Restore(p *Program) (found bool) {
	p.ledger = &ledger{symbols: symbol.NewTable(p.Imported), verdicts: map[string]json.RawMessage{}}
	data, _, err := c.entries.GetBytes(c.keyOf(p))
	return err == nil && json.Unmarshal(data, &p.ledger.verdicts) == nil
}

// Save stores the verdicts that p has given since [Cache.Restore], along with those that it was given then.
func (c *Cache) Save(p *Program) error {
	if !p.ledger.grew {
		return nil
	}
	data, err := json.Marshal(p.ledger.verdicts)
	if err != nil {
		return err
	}
	// An entry grows when a build asks new questions, which GODEBUG=gocacheverify=1 would take for a fault.
	if _, _, err := c.entries.PutNoVerify(c.keyOf(p), bytes.NewReader(data)); err != nil {
		return fmt.Errorf("saving the analysis: %w", err)
	}
	p.ledger.grew = false
	return c.entries.Trim()
}

// A question is all that a verdict depends on, besides the program and the analyser.
type question struct {
	kind  string
	fn    *types.Func // if it is about a function at package level
	name  string      // if it is about a method
	types []types.Type
}

func (q question) key(symbols *symbol.Table) (string, error) {
	names, err := convertAll(q.types, symbols.NameOfType)
	if err != nil {
		return "", err
	}
	var function symbol.Name
	if q.fn != nil {
		function, err = symbols.NameOfObject(q.fn)
	}
	return fmt.Sprintf("%s|%s|%s|%s", q.kind, function, q.name, names), err
}

// ask returns the saved verdict on a question, or else the one from analyse. A question or a verdict that involves
// a type with no [symbol.Name] is not saved, and is analysed in every build.
func ask[V any](p *Program, q question, f verdictFormat[V], analyse func() V) V {
	if verdict, saved := lookUp(p, q, f); saved {
		return verdict
	}
	return workOut(p, q, f, analyse)
}

// lookUp returns the verdict on a question that is in the ledger.
func lookUp[V any](p *Program, q question, f verdictFormat[V]) (verdict V, saved bool) {
	l := p.ledger
	if l == nil {
		return verdict, false
	}
	key, err := q.key(l.symbols)
	if err != nil || l.verdicts[key] == nil {
		return verdict, false
	}
	verdict, err = f.decode(l.symbols, l.verdicts[key])
	return verdict, err == nil
}

// workOut returns the verdict from analyse, and puts it in the ledger. Several goroutines may call it at once.
func workOut[V any](p *Program, q question, f verdictFormat[V], analyse func() V) V {
	faults := p.CountFaults()
	verdict := analyse()
	l := p.ledger
	if l == nil || p.CountFaults() > faults {
		return verdict // saving it would hide the fault from the next build
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	key, keyErr := q.key(l.symbols)
	data, err := f.encode(l.symbols, verdict)
	if keyErr == nil && err == nil {
		l.verdicts[key] = data
		l.grew = true
	}
	return verdict
}
