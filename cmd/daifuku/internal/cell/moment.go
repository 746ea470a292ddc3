package cell

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/daifuku-ledger/daifuku/internal/core/canon"
	"github.com/daifuku-ledger/daifuku/schema"
)

var (
	// clockPattern splits off a time of day, its fraction of a second, AM or PM, and a zone.
	clockPattern = regexp.MustCompile(`(?i)^(.+?)(?:T|,? +)(\d\d?):(\d\d)(?::(\d\d)(?:[.,](\d+))?)? *([AP]M)? *(Z|UTC|GMT|[+-]\d\d(?::?\d\d)?)?$`)
	// yearLast is a date whose day and month could be either way round.
	yearLast  = regexp.MustCompile(`^(\d\d?)([/.-]) ?(\d\d?)[/.-] ?(\d{4}|\d\d)$`)
	shortYear = regexp.MustCompile(`^\d\d?[ /.-]\w+[ /.-]\d\d$`)
	ordinal   = regexp.MustCompile(`(\d)(?:st|nd|rd|th)\b`)
	// dayLayouts are the spellings with only one reading.
	dayLayouts = []string{
		"2006-1-2", "2006/1/2", "2006.1.2", "20060102", "2006年1月2日", "2-Jan-2006", "2 Jan 2006", "2 January 2006",
		"Jan 2 2006", "January 2 2006", "Monday January 2 2006", "Monday 2 January 2006", "Mon Jan 2 2006", "Mon 2 Jan 2006",
	}
)

// splitClock returns a nil clock for a date alone.
func splitClock(text string) (day string, clock []string) {
	if parts := clockPattern.FindStringSubmatch(text); parts != nil {
		return parts[1], parts[2:]
	}
	return text, nil
}

func number(digits string) int {
	n, _ := strconv.Atoi(digits) // a part that is left out is 0
	return n
}

// onlyOrder returns the order of a date's first two numbers, if just one of them can be a month.
func onlyOrder(first, second int) string {
	switch {
	case first > 12 && second <= 12:
		return DayFirst
	case second > 12 && first <= 12:
		return MonthFirst
	}
	return ""
}

func (r *Reader) learnOrder(text string) {
	day, _ := splitClock(text)
	if parts := yearLast.FindStringSubmatch(day); parts != nil {
		if order := onlyOrder(number(parts[1]), number(parts[3])); order != "" {
			r.orders.add(order)
		}
	}
}

// day returns false for text that is no date.
func (r *Reader) day(text string) (_ time.Time, ok bool, _ error) {
	if shortYear.MatchString(text) {
		return time.Time{}, false, fmt.Errorf("is %.40q, whose year has two digits and so no century; save it with four", text)
	}
	layouts, spelt := dayLayouts, strings.Join(strings.Fields(strings.ReplaceAll(ordinal.ReplaceAllString(text, "$1"), ",", " ")), " ")
	if parts := yearLast.FindStringSubmatch(text); parts != nil {
		first, second := number(parts[1]), number(parts[3])
		own := onlyOrder(first, second)
		if own == "" && first != second && r.DateOrder == "" {
			r.survey()
		}
		order := cmp.Or(r.DateOrder, own, r.orders.verdict())
		switch {
		case own != "" && own != order:
			return time.Time{}, false, fmt.Errorf("is %.40q, but the file's dates are in the order %s", text, order)
		case order != "":
		case first > 12 || first == second || parts[2] == "." && r.orders == nil: // those who write dots put the day first
			order = DayFirst
		default:
			return time.Time{}, false, fmt.Errorf("is %.40q, in which either the day or the month could be first; give --date-order dmy or mdy", text)
		}
		layouts, spelt = []string{"1/2/2006"}, parts[1]+"/"+parts[3]+"/"+parts[4]
		if order == DayFirst {
			layouts = []string{"2/1/2006"}
		}
	}
	for _, layout := range layouts {
		if day, err := time.Parse(layout, spelt); err == nil {
			return day, true, nil
		}
	}
	return time.Time{}, false, nil
}

func (r *Reader) moment(t schema.Type, text string) ([]byte, error) {
	asWritten := canon.Quote(text)
	if (&schema.Field{Type: t}).Check(asWritten) == "" {
		return asWritten, nil
	}
	dayText, clock := splitClock(plain(text))
	day, ok, err := r.day(dayText)
	if !ok {
		return asWritten, err
	} else if clock == nil {
		clock = make([]string, 6)
	}
	hour, fraction, half, zone := number(clock[0]), clock[3], strings.ToUpper(clock[4]), strings.ToUpper(clock[5])
	if half != "" && hour > 12 {
		return asWritten, nil
	} else if half != "" {
		hour %= 12
	}
	if half == "PM" {
		hour += 12
	}
	wall := fmt.Sprintf("%sT%02d:%02d:%02d", day.Format(time.DateOnly), hour, number(clock[1]), number(clock[2]))
	switch {
	case t == schema.Date && strings.HasSuffix(wall, "T00:00:00") && strings.Trim(fraction, "0") == "":
		return canon.Quote(day.Format(time.DateOnly)), nil
	case t == schema.Date:
		return nil, fmt.Errorf("is %.40q, whose time of day a date would lose", text)
	case zone == "":
		at, err := r.instantAt(wall)
		if err != nil {
			return nil, fmt.Errorf("is %.40q, %w", text, err)
		} else if at.UTC().Year() < 1 {
			return asWritten, nil
		}
		wall, zone = at.Format(wallLayout), at.Format("Z07:00")
	case zone[0] == '+' || zone[0] == '-':
		zone = fmt.Sprintf("%s:%02d", zone[:3], number(strings.TrimPrefix(zone[3:], ":")))
	default:
		zone = "Z"
	}
	return canon.Quote(wall + strings.TrimSuffix("."+fraction, ".") + zone), nil
}

const wallLayout = "2006-01-02T15:04:05"

// instantAt returns the one instant at which the zone's clocks showed wall. It is in UTC
// if their offset had seconds, as before standard time, since RFC 3339 cannot spell those.
func (r *Reader) instantAt(wall string) (at time.Time, _ error) {
	if r.Zone == nil {
		return at, errors.New("which names no time zone; give one, such as --timezone Asia/Tokyo or UTC")
	}
	shown, err := time.Parse(wallLayout, wall)
	if err != nil {
		return at, errors.New("which is no time of day")
	}
	var instants []time.Time
	for _, near := range []time.Duration{-24 * time.Hour, 24 * time.Hour} {
		_, seconds := shown.Add(near).In(r.Zone).Zone()
		if at := shown.Add(-time.Duration(seconds) * time.Second).In(r.Zone); at.Format(wallLayout) == wall && !slices.ContainsFunc(instants, at.Equal) {
			instants = append(instants, at)
		}
	}
	if len(instants) != 1 {
		return at, fmt.Errorf("which the clocks of %s skipped or showed twice; write its offset", r.Zone)
	} else if _, seconds := instants[0].Zone(); seconds%60 != 0 {
		return instants[0].UTC(), nil
	}
	return instants[0], nil
}
