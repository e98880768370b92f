package analyse

import (
	"go/ast"
	"go/token"
	"go/types"
	"strings"

	"golang.org/x/tools/go/packages"
)

// comments finds the doc comments of declarations, and how constants are written, in any loaded package.
type comments struct {
	unread map[*types.Package]*packages.Package
	groups map[token.Pos][]*ast.CommentGroup // by the position of the declared name, most specific first
	values map[token.Pos]ast.Expr            // likewise, of constants
}

func (c *comments) of(obj types.Object) []*ast.CommentGroup {
	c.readPackageOf(obj)
	return c.groups[obj.Pos()]
}

// valueOf returns the expression of a constant, which may repeat the one above it, or nil.
func (c *comments) valueOf(obj *types.Const) ast.Expr {
	c.readPackageOf(obj)
	return c.values[obj.Pos()]
}

func (c *comments) readPackageOf(obj types.Object) {
	if p := c.unread[obj.Pkg()]; p != nil {
		delete(c.unread, obj.Pkg())
		for _, file := range p.Syntax {
			c.read(file)
		}
	}
}

func (c *comments) read(file *ast.File) {
	note := func(names []*ast.Ident, groups ...*ast.CommentGroup) {
		for _, name := range names {
			for _, group := range groups {
				if group != nil {
					c.groups[name.Pos()] = append(c.groups[name.Pos()], group)
				}
			}
		}
	}
	var outer *ast.CommentGroup
	var values []ast.Expr
	ast.Inspect(file, func(node ast.Node) bool {
		switch node := node.(type) {
		case *ast.FuncDecl:
			note([]*ast.Ident{node.Name}, node.Doc)
			return false
		case *ast.GenDecl:
			outer = node.Doc
		case *ast.TypeSpec:
			note([]*ast.Ident{node.Name}, node.Doc, outer, node.Comment)
		case *ast.ValueSpec:
			note(node.Names, node.Doc, node.Comment, outer)
			if node.Values != nil {
				values = node.Values
			}
			for i := range min(len(node.Names), len(values)) {
				c.values[node.Names[i].Pos()] = values[i]
			}
		case *ast.Field:
			note(node.Names, node.Doc, node.Comment)
		}
		return true
	})
}

// doc returns a declaration's comment, without directives.
func (c *comments) doc(obj types.Object) string {
	for _, group := range c.of(obj) {
		if text := strings.TrimSpace(group.Text()); text != "" {
			return text
		}
	}
	return ""
}

func packageDoc(p *packages.Package) string {
	for _, file := range p.Syntax {
		if text := strings.TrimSpace(file.Doc.Text()); text != "" {
			return text
		}
	}
	return ""
}
