// Package docs_test keeps the manual true: it runs its commands and queries, and follows its links.
package docs_test

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/daifuku-ledger/daifuku/internal/process/child"
	"github.com/daifuku-ledger/daifuku/internal/process/localpg"
	"github.com/daifuku-ledger/daifuku/internal/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

var install = sync.OnceValues(func() (string, error) { return testenv.Install("./cmd/daifuku") })

func read(t *testing.T, page string) string {
	t.Helper()
	text, err := os.ReadFile(page)
	testenv.Check(t, err)
	return string(text)
}

// A comment above a block says "not run: why", "file: NAME" for one to save, or "prints" for the output of the one before.
type block struct{ comment, language, text string }

var fenced = regexp.MustCompile("(?ms)^(?:<!-- ([^\n]*) -->\n)?```(\\w+)\n(.*?)^```$")

func blocks(t *testing.T, page string) (found []block) {
	for _, match := range fenced.FindAllStringSubmatch(read(t, page), -1) {
		found = append(found, block{match[1], match[2], match[3]})
	}
	return found
}

// terminal is a reader's second terminal, beside daifuku dev.
type terminal struct {
	t        *testing.T
	dir, bin string
}

func startDev(t *testing.T, flags ...string) terminal {
	t.Helper()
	bin, err := install()
	testenv.Check(t, err)
	term := terminal{t, t.TempDir(), bin}
	cmd := testenv.Command(filepath.Join(bin, "daifuku"), append([]string{"dev", "--listen", "127.0.0.1:0", "--wait-timeout", "1m"}, flags...)...)
	cmd.Dir = term.dir
	dev, err := child.Start(cmd)
	testenv.Check(t, err)
	t.Cleanup(func() { dev.Stop(os.Interrupt, time.Minute) })
	testenv.Check(t, dev.AwaitReady(t.Context(), func(context.Context) error {
		if env, _ := os.ReadFile(filepath.Join(term.dir, ".daifuku/env")); len(env) == 0 {
			return errors.New("it has not written its addresses")
		}
		return nil
	}))
	return term
}

// In this shell, any command that fails ends the run.
const prelude = `set -euo pipefail; . .daifuku/env
curl() { command curl --fail -sS "$@"; }
psql() { command psql -X -v ON_ERROR_STOP=1 "$@"; }
`

var interpreters = map[string]string{"sh": `eval "$(cat)"`, "sql": `psql -t "$DAIFUKU_WAREHOUSE"`, "python": "python3", "js": "node --input-type=module"}

// run returns the output with one space between its words.
func (term terminal) run(language, text string) string {
	term.t.Helper()
	postgres, err := localpg.BinDir()
	testenv.Check(term.t, err)
	cmd := testenv.Command("bash", "-c", prelude+interpreters[language])
	cmd.Dir, cmd.Stdin = term.dir, strings.NewReader(text)
	cmd.Env = append(cmd.Env, "PATH="+term.bin+":"+postgres+":"+os.Getenv("PATH"), "DAIFUKU_SOURCE="+testenv.Root())
	got := testenv.Run(term.t, cmd)
	if got.Code != 0 {
		term.t.Fatalf("%s\ngot %+v", text, got)
	}
	return strings.Join(strings.Fields(got.Stdout), " ")
}

func (term terminal) follow(page string) {
	term.t.Helper()
	var output string
	ran := 0
	for _, b := range blocks(term.t, page) {
		if want := strings.TrimSpace(b.text); b.comment == "prints" && !strings.Contains(output, want) {
			term.t.Errorf("the page promises %q, and got %q", want, output)
		} else if name, isFile := strings.CutPrefix(b.comment, "file: "); isFile {
			testenv.Check(term.t, os.WriteFile(filepath.Join(term.dir, name), []byte(b.text), 0o600))
		} else if b.comment == "" && interpreters[b.language] != "" {
			output, ran = term.run(b.language, b.text), ran+1
		}
	}
	if ran == 0 {
		term.t.Error("the page has nothing to run")
	}
}

func theatre(t *testing.T) terminal {
	file, err := filepath.Abs("../examples/theatre.daifuku")
	testenv.Check(t, err)
	return startDev(t, "--schema", file)
}

func TestReadmeAndGuides(t *testing.T) {
	t.Parallel()
	testenv.Scripts.Need(t)
	for _, page := range []string{"../README.md", "guides/developers.md"} {
		t.Run(filepath.Base(page), func(t *testing.T) {
			t.Parallel()
			theatre(t).follow(page)
		})
	}
}

func TestPagesThatStartWithAnEmptyLedger(t *testing.T) {
	t.Parallel()
	testenv.Scripts.Need(t)
	for _, page := range []string{"tutorial.md", "indexes.md", "rules.md", "across.md", "trimming.md", "access.md", "guides/auditors.md"} {
		t.Run(filepath.Base(page), func(t *testing.T) {
			t.Parallel()
			startDev(t).follow(page)
		})
	}
}

func TestAnalystsGuide(t *testing.T) {
	t.Parallel()
	const page = "guides/analysts.md"
	term, all := theatre(t), blocks(t, page)
	term.follow(page)
	term.run("sh", `daifuku job show --wait "$(psql -At "$DAIFUKU_WAREHOUSE" -c 'SELECT job FROM daifuku.jobs')"`)

	// The model, as dbt renders it for a first run and for a later one.
	model := all[slices.IndexFunc(all, func(b block) bool { return b.language == "jinja" })].text
	first := regexp.MustCompile(`(?s)\{\{ config.*?\}\}|\{% if.*endif %\}`).ReplaceAllString(model, "")
	later := regexp.MustCompile(`\{\{ config.*?\}\}|\{%.*?%\}`).ReplaceAllString(strings.ReplaceAll(model, "{{ this }}", "public.model"), "")
	term.run("sql", "CREATE TABLE public.model AS "+first)
	term.run("sh", `daifuku delete Show/gala/Booking/A1; daifuku put Show/gala/Booking/A3 '{"price": "7.25"}' --wait`)
	term.run("sql", strings.Repeat("INSERT INTO public.model "+later+";", 2))
	if got := term.run("sql", "SELECT sum(revenue_change), (SELECT sum(price) FROM report.booking) FROM public.model"); got != "73.25 | 73.25" {
		t.Errorf("the model's sum and the table's are %s", got)
	}
}

// These pages take their data as given. Those of sql.md and tables.md are run with the examples that they are about.
func TestReferencePages(t *testing.T) {
	t.Parallel()
	testenv.Scripts.Need(t)
	term := startDev(t)
	term.run("sh", `
		printf '{"key": "%s", "doc": {"balance": 50, "stock": 0}}\n' Account/a Account/b Product/p1 Book/2026/Invoice/1 > ledger.jsonl
		printf 'customer_id,order_id,status\nc1,o7,open\n' > orders.csv
		daifuku import ledger.jsonl
		daifuku put Customer/c1/Order/o7 '{"status": "open"}' --wait`)
	for _, page := range []string{"ledger.md", "import.md", "http.md", "followups.md", "tasks.md", "audit.md", "schema.md"} {
		term.follow(page)
	}
}

func pages(t *testing.T) (all []string) {
	for _, pattern := range []string{"../*.md", "*.md", "guides/*.md"} {
		found, err := filepath.Glob(pattern)
		testenv.Check(t, err)
		all = append(all, found...)
	}
	return all
}

func TestReferencePagesLeadWithAnExample(t *testing.T) {
	t.Parallel()
	others := []string{"architecture", "chaos", "costs", "format", "glossary", "performance", "runbook", "testing", "tutorial", "upgrading"}
	found, err := filepath.Glob("*.md")
	testenv.Check(t, err)
	for _, page := range found {
		lead, _, _ := strings.Cut(read(t, page), "\n## ")
		if !slices.Contains(others, strings.TrimSuffix(page, ".md")) && (!fenced.MatchString(lead) || !strings.Contains(lead, "(glossary.md)")) {
			t.Errorf("%s needs an example and a link to the glossary before its first section", page)
		}
	}
}

// That covers the commands which need a cloud, a second store or a person at the keyboard.
func TestEveryCommandIsSpelledRight(t *testing.T) {
	t.Parallel()
	bin, err := install()
	testenv.Check(t, err)
	checked := 0
	for _, page := range pages(t) {
		for _, b := range blocks(t, page) {
			for _, line := range regexp.MustCompile(`(?m)^daifuku .*$`).FindAllString(b.text, -1) {
				// With --help it reads its arguments, and does nothing.
				cmd := testenv.Command("bash", "-c", `daifuku() { "$0" "$@" --help; }; `+line, filepath.Join(bin, "daifuku"))
				cmd.Dir, checked = t.TempDir(), checked+1
				if got := testenv.Run(t, cmd); got.Code != 0 {
					t.Errorf("%s: %s: %s", page, line, got.Stderr)
				}
			}
		}
	}
	if checked == 0 {
		t.Error("no command was found")
	}
}

func TestLinksLeadSomewhere(t *testing.T) {
	t.Parallel()
	link, heading, dropped := regexp.MustCompile(`\]\(([^)#:]*)(?:#([^)]*))?\)`), regexp.MustCompile(`(?m)^#+ (.*)$`), regexp.MustCompile(`[^\pL\pN _-]`)
	for _, page := range pages(t) {
		for _, match := range link.FindAllStringSubmatch(fenced.ReplaceAllString(read(t, page), ""), -1) {
			target := filepath.Join(filepath.Dir(page), cmp.Or(match[1], filepath.Base(page)))
			if _, err := os.Stat(target); err != nil {
				t.Errorf("%s: %v", page, err)
			} else if match[2] != "" && !slices.ContainsFunc(heading.FindAllStringSubmatch(read(t, target), -1), func(h []string) bool {
				return strings.ReplaceAll(dropped.ReplaceAllString(strings.ToLower(h[1]), ""), " ", "-") == match[2]
			}) {
				t.Errorf("%s: %s has no heading #%s", page, target, match[2])
			}
		}
	}
}
