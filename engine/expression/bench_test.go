package expression_test

import (
	"fmt"
	"strings"
	"testing"

	"pinflow/engine/expression"
	"pinflow/engine/jsonedit"
	"pinflow/engine/record"
)

func benchmarkOrder(items int) []byte {
	list := strings.Repeat(`,{"sku":"SKU-00017","name":"Article 017","quantity":2,"price":27.25}`, items)[1:]
	return []byte(`{"id":"ord-000000017","time":"2026-03-14T09:26:17Z",` +
		`"customer":{"id":"cus-02227","name":"Customer 17","email":"customer17@example.com","country":"nl"},"items":[` + list +
		`],"shipping":{"method":"standard","street":"27 Harbour Road","city":"Port Town","zip":"10119"},` +
		`"total":125.37,"status":"new","note":"` + strings.Repeat("x", 50) + `"}`)
}

// BenchmarkOrder times what a flow does to check, filter and enrich an order.
func BenchmarkOrder(b *testing.B) {
	when := mustParse[expression.Condition](b, "payload.total > 50")
	values := mustParse[[]expression.Value](b, []string{"accepted", "{{ payload.total * 1.2 }}", "{{ upper(payload.customer.country) }}"})
	var editor jsonedit.Editor
	for _, key := range []string{"status", "gross", "region"} {
		if err := editor.Set(jsonedit.Path{jsonedit.Key(key)}); err != nil {
			b.Fatal(err)
		}
	}
	pool := expression.NewPool(nil)
	for _, payload := range [][]byte{benchmarkOrder(2), benchmarkOrder(236)} {
		b.Run(fmt.Sprintf("Valid/%dB", len(payload)), func(b *testing.B) {
			for b.Loop() {
				jsonedit.Valid(payload)
			}
		})
		b.Run(fmt.Sprintf("ValidFilterSet/%dB", len(payload)), func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				s := pool.Get()
				s.Bind(record.Record{Payload: payload, JSON: jsonedit.Valid(payload)})
				holds, _ := when.Eval(s)
				results, _ := s.EvalAll(values)
				if edited, err := editor.Apply(s.Payload(), results); !holds || len(edited) <= len(payload) {
					b.Fatal(holds, err)
				}
				s.Release()
			}
		})
	}
}
