package age

import (
	"testing"
	"time"
)

func TestAge(t *testing.T) {
	for text, want := range map[string]time.Duration{
		"30d": 30 * day, "1d12h": 36 * time.Hour, "90s": 90 * time.Second, "1ms": time.Millisecond,
		"": 0, "0": 0, "0d": 0, "-1h": 0, "2d-1h": 0, "d": 0, "30": 0, "1.5d": 0, "30 days": 0, "65535d2000000h": 0,
	} {
		var got Age
		if err := got.UnmarshalText([]byte(text)); time.Duration(got) != want || (err != nil) != (want == 0) {
			t.Errorf("%q gave %v, %v; want %v", text, time.Duration(got), err, want)
		}
	}
}
