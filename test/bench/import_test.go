//go:build linux

package bench

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/daifuku-ledger/daifuku/internal/testenv"
)

const salesSchema = `Shop
  Sale
    sold_on: date!
    product: ref(Product)!
    quantity: int(1..)!
    price: decimal!
    note: string
Product
`

// saleTables keep every version of a sale, the first too, as a ledger does.
const saleTables = `
CREATE TABLE sale (shop bigint, sale bigint, sold_on date NOT NULL, product bigint NOT NULL, quantity bigint NOT NULL CHECK (quantity >= 1),
	price numeric NOT NULL, note text, rev bigint NOT NULL DEFAULT 0, changed_at timestamptz NOT NULL DEFAULT now(), PRIMARY KEY (shop, sale));
CREATE INDEX ON sale (product);
CREATE TABLE sale_history (LIKE sale, PRIMARY KEY (shop, sale, rev));
CREATE FUNCTION keep_history() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
	INSERT INTO sale_history VALUES (NEW.*);
	RETURN NULL;
END $$;
CREATE TRIGGER keep_history AFTER INSERT OR UPDATE ON sale FOR EACH ROW EXECUTE FUNCTION keep_history()`

// inAndOut has the commands import a CSV file and export it again, and psql do the same with a plain table. It runs once.
func inAndOut(tb testing.TB, s scale) []outcome {
	single, singleOut := importAndExport(tb, s.records, 1)
	grouped, groupedOut := importAndExport(tb, s.records, 100)
	copied, copiedOut := copyInAndOut(tb, s.records)
	return []outcome{
		{"Import, one row a group, until all is in typed tables: against 100 a group", single, grouped, target{timeAtMost: 1.5}},
		{`The same: against \copy into a table with a history trigger`, single, copied, target{timeAtMost: 3}},
		{`Import, 100 rows a group: against that \copy`, grouped, copied, target{}},
		{`Export as CSV, 100 records a group: against \copy TO`, groupedOut, copiedOut, target{timeAtMost: 3}},
		{`Export as CSV, one record a group: against \copy TO`, singleOut, copiedOut, target{timeAtMost: 3}},
	}
}

// once is a side that has already run.
func once(tb testing.TB, name string, got sample) *side {
	s := &side{name: name, trial: func(testing.TB) sample { return got }}
	alternate(tb, 1, s)
	return s
}

func importAndExport(tb testing.TB, rows, perGroup int) (in, out *side) {
	within(tb, func(tb testing.TB) bool {
		db, dir := newPostgres(tb), tb.TempDir()
		writeSales(tb, filepath.Join(dir, "sales.csv"), rows, perGroup)
		server := startServer(tb, "--store", tb.TempDir(), "--warehouse", db.URL, "--schema", schemaFile(tb, salesSchema))
		run := func(output string, args ...string) sample {
			file, err := os.Create(filepath.Join(dir, output))
			testenv.Check(tb, err)
			defer file.Close()
			cmd := testenv.Command(binary(tb), append(args, "--url", server.url)...)
			cmd.Dir, cmd.Stdout, cmd.Stderr = dir, file, os.Stderr
			got := inBulk(tb, rows, func() {
				testenv.Check(tb, cmd.Run())
				server.awaitShipped(tb)
			})
			got.note = server.peak()
			return got
		}
		in = once(tb, fmt.Sprintf("import, %d a group", perGroup), run("summary", "import", "sales.csv", "--key", "Shop/{shop}/Sale/{sale}"))
		db.Want(fmt.Sprint(rows), `SELECT count(price) FROM report.sale`)
		out = once(tb, fmt.Sprintf("export, %d a group", perGroup), run("out.csv", "export", "--kind", "Sale", "--format", "csv"))
		checkLines(tb, filepath.Join(dir, "out.csv"), rows+1)
		return true
	})
	return in, out
}

func copyInAndOut(tb testing.TB, rows int) (in, out *side) {
	const columns = "sale (shop, sale, sold_on, product, quantity, price, note)"
	db, dir := newPostgres(tb), tb.TempDir()
	db.Rows(saleTables)
	writeSales(tb, filepath.Join(dir, "sales.csv"), rows, 1)
	run := func(command string) sample {
		return inBulk(tb, rows, func() { testenv.Check(tb, psql(db, dir, `\copy `+columns+command+" (FORMAT csv, HEADER)")) })
	}
	in = once(tb, `\copy FROM`, run(" FROM sales.csv"))
	db.Want(fmt.Sprint(rows), `SELECT count(price) FROM sale_history`)
	db.Rows(`VACUUM sale`)
	out = once(tb, `\copy TO`, run(" TO out.csv"))
	checkLines(tb, filepath.Join(dir, "out.csv"), rows+1)
	return in, out
}

func checkLines(tb testing.TB, path string, want int) {
	text, err := os.ReadFile(path)
	if got := bytes.Count(text, []byte("\n")); err != nil || got != want {
		tb.Errorf("the export has %d lines, not %d: %v", got, want, err)
	}
}

func writeSales(tb testing.TB, path string, rows, perGroup int) {
	file, err := os.Create(path)
	testenv.Check(tb, err)
	defer file.Close()
	out := bufio.NewWriter(file)
	fmt.Fprintln(out, "shop,sale,sold_on,product,quantity,price,note")
	for n := range rows {
		fmt.Fprintf(out, "%d,%d,2026-%02d-%02d,%d,%d,%d.%02d,\"sale %[2]d, paid at the till\"\n", n/perGroup, n, n%12+1, n%28+1, n%500, n%9+1, n%90, n%100)
	}
	testenv.Check(tb, out.Flush())
}

// BenchmarkImportHistory runs the binary's import of a million revisions, five of each record and in no order, into the embedded
// store and a warehouse with typed tables. It fails unless they are all in the typed history.
func BenchmarkImportHistory(b *testing.B) {
	const rows, revisions = 1_000_000, 5
	for _, perGroup := range []int{100, 1} {
		b.Run(fmt.Sprint("per-group=", perGroup), func(b *testing.B) {
			b.StopTimer()
			db, path, store := newPostgres(b), filepath.Join(b.TempDir(), "sales.jsonl"), b.TempDir()
			file, err := os.Create(path)
			testenv.Check(b, err)
			out := bufio.NewWriter(file)
			for _, i := range rand.New(rand.NewPCG(1, 1)).Perm(rows) {
				n, at := i/revisions, time.Date(2019+i%revisions, 1, 1, 0, 0, i, 0, time.UTC).Format(time.RFC3339)
				fmt.Fprintf(out, `{"key":"Shop/%d/Sale/%d","at":%q,"doc":{"sold_on":"2019-01-01","product":"Product/%d","quantity":%d,"price":%d.%02d},"actor":"till","reason":"sale"}`+"\n",
					n/perGroup, n, at, n%500, i%9+1, n%90, n%100)
			}
			testenv.Check(b, errors.Join(out.Flush(), file.Close()))
			cmd := testenv.Command(binary(b), "import", "--history", path, "--schema", schemaFile(b, salesSchema), "--store", store, "--warehouse", db.URL)
			b.StartTimer()
			got := testenv.Run(b, cmd)
			if b.StopTimer(); !strings.HasPrefix(got.Stdout, fmt.Sprint(rows, " changes added")) {
				b.Fatalf("got %+v", got)
			}
			db.Want(fmt.Sprint(rows), `SELECT count(price) FROM report.sale_history`)
			usage, _ := cmd.ProcessState.SysUsage().(*syscall.Rusage)
			b.ReportMetric(float64(usage.Maxrss)*1024/1e6, "import-MB")
		})
	}
}
