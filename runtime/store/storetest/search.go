package storetest

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"

	"pinflow/engine"
	"pinflow/engine/record"
	"pinflow/runtime/store"
)

var searchTests = map[string]func(*fixture){
	"random filters select what they say, in a list and in a walk": func(f *fixture) {
		p := &play{fixture: f, random: rand.New(rand.NewPCG(1, 2))}
		unit := &engine.Unit{}
		for i := range 200 {
			a := attemptOf(&engine.Entry{Record: recordOf(strconv.Itoa(i))}, second(i), engine.Dead)
			a.Flow, a.Node, a.Properties = pick(p, "a", "ab"), pick(p, "x", "Y"), []engine.Property{{Name: "Total", Value: strconv.Itoa(i % 20)}}
			if a.Error = pick(p, nil, a.Error, &record.Error{Kind: record.KindBadResult, Message: "Refused"}); a.Error == nil {
				a.Fate = engine.Finished
			}
			unit.Attempts = append(unit.Attempts, a)
		}
		f.commit(unit)
		type check struct {
			store.Condition
			holds func(a engine.Attempt) bool
		}
		where := func(field store.Field, rule store.Rule, values ...string) store.Condition {
			return store.Condition{Field: field, Property: "total", Rule: rule, Values: values}
		}
		total := func(a engine.Attempt) int { return must(strconv.Atoi(a.Properties[0].Value))(f) }
		checks := []check{
			{where(store.FieldFlow, store.Equals, "a"), func(a engine.Attempt) bool { return a.Flow == "a" }},
			{where(store.FieldNode, store.Differs, "y"), func(a engine.Attempt) bool { return a.Node == "x" }},
			{where(store.FieldStatus, store.In, "success", "badresult"), func(a engine.Attempt) bool { return a.Error == nil || a.Error.Message == "Refused" }},
			{where(store.FieldError, store.Contains, "refused"), func(a engine.Attempt) bool { return a.Error != nil && a.Error.Message == "Refused" }},
			{where(store.FieldProperty, store.Range, "3", "12"), func(a engine.Attempt) bool { return total(a) >= 3 && total(a) <= 12 }},
			{where(store.FieldProperty, store.Above, "9"), func(a engine.Attempt) bool { return total(a) > 9 }},
			{where(store.FieldDeadLetter, store.Equals, "false"), func(a engine.Attempt) bool { return a.Error == nil }},
		}
		for range 40 {
			from, until := p.random.IntN(100), 100+p.random.IntN(120)
			query, want := store.Query{From: second(from), Until: second(until)}, slices.Clone(unit.Attempts[from:min(until, 200)])
			for range p.random.IntN(3) {
				c := pick(p, checks...)
				query.Where, want = append(query.Where, c.Condition), slices.DeleteFunc(want, func(a engine.Attempt) bool { return !c.holds(a) })
			}
			slices.Reverse(want)
			listed := allPages(f, 30, func(paging store.Paging) (store.Page[store.Exchange], error) {
				return f.store.Exchanges(f.Context(), query, paging)
			})
			var walked []store.Exchange
			f.ok(f.store.Walk(f.Context(), query, func(batch []store.Exchange) error { walked = append(walked, batch...); return nil }))
			equal(f, fmt.Sprintf("%+v", query), each(listed, exchangeID), each(want, func(a engine.Attempt) record.ID { return a.ID }))
			equal(f, "walk", walked, listed)
		}
	},

	"dead letters are grouped by cause, up to a limit": func(f *fixture) {
		unit := &engine.Unit{}
		fail := func(message string) {
			a := attemptOf(&engine.Entry{Record: recordOf("a")}, second(len(unit.Attempts)), engine.Dead)
			a.Error = record.Failed(record.TypeFlow, "%s", message)
			unit.Attempts = append(unit.Attempts, a)
		}
		for order := range 5 {
			fail(fmt.Sprintf("order %d is unknown", 1000+order))
		}
		for i := range store.MaxCauses + 2 {
			fail(strings.Repeat("a ", i) + "fault")
		}
		f.commit(unit)
		equal(f, "discarded", must(f.store.Discard(f.Context(), []record.ID{unit.Attempts[4].ID, unit.Attempts[4].ID}, future))(f), 1)
		causes := map[store.CauseID]store.Cause{}
		for _, cause := range must(f.store.Causes(f.Context(), flow, ""))(f) {
			causes[cause.ID] = cause
		}
		unknown := causes[store.CauseOf(unit.Attempts[0].Error)]
		equal(f, "groups", []any{len(causes), causes[store.OtherCauses].Count}, []any{store.MaxCauses + 1, int64(3)})
		equal(f, "unknown orders", []any{unknown.Count, unknown.Since, unknown.Newest.ID}, []any{int64(4), past, unit.Attempts[3].ID})
		where := []store.Condition{{Field: store.FieldCause, Rule: store.Equals, Values: []string{unknown.ID.String()}}}
		equal(f, "selected", len(f.exchanges(store.Query{DeadLetters: true, Where: where})), 4)
	},
}
