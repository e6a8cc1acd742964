package main

import (
	"bytes"
	"fmt"
	"strconv"
)

const (
	// Order n is template n%variants under its own id, so making one is a copy and checking one a comparison.
	variants = 41
	idPrefix = `"ord-`
	idDigits = 9
	idOffset = len(`{"id":` + idPrefix)
)

// orders makes the numbered orders of one size. They all have the same length.
type orders struct {
	length    int
	templates [variants][]byte
}

func newOrders(length int) *orders {
	o := &orders{length: length}
	for v := range o.templates {
		o.templates[v] = template(v, length)
	}
	return o
}

// total runs from 0 to 200 in a scattered order, and meets the filter's bound of 50 exactly.
func total(n int) float64 {
	step := n % variants * 17 % variants
	return float64(step*500+step%2*37) / 100
}

func isLarge(n int) bool { return total(n) > 50 }

// template fills an order with as many items as fit, and its note with the few bytes that remain.
func template(v, length int) []byte {
	country := []string{"de", "fr", "nl", "se", "us"}[v%5]
	head := fmt.Appendf(nil, `{"id":%s%0*d","time":"2026-03-14T09:26:%02dZ",`+
		`"customer":{"id":"cus-%05d","name":"Customer %02d","email":"customer%02d@example.com","country":%q},"items":[`,
		idPrefix, idDigits, 0, v, v*131, v, v, country)
	tail := fmt.Sprintf(`],"shipping":{"method":"standard","street":"%d Harbour Road","city":"Port Town","zip":"%05d"},`+
		`"total":%v,"status":"new","note":"`, 10+v, 10000+v*7, total(v))
	const end = `"}`
	room := length - len(tail) - len(end)
	for i := 0; ; i++ {
		item := fmt.Sprintf(`{"sku":"SKU-%05d","name":"Article %03d","quantity":%d,"price":%d.25},`, v*1000+i, i, 1+i%4, 10+i%80)
		if len(head)+len(item) > room {
			break
		}
		head = append(head, item...)
	}
	head = bytes.TrimSuffix(head, []byte(","))
	return fmt.Appendf(nil, "%s%s%s%s", head, tail, bytes.Repeat([]byte("x"), room-len(head)), end)
}

// put writes order n over dst, which has the orders' length.
func (o *orders) put(dst []byte, n int) {
	copy(dst, o.templates[n%variants])
	for i := idOffset + idDigits - 1; n > 0; i, n = i-1, n/10 {
		dst[i] = '0' + byte(n%10)
	}
}

func (o *orders) order(n int) []byte {
	order := make([]byte, o.length)
	o.put(order, n)
	return order
}

// findID gives an order's number and where its digits start, wherever a contender has moved the field.
func findID(body []byte) (n, at int, err error) {
	at = bytes.Index(body, []byte(idPrefix)) + len(idPrefix)
	if at >= len(idPrefix) && at+idDigits <= len(body) {
		if id, err := strconv.ParseUint(string(body[at:at+idDigits]), 10, 31); err == nil {
			return int(id), at, nil
		}
	}
	return 0, 0, fmt.Errorf("no order id in %.200q", body)
}
