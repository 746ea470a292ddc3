//go:build linux

package chaos

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"cloud.google.com/go/datastore"

	"github.com/daifuku-ledger/daifuku/client"
	"github.com/daifuku-ledger/daifuku/internal/process/child"
	"github.com/daifuku-ledger/daifuku/internal/process/localpg"
	"github.com/daifuku-ledger/daifuku/internal/testenv"
	"github.com/daifuku-ledger/daifuku/ledger"
)

// layout is where a round's front keeps its data.
type layout string

const (
	// onDisk and onSmallDisk have the embedded store's one server.
	onDisk      layout = "embedded"
	onSmallDisk layout = "embedded on a small disk"
	// onEmulator has three servers, of which two replicate, and a replicator of its own.
	onEmulator layout = "emulator"
)

// cluster is one round's processes. Each round has a new store and a new PostgreSQL.
type cluster struct {
	tb             testing.TB
	program, store string
	disk           *smallDisk
	postgres       *postgres
	// db goes straight to PostgreSQL, as an analyst would.
	db                   *testenv.Database
	servers, replicators []*node
	stopNodes            func()
	// cloud goes straight to the emulator, if that is the store.
	cloud    *datastore.Client
	findings *findings
	// rollsBack means that one of the round's faults brings back an old warehouse.
	rollsBack  bool
	sideMu     sync.Mutex
	sideWrites []ledger.Result
	// schemaMu admits one change of schema at a time.
	schemaMu     sync.Mutex
	hasExtraLine bool
}

func startCluster(tb testing.TB, program string, l layout) *cluster {
	c := &cluster{tb: tb, program: program, postgres: &postgres{dir: tb.TempDir()}, findings: newFindings()}
	switch l {
	case onDisk:
		c.store = tb.TempDir()
	case onSmallDisk:
		c.disk = newSmallDisk(tb)
		c.store = filepath.Join(c.disk.dir, "store")
	case onEmulator:
		c.store = testenv.Datastore(tb)
		cloud, err := datastore.NewClient(tb.Context(), strings.TrimPrefix(c.store, "datastore://"))
		testenv.Check(tb, err)
		tb.Cleanup(func() { _ = cloud.Close() })
		c.cloud = cloud
	}
	testenv.Check(tb, c.postgres.start())
	tb.Cleanup(func() { c.postgres.Crash() })
	url, err := c.postgres.Database(tb.Context(), "chaos", "")
	testenv.Check(tb, err)
	c.db = testenv.Connect(tb, url+"&default_transaction_read_only=off") // whatever a fault sets for the others
	c.db.URL = url

	serve := []string{"serve", "--schema", writeFile(tb, "bank.daifuku", wholeSchema), "--wait-timeout", "250ms"}
	c.servers = []*node{c.newNode(l, "server 1", "--listen", serve...)}
	if l == onEmulator {
		c.servers = append(c.servers, c.newNode(l, "server 2", "--listen", serve...), c.newNode(l, "server 3", "--listen", append(serve, "--no-replicate")...))
		c.replicators = []*node{c.newNode(l, "replicator", "--monitor", "replicate")}
	}
	var supervisors sync.WaitGroup
	ctx, cancel := context.WithCancel(tb.Context())
	c.stopNodes = func() { cancel(); supervisors.Wait() }
	tb.Cleanup(c.stopNodes)
	for _, n := range c.nodes() {
		supervisors.Go(func() {
			if err := n.supervise(ctx); err != nil {
				tb.Error(err)
			}
		})
	}
	for _, n := range c.nodes() {
		if n.running(ctx) == nil {
			tb.Fatalf("%s did not start:\n%s", n.name, n.output())
		}
	}
	return c
}

func (c *cluster) nodes() []*node { return slices.Concat(c.servers, c.replicators) }

func (c *cluster) newNode(l layout, name, listenFlag string, args ...string) *node {
	address, err := child.FreeAddress("")
	testenv.Check(c.tb, err)
	n := &node{name: name, leaps: c.tb.TempDir(), links: map[peer]*testenv.Proxy{
		clients: testenv.NewProxy(c.tb, "http://"+address), warehouse: testenv.NewProxy(c.tb, c.db.URL),
	}}
	const emulator = "DATASTORE_EMULATOR_HOST"
	var env []string
	if l == onEmulator {
		n.links[store] = testenv.NewProxy(c.tb, "http://"+os.Getenv(emulator))
		env = append(env, emulator+"="+n.links[store].Address)
	}
	args = slices.Concat(args, []string{listenFlag, address, "--store", c.store, "--warehouse", n.links[warehouse].URL, "--allow-webhook-host", "127.0.0.1"})
	n.command = func() *exec.Cmd {
		cmd := testenv.Command(c.program, args...)
		cmd.Env = append(cmd.Env, env...)
		return cmd
	}
	n.direct, err = client.New("http://"+address, client.Options{RetryFor: -1})
	testenv.Check(c.tb, err)
	n.log, err = os.Create(filepath.Join(c.tb.TempDir(), "log"))
	testenv.Check(c.tb, err)
	c.tb.Cleanup(func() { _ = n.log.Close() })
	return n
}

// postgres is a cluster that can be crashed, and started again at the same address.
type postgres struct {
	*localpg.Cluster
	dir  string
	busy sync.Mutex
}

func (p *postgres) start() error {
	started, err := localpg.Start(context.Background(), p.dir)
	if err == nil {
		p.Cluster = started
	}
	return err
}

// whileDown crashes the server, and starts it again after meanwhile.
func (p *postgres) whileDown(meanwhile func() error) error {
	p.busy.Lock()
	defer p.busy.Unlock()
	p.Crash()
	if err := meanwhile(); err != nil {
		return err
	}
	return p.start()
}

// backUp copies the data of a server that is down, and returns a function that puts the copy in its place.
func (p *postgres) backUp() (rollBack func() error, _ error) {
	data := filepath.Join(p.dir, "data")
	if output, err := exec.Command("cp", "-a", data, data+".old").CombinedOutput(); err != nil {
		return nil, fmt.Errorf("%w: %s", err, output)
	}
	return func() error {
		if err := os.RemoveAll(data); err != nil {
			return err
		}
		return os.Rename(data+".old", data)
	}, nil
}
