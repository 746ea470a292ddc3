//go:build linux

package chaos

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"sync"
	"syscall"
	"time"

	"github.com/daifuku-ledger/daifuku/internal/pause"
	"github.com/daifuku-ledger/daifuku/internal/process/child"
	"github.com/daifuku-ledger/daifuku/internal/testenv"
)

// fault breaks something, and mends it before it returns.
type fault struct {
	name    string
	inflict func(ctx context.Context, c *cluster, rng *rand.Rand) error
}

// errMissed means that a fault found nothing to hit. It is not counted.
var errMissed = errors.New("the fault missed")

func servers(c *cluster) []*node     { return c.servers }
func replicators(c *cluster) []*node { return c.replicators }

var (
	commonFaults = []fault{
		killed("server", servers), frozen("server", servers), clockMoved, postgresCrashed,
		broken(clients, testenv.Down), broken(clients, testenv.Stalled), broken(clients, testenv.RepliesLost),
		broken(warehouse, testenv.Down), broken(warehouse, testenv.Stalled), broken(warehouse, testenv.RepliesLost),
		erasureAbandoned, warehouseReadOnly, tablesLocked, heavyCommit, clockLeapt, linesChanged,
	}
	// decks lists the faults that each layout can have.
	decks = map[layout][]fault{
		onDisk:      commonFaults,
		onSmallDisk: slices.Concat(commonFaults, []fault{diskFilled, warehouseRolledBack}),
		onEmulator: slices.Concat(commonFaults, []fault{
			killed("replicator", replicators), frozen("replicator", replicators), warehouseRolledBack, markerGarbled, idleAcrossATrim,
			broken(store, testenv.Down), broken(store, testenv.Stalled), broken(store, testenv.RepliesLost), broken(store, testenv.Late),
		}),
	}
)

// deal goes through the deck in a new order each time, so that no kind is left out by chance.
func deal(deck []fault, n int, rng *rand.Rand) (hand []fault) {
	for len(hand) < n {
		for _, i := range rng.Perm(len(deck)) {
			hand = append(hand, deck[i])
		}
	}
	return hand[:n]
}

// spell is mostly short. One in five outlasts the five seconds for which PostgreSQL lets a batch sit idle.
func spell(rng *rand.Rand) time.Duration {
	if rng.IntN(5) == 0 {
		return 6 * time.Second
	}
	return time.Duration(200+rng.IntN(1300)) * time.Millisecond
}

func onProcess(name string, among func(*cluster) []*node, hit func(context.Context, *node, *child.Process, *rand.Rand) error) fault {
	return fault{name, func(ctx context.Context, c *cluster, rng *rand.Rand) error {
		n := among(c)[rng.IntN(len(among(c)))]
		n.busy.Lock()
		defer n.busy.Unlock()
		process := n.running(ctx)
		if process == nil {
			return errMissed
		}
		// Time for the load to find a process that has just started.
		if err := pause.For(ctx, time.Duration(300+rng.IntN(200))*time.Millisecond); err != nil {
			return err
		}
		return hit(ctx, n, process, rng)
	}}
}

func killed(role string, among func(*cluster) []*node) fault {
	return onProcess(role+" killed", among, func(ctx context.Context, n *node, process *child.Process, rng *rand.Rand) error {
		n.gate.Lock()
		defer n.gate.Unlock()
		process.Stop(os.Kill, 0)
		return pause.For(ctx, time.Duration(rng.IntN(500))*time.Millisecond)
	})
}

func frozen(role string, among func(*cluster) []*node) fault {
	return onProcess(role+" frozen", among, func(ctx context.Context, _ *node, process *child.Process, rng *rand.Rand) error {
		process.Signal(syscall.SIGSTOP)
		defer process.Signal(syscall.SIGCONT)
		return pause.For(ctx, spell(rng))
	})
}

// clockMoved restarts a server, as a deployment would, with its clock up to an hour behind, or right again.
// One that started ahead while PostgreSQL was down would have nothing to tell that by.
var clockMoved = onProcess("clock moved", servers, func(_ context.Context, n *node, process *child.Process, rng *rand.Rand) error {
	if n.clock.Swap(0) == 0 {
		n.clock.Store(-rng.Int64N(int64(time.Hour)))
	}
	process.Stop(syscall.SIGTERM, 20*time.Second)
	return nil
})

// linkLocks keeps one fault from mending a link that another has broken.
var linkLocks = map[peer]*sync.Mutex{clients: {}, warehouse: {}, store: {}}

func broken(p peer, state testenv.Link) fault {
	return fault{fmt.Sprintf("%s link: %s", p, state), func(ctx context.Context, c *cluster, rng *rand.Rand) error {
		among := c.nodes()
		if p == clients || state == testenv.RepliesLost || state == testenv.Late {
			among = c.servers[:min(len(c.servers), 2)] // those that both take writes and ship them
		}
		n, length := among[rng.IntN(len(among))], spell(rng)
		if state == testenv.Late {
			length = 5 * time.Second // or nothing would arrive
		}
		linkLocks[p].Lock()
		defer linkLocks[p].Unlock()
		if n.running(ctx) == nil {
			return errMissed
		}
		n.links[p].Set(state)
		defer n.links[p].Set(testenv.Up)
		return pause.For(ctx, length)
	}}
}

var postgresCrashed = fault{"PostgreSQL crashed", func(ctx context.Context, c *cluster, rng *rand.Rand) error {
	return c.postgres.whileDown(func() error {
		_ = pause.For(ctx, spell(rng)) // it must start again whatever happens
		return nil
	})
}}

var oneBackup sync.Mutex

// warehouseRolledBack swaps in an old backup, once the replicators have shipped more and forgotten it.
var warehouseRolledBack = fault{"warehouse rolled back", func(ctx context.Context, c *cluster, _ *rand.Rand) error {
	oneBackup.Lock()
	defer oneBackup.Unlock()
	var rollBack func() error
	if err := c.postgres.whileDown(func() (err error) { rollBack, err = c.postgres.backUp(); return err }); err != nil {
		return err
	}
	var first int64
	movedOn := within(ctx, time.Minute, func() bool {
		position := c.position(ctx)
		if first == 0 {
			first = position
		}
		return position > first+20
	})
	if err := c.postgres.whileDown(rollBack); err != nil || movedOn {
		return err
	}
	return errMissed
}}

// diskFilled keeps the disk full until the store has run into it, and a little longer.
var diskFilled = fault{"disk full", func(ctx context.Context, c *cluster, rng *rand.Rand) (err error) {
	c.disk.busy.Lock()
	defer c.disk.busy.Unlock()
	const complaint = "no space left on device"
	before := c.servers[0].logged(complaint)
	hit := within(ctx, time.Minute, func() bool {
		err = c.disk.fill() // again and again, since the store frees room by itself
		return err != nil || c.servers[0].logged(complaint) > before
	})
	if !hit {
		err = errMissed
	}
	return errors.Join(err, pause.For(ctx, spell(rng)), c.disk.free())
}}
