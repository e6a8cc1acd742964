package files

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"pgregory.net/rapid"

	"pinflow/engine"
	"pinflow/engine/expression"
	"pinflow/engine/record"
	"pinflow/nodes/formats"
)

func TestInReadsMatchingFilesInOrderAsOneRun(t *testing.T) {
	r := newRig(t, Options{})
	r.write("in/a.jsonl", "1\n\n2")
	r.write("in/b.JSONL", "\xEF\xBB\xBF3\r\n")
	r.write("in/._a.jsonl", "hidden")
	r.write("in/folder.jsonl/c.jsonl", "4")
	r.run(fileIn(`"Path":"in/*.jsonl"`), sink)
	r.wantGot("1 2 3")
	got := r.Got("sink")
	if meta := string(got[1].Meta); meta != `{"file":"in/a.jsonl","line":3}` || !got[1].JSON {
		t.Errorf("meta is %s, JSON is %v", meta, got[1].JSON)
	}
	if got[0].Trace.Run.IsZero() || got[0].Trace.Run != got[2].Trace.Run || got[0].ID == got[1].ID || got[0].ID == got[2].ID {
		t.Errorf("want one run and different ids: %+v", got)
	}
}

func TestInGivesTheSameIdsForTheSameFile(t *testing.T) {
	r := newRig(t, Options{})
	r.write("a.txt", "x\n")
	r.run(fileIn(`"Path":"a.txt"`), sink)
	r.run(strings.Replace(fileIn(`"Path":"a.txt"`), `"in"`, `"again"`, 1), sink)
	if got := r.Got("sink"); len(got) != 2 || got[0].ID != got[1].ID {
		t.Errorf("got %+v", got)
	}
}

func TestInMakesDeadLettersOfBadLines(t *testing.T) {
	r := newRig(t, Options{})
	r.write("a.jsonl", "1\n{oops\n\"0123456789\"\n4\n")
	r.run(fileIn(`"Path":"a.jsonl","MaxBytes":10`), sink)
	r.wantGot("1 4")
	dead := r.DeadLetters()
	if len(dead) != 2 {
		t.Fatalf("%d dead letters", len(dead))
	}
	wantError(t, dead[0].Error, "FormatException: a.jsonl, line 2: not valid JSON: column 2")
	wantError(t, dead[1].Error, "a.jsonl, line 3: the line has 12 bytes, and MaxBytes allows 10")
}

func TestInReadsOnlyWhatIsNewAfterARestart(t *testing.T) {
	long := strings.Repeat("x", 2*blockSize)
	for name, c := range map[string]struct{ before, after, again string }{
		"grown":                   {"a\n", "a\nb\n", "b"},
		"grown from an open line": {"a", "a\nb\n", "b"},
		"changed":                 {"a\n", "b\nc\n", "b c"},
		"shrunk":                  {"a\nb\n", "a\n", "a"},
		"changed past its start":  {long + "\na\n", long + "\nb\nc\n", long + " b c"},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, Options{})
			r.write("a.txt", c.before)
			r.run(fileIn(`"Path":"a.txt"`), sink)
			first := strings.Join(strings.Fields(c.before), " ")
			r.restart()
			r.Settle()
			r.wantGot(first)
			r.write("a.txt", c.after)
			r.restart()
			r.Settle()
			r.wantGot(first + " " + c.again)
		})
	}
}

func TestInNamesAMissingFileButOnlyReportsAnEmptyPattern(t *testing.T) {
	r := newRig(t, Options{})
	r.run(fileIn(`"Path":"in/*.jsonl"`), sink)
	if status, _ := r.Runtime.Flows.Status(t.Context(), r.ID); status.Nodes["in"].Message != "No file matches in/*.jsonl" {
		t.Errorf("the status is %+v", status)
	}
	r.deploy(fileIn(`"Path":"gone.jsonl"`), sink)
	wantError(t, r.Runtime.Flows.Settle(t.Context()), "cannot read gone.jsonl: no such file")
}

func TestPathsAndFormatsAreCheckedBeforeADeploy(t *testing.T) {
	r := newRig(t, Options{})
	for _, c := range [][2]string{{"../a.jsonl", "--files"}, {filepath.Join(t.TempDir(), "a.jsonl"), "--files"}, {"a.dat", "set Format to jsonl"}} {
		config := fmt.Sprintf(`"Path":%q`, c[0])
		wantError(t, r.Deploy(chain(fileIn(config), sink)), c[1])
		wantError(t, r.Deploy(chain(source, fileOut(config))), c[1])
	}
	wantError(t, r.Deploy(chain(source, fileOut(`"Path":"{{ id }}.dat"`))), "set Format to jsonl")
	r.write("a[1].txt", "inside")
	r.run(fileIn(fmt.Sprintf(`"Path":%q`, r.at("a[1].txt"))), sink)
	r.wantGot("inside")
}

func TestLinksDoNotLeadOutOfTheFolder(t *testing.T) {
	r, outside := newRig(t, Options{}), t.TempDir()
	r.must(os.WriteFile(filepath.Join(outside, "a.txt"), []byte("private\n"), 0o600))
	r.must(os.Symlink(outside, r.at("link")))
	r.deploy(fileIn(`"Path":"link/a.txt"`), sink)
	wantError(t, r.Runtime.Flows.Settle(t.Context()), "escapes")
	for _, mode := range []string{"Append", "Replace"} {
		r.deploy(source, fileOut(`"Path":"link/b.txt","Mode":"`+mode+`"`))
		_, err := r.Call("source", "x")
		wantError(t, err, "escapes")
	}
	if entries, _ := os.ReadDir(outside); len(entries) != 1 {
		t.Errorf("outside the folder lie %v", entries)
	}
}

func TestStandardInputIsHandledLineByLineAndDoesNotHoldUpAStop(t *testing.T) {
	stdin, typed := io.Pipe()
	shown, stdout := io.Pipe()
	defer typed.Close()
	r, lines := newRig(t, Options{Stdin: stdin, Stdout: stdout}), bufio.NewReader(shown)
	for _, line := range []string{"1\n", "2\n"} {
		r.deploy(fileIn(`"Path":"-"`), fileOut(`"Path":"-"`))
		_, err := io.WriteString(typed, line)
		r.must(err)
		if got, _ := lines.ReadString('\n'); got != line {
			t.Errorf("got %q, want %q", got, line)
		}
	}
	r.Close()
}

// slowInlet takes a while for each row, and notes how many rows each remembered place covers.
type slowInlet struct {
	engine.Inlet
	remembered []int64
}

func (*slowInlet) Recall(string) ([]byte, error)           { return nil, nil }
func (*slowInlet) EndRun(context.Context, record.ID) error { return nil }

func (*slowInlet) Feed(context.Context, record.Record) error {
	time.Sleep(400 * time.Millisecond)
	return nil
}

func (s *slowInlet) Remember(_ string, value []byte) error {
	var p progress
	err := json.Unmarshal(value, &p)
	s.remembered = append(s.remembered, p.Files["a.txt"].Place.Lines)
	return err
}

func TestInRemembersItsPlaceAboutOnceASecond(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, inlet := newRig(t, Options{}), &slowInlet{}
		r.write("a.txt", strings.Repeat("x\n", 10))
		r.must((&inNode{folder: r.folder, path: "a.txt", format: formats.Reading{ReadOptions: formats.ReadOptions{MaxBytes: 10}}, inlet: inlet, scopes: expression.NewPool(nil)}).Produce(t.Context()))
		if want := []int64{0, 4, 8, 10, 10}; !slices.Equal(inlet.remembered, want) {
			t.Errorf("remembered rows %v, want %v", inlet.remembered, want)
		}
	})
}

func TestStopsAtRandomPlacesLoseAndRepeatNoRow(t *testing.T) {
	rapid.Check(t, func(draw *rapid.T) {
		rows := rapid.IntRange(1, 40).Draw(draw, "rows")
		stops := rapid.SliceOfN(rapid.IntRange(0, rows), 1, 3).Draw(draw, "stops")
		input := rapid.SampledFrom([]*formats.Format{formats.JSONLines, formats.JSON}).Draw(draw, "input")
		output := rapid.SampledFrom([]*formats.Format{formats.JSONLines, formats.JSON}).Draw(draw, "output")
		mode := rapid.SampledFrom([]string{"Append", "Replace"}).Draw(draw, "mode")
		nodes := []string{fileIn(`"Path":"in/*"`), sink, fileOut(`"Path":"out.` + output.Name + `","Mode":"` + mode + `"`)}
		if rapid.Bool().Draw(draw, "queued") {
			nodes = []string{nodes[0], nodes[1], queue, nodes[2]}
		}
		split := rapid.IntRange(0, rows).Draw(draw, "split")
		synctest.Test(t, func(t *testing.T) {
			r := newRig(t, Options{})
			r.write("in/a."+input.Name, numbers(input, 0, split))
			r.write("in/b."+input.Name, numbers(input, split, rows))
			r.Fail("sink", func(record.Record) error { time.Sleep(300 * time.Millisecond); return nil })
			r.deploy(nodes...)
			for _, stop := range stops {
				time.Sleep(time.Duration(stop) * 130 * time.Millisecond)
				r.restart()
			}
			r.Settle()
			r.Close()
			r.wantFile("out."+output.Name, numbers(output, 0, rows))
			r.wantFiles(fmt.Sprintf("in/a.%s in/b.%[1]s out.%s", input.Name, output.Name))
			if t.Failed() {
				t.Logf("%d rows, split at %d, stops %v, flow %v", rows, split, stops, nodes)
			}
		})
	})
}

func numbers(format *formats.Format, from, to int) string {
	if from == to {
		return format.Frame.Empty()
	}
	var batch []byte
	for n := from; n < to; n++ {
		batch = format.Frame.Append(batch, fmt.Append(nil, n))
	}
	return format.Frame.Open + string(format.Frame.First(batch)) + format.Frame.Close
}
