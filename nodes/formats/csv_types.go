package formats

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"
)

// cellType appends a cell, trimmed and not empty, as JSON. Its error follows the cell's text.
type cellType func(dst []byte, cell string) ([]byte, error)

func cellTypes(columns []Column) (map[string]cellType, error) {
	types := map[string]cellType{}
	for i, column := range columns {
		if _, repeated := types[column.Name]; repeated {
			return nil, wrong(fmt.Sprintf("Columns[%d].Name", i), "%q is named twice", column.Name)
		}
		var err error
		if types[column.Name], err = column.cellType(); err != nil {
			return nil, wrong(fmt.Sprintf("Columns[%d].Notation", i), "%v", err)
		}
	}
	return types, nil
}

func (c Column) cellType() (cellType, error) {
	switch {
	case c.Type == "Number":
		return numberType(cmp.Or(c.Notation, "1234.56"))
	case c.Type == "Date":
		return dateType(cmp.Or(c.Notation, "YYYY-MM-DD"))
	case c.Notation != "":
		return nil, errors.New("is for a Number or a Date: set Type")
	case c.Type == "Boolean":
		return appendBoolean, nil
	}
	return nil, nil
}

func appendBoolean(dst []byte, cell string) ([]byte, error) {
	switch strings.ToLower(cell) {
	case "true", "yes", "1":
		return append(dst, "true"...), nil
	case "false", "no", "0":
		return append(dst, "false"...), nil
	}
	return nil, errors.New("is none of true, false, yes, no, 1 and 0: change the column's Type")
}

var (
	numberNotation = regexp.MustCompile(`^1([., ']?)234([.,])56$`)
	// typography is what spreadsheets write for a space, an apostrophe and a minus.
	typography = strings.NewReplacer("\u00a0", " ", "\u202f", " ", "\u2019", "'", "\u2212", "-")
)

func numberType(notation string) (cellType, error) {
	marks := numberNotation.FindStringSubmatch(notation)
	if marks == nil || marks[1] == marks[2] {
		return nil, errors.New("must be 1234.56 as the file would write it: 1234.56, 1234,56, 1,234.56, 1.234,56, 1 234,56 or 1'234.56")
	}
	mismatch := fmt.Errorf("is not a number like %s: change the column's Notation or Type", notation)
	return func(dst []byte, cell string) ([]byte, error) {
		number, ok := appendNumber(dst, cell, marks[1], marks[2])
		if !ok {
			number, ok = appendNumber(dst, typography.Replace(cell), marks[1], marks[2])
		}
		if !ok {
			return nil, mismatch
		}
		return number, nil
	}, nil
}

// appendNumber moves digits and never computes, so that none is lost.
func appendNumber(dst []byte, cell, group, point string) ([]byte, bool) {
	if cell[0] == '-' {
		dst = append(dst, '-')
	}
	cell, exponent := unsigned(cell), ""
	if at := strings.IndexAny(cell, "eE"); at >= 0 {
		if cell, exponent = cell[:at], cell[at:]; !isDigits(unsigned(exponent[1:])) {
			return nil, false
		}
	}
	whole, fraction, hasPoint := strings.Cut(cell, point)
	if group != "" && strings.Contains(whole, group) {
		// Groups are checked, since 1.5 is no fifteen.
		groups := strings.Split(whole, group)
		if first := groups[0]; first == "" || len(first) > 3 || first[0] == '0' || slices.ContainsFunc(groups[1:], func(g string) bool { return len(g) != 3 }) {
			return nil, false
		}
		whole = strings.Join(groups, "")
	}
	if hasPoint && !isDigits(fraction) || !isDigits(whole) && (whole != "" || !hasPoint) {
		return nil, false
	}
	dst = append(dst, cmp.Or(strings.TrimLeft(whole, "0"), "0")...)
	if hasPoint {
		dst = append(append(dst, '.'), fraction...)
	}
	return append(dst, exponent...), true
}

func unsigned(number string) string {
	if number != "" && (number[0] == '-' || number[0] == '+') {
		return number[1:]
	}
	return number
}

func isDigits(text string) bool {
	return text != "" && !strings.ContainsFunc(text, func(r rune) bool { return r < '0' || r > '9' })
}

var (
	datePart = regexp.MustCompile(`[Yy]+|M+|[Dd]+|H+|h+|m+|s+|[[:alnum:]_]`)
	layouts  = map[string]string{
		"YYYY": "2006", "yyyy": "2006", "YY": "06", "yy": "06", "MMMM": "January", "MMM": "Jan", "MM": "01", "M": "1",
		"DD": "02", "dd": "02", "D": "2", "d": "2", "HH": "15", "H": "15", "hh": "03", "h": "3", "mm": "04", "ss": "05",
		"A": "PM", "Z": "Z07:00", "T": "T",
	}
)

// dateType gives ISO 8601 text, with a time and a zone if the notation has them.
func dateType(notation string) (cellType, error) {
	has, known := func(letters string) bool { return strings.ContainsAny(notation, letters) }, true
	layout := datePart.ReplaceAllStringFunc(notation, func(part string) string {
		known = known && layouts[part] != ""
		return layouts[part]
	})
	if !known || !has("Yy") || !has("M") || !has("Dd") || has("h") != has("A") || has("ms") && !has("Hh") {
		return nil, errors.New("must have a year (YYYY, YY), a month (MM, M, MMM) and a day (DD, D), and may have a time (HH:mm:ss, or h:mm A) and a zone (Z)")
	}
	iso := `"2006-01-02`
	if has("Hh") {
		iso += "T15:04:05.999999999"
	}
	if has("Z") {
		iso += "Z07:00"
	}
	iso += `"`
	mismatch := fmt.Errorf("is not a date like %s: change the column's Notation or Type", notation)
	return func(dst []byte, cell string) ([]byte, error) {
		date, err := time.Parse(layout, cell)
		if err != nil {
			return nil, mismatch
		}
		return date.AppendFormat(dst, iso), nil
	}, nil
}
