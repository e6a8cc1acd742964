package expression

import (
	"fmt"
	"math"
	"strings"
	"unicode/utf8"

	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/vm/runtime"
)

// expr's len counts characters, but its positions count bytes and so cut letters in two. These count characters.

func patchSlice(n *ast.SliceNode) ast.Node {
	from, to := n.From, n.To
	if from == nil {
		from = &ast.IntegerNode{Value: 0}
	}
	if to == nil {
		to = &ast.IntegerNode{Value: math.MaxInt}
	}
	return call(slice, n.Node, from, to)
}

func slice(whole, from, to any) any {
	text, ok := whole.(string)
	if !ok {
		return runtime.Slice(whole, from, to)
	}
	end := offsetOf(text, runtime.ToInt(to))
	return text[min(offsetOf(text, runtime.ToInt(from)), end):end]
}

// offsetOf gives where a character starts, within the text. A negative position counts from the end.
func offsetOf(text string, position int) int {
	if position >= len(text) {
		return len(text)
	}
	if position < 0 {
		position += utf8.RuneCountInString(text)
	}
	for offset := range text {
		if position--; position < 0 {
			return offset
		}
	}
	return len(text)
}

// characterAt gives nil outside the text.
func characterAt(text string, position int) any {
	if position < 0 && position < -utf8.RuneCountInString(text) {
		return nil
	}
	rest := text[offsetOf(text, position):]
	if _, size := utf8.DecodeRuneInString(rest); size > 0 {
		return rest[:size]
	}
	return nil
}

// positionFinder is indexOf or lastIndexOf.
func positionFinder(function string) func(a, b any) any {
	find := strings.Index
	if function == "lastIndexOf" {
		find = strings.LastIndex
	}
	return func(a, b any) any {
		text, isText := a.(string)
		part, ok := b.(string)
		if !isText || !ok {
			panic(fmt.Sprintf("invalid argument: %s needs two texts, not %T and %T", function, a, b))
		}
		if offset := find(text, part); offset >= 0 {
			return utf8.RuneCountInString(text[:offset])
		}
		return -1
	}
}
