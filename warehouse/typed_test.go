package warehouse_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/lib/pq"

	"github.com/daifuku-ledger/daifuku/internal/core/canon"
	"github.com/daifuku-ledger/daifuku/internal/testenv"
	"github.com/daifuku-ledger/daifuku/ledger"
	"github.com/daifuku-ledger/daifuku/schema"
	"github.com/daifuku-ledger/daifuku/warehouse"
)

// books writes any document straight to a warehouse, whatever its schema says.
type books struct {
	t     *testing.T
	w     *warehouse.Warehouse
	db    *testenv.Database
	heads map[ledger.Key]*ledger.Commit
	revs  map[ledger.Key]int64
}

func newBooks(t *testing.T) *books {
	w, db := ready(t)
	return &books{t, w, db, map[ledger.Key]*ledger.Commit{}, map[ledger.Key]int64{}}
}

// commit makes the next commit of a key's group. An empty document deletes.
func (b *books) commit(key ledger.Key, doc string) *ledger.Commit {
	change := deleted(key, b.revs[key]-1)
	if doc != "" {
		change = wrote(ledger.Update, key, b.revs[key], doc)
		b.revs[key]++
	}
	b.heads[key.Group()] = after(b.heads[key.Group()], change)
	return b.heads[key.Group()]
}

// put ships keys and documents, in turn, as one batch.
func (b *books) put(pairs ...string) {
	b.t.Helper()
	var commits []*ledger.Commit
	for i := 0; i < len(pairs); i += 2 {
		commits = append(commits, b.commit(ledger.Key(pairs[i]), pairs[i+1]))
	}
	for group, cursor := range ship(b.t, b.w, commits...) {
		if cursor.No != b.heads[group].No {
			b.t.Errorf("%s is stuck at %+v", group, cursor)
		}
	}
}

func (b *books) apply(source string) (warehouse.SchemaVersion, error) {
	return b.w.ApplySchema(b.t.Context(), testenv.Schema(b.t, source), false)
}

func (b *books) backfill() {
	b.t.Helper()
	for more := true; more; {
		var err error
		more, err = b.w.Port().Backfill(b.t.Context())
		testenv.Check(b.t, err)
	}
}

func (b *books) adopt(source string) {
	b.t.Helper()
	_, err := b.apply(source)
	testenv.Check(b.t, err)
	b.backfill()
}

func TestTypedTablesFollowAKeysLife(t *testing.T) {
	t.Parallel()
	b := newBooks(t)
	b.adopt("User\n  Order  # It's an order.\n    order: int  # 100% $body$\n    address\n      都市: string\n    lines[]\n      unitPrice: decimal\n      tags: string[]")
	const key = "User/u/Order/a%2Fb"
	b.put(key, `{"order":1,"lines":[{"unitPrice":1.10,"tags":["a","b"]},{"tags":["c"]}]}`)
	b.db.Want("0|0|a\n0|1|b\n1|0|c", `SELECT _index_1, _index, value FROM report.order__lines__tags ORDER BY 1, 2`)
	b.put(key, `{"order":2}`, key, `{"order":9007199254740993,"address":{"都市":"京都"},"lines":[{"unitPrice":"2.50"}]}`)

	b.db.Want(key+"|a/b|User/u|2|1|3|9007199254740993|京都", `SELECT _key, _id, _parent_key, _rev, date_part('second', _created_at),
		date_part('second', _updated_at), o.order, address_都市 FROM report.order o`)
	b.db.Want("2|0|2.50|0", `SELECT _rev, _index, unit_price, (SELECT count(*) FROM report.order__lines__tags) FROM report.order__lines`)
	b.db.Want("", `TABLE report.order EXCEPT SELECT * FROM report.order_as_of('infinity')`)
	b.db.Want("It's an order.|100% $body$", `SELECT obj_description('report.order'::regclass), col_description('report.order'::regclass, 8)`)

	b.put(key, "")
	b.db.Want("0|0", `SELECT (SELECT count(*) FROM report.order), count(*) FROM report.order__lines`)
	b.db.Want("0|1|2|superseded\n1|2|3|superseded\n2|3|4|deleted",
		`SELECT _rev, date_part('second', _valid_from), date_part('second', _valid_to), _end_reason FROM report.order_history ORDER BY 1`)
	b.db.Want("0|1.10\n1|", `SELECT _index, unit_price FROM report.order__lines_as_of('2026-01-01 00:00:01Z') ORDER BY 1`)
	b.put(key, `{"order":4}`)
	b.db.Want("3|1|4", `SELECT _rev, date_part('second', _created_at), "order" FROM report.order`)
}

func TestListsDoNotMultiplyOrHideRows(t *testing.T) {
	t.Parallel()
	b := newBooks(t)
	b.adopt("A\n  x: int[]\n  y: int[]")
	const counts = `SELECT (SELECT count(*) FROM report.a), (SELECT count(*) FROM report.a__x), count(*) FROM report.a__y`
	b.put("A/1", `{"x":[],"y":[1,2]}`, "A/2", `{"x":[1,2],"y":[3,4,5]}`)
	b.db.Want("2|2|5", counts)
	b.put("A/2", `{"x":[],"y":[3]}`)
	b.db.Want("2|0|3", counts)
}

func TestWhatDoesNotFitIsNullAndAProblem(t *testing.T) {
	t.Parallel()
	b := newBooks(t)
	b.put("A/1", `{"n":"x7"}`, "A/2", `{"n":1.0,"unknown":1,"g":null}`)
	b.adopt("A\n  n: int\n  g\n    b: bool\n  l[]\n    d: date[]")
	b.put("A/3", `{"g":7,"l":{}}`, "A/4", `{"g":{"b":"no"},"l":[1,{"d":["2026-01-01","0000-06-01"]}]}`, "A/3", `{}`)
	b.db.Want("A/1|\nA/2|1\nA/3|\nA/4|", `SELECT _key, n FROM report.a ORDER BY 1`)
	b.db.Want(`A/1|0|n|expected int, found "x7"|true
A/3|0|g|expected object, found 7|false
A/3|0|l|expected list, found {}|false
A/4|0|g.b|expected bool, found "no"|true
A/4|0|l[0]|expected object, found 1|true
A/4|0|l[1].d[1]|expected date, found "0000-06-01"|true`, `SELECT * FROM daifuku.problems ORDER BY key, path COLLATE "C"`)
}

func TestConversions(t *testing.T) {
	t.Parallel()
	_, db := ready(t)
	for call, want := range map[string]string{
		`as_time('"2026-12-31T23:59:59.9999999Z"') = '2026-12-31 23:59:59.999999Z'`: "true",
		`as_time('"2026-01-01T00:00:00+16:00"') = '2025-12-31 08:00Z'`:              "true",
		`as_time('"2026-01-01T00:00:00.5-09:30"') = '2026-01-01 09:30:00.5Z'`:       "true",
		`as_time('"0001-01-01T00:00:00+00:01"')`:                                    "",
		`as_date('"2023-02-29"')`:                                                   "",
		`as_date('"2023-03-00"')`:                                                   "",
		`as_int('"-9223372036854775808"')`:                                          "-9223372036854775808",
		`as_int('9223372036854775808')`:                                             "",
		`as_decimal('"NaN"')`:                                                       "",
		`as_float('1e-400')`:                                                        "0",
		`as_float('1e400')`:                                                         "",
		`as_bytes('"aGk="')`:                                                        "hi",
	} {
		db.Want(want, `SELECT daifuku.`+call)
	}
}

// Mutations of valid values find the edges of each type.
func TestNoValueFailsAConversionAndEveryValidOneConverts(t *testing.T) {
	t.Parallel()
	_, db := ready(t)
	seeds := []string{
		"2024-02-29", "0001-01-01", "9999-12-31T23:59:59.999999999Z", "0001-01-01T10:00:00-23:59", "2026-06-30T12:30:45.5+09:00", "AAE=", "QQ==",
		"9223372036854775807", "-12.00", "1.5e300", "4e-324", "1.7976931348623157e308", "1e999", "true", "null", "[1]",
	}
	const letters = "0123456789009eE+-.:TZ= ٣"
	random, alphabet := rand.New(rand.NewPCG(4, 4)), []rune(letters)
	var values pq.StringArray
	for range 6000 {
		text := []rune(seeds[random.IntN(len(seeds))])
		for range random.IntN(3) {
			text[random.IntN(len(text))] = alphabet[random.IntN(len(alphabet))]
		}
		if value, err := canon.Value([]byte(string(text)), 2000); err == nil {
			values = append(values, string(value))
		}
		values = append(values, string(canon.Quote(string(text))))
	}
	for _, kind := range []schema.Type{schema.Int, schema.Decimal, schema.Float, schema.Bool, schema.Date, schema.Time, schema.Bytes} {
		converted := strings.Split(db.Rows(fmt.Sprintf(`SELECT daifuku.as_%s(v) IS NOT NULL FROM unnest($1::jsonb[]) v`, kind), values), "\n")
		valid := 0
		for i, value := range values {
			if (&schema.Field{Type: kind}).Check([]byte(value)) != "" {
				continue
			} else if valid++; converted[i] != "true" {
				t.Errorf("%s is a valid %s, but gives NULL", value, kind)
			}
		}
		if valid < 50 {
			t.Errorf("only %d values were a valid %s", valid, kind)
		}
	}
}

func TestLongTextFitsAnIndex(t *testing.T) {
	t.Parallel()
	b := newBooks(t)
	b.adopt("A\n  s: string index\n  e: enum(x) index\n  r: ref(A)\n  B")
	random, long := rand.New(rand.NewPCG(1, 1)), make([]byte, 200_000)
	for i := range long {
		long[i] = byte('a' + random.IntN(26))
	}
	b.put("A/1", fmt.Sprintf(`{"s":%q,"e":%[1]q,"r":%[1]q}`, long))
	b.db.Want("200000|e,r", `SELECT length(s), (SELECT string_agg(path, ',' ORDER BY path) FROM daifuku.problems) FROM report.a`)
	b.db.Want("a|_key,e,r,s\nb|_key,_parent_key", `SELECT tablename, string_agg(substring(indexdef FROM '\((.*)\)') COLLATE "C", ',' ORDER BY substring(indexdef FROM '\((.*)\)') COLLATE "C")
		FROM pg_indexes WHERE schemaname = 'report' GROUP BY 1 ORDER BY 1`)
}

func TestRawRowsCommitWhenTypedRowsFail(t *testing.T) {
	t.Parallel()
	b := newBooks(t)
	b.adopt("A\n  n: int\nB\n  n: int")
	b.put("A/2", `{"n":2}`)
	exec(t, b.db, `ALTER TABLE report.a ADD CONSTRAINT small CHECK (n < 10); ALTER TABLE report.b RENAME TO elsewhere`)
	b.put("A/1", `{"n":1}`, "A/2", `{"n":20}`, "A/3", `{"n":3}`, "B/1", `{}`)
	b.db.Want("4|A/1,A/3", `SELECT (SELECT count(*) FROM daifuku.records), string_agg(_key, ',' ORDER BY _key) FROM report.a`)
	b.db.Want("A/2|1|true\nB/1|0|false", `SELECT key, rev, problem LIKE '%"small"%' FROM daifuku.problems ORDER BY 1`)

	exec(t, b.db, `ALTER TABLE report.a DROP CONSTRAINT small; ALTER TABLE report.elsewhere RENAME TO b;
		UPDATE daifuku.projection_failures SET retry_at = now()`)
	b.backfill()
	b.db.Want("24|1|0", `SELECT sum(n), (SELECT count(*) FROM report.b), (SELECT count(*) FROM daifuku.problems) FROM report.a`)
}

func TestARowTooWideForPostgreSQLIsAProblem(t *testing.T) {
	t.Parallel()
	b := newBooks(t)
	source, doc := []string{"A"}, canon.Object{}
	for n := range 600 {
		source, doc[fmt.Sprint("f", n)] = append(source, fmt.Sprintf("f%d: string", n)), []byte(`"seventeen letters"`)
	}
	b.adopt(strings.Join(source, "\n  "))
	b.put("A/1", string(doc.Bytes()), "A/2", `{}`)
	b.db.Want("A/2|A/1|true", `SELECT _key, key, problem LIKE '%row is too big%' FROM report.a, daifuku.problems`)
}

func TestAFieldWithNoColumnIsInTheDocumentAlone(t *testing.T) {
	t.Parallel()
	b := newBooks(t)
	b.adopt("A\n  n: int\n  note: string nocolumn\n  tags: string[] nocolumn")
	b.put("A/1", `{"n":1,"note":"x","tags":["y"]}`)
	b.db.Want("1|x|true|0", `SELECT n, doc ->> 'note', to_regclass('report.a__tags') IS NULL, (SELECT count(*) FROM daifuku.problems) FROM report.a, daifuku.records`)
	b.db.Refuses("does not exist", `SELECT note FROM report.a`)
	b.adopt("A\n  n: int\n  note: string")
	b.backfill()
	b.db.Want("x", `SELECT note FROM report.a`)
}

func TestRowsThatAreTooSlowToWriteDoNotStallTheBatch(t *testing.T) {
	t.Parallel()
	b := newBooks(t)
	b.adopt("A\n  n: int")
	exec(t, b.db, `CREATE FUNCTION hang() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN PERFORM pg_sleep(3600); END';
		CREATE TRIGGER hang BEFORE INSERT ON report.a FOR EACH ROW WHEN (NEW.n = 2) EXECUTE FUNCTION hang()`)
	b.w.Port().StatementTimeout = 2 * time.Second
	b.put("A/1", `{"n":1}`, "A/2", `{"n":2}`)
	b.db.Want("A/1|A/2", `SELECT _key, key FROM report.a, daifuku.problems`)
}

func TestPrintedSQLRunsAndIsThenAdopted(t *testing.T) {
	t.Parallel()
	b := newBooks(t)
	const source = "A\n  \"it's \\\\ $body$\": int[]\n  n: int index"
	b.put("A/1", `{"it's \\ $body$":[1]}`)
	exec(t, b.db, warehouse.SchemaSQL(testenv.Schema(t, source)))
	b.adopt(source)
	b.db.Want("1", `SELECT value FROM report.a__it_s_body`)
	const typedTables = 5
	version, err := b.w.Version(t.Context())
	testenv.Check(t, errors.Join(err, b.w.MigrateDown(t.Context(), version.Latest-typedTables+1, false)))
	b.db.Want("true|1", `SELECT to_regnamespace('report') IS NULL, count(*) FROM daifuku.records`)
}
