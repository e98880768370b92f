package flow

import (
	"go/types"
	"maps"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAlikeCallsShareAFindingButNotACost(t *testing.T) {
	p := loadSource(t, "", map[string]string{"lib.go": `package lib

type node struct{ next *node }

func First()  { outer(new(node)) }
func Second() { outer(new(node)) }
func Own()    { outer(grow(nil)) }

func outer(n *node)      { grow(n) }
func grow(n *node) *node { return &node{n} }
`})
	answersOf := func(name string) []*answer {
		how := p.treatmentOf(p.SSA.FuncValue(lookup(p, name).(*types.Func)))
		byAge := func(a, b *answer) int { return a.number - b.number }
		return slices.SortedFunc(maps.Values(how.answers.byShape), byAge)
	}
	for _, name := range []string{"First", "Second", "Own"} {
		summaryNamed(t, p, name)
	}
	outer, grow := answersOf("outer"), answersOf("grow")
	require.Len(t, outer, 4, "Own calls it again once the node points to itself")
	assert.Same(t, outer[0].finding, outer[1].finding)
	assert.Equal(t, outer[0].own, outer[1].own)
	assert.Equal(t, []*answer{grow[0]}, outer[0].callees)
	assert.Equal(t, []*answer{grow[1]}, outer[1].callees)
	assert.NotSame(t, outer[0].finding, outer[2].finding, "it is given an object from a site that it reaches itself")
}
