package exchange

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"pinflow/engine"
	"pinflow/runtime/store"
)

const (
	maxFilters = 32
	// These two fields become parts of the query itself.
	startedOn store.Field = "StartedOn"
	anyText   store.Field = "Text"
)

var fields = []store.Field{
	store.FieldFlow, store.FieldNode, store.FieldStatus, store.FieldError, startedOn, store.FieldRecordID,
	store.FieldDeadLetter, store.FieldLatest, store.FieldCause, store.FieldGroup, store.FieldEndpoint, anyText,
}

var statuses = []engine.Status{engine.StatusPending, engine.StatusSuccess, engine.StatusError, engine.StatusBadResult}

// Query reads filters of the form Field:rule:value. A promoted property is a field if a deployed flow has it,
// and always as properties.NAME.
func (e *Exchanges) Query(filters []string) (store.Query, error) {
	return parseFilters(filters, e.flows.Properties())
}

func parseFilters(filters, properties []string) (query store.Query, err error) {
	if len(filters) > maxFilters {
		return query, invalid("filter", "%d filters are more than the limit of %d", len(filters), maxFilters)
	}
	for _, filter := range filters {
		condition, err := parseCondition(filter, properties)
		if err == nil {
			err = narrow(&query, condition)
		}
		if err != nil {
			return store.Query{}, err
		}
	}
	return query, nil
}

func parseCondition(filter string, properties []string) (c store.Condition, err error) {
	parts := strings.SplitN(filter, ":", 3)
	if len(parts) < 3 {
		return c, invalid("filter", "%q is not Field:rule:value, such as Status:1:Error", filter)
	}
	if c.Field, c.Property = fieldOf(parts[0], properties); c.Field == "" {
		return c, invalid("filter", "there is no field %q; use one of %s, or properties.NAME", parts[0], listed(fields, properties))
	}
	number, _ := strconv.Atoi(parts[1])
	c.Rule, c.Values = store.Rule(number), []string{strings.ToLower(parts[2])}
	if (c.Rule < store.Equals || c.Rule > store.In) && c.Rule != store.Range {
		return c, invalid("filter", "there is no rule %q; use 1 equals, 2 differs, 3 starts with, 4 contains, 5 >, 6 ≥, 7 <, 8 ≤, 9 in or 21 range", parts[1])
	}
	if c.Rule == store.In || c.Rule == store.Range {
		c.Values = strings.Split(c.Values[0], "|")
	}
	if c.Rule == store.Range && len(c.Values) != 2 {
		return c, invalid("filter", "a range has two values with | between them, not %q", parts[2])
	}
	return c, nil
}

func fieldOf(name string, properties []string) (field store.Field, property string) {
	if i := indexFold(fields, name); i >= 0 {
		return fields[i], ""
	}
	if strings.EqualFold(name, "SubscriptionId") {
		return store.FieldFlow, ""
	}
	if prefix, rest, _ := strings.Cut(name, "."); strings.EqualFold(prefix, string(store.FieldProperty)) && rest != "" {
		return store.FieldProperty, rest
	}
	if indexFold(properties, name) >= 0 {
		return store.FieldProperty, name
	}
	return "", ""
}

func indexFold[T ~string](names []T, name string) int {
	return slices.IndexFunc(names, func(known T) bool { return strings.EqualFold(string(known), name) })
}

func listed[T ~string](names []T, more []string) string {
	var all []string
	for _, name := range names {
		all = append(all, string(name))
	}
	return strings.Join(append(all, more...), ", ")
}

// narrow adds a condition to a query.
func narrow(query *store.Query, c store.Condition) error {
	switch c.Field {
	case startedOn:
		return narrowTime(query, c)
	case store.FieldDeadLetter, store.FieldLatest:
		return narrowFlag(query, c)
	case anyText:
		if c.Rule != store.Contains || query.Text != "" {
			return invalid("filter", "Text can be given once, with rule 4")
		}
		query.Text = c.Values[0]
		return nil
	case store.FieldCause:
		query.DeadLetters = true
	case store.FieldStatus:
		// A misspelt status would select nothing, or with "differs" everything.
		for _, value := range c.Values {
			if (c.Rule == store.Equals || c.Rule == store.Differs || c.Rule == store.In) && indexFold(statuses, value) < 0 {
				return invalid("filter", "there is no status %q; use one of %s", value, listed(statuses, nil))
			}
		}
	}
	query.Where = append(query.Where, c)
	return nil
}

func narrowFlag(query *store.Query, c store.Condition) error {
	wanted, err := strconv.ParseBool(c.Values[0])
	if err != nil || c.Rule != store.Equals && c.Rule != store.Differs {
		return invalid("filter", "%s takes rule 1 or 2, and true or false", c.Field)
	}
	wanted = wanted == (c.Rule == store.Equals)
	switch {
	case c.Field == store.FieldDeadLetter && wanted:
		query.DeadLetters = true
	case c.Field == store.FieldDeadLetter || wanted:
		query.Where = append(query.Where, store.Condition{Field: c.Field, Rule: store.Equals, Values: []string{strconv.FormatBool(wanted)}})
	}
	return nil
}

func narrowTime(query *store.Query, c store.Condition) error {
	start, _, err := period(c.Values[0])
	if err != nil {
		return err
	}
	_, end, err := period(c.Values[len(c.Values)-1])
	if err != nil {
		return err
	}
	var from, until time.Time
	switch c.Rule {
	case store.Equals, store.Range:
		from, until = start, end
	case store.Above:
		from = end
	case store.AtLeast:
		from = start
	case store.Below:
		until = start
	case store.AtMost:
		until = end
	default:
		return invalid("filter", "StartedOn takes the rules 1, 5 to 8 and 21")
	}
	if from.After(query.From) {
		query.From = from
	}
	if !until.IsZero() && (query.Until.IsZero() || until.Before(query.Until)) {
		query.Until = until
	}
	return nil
}

// period gives the time that a value covers: a whole day for a date, else one microsecond.
func period(value string) (start, end time.Time, err error) {
	if day, err := time.Parse(time.DateOnly, value); err == nil && day.Unix() >= 0 {
		return day, day.AddDate(0, 0, 1), nil
	}
	if at, err := time.Parse(time.RFC3339, strings.ToUpper(value)); err == nil && at.Unix() >= 0 {
		at = at.Truncate(time.Microsecond)
		return at, at.Add(time.Microsecond), nil
	}
	return start, end, invalid("filter", "%q is no time since 1970; write it as 2027-01-31T09:00:00Z, or 2027-01-31 for that day in UTC", value)
}
