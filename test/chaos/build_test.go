//go:build linux

package chaos

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/daifuku-ledger/daifuku/internal/testenv"
)

// edit replaces the one occurrence of a text in a source file, for one build only.
type edit struct{ file, old, new string }

const clockVariable, leapsVariable = "CHAOS_CLOCK_OFFSET", "CHAOS_CLOCK_LEAPS"

// forChaos is the only difference between the binary under test and the product's: its clock can be moved, and its outbox's trays wear sooner.
var forChaos = []edit{
	{"front/internal/outbox/generations.go", "markersPerLane = 2000", "markersPerLane = 50"},
	{"front/internal/server/clock.go", "c.own = time.Now", `offset, _ := time.ParseDuration(os.Getenv("` + clockVariable + `"))
		var leap atomic.Int64
		go func() {
			for range time.Tick(50 * time.Millisecond) {
				text, _ := os.ReadFile(fmt.Sprint(os.Getenv("` + leapsVariable + `"), "/", os.Getpid()))
				by, _ := time.ParseDuration(string(text))
				leap.Store(int64(by))
			}
		}()
		c.own = func() time.Time { return time.Now().Add(offset + time.Duration(leap.Load())) }`},
	{"front/internal/server/clock.go", `"log/slog"`, `"log/slog"; "os"`},
}

// edited returns the new text of each file, by its absolute path.
func edited(edits []edit) (map[string]string, error) {
	sources := map[string]string{}
	for _, e := range edits {
		path := filepath.Join(testenv.Root(), e.file)
		if sources[path] == "" {
			text, err := os.ReadFile(path)
			if err != nil {
				return nil, err
			}
			sources[path] = string(text)
		}
		if n := strings.Count(sources[path], e.old); n != 1 {
			return nil, fmt.Errorf("%s holds %q %d times, not once", e.file, e.old, n)
		}
		sources[path] = strings.Replace(sources[path], e.old, e.new, 1)
	}
	return sources, nil
}

// build returns the path of a daifuku binary with these edits. The checkout is not touched.
func build(tb testing.TB, edits ...edit) string {
	tb.Helper()
	sources, err := edited(append(edits, forChaos...))
	testenv.Check(tb, err)
	overlay := struct{ Replace map[string]string }{map[string]string{}}
	for path, text := range sources {
		overlay.Replace[path] = writeFile(tb, filepath.Base(path), text)
	}
	text, err := json.Marshal(overlay)
	testenv.Check(tb, err)
	dir, err := testenv.Install("-overlay", writeFile(tb, "overlay.json", string(text)), "./cmd/daifuku")
	testenv.Check(tb, err)
	return filepath.Join(dir, "daifuku")
}

func writeFile(tb testing.TB, name, text string) string {
	path := filepath.Join(tb.TempDir(), name)
	testenv.Check(tb, os.WriteFile(path, []byte(text), 0o600))
	return path
}
