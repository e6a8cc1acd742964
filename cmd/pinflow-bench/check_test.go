package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// enrich does the flows' work on an order. Like Benthos, it sorts the fields.
func enrich(order []byte) []byte {
	var fields map[string]any
	if err := json.Unmarshal(order, &fields); err != nil {
		panic(err)
	}
	fields["status"], fields["gross"] = "accepted", fields["total"].(float64)*1.2
	fields["region"] = strings.ToUpper(fields["customer"].(map[string]any)["country"].(string))
	enriched, err := json.Marshal(fields)
	if err != nil {
		panic(err)
	}
	return enriched
}

func replace(body []byte, from, to string) []byte {
	return bytes.Replace(body, []byte(from), []byte(to), 1)
}

func wantError(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Fatalf("got error %v, want one with %q", err, text)
	}
}

func TestOrdersAreJSONOfTheirLengthAndCarryTheirNumber(t *testing.T) {
	sizes := []*orders{newOrders(smallBytes), newOrders(largeBytes)}
	rapid.Check(t, func(t *rapid.T) {
		o, n := sizes[rapid.IntRange(0, 1).Draw(t, "size")], rapid.IntRange(0, 999_999_999).Draw(t, "n")
		order := o.order(999_999_999)
		o.put(order, n)
		var got struct {
			ID    string
			Items []any
			Total float64
		}
		if err := json.Unmarshal(order, &got); err != nil {
			t.Fatal(err)
		}
		if got.ID != fmt.Sprintf("ord-%09d", n) || got.Total != total(n) || got.Total > 200 || len(o.templates[n%variants]) != o.length {
			t.Fatalf("order %d is %s", n, order)
		}
		if o.length == smallBytes && len(got.Items) != 2 {
			t.Fatalf("a small order has %d items, want 2", len(got.Items))
		}
	})
}

func TestCheckerRefusesWrongValuesEvenAfterARightOne(t *testing.T) {
	o := newOrders(smallBytes)
	right := enrich(o.order(2)) // total 170, country nl
	for want, body := range map[string][]byte{
		"gross is 205":     replace(right, `"gross":204`, `"gross":205`),
		"gross is <nil>":   replace(right, `"gross":204,`, ``),
		"region is nl":     replace(right, `"NL"`, `"nl"`),
		"status is new":    replace(right, `"accepted"`, `"new"`),
		"items is":         replace(right, `SKU-`, `SKV-`),
		"nobody set":       replace(right, `{`, `{"extra":1,`),
		"order 3:":         replace(right, `000000002`, `000000003`),
		"end of JSON":      right[:len(right)-1],
		"no order id in":   []byte(`{"id":"ord-12`),
		`no order id in "`: nil,
	} {
		t.Run(want, func(t *testing.T) {
			c := &checker{orders: o, enriched: true}
			if err := c.checkAnswer(2, right); err != nil {
				t.Fatal(err)
			}
			_, err := c.check(body)
			wantError(t, err, want)
		})
	}
}

func TestCheckerRefusesTheAnswerToAnotherOrder(t *testing.T) {
	o := newOrders(smallBytes)
	c := &checker{orders: o, enriched: true}
	wantError(t, c.checkAnswer(1, enrich(o.order(1+variants))), "answered with order 42")
}

func TestLedgerCountsDistinctOrdersOfItsOwnBatch(t *testing.T) {
	o := newOrders(smallBytes)
	l := newLedger(&checker{orders: o}, 100, 3)
	for _, n := range []int{100, 100, 102, 100, 99} {
		l.record(o.order(n))
	}
	if got := l.read(); got.distinct != 2 || got.err != nil {
		t.Fatalf("got %+v, want 2 distinct orders", got)
	}
	l.record(o.order(103))
	wantError(t, l.read().err, "order 103 was never sent")
}

func TestLedgerRefusesAChangedOrder(t *testing.T) {
	o := newOrders(smallBytes)
	l := newLedger(&checker{orders: o}, 0, 1)
	l.record(replace(o.order(0), `"new"`, `"old"`))
	wantError(t, l.read().err, "status is old")
}

func TestTransformedOutputHoldsEachLargeOrderOnce(t *testing.T) {
	const count = 2 * variants
	o := newOrders(smallBytes)
	line := func(n int) string { return string(enrich(o.order(n))) + "\n" }
	var right []string
	atBound := -1
	for n := range count {
		if total(n) > 50 {
			right = append(right, line(n))
		} else if total(n) == 50 {
			atBound = n
		}
	}
	with := func(last string) []string { return append(slices.Clone(right[1:]), last) }
	for name, c := range map[string]struct {
		lines   []string
		cutOff  bool
		want    int
		wantErr string
	}{
		"in any order":       {lines: with(right[0]), want: 60},
		"cut off":            {lines: with(right[0][:99]), cutOff: true, want: 59},
		"empty":              {wantErr: "lacks 60 of 60"},
		"one lost":           {lines: right[1:], wantErr: "lacks 1 of 60"},
		"repeat for another": {lines: with(right[1]), wantErr: "twice"},
		"not filtered":       {lines: with(line(atBound)), wantErr: "does not belong"},
		"never sent":         {lines: with(line(count + 1)), wantErr: "does not belong"},
		"torn":               {lines: with(right[0][:99]), wantErr: "line 60"},
		"cut off and wrong":  {lines: with(string(o.order(1)) + "\n"), cutOff: true, wantErr: "line 60: order 1"},
	} {
		t.Run(name, func(t *testing.T) {
			got, err := checkTransformed(strings.NewReader(strings.Join(c.lines, "")), (&checker{orders: o, enriched: true}).check, count, c.cutOff)
			if c.wantErr != "" {
				wantError(t, err, c.wantErr)
			} else if got != c.want || err != nil {
				t.Fatalf("got %d, %v; want %d", got, err, c.want)
			}
		})
	}
}
