// Package age reads how long something is kept, such as 30d or 12h.
package age

import (
	"cmp"
	"strconv"
	"strings"
	"time"

	"github.com/daifuku-ledger/daifuku/ledger"
)

// Age is a duration above zero, or zero if none was given.
type Age time.Duration

const day = 24 * time.Hour

// UnmarshalText takes whole days, what [time.ParseDuration] does, or the one and then the other.
func (a *Age) UnmarshalText(text []byte) error {
	days, rest, hasDays := strings.Cut(string(text), "d")
	if !hasDays {
		days, rest = "0", days
	}
	n, notDays := strconv.ParseUint(days, 10, 16)
	d, notDuration := time.ParseDuration(cmp.Or(rest, "0"))
	sum := time.Duration(n)*day + d
	if notDays != nil || notDuration != nil || d < 0 || sum <= 0 {
		return ledger.ErrInvalid.Errorf("%.40q is not a length of time above zero, such as 30d, 12h or 90s", text)
	}
	*a = Age(sum)
	return nil
}

// MarshalText is the inverse of UnmarshalText.
func (a Age) MarshalText() ([]byte, error) { return []byte(time.Duration(a).String()), nil }
