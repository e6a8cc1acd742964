package formats

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"
	"testing/iotest"
)

const testLimit = 2000

func choose(t failer, options ReadOptions, file string) *Format {
	format, err := Reading{ReadOptions: options}.Choose(file)
	if err != nil {
		t.Fatal(err)
	}
	return format
}

// outcome gives each row's data, or "!line: error", and last the error that ends the file.
func outcome(format *Format, source io.Reader) (lines []string) {
	for reader := format.NewReader(source, Place{}, testLimit); ; {
		rows, err := reader.Read()
		if errors.Is(err, io.EOF) {
			return lines
		}
		if err != nil {
			return append(lines, "stops: "+err.Error())
		}
		for _, row := range rows {
			if row.Err != nil {
				row.Data = fmt.Appendf(nil, "!%d: %v", row.Line, row.Err)
			}
			lines = append(lines, string(row.Data))
		}
	}
}

type readCase struct {
	options ReadOptions
	input   string
	// want has a line for each row, in which … stands for any text.
	want string
}

func matches(text, pattern string) bool {
	parts := strings.Split(pattern, "…")
	text, ok := strings.CutPrefix(text, parts[0])
	for i := 1; ok && i < len(parts); i++ {
		_, text, ok = strings.Cut(text, parts[i])
	}
	return ok && (text == "" || strings.HasSuffix(pattern, "…"))
}

func checkReading(t *testing.T, file string, cases map[string]readCase) {
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			for _, source := range []io.Reader{strings.NewReader(c.input), iotest.OneByteReader(strings.NewReader(c.input))} {
				got, want := outcome(choose(t, c.options, file), source), strings.FieldsFunc(c.want, func(r rune) bool { return r == '\n' })
				same := len(got) == len(want)
				for i := 0; same && i < len(got); i++ {
					same = matches(got[i], want[i])
				}
				if !same {
					t.Errorf("from a %T, got\n%.2000s\nwant\n%s", source, strings.Join(got, "\n"), c.want)
				}
			}
		})
	}
}

type writeCase struct {
	settings      Writing
	payload, want string
}

func checkWriting(t *testing.T, file string, cases []writeCase) {
	for _, c := range cases {
		var got []byte
		format, err := c.settings.Choose(file)
		if err == nil {
			got, err = format.Whole([]byte(c.payload), true)
		}
		if err != nil {
			got = []byte("!" + err.Error())
		}
		if !matches(string(got), c.want) {
			t.Errorf("%.200s: got %.500q, want %q", c.payload, got, c.want)
		}
	}
}
