package luavm

import (
	"fmt"
	"reflect"
	"slices"

	"github.com/yuin/gopher-lua/ast"
)

// mendAssignments works round two faults in gopher-lua 1.1.2's compiler, which writes straight into the
// register of a local: `a, b = b, a` loses a, and `a = f() and b` leaves a as it was when f() is false.
// Such statements are made to pass their values through new locals, which it compiles correctly.
func mendAssignments(node reflect.Value) {
	switch node.Kind() {
	case reflect.Interface, reflect.Pointer:
		mendAssignments(node.Elem())
	case reflect.Struct:
		for i := range node.NumField() {
			mendAssignments(node.Field(i))
		}
	case reflect.Slice:
		for i := range node.Len() {
			mendAssignments(node.Index(i))
			if assignment, ok := node.Index(i).Interface().(*ast.AssignStmt); ok && miscompiles(assignment) {
				node.Index(i).Set(reflect.ValueOf(throughLocals(assignment)))
			}
		}
	default:
	}
}

func isName(expression ast.Expr) bool {
	_, ok := expression.(*ast.IdentExpr)
	return ok
}

func miscompiles(assignment *ast.AssignStmt) bool {
	_, logical := assignment.Rhs[0].(*ast.LogicalOpExpr)
	return slices.ContainsFunc(assignment.Lhs, isName) && (logical || len(assignment.Lhs) > 1)
}

func throughLocals(assignment *ast.AssignStmt) ast.Stmt {
	values := placed(&ast.LocalAssignStmt{Exprs: assignment.Rhs}, assignment)
	// Fields go first, because their keys may use the names' old values.
	var fields, names []ast.Stmt
	for i, target := range assignment.Lhs {
		value := placed(&ast.IdentExpr{Value: fmt.Sprintf("(value %d)", i)}, assignment)
		values.Names = append(values.Names, value.Value)
		store := placed(&ast.AssignStmt{Lhs: []ast.Expr{target}, Rhs: []ast.Expr{value}}, assignment)
		if isName(target) {
			names = append(names, store)
		} else {
			fields = append(fields, store)
		}
	}
	return placed(&ast.DoBlockStmt{Stmts: slices.Concat([]ast.Stmt{values}, fields, names)}, assignment)
}

func placed[T ast.PositionHolder](node T, at ast.PositionHolder) T {
	node.SetLine(at.Line())
	node.SetLastLine(at.LastLine())
	return node
}
