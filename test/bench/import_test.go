//go:build linux

package bench

import (
	"bufio"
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

// BenchmarkImport runs the binary's import of a CSV file against a server that has a schema, the
// embedded store and a warehouse. It fails unless every row reaches its typed table.
func BenchmarkImport(b *testing.B) {
	for _, perGroup := range []int{100, 1} {
		for _, rows := range []int{100_000, 1_000_000} {
			b.Run(fmt.Sprintf("per-group=%d/rows=%d", perGroup, rows), func(b *testing.B) {
				for range b.N {
					importOnce(b, rows, perGroup)
				}
			})
		}
	}
}

func importOnce(b *testing.B, rows, perGroup int) {
	b.StopTimer()
	db, salesFile := newPostgres(b), filepath.Join(b.TempDir(), "sales.csv")
	writeSales(b, salesFile, rows, perGroup)
	server := startServer(b, "--store", b.TempDir(), "--warehouse", db.URL, "--schema", schemaFile(b, salesSchema))

	cmd, started := testenv.Command(binary(b), "import", salesFile, "--key", "Shop/{shop}/Sale/{sale}", "--url", server.url), time.Now()
	b.StartTimer()
	got := testenv.Run(b, cmd)
	b.StopTimer()
	if !strings.HasPrefix(got.Stdout, fmt.Sprint(rows, " added")) {
		b.Fatalf("got %+v", got)
	}
	server.awaitShipped(b)
	b.ReportMetric(time.Since(started).Seconds(), "s-to-SQL")
	db.Want(fmt.Sprint(rows), `SELECT count(price) FROM report.sale`)
	usage, _ := cmd.ProcessState.SysUsage().(*syscall.Rusage)
	b.ReportMetric(float64(usage.Maxrss)*1024/1e6, "import-MB")
	b.ReportMetric(peakMB(server.process.Pid()), "server-MB")
}

func writeSales(b *testing.B, path string, rows, perGroup int) {
	file, err := os.Create(path)
	testenv.Check(b, err)
	defer file.Close()
	out := bufio.NewWriter(file)
	fmt.Fprintln(out, "shop,sale,sold_on,product,quantity,price,note")
	for n := range rows {
		fmt.Fprintf(out, "%d,%d,2026-%02d-%02d,%d,%d,%d.%02d,\"sale %[2]d, paid at the till\"\n", n/perGroup, n, n%12+1, n%28+1, n%500, n%9+1, n%90, n%100)
	}
	testenv.Check(b, out.Flush())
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
