package audit

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"
	"time"
)

// Moment is a day, a minute, a second or a part of one, as a person wrote it.
type Moment struct {
	// First and Last are its two outermost microseconds.
	First, Last time.Time
	IsDay       bool
}

// momentPattern has the day, the hour and minute, the second, its fraction, and the offset's hours and minutes.
var momentPattern = regexp.MustCompile(`(?i)^(\d{4}[-/]\d\d?[-/]\d\d?)(?:(?:T|\s+)(\d\d?:\d\d)(:\d\d(?:[.,](\d+))?)?)?\s*\(?(Z|UTC)?(?:([+-]\d\d):?(\d\d)?)?\)?$`)

// ParseMoment takes RFC 3339, and a time as psql, a spreadsheet or the console prints it. The zone is for one that names no offset.
func ParseMoment(text string, zone *time.Location) (Moment, error) {
	unreadable := fmt.Errorf("%.80q is neither a day such as 2026-01-31 nor a time such as 2026-01-31 09:00 or 2026-01-31T09:00:00+09:00", text)
	parts := momentPattern.FindStringSubmatch(strings.TrimSpace(text))
	if parts == nil {
		return Moment{}, unreadable
	}
	day, minute, second, fraction, utc, offset := strings.ReplaceAll(parts[1], "/", "-"), parts[2], parts[3], parts[4], parts[5], parts[6]
	layout, spelled := "2006-1-2 15:04:05", day+" "+cmp.Or(minute, "0:00")+cmp.Or(second, ":00")
	if offset != "" {
		layout, spelled = layout+"-07:00", spelled+offset+":"+cmp.Or(parts[7], "00")
	}
	if utc+offset != "" {
		zone = time.UTC // so that a day at a fixed offset has 24 hours
	}
	first, err := time.ParseInLocation(layout, spelled, zone)
	if err != nil || first.Year() <= 1 {
		return Moment{}, unreadable
	}
	first = first.Truncate(time.Microsecond)
	next := first.AddDate(0, 0, 1)
	if second != "" {
		length := time.Second
		for range min(len(fraction), 6) {
			length /= 10
		}
		next = first.Add(length)
	} else if minute != "" {
		next = first.Add(time.Minute)
	}
	return Moment{first, next.Add(-time.Microsecond), minute == ""}, nil
}

// ParseStart reads a time, or a day as its first moment.
func ParseStart(text string, zone *time.Location) (time.Time, error) {
	m, err := ParseMoment(text, zone)
	return m.First, err
}

// ParseEnd reads a time, or a day, which stands for its last microsecond.
func ParseEnd(text string, zone *time.Location) (time.Time, error) {
	m, err := ParseMoment(text, zone)
	if m.IsDay {
		return m.Last, err
	}
	return m.First, err
}
