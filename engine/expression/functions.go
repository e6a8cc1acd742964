package expression

import (
	"fmt"
	"math"
	"reflect"
	"slices"

	"github.com/expr-lang/expr/vm/runtime"

	"pinflow/engine/jsonedit"
)

// The functions here are put into programs in place of expr's own. Their
// signatures are ones that the VM calls without reflection.

// arithmetic gives each operator's letter for calculate, and expr's version for operands that are no numbers.
var arithmetic = map[string]struct {
	letter byte
	other  func(a, b any) any
}{
	"+": {'+', runtime.Add}, "-": {'-', runtime.Subtract}, "*": {'*', runtime.Multiply},
	"/": {letter: '/'}, "%": {letter: '%'}, "^": {letter: '^'}, "**": {letter: '^'},
}

// comparisons gives, for each operator, its result when the left side is less, equal and more.
var comparisons = map[string][3]bool{
	"<": {true, false, false}, "<=": {true, true, false}, "==": {false, true, false},
	">": {false, false, true}, ">=": {false, true, true}, "!=": {true, false, true},
}

var orderings = map[string]func(a, b any) bool{
	"<": runtime.Less, "<=": runtime.LessOrEqual, ">": runtime.More, ">=": runtime.MoreOrEqual,
}

func calculator(operator string) func(a, b any) any {
	op := arithmetic[operator]
	return func(a, b any) any {
		x, isNumber := numberOf(a)
		if y, ok := numberOf(b); ok && isNumber {
			return must(calculate(op.letter, x, y)).boxed()
		}
		if op.other == nil {
			panic(fmt.Sprintf("invalid operation: %T %s %T", a, operator, b))
		}
		return op.other(a, b)
	}
}

func orderer(operator string) func(a, b any) bool {
	holds := orderings[operator]
	return func(a, b any) bool { return holds(approximate(a), approximate(b)) }
}

// approximate turns a huge number into the nearest float.
func approximate(value any) any {
	if _, huge := value.(hugeNumber); huge {
		n, _ := numberOf(value)
		return n.approximate
	}
	return value
}

func finite(value any) any {
	if f, ok := value.(float64); ok {
		must(fraction(f))
	}
	return value
}

// withinWhole guards int( ), which would turn a float that is too large into any number.
func withinWhole(value any) any {
	if f, ok := approximate(value).(float64); ok && math.Abs(f) >= math.MaxInt64 {
		panic(errOverflow)
	}
	return value
}

// listMembers is keys, values or toPairs. expr's own follow Go's random order,
// which would give a Split's children other ids at each retry.
func listMembers(function string) func(env, from any) any {
	return func(env, from any) any {
		m := reflect.ValueOf(from)
		if m.Kind() != reflect.Map {
			panic(fmt.Sprintf("invalid argument: %s needs an object, not %T", function, from))
		}
		s := env.(*Scope)
		members := must(s.orderedMembers(m))
		s.countRounds(m.Len())
		list := make([]any, 0, m.Len())
		for pair := range slices.Chunk([]any(members), 2) {
			switch function {
			case "keys":
				list = append(list, pair[0])
			case "values":
				list = append(list, pair[1])
			default:
				list = append(list, pair)
			}
		}
		return list
	}
}

func sum(list any) any {
	add, items := calculator("+"), reflect.ValueOf(list)
	if items.Kind() != reflect.Slice {
		panic(fmt.Sprintf("sum needs a list, not %T", list))
	}
	var total any = 0
	for i := range items.Len() {
		total = add(total, items.Index(i).Interface())
	}
	return total
}

// countRound is called with the result of each call of a predicate.
func countRound(env, result any) any {
	env.(*Scope).countRounds(1)
	return result
}

func (s *Scope) countRounds(rounds int) {
	if s.run.rounds += rounds; s.run.rounds > maxRounds {
		panic(fmt.Sprintf("the loops run more than %d rounds", maxRounds))
	}
}

// countText is called with each result that may be newly made text.
func countText(env, result any) any {
	if text, ok := result.(string); ok {
		s := env.(*Scope)
		if s.run.joined += len(text); s.run.joined > maxResultBytes {
			panic(fmt.Sprintf("it builds more than %d MiB of text", maxResultBytes>>20))
		}
	}
	return result
}

// fetch is a.b and a[b], giving nil for all that is not there.
func fetch(from, key any) any {
	switch container := from.(type) {
	case nil, bool, int, float64, hugeNumber:
		return nil
	case map[string]any:
		if n, ok := numberOf(key); ok {
			key = string(n.append(nil))
		}
		if name, ok := key.(string); ok {
			return container[name]
		}
		return nil
	case string:
		if position, ok := key.(int); ok {
			return characterAt(container, position)
		}
		return nil
	}
	if list := reflect.ValueOf(from); list.Kind() == reflect.Slice {
		if n, ok := numberOf(key); !ok || n.approximate >= float64(list.Len()) || n.approximate < -float64(list.Len()) {
			return nil
		}
	}
	return runtime.Fetch(from, key)
}

// verbatimMember is fetch for a member that goes into the result as it is.
func verbatimMember(key string) func(env, from any) any {
	path := jsonedit.Path{jsonedit.Key(key)}
	return func(env, from any) any {
		// Only a fraction loses its spelling in decoding. Searching a large object in each round of a loop would be quadratic.
		const searchedBytes = 64 << 10
		value := fetch(from, key)
		if _, isFraction := value.(float64); isFraction {
			if raw := env.(*Scope).source(from); raw != nil && len(raw) <= searchedBytes {
				return verbatim(jsonedit.Get(raw, path))
			}
		}
		return value
	}
}

func newObject(pairs any) any { return object(pairs.([]any)) }

func toText(env, value any) any { return countText(env, must(env.(*Scope).textOf(value))) }

func toJSON(env, value any) any {
	return countText(env, string(must(env.(*Scope).appendJSON(nil, value, 0))))
}

func fromJSON(env, text any) any {
	quoted, ok := text.(string)
	if !ok {
		panic(fmt.Sprintf("fromJSON needs text, not %T", text))
	}
	countText(env, text)
	data := []byte(quoted)
	if err := jsonedit.Explain(data); err != nil {
		panic(fmt.Errorf("fromJSON: %w", err))
	}
	value, _ := env.(*Scope).decode(data, jsonedit.SkipSpace(data, 0))
	return value
}
