//go:build linux

package bench

import (
	"bufio"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/daifuku-ledger/daifuku/client"
	"github.com/daifuku-ledger/daifuku/internal/child"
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

var install = sync.OnceValues(func() (string, error) { return testenv.Install("../cmd/daifuku") })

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
	bin, err := install()
	testenv.Check(b, err)
	daifuku, dir, db := filepath.Join(bin, "daifuku"), b.TempDir(), testenv.Postgres(b)
	schemaFile, salesFile := filepath.Join(dir, "sales.daifuku"), filepath.Join(dir, "sales.csv")
	testenv.Check(b, os.WriteFile(schemaFile, []byte(salesSchema), 0o600))
	writeSales(b, salesFile, rows, perGroup)

	address, err := child.FreeAddress("")
	testenv.Check(b, err)
	server, err := child.Start(testenv.Command(daifuku, "serve", "--store", filepath.Join(dir, "store"), "--warehouse", db.URL, "--schema", schemaFile, "--listen", address))
	testenv.Check(b, err)
	defer server.Stop(os.Kill, 0)
	api, err := client.New("http://"+address, client.Options{})
	testenv.Check(b, err)
	testenv.Check(b, server.AwaitReady(b.Context(), api.Ready))

	cmd, started := testenv.Command(daifuku, "import", salesFile, "--key", "Shop/{shop}/Sale/{sale}", "--url", "http://"+address), time.Now()
	b.StartTimer()
	got := testenv.Run(b, cmd)
	b.StopTimer()
	if !strings.HasPrefix(got.Stdout, fmt.Sprint(rows, " added")) {
		b.Fatalf("got %+v", got)
	}
	for status, err := api.Status(b.Context()); err != nil || status.Backlog > 0; status, err = api.Status(b.Context()) {
		testenv.Check(b, err)
		time.Sleep(250 * time.Millisecond)
	}
	b.ReportMetric(time.Since(started).Seconds(), "s-to-SQL")
	db.Want(fmt.Sprint(rows), `SELECT count(price) FROM report.sale`)
	b.ReportMetric(peakMB(cmd.ProcessState), "import-MB")
	b.ReportMetric(peakMB(server.Stop(os.Interrupt, time.Minute)), "server-MB")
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

func peakMB(state *os.ProcessState) float64 {
	usage, _ := state.SysUsage().(*syscall.Rusage)
	return float64(usage.Maxrss) * 1024 / 1e6
}
