package main

import (
	"go/ast"
	"go/parser"
	"go/token"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"
)

const (
	maxColumns = 120
	tabColumns = 4
	maxValues  = 2
)

const (
	effectInInit = "side effect in an init clause: make it a statement of its own"
	manyValues   = "three or more values assigned at once: give each its own statement"
	rangeTarget  = "range assigns to something other than a plain variable: assign in the loop's body"
	mapAsTernary = "map[bool] used as a ternary: write an if statement"
	longLine     = "line is over 120 columns"
)

// directive matches the lines that the compiler and cgo read, which cannot be wrapped.
var directive = regexp.MustCompile(`^\s*(//go:|//line |//export |(//\s*)?#cgo )`)

type finding struct {
	file    string
	line    int
	message string
}

// checkFile returns what is wrong with a file, in the order of its lines.
func checkFile(name string, source []byte) ([]finding, error) {
	positions := token.NewFileSet()
	file, err := parser.ParseFile(positions, name, source, parser.SkipObjectResolution)
	if err != nil {
		return nil, err
	}
	var findings []finding
	for node := range ast.Preorder(file) {
		if message := checkNode(node); message != "" {
			findings = append(findings, finding{name, positions.PositionFor(node.Pos(), false).Line, message})
		}
	}
	for i, line := range strings.Split(string(source), "\n") {
		if columns(line) > maxColumns && !directive.MatchString(line) {
			findings = append(findings, finding{name, i + 1, longLine})
		}
	}
	slices.SortStableFunc(findings, func(a, b finding) int { return a.line - b.line })
	return findings, nil
}

// checkNode returns the rule that a node breaks, or "".
func checkNode(node ast.Node) string {
	switch node := node.(type) {
	case *ast.IfStmt:
		return checkInit(node.Init)
	case *ast.SwitchStmt:
		return checkInit(node.Init)
	case *ast.TypeSwitchStmt:
		return checkInit(node.Init)
	case *ast.ForStmt:
		return checkInit(node.Init)
	case *ast.AssignStmt:
		if len(node.Rhs) > maxValues {
			return manyValues
		}
	case *ast.ValueSpec:
		if len(node.Values) > maxValues {
			return manyValues
		}
	case *ast.RangeStmt:
		if !isPlainTarget(node.Key) || !isPlainTarget(node.Value) {
			return rangeTarget
		}
	case *ast.IndexExpr:
		if isBoolMapLiteral(node.X) {
			return mapAsTernary
		}
	}
	return ""
}

// checkInit allows only a declaration, or an assignment whose last target is err.
func checkInit(init ast.Stmt) string {
	if init == nil {
		return ""
	}
	assignment, ok := init.(*ast.AssignStmt)
	if ok && (assignment.Tok == token.DEFINE || isName(assignment.Lhs[len(assignment.Lhs)-1], "err")) {
		return ""
	}
	return effectInInit
}

func isPlainTarget(target ast.Expr) bool {
	_, isVariable := target.(*ast.Ident)
	return target == nil || isVariable
}

func isBoolMapLiteral(expr ast.Expr) bool {
	literal, ok := ast.Unparen(expr).(*ast.CompositeLit)
	if !ok {
		return false
	}
	mapType, ok := literal.Type.(*ast.MapType)
	return ok && isName(mapType.Key, "bool")
}

func isName(expr ast.Expr, name string) bool {
	ident, ok := expr.(*ast.Ident)
	return ok && ident.Name == name
}

func columns(line string) int {
	return utf8.RuneCountInString(line) + strings.Count(line, "\t")*(tabColumns-1)
}
