package main

import (
	"strings"
	"testing"
)

func TestTheCSVCheckTakesOnlyTheRightOrder(t *testing.T) {
	const right = `{"id":"ord-000000001","time":"2026-03-14T09:26:01Z","customer":"Customer 01","email":"customer01@example.com","country":"fr",` +
		`"street":"11 Harbour Road, Port Town","zip":"00007","total":85.37,"status":"accepted","note":"Leave it at the door","region":"FR"}`
	var checker csvChecker
	for want, line := range map[int]string{1: right, 42: strings.Replace(right, "00001", "00042", 1)} {
		if n, err := checker.check([]byte(line)); n != want || err != nil {
			t.Errorf("order %d: got %d, %v", want, n, err)
		}
	}
	for _, change := range [][2]string{{`"00007"`, "7"}, {"85.37", `"85.37"`}, {"FR", "fr"}, {"00001", "00002"}} {
		if _, err := checker.check([]byte(strings.Replace(right, change[0], change[1], 1))); err == nil {
			t.Errorf("%s passed for %s", change[1], change[0])
		}
	}
}
