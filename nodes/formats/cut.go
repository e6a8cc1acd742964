package formats

// cutter finds where rows end. It keeps what it needs between calls.
type cutter interface {
	// cut gives the end of the piece that data starts with and the start of the next, or -1 if data holds neither.
	// It has seen data up to scanned. last says that no more will come.
	cut(data []byte, scanned int, last bool) (end, next int)
	// inList reports whether a list is open.
	inList() bool
}

type wholeCutter struct{}

func (wholeCutter) cut([]byte, int, bool) (int, int) { return -1, -1 }
func (wholeCutter) inList() bool                     { return false }

type lineCutter struct{}

func newLineCutter(Place) cutter { return lineCutter{} }

func (lineCutter) cut(data []byte, scanned int, last bool) (int, int) {
	return lineEnd(data, max(scanned-1, 0), last)
}

func (lineCutter) inList() bool { return false }

// jsonCutter cuts a top-level array into its items and leaves other top-level
// values whole. It only follows brackets and quotes, so that it gets past a broken item.
type jsonCutter struct {
	list    bool
	started bool
	quoted  bool
	escaped bool
	depth   int
}

func newJSONCutter(from Place) cutter { return &jsonCutter{list: from.InList} }

func (c *jsonCutter) inList() bool { return c.list }

func (c *jsonCutter) cut(data []byte, scanned int, _ bool) (int, int) {
	for i := scanned; i < len(data); i++ {
		if c.quoted {
			i += c.skipString(data[i:])
			continue
		}
		b := data[i]
		if c.depth == 0 && c.separates(b) {
			c.started = false
			return i, i + 1
		}
		switch b {
		case '"':
			c.quoted = true
		case '{', '[':
			c.depth++
		case '}', ']':
			if c.depth == 1 && !c.list {
				c.depth, c.started = 0, false
				return i + 1, i + 1
			}
			c.depth = max(c.depth-1, 0)
		}
	}
	return -1, -1
}

// separates reports whether a byte outside all of a row's brackets lies between rows.
func (c *jsonCutter) separates(b byte) bool {
	switch {
	case c.list:
		c.list = b != ']'
		return b == ']' || b == ','
	case b == '[' && !c.started:
		c.list = true
		return true
	}
	c.started = c.started || !isSpace(b)
	return b == '\n'
}

// skipString gives the index of the string's last byte in data. No string holds
// a line break, so a quote that was left open spoils one line only.
func (c *jsonCutter) skipString(data []byte) int {
	for i, b := range data {
		switch {
		case c.escaped:
			c.escaped = false
		case b == '\\':
			c.escaped = true
		case b == '"' || b == '\n' || b == '\r':
			c.quoted = false
			return i
		}
	}
	return len(data)
}
