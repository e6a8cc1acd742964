package files

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"pinflow/engine/record"
	"pinflow/nodes/formats"
	"pinflow/runtime/store"
)

func TestAppendKeepsWhatAFileHolds(t *testing.T) {
	for _, c := range []struct{ name, before, want string }{
		{"new/folder/a.jsonl", "", "{\"n\":1.10}\n2\n"},
		{"a.jsonl", `{"mine":`, "{\"mine\":\n{\"n\":1.10}\n2\n"},
		{"a.txt", "mine", "mine\n{\"n\":1.10}\n2\n"},
		{"a.bin", "mine", "mine{\n\"n\": 1.10}2"},
		{"a.json", "", "[\n{\n\"n\": 1.10},\n2\n]\n"},
		{"a.json", "\n", "[\n{\n\"n\": 1.10},\n2\n]\n"},
		{"a.json", "[ ]\r\n", "[\n{\n\"n\": 1.10},\n2\n]\n"},
		{"a.json", byteOrderMark + "[[]]", byteOrderMark + "[[],\n{\n\"n\": 1.10},\n2\n]\n"},
	} {
		r := newRig(t, Options{})
		if c.before != "" {
			r.write(c.name, c.before)
		}
		r.deploy(source, fileOut(`"Path":"`+c.name+`"`), sink)
		r.send("{\n\"n\": 1.10}", "2")
		r.wantFile(c.name, c.want)
		r.wantGot("{\n\"n\": 1.10} 2")
		r.Close()
		r.wantFiles(c.name)
	}
}

func TestAppendRefusesAFileThatItWouldSpoil(t *testing.T) {
	for _, c := range [][3]string{{"a.json", `{"a":[1]}`, "no JSON array"}, {"a.txt", "\xFF\xFEa\x00", "not UTF-8"}} {
		r := newRig(t, Options{})
		r.write(c[0], c[1])
		r.deploy(source, fileOut(`"Path":"`+c[0]+`"`))
		_, err := r.Call("source", "1")
		wantError(t, err, c[2])
		r.wantFile(c[0], c[1])
	}
}

func TestAppendFollowsAFileThatIsMovedOrEdited(t *testing.T) {
	r := newRig(t, Options{})
	r.deploy(source, fileOut(`"Path":"a.jsonl"`))
	r.send("1")
	r.must(os.Rename(r.at("a.jsonl"), r.at("old.jsonl")))
	r.send("2")
	r.grow("a.jsonl", "mine")
	r.send("3")
	r.wantFile("old.jsonl", "1\n")
	r.wantFile("a.jsonl", "2\nmine\n3\n")
}

// abandon writes each row as a batch and then drops the folder without closing it, as a crash does.
func (r *rig) abandon(name string, rows ...string) { r.appendRows(NewFolder(r.options), name, rows...) }

func (r *rig) appendRows(folder *Folder, name string, rows ...string) {
	format, _ := formats.Writing{}.Choose(name)
	for _, row := range rows {
		file, err := folder.writers.add(destination{folder: folder, name: name, format: format, lasting: true}, &record.Record{Payload: []byte(row), JSON: true})
		r.must(err)
		r.must(file.Sync())
	}
}

// tear crashes in the middle of a batch, whose last bytes are lost.
func (r *rig) tear(name, row string, lost int) {
	folder := NewFolder(r.options)
	folder.syncFile = func(file *os.File) error {
		info, _ := file.Stat()
		r.must(file.Truncate(info.Size() - int64(lost)))
		panic("crash")
	}
	defer func() { _ = recover() }()
	r.appendRows(folder, name, row)
}

func TestAppendKeepsAWholeBatchAfterACrash(t *testing.T) {
	r := newRig(t, Options{})
	for _, before := range []string{"", " ", "[]"} {
		r.write("a.json", before)
		r.tear("a.json", "0", 0)
		r.abandon("a.json", "1")
		r.wantFile("a.json", numbers(formats.JSON, 0, 2))
	}
}

func TestAppendCutsOffItsOwnTornRecordWhereverItEnds(t *testing.T) {
	r := newRig(t, Options{})
	for name, want := range map[string]string{"a.jsonl": "1\n3\n", "a.txt": "1\n3\n", "a.bin": "13", "a.json": "[\n1,\n3\n]\n"} {
		for lost := 1; lost <= 5; lost++ {
			r.write(name, "")
			r.abandon(name, "1")
			r.tear(name, "22222", lost)
			r.abandon(name, "3")
			r.wantFile(name, want)
		}
	}
}

func TestAppendKeepsALineThatAPersonLeftOpenAfterACrash(t *testing.T) {
	r := newRig(t, Options{})
	r.abandon("a.txt", "1")
	r.grow("a.txt", "mine")
	r.abandon("a.txt", "2")
	r.wantFile("a.txt", "1\nmine\n2\n")

	r.abandon("b.txt", "a long line")
	r.write("b.txt", "mine")
	r.abandon("b.txt", "2")
	r.wantFile("b.txt", "mine\n2\n")

	r.abandon("a.jsonl", "1")
	r.grow("a.jsonl", "{mine")
	later := time.Now().Add(2 * noteLife)
	r.must(os.Chtimes(r.at("a.jsonl"), later, later))
	r.abandon("a.jsonl", "2")
	r.wantFile("a.jsonl", "1\n{mine\n2\n")
}

func TestAFailedSyncKeepsItsRowsAndRecovers(t *testing.T) {
	for _, format := range []*formats.Format{formats.JSONLines, formats.JSON} {
		r, full := newRig(t, Options{}), false
		r.folder.syncFile = func(file *os.File) error {
			if full {
				return syscall.ENOSPC
			}
			return file.Sync()
		}
		to := destination{folder: r.folder, name: "a", format: format}
		file, err := r.folder.writers.add(to, &record.Record{Payload: []byte("0"), JSON: true})
		r.must(err)
		r.must(file.Sync())

		full = true
		_, err = r.folder.writers.add(to, &record.Record{Payload: []byte("1"), JSON: true})
		r.must(err)
		wantError(t, file.Sync(), "cannot write a: no space left")
		_, err = r.folder.writers.add(to, &record.Record{Payload: []byte("refused"), JSON: true})
		wantError(t, err, "no space left")
		r.wantFile("a", numbers(format, 0, 1))

		full = false
		_, err = r.folder.writers.add(to, &record.Record{Payload: []byte("2"), JSON: true})
		r.must(err)
		r.must(file.Sync())
		r.wantFile("a", numbers(format, 0, 3))
	}
}

func TestConcurrentHopsAndDeploysShareOneFile(t *testing.T) {
	const callers, each = 8, 25
	r := newRig(t, Options{})
	r.deploy(source, fileOut(`"Path":"a.jsonl"`))
	var group sync.WaitGroup
	var next atomic.Int64
	for range callers {
		group.Go(func() {
			for range each {
				if _, err := r.Call("source", fmt.Sprint(next.Add(1)-1)); err != nil {
					t.Error(err)
				}
			}
		})
	}
	for range 5 {
		r.deploy(source, fileOut(`"Path":"./a.jsonl"`))
	}
	group.Wait()
	got, want := strings.Fields(r.read("a.jsonl")), strings.Fields(numbers(formats.JSONLines, 0, callers*each))
	if !slices.Equal(slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(want))) {
		t.Errorf("the file holds %v", got)
	}
}

func TestMoreFilesThanWritersLoseNoRow(t *testing.T) {
	r := newRig(t, Options{})
	r.folder.syncFile = func(*os.File) error { return nil }
	r.write("in.jsonl", numbers(formats.JSONLines, 0, maxWriters+1)+"0\n")
	r.run(fileIn(`"Path":"in.jsonl"`), fileOut(`"Path":"out/{{ payload }}.jsonl"`))
	r.wantFile("out/0.jsonl", "0\n0\n")
	if entries, _ := os.ReadDir(r.at("out")); len(entries) != maxWriters+1 || len(r.folder.writers.all()) > maxWriters {
		t.Errorf("%d files, %d writers", len(entries), len(r.folder.writers.all()))
	}
}

func TestARecordsValueStaysOneName(t *testing.T) {
	r := newRig(t, Options{})
	r.deploy(source, fileOut(`"Path":"out/{{ payload.to }}/a.txt"`))
	r.send(`{"to":".."}`, `{"to":"a/../b"}`, `{"to":"a%2F"}`, `{"to":"é v1.2\n"}`)
	r.wantFiles("out/%2E./a.txt out/a%252F/a.txt out/a%2F..%2Fb/a.txt out/é v1.2%0A/a.txt")
	_, err := r.Call("source", `{"to":""}`)
	wantError(t, err, "is empty")
}

func TestReplaceKeepsTheLatestRecordAndTheFilesMode(t *testing.T) {
	r := newRig(t, Options{})
	r.write("a.json", "old")
	r.deploy(source, fileOut(`"Path":"a.json","Mode":"Replace"`))
	r.send("1", `{"a": 2}`)
	r.wantFile("a.json", `{"a": 2}`)
	r.wantFiles("a.json")
	if info, _ := os.Stat(r.at("a.json")); info.Mode().Perm() != 0o600 {
		t.Errorf("the mode is %v", info.Mode())
	}
}

func TestReplaceHappensOnceAtTheEndOfARun(t *testing.T) {
	r := newRig(t, Options{})
	r.write("in.jsonl", "0\n1\n")
	r.write("out.json", "old")
	r.Fail("sink", func(record.Record) error { r.wantFile("out.json", "old"); return nil })
	nodes := []string{fileIn(`"Path":"in.jsonl"`), fileOut(`"Path":"out.json","Mode":"Replace"`), sink}
	r.run(nodes...)
	result := numbers(formats.JSON, 0, 2)
	r.wantFile("out.json", result)

	r.run(nodes...)
	r.grow("in.jsonl", "\n")
	r.restart()
	r.Settle()
	r.wantFile("out.json", result)

	r.write("in.jsonl", "")
	r.run(nodes...)
	r.wantFile("out.json", "[\n]\n")
	r.wantFiles("in.jsonl out.json")
}

func TestARunGoesOnAfterARestartAndEndsOnlyOnce(t *testing.T) {
	for _, path := range []string{"out/a.jsonl", "out/{{ meta.to }}.jsonl"} {
		r, run := newRig(t, Options{}), record.NewID(time.Now())
		send := func(payload string) { r.sendInRun(run, payload) }
		r.deploy(source, fileOut(`"Path":"`+path+`","Mode":"Replace"`))
		send("1")
		r.restart()
		send("2")
		for range 2 {
			r.restart()
			r.must(r.Inlet("source").EndRun(t.Context(), run))
			r.wantFile("out/a.jsonl", "1\n2\n")
		}
		send("3") // a dead letter that is retried
		r.wantFile("out/a.jsonl", "1\n2\n3\n")
		r.Close()
		r.wantFiles("out/a.jsonl")
	}
}

func TestTwoNodesReplaceOneFileWithTheRowsOfBoth(t *testing.T) {
	r := newRig(t, Options{})
	r.write("in.jsonl", "1\n")
	out := fileOut(`"Path":"out.jsonl","Mode":"Replace"`)
	r.run(fileIn(`"Path":"in.jsonl"`), out, strings.Replace(out, `"out"`, `"other"`, 1))
	r.wantFile("out.jsonl", "1\n1\n")
}

func TestPatternsLeaveOutTheFilesOfAnUnfinishedRun(t *testing.T) {
	r := newRig(t, Options{})
	r.write(partName(record.NewID(time.Now()), "a.txt"), "unfinished\n")
	r.write(".b.txt", "hidden\n")
	r.run(fileIn(`"Path":".*.txt"`), sink)
	r.wantGot("hidden")
}

func TestStandardOutputGetsOneArrayForARun(t *testing.T) {
	var shown strings.Builder
	r := newRig(t, Options{Stdin: strings.NewReader("0\n1"), Stdout: &shown})
	r.run(fileIn(`"Path":"-"`), fileOut(`"Path":"-","Format":"json"`))
	r.Close()
	if want := numbers(formats.JSON, 0, 2); shown.String() != want {
		t.Errorf("got %q, want %q", shown.String(), want)
	}
}

func TestAFullDiskStopsAFileInWithoutDeadLetters(t *testing.T) {
	r := newRig(t, Options{})
	var full atomic.Bool
	full.Store(true)
	r.folder.syncFile = func(*os.File) error {
		if full.Load() {
			return syscall.ENOSPC
		}
		return nil
	}
	// The first row finds the disk full, as the sync in the background would.
	r.Fail("sink", func(record.Record) error { _ = r.folder.writers.all()[0].Sync(); return nil })
	r.write("in.jsonl", "1\n2\n3\n")
	nodes := []string{fileIn(`"Path":"in.jsonl"`), fileOut(`"Path":"out.jsonl"`), sink}
	r.deploy(nodes...)
	wantError(t, r.Runtime.Flows.Settle(t.Context()), "no space left")
	if letters, err := r.Runtime.Store.Exchanges(t.Context(), store.Query{DeadLetters: true}, store.Paging{}); err != nil || letters.Total > 0 {
		t.Errorf("%d dead letters, %v", letters.Total, err)
	}
	full.Store(false)
	r.run(nodes...)
	r.wantFile("out.jsonl", "1\n1\n2\n3\n") // the row that was taken before the stop comes twice
}
