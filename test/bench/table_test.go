//go:build linux

package bench

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/text/language"
	"golang.org/x/text/message"
)

// figure gives three significant digits.
func figure(x float64) string {
	x, _ = strconv.ParseFloat(fmt.Sprintf("%.3g", x), 64)
	decimals := 0
	if x > 0 {
		decimals = min(max(2-int(math.Floor(math.Log10(x))), 0), 2)
	}
	return message.NewPrinter(language.English).Sprintf("%.*f", decimals, x)
}

func duration(d time.Duration) string {
	switch {
	case d == 0:
		return "–"
	case d < time.Millisecond:
		return figure(d.Seconds()*1e6) + " µs"
	}
	return figure(d.Seconds()*1e3) + " ms"
}

func (s spread) with(unit string) string {
	return fmt.Sprintf("%s%s (%s–%s)", figure(s.median), unit, figure(s.low), figure(s.high))
}

func (t target) String() string {
	switch {
	case t.rateAtLeast > 0:
		return fmt.Sprintf("≥ %g×", t.rateAtLeast)
	case t.timeAtMost > 0:
		return fmt.Sprintf("≤ %g×", t.timeAtMost)
	case t.p99AtMost > 0:
		return fmt.Sprintf("≤ %d ms", t.p99AtMost.Milliseconds())
	}
	return ""
}

func (o outcome) unit() string {
	switch {
	case o.baseline == nil:
		return " ms at p99"
	case o.target.timeAtMost > 0:
		return "× the time"
	}
	return "×"
}

// verdict goes by the median round, except that a latency must hold in every one.
func (o outcome) verdict() string {
	s := spreadOf(o.figures())
	judged := s.median
	if o.baseline == nil {
		judged = s.high
	}
	switch margin := o.target.margin(judged); {
	case margin >= 1:
		return "met"
	case margin > 0:
		return "**missed**"
	}
	return ""
}

func row(cells ...string) string { return "| " + strings.Join(cells, " | ") + " |\n" }

func header(names ...string) string {
	return row(names...) + strings.Repeat("|---", len(names)) + "|\n"
}

func ratioTable(outcomes []outcome) string {
	var table strings.Builder
	table.WriteString(header("Work", "Median (range)", "Target", ""))
	for _, o := range outcomes {
		table.WriteString(row(o.work, spreadOf(o.figures()).with(o.unit()), o.target.String(), o.verdict()))
	}
	return table.String()
}

func sideTable(outcomes []outcome) string {
	var sides []*side
	for _, o := range outcomes {
		for _, s := range []*side{o.ours, o.baseline} {
			if s != nil && !slices.Contains(sides, s) {
				sides = append(sides, s)
			}
		}
	}
	var table strings.Builder
	table.WriteString(header("Side", "A second", "p50", "p99", "Server CPU each", "Client CPU each", "Also"))
	for _, s := range sides {
		median := func(of func(sample) time.Duration) string {
			return duration(time.Duration(s.spreadOf(func(one sample) float64 { return float64(of(one)) }).median))
		}
		table.WriteString(row(s.name, s.spreadOf(sample.rate).with(""),
			median(func(one sample) time.Duration { return one.p50 }),
			median(func(one sample) time.Duration { return one.p99 }),
			median(sample.serverCPUEach), median(sample.clientCPUEach),
			s.samples[len(s.samples)-1].note))
	}
	return table.String()
}
