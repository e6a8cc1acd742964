package cli

import (
	"encoding/xml"
	"fmt"
	"os"
	"path/filepath"
)

type junitReport struct {
	XMLName xml.Name     `xml:"testsuites"`
	Suites  []junitSuite `xml:"testsuite"`
}

type junitSuite struct {
	Name     string      `xml:"name,attr"`
	Tests    int         `xml:"tests,attr"`
	Failures int         `xml:"failures,attr"`
	Errors   int         `xml:"errors,attr"`
	Time     string      `xml:"time,attr"`
	Cases    []junitCase `xml:"testcase"`
}

type junitCase struct {
	Name    string      `xml:"name,attr"`
	Class   string      `xml:"classname,attr"`
	File    string      `xml:"file,attr"`
	Line    int         `xml:"line,attr,omitempty"`
	Failure *junitFault `xml:"failure"`
	Error   *junitFault `xml:"error"`
}

type junitFault struct {
	Message string `xml:"message,attr"`
	Text    string `xml:",chardata"`
}

func (s suite) junit() junitSuite {
	made := junitSuite{Name: s.path, Time: fmt.Sprintf("%.3f", s.took.Seconds())}
	if s.err != nil {
		made.Errors = 1
		made.Cases = []junitCase{{Name: "The file can be run", Class: s.path, File: s.path, Error: &junitFault{"it has errors", s.err.Error()}}}
	}
	for _, outcome := range s.outcomes {
		c := junitCase{Name: outcome.Name, Class: s.path, File: s.path, Line: outcome.Line}
		if len(outcome.Differences) > 0 {
			c.Failure = &junitFault{outcome.Differences[0].What, s.differences(outcome)}
			made.Failures++
		}
		made.Cases = append(made.Cases, c)
	}
	made.Tests = len(made.Cases)
	return made
}

func writeJUnit(path string, suites []suite) error {
	var report junitReport
	for _, s := range suites {
		report.Suites = append(report.Suites, s.junit())
	}
	encoded, err := xml.MarshalIndent(report, "", "  ")
	if err == nil {
		err = os.MkdirAll(filepath.Dir(path), 0o777)
	}
	if err != nil {
		return err
	}
	return os.WriteFile(path, fmt.Appendf(nil, "%s%s\n", xml.Header, encoded), 0o666)
}
