package main

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
)

const maxBody = 1 << 20

var errMalformed = errors.New("malformed HTTP")

// messageReader reads HTTP/1.1 requests or responses from one keep-alive connection without allocating.
// net/http would take about as much of the shared cores as the contender does.
type messageReader struct {
	in   *bufio.Reader
	body []byte
}

// newMessageReader leaves room to take a whole message with one system call.
func newMessageReader(conn io.Reader, usualBody int) *messageReader {
	return &messageReader{in: bufio.NewReaderSize(conn, usualBody+4096)}
}

// next reads one message. The status is 0 for a request, and the body lasts until the next call.
func (r *messageReader) next() (status int, body []byte, err error) {
	start, err := r.line()
	if err != nil {
		return 0, nil, err
	}
	if rest, isResponse := bytes.CutPrefix(start, []byte("HTTP/1.1 ")); isResponse {
		if status, err = number(rest[:min(3, len(rest))], 10); err != nil {
			return 0, nil, err
		}
	}
	length, chunked, err := r.headers()
	if err != nil {
		return 0, nil, err
	}
	r.body = r.body[:0]
	if chunked {
		err = r.readChunks()
	} else {
		err = r.readBody(length)
	}
	return status, r.body, err
}

func (r *messageReader) line() ([]byte, error) {
	line, err := r.in.ReadSlice('\n')
	return bytes.TrimSpace(line), err
}

func (r *messageReader) headers() (length int, chunked bool, err error) {
	for {
		line, err := r.line()
		if err != nil || len(line) == 0 {
			return length, chunked, err
		}
		if value, ok := header(line, "content-length:"); ok {
			if length, err = number(value, 10); err != nil {
				return 0, false, err
			}
		} else if value, ok := header(line, "transfer-encoding:"); ok {
			chunked = bytes.EqualFold(value, []byte("chunked"))
		}
	}
}

func (r *messageReader) readChunks() error {
	for {
		line, err := r.line()
		if err != nil {
			return err
		}
		length, err := number(line, 16)
		if err != nil {
			return err
		}
		if length == 0 {
			_, _, err = r.headers() // trailers
			return err
		}
		if err := r.readBody(length); err != nil {
			return err
		}
		if _, err := r.line(); err != nil {
			return err
		}
	}
}

func (r *messageReader) readBody(length int) error {
	have := len(r.body)
	if have+length > maxBody {
		return fmt.Errorf("%w: a body of more than %d bytes", errMalformed, maxBody)
	}
	r.body = slices.Grow(r.body, length)[:have+length]
	_, err := io.ReadFull(r.in, r.body[have:])
	return err
}

func header(line []byte, name string) (value []byte, ok bool) {
	if len(line) < len(name) || !bytes.EqualFold(line[:len(name)], []byte(name)) {
		return nil, false
	}
	return bytes.TrimSpace(line[len(name):]), true
}

func number(digits []byte, base int) (int, error) {
	n, err := strconv.ParseUint(string(digits), base, 30)
	if err != nil {
		return 0, fmt.Errorf("%w: %w", errMalformed, err)
	}
	return int(n), nil
}
