package warehouse_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
	"testing"

	"github.com/daifuku-ledger/daifuku/internal/core/commitfield"
	"github.com/daifuku-ledger/daifuku/internal/testenv"
	"github.com/daifuku-ledger/daifuku/ledger"
	"github.com/daifuku-ledger/daifuku/warehouse"
)

// eachWay runs a test on a kind whose history is worked out, and on one whose history is stored.
func eachWay(t *testing.T, test func(t *testing.T, b *books, line string)) {
	t.Parallel()
	for name, line := range map[string]string{"worked out": "", "stored": "\n  stored history"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, newBooks(t), line)
		})
	}
}

func TestARenamedFieldKeepsItsPast(t *testing.T) {
	eachWay(t, func(t *testing.T, b *books, line string) {
		b.adopt("A\n  qty: int\n  ship\n    town: string\n  lines[]\n    n: int" + line)
		b.put("A/1", `{"qty":1,"ship":{"town":"x"},"lines":[{"n":5}]}`, "A/1", `{"qty":2,"ship":{"town":"y"},"lines":[{"n":6}]}`, "A/2", `{"qty":10}`)
		exec(t, b.db, `CREATE VIEW mine AS SELECT sum(qty) FROM report.a_history; GRANT SELECT (qty) ON report.a TO PUBLIC`)

		_, err := b.apply("A\n  quantity: int was qty\n  address was ship\n    city: string was town\n  items[] was lines\n    count: int was n" + line)
		testenv.Check(t, err)
		b.put("A/2", `{"quantity":20,"address":{"city":"z"},"items":[{"count":7}]}`)
		for range 2 { // before the backfill, and after it
			b.db.Want("2|y\n20|z", `SELECT quantity, address_city FROM report.a ORDER BY _key`)
			b.db.Want("1|x\n2|y\n10|\n20|z", `SELECT quantity, coalesce(address_city, '') FROM report.a_history ORDER BY _key, _rev`)
			b.db.Want("11", `SELECT sum(quantity) FROM report.a_as_of((SELECT min(_valid_from) FROM report.a_history))`)
			b.db.Want("18|13", `SELECT sum(count), (SELECT sum(count) FROM report.a__items) FROM report.a__items_history`)
			b.db.Want("33", `TABLE mine`)
			b.backfill()
		}
		b.db.Want("2|true", versions)
		b.db.Want("0|true", `SELECT count(*), has_column_privilege('public', 'report.a', 'quantity', 'SELECT') FROM daifuku.problems`)
	})
}

func TestNoReaderSeesAHalfFilledColumn(t *testing.T) {
	eachWay(t, func(t *testing.T, b *books, line string) {
		b.adopt("A\n  n: int as amount\n  m: int as other" + line)
		var pairs []string
		for i := range 2500 {
			pairs = append(pairs, fmt.Sprint("A/", i), `{"n":2,"m":2}`)
		}
		b.put(pairs...)
		column := "amount"
		for _, next := range [][2]string{
			{"n: int as total\n  m: int as other", "total"},
			{"n: decimal as total\n  m: int as other", "total"},
			{"n: decimal as other\n  m: int as total", "total"},
			{"n: decimal as other\n  k: decimal was m as total", "total"},
		} {
			_, err := b.apply("A\n  " + next[0] + line)
			testenv.Check(t, err)
			column = next[1]
			stop := make(chan struct{})
			var reader sync.WaitGroup
			reader.Go(func() {
				for {
					b.db.Want("5000|5000|5000", fmt.Sprintf(`SELECT (SELECT sum(%[1]s) FROM report.a), (SELECT sum(%[1]s) FROM report.a_history),
						(SELECT sum(%[1]s) FROM report.a_as_of('infinity'))`, column))
					select {
					case <-stop:
						return
					default:
					}
				}
			})
			b.backfill()
			close(stop)
			reader.Wait()
		}
		b.db.Want("5|true", versions)
		b.db.Want("other numeric, total numeric", `SELECT string_agg(column_name || ' ' || data_type, ', ' ORDER BY column_name) FROM information_schema.columns
			WHERE table_schema = 'report' AND table_name = 'a' AND (column_name !~ '^_' OR column_name ~ '^_next')`)
	})
}

func TestAViewBlocksOnlyTheColumnsThatItUses(t *testing.T) {
	eachWay(t, func(t *testing.T, b *books, line string) {
		b.adopt("A\n  n: int\n  m: int\n  gone: int" + line)
		b.put("A/1", `{"n":1,"m":2,"gone":3}`)
		exec(t, b.db, `CREATE VIEW mine AS SELECT t.n, h.n AS h, p.n AS p, o.n AS o FROM report.a t, report.a_history h, report.a_as_of('infinity') p, ops.a o`)
		b.adopt("A\n  n: int\n  m: string" + line)
		b.db.Want("2|true", versions)
		b.db.Want("1|1|1|1", `TABLE mine`)
		b.db.Want("text|text", `SELECT pg_typeof(h.m), pg_typeof(p.m) FROM report.a_history h, report.a_as_of('infinity') p`)
		b.db.Refuses("does not exist", `SELECT gone FROM report.a_history`)
		b.adopt("A\n  n: int\n  m: int\n  gone: int  # It is back." + line)
		b.db.Want("1|2|3", `SELECT n, m, gone FROM report.a_as_of('infinity')`)
		if _, err := b.apply("A\n  m: int" + line); !errors.Is(err, warehouse.ErrSchemaRefused) || !strings.Contains(err.Error(), "view mine depends on column n") {
			t.Errorf("got %v", err)
		}
	})
}

func (b *books) erase(key ledger.Key) {
	b.t.Helper()
	b.heads[key.Group()] = after(b.heads[key.Group()], ledger.Change{Op: ledger.Erase, Key: key, Rev: b.revs[key] - 1})
	c := b.heads[key.Group()]
	c.Extra = map[string]string{commitfield.Erase: string(key)}
	c.Hash = c.Sum(identity.LedgerID)
	ship(b.t, b.w, c)
}

func TestAnErasedRevisionIsMarked(t *testing.T) {
	eachWay(t, func(_ *testing.T, b *books, line string) {
		b.adopt("A\n  n: int\n  l: int[]" + line)
		b.put("A/1", `{"n":1,"l":[1]}`, "A/1", `{"n":"x"}`, "A/1", "", "A/2", `{}`)
		b.db.Want("A/1|1|n", `SELECT key, rev, path FROM daifuku.problems`)
		b.erase("A/1")
		b.put("A/1", `{"n":3}`)
		b.db.Want("A/1|0|true|true\nA/1|1|true|true\nA/1|2|false|false\nA/2|0|false|true", `SELECT _key, _rev, _erased, n IS NULL FROM report.a_history ORDER BY 1, 2`)
		b.db.Want("0|0", `SELECT count(*), (SELECT count(*) FROM daifuku.problems) FROM report.a__l_history`)
	})
}

func TestStoredHistoryIsTheOneThatIsWorkedOut(t *testing.T) {
	t.Parallel()
	const fields = "\n  n: int\n  l[]\n    x: decimal\n    tags: string[]"
	b, random := newBooks(t), rand.New(rand.NewPCG(22, 1))
	live := map[ledger.Key]bool{}
	churn := func() {
		for range 6 {
			var pairs []string
			for range 1 + random.IntN(12) {
				id, doc := random.IntN(6), fmt.Sprintf(`{"n":%d,"l":[{"x":%d,"tags":["a","b"]},{}]}`, random.IntN(100), random.IntN(9))
				key := ledger.Key(fmt.Sprint("Plain/", id))
				if live[key] && random.IntN(3) == 0 {
					doc = ""
				}
				live[key], pairs = doc != "", append(pairs, string(key), doc, fmt.Sprint("Kept/", id), doc)
			}
			b.put(pairs...)
			if id := random.IntN(6); b.revs[ledger.Key(fmt.Sprint("Plain/", id))] > 0 && !live[ledger.Key(fmt.Sprint("Plain/", id))] {
				b.erase(ledger.Key(fmt.Sprint("Plain/", id)))
				b.erase(ledger.Key(fmt.Sprint("Kept/", id)))
			}
			for _, table := range []string{"", "__l", "__l__tags"} {
				query := `SELECT replace((to_jsonb(h) - '_key')::text, '%[1]s', '') FROM report.%[1]s` + table + `_history h ORDER BY 1`
				b.db.Want(b.db.Rows(fmt.Sprintf(query, "Plain")), fmt.Sprintf(query, "Kept"))
			}
		}
	}
	const reads = `SELECT pg_get_viewdef('report.kept_history') LIKE '%\_past\_%'`
	b.adopt("Plain" + fields + "\nKept" + fields)
	churn()
	for _, more := range []string{"", "\n  extra: int"} {
		_, err := b.apply("Plain" + fields + more + "\nKept" + fields + more + "\n  stored history")
		testenv.Check(t, err)
		b.db.Want("false", reads)
		churn()
		b.backfill()
		b.db.Want("true", reads)
		churn()
	}
	b.db.Want("true", `SELECT bool_or(_erased) AND bool_or(_end_reason = 'deleted') FROM report.kept_history`)
	b.adopt("Kept" + fields)
	b.db.Want("0", `SELECT count(*) FROM pg_tables WHERE starts_with(tablename, '_past_')`)
}

func TestProblemsReadOnlyTheRevisionsThatHaveThem(t *testing.T) {
	t.Parallel()
	b := newBooks(t)
	var pairs []string
	for i := range 1500 {
		pairs = append(pairs, fmt.Sprint("A/", i), `{"n":1}`)
	}
	b.put(append(pairs, "A/7", `{"n":"seven"}`, "A/7", `{"n":7}`)...)
	_, err := b.apply("A\n  n: int")
	testenv.Check(t, err)
	const problems = `SELECT key, rev, live FROM daifuku.problems`
	b.db.Want("A/7|1|false", problems)
	b.backfill()
	b.put("A/8", `{"n":1.5}`)
	b.db.Want("A/7|1|false\nA/8|1|true", problems+` ORDER BY 1`)
	b.db.Want("2", `SELECT count(*) FROM daifuku.suspects`)
	b.adopt("A\n  n: decimal")
	b.db.Want("A/7|1|false", problems)
}
