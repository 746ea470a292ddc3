//go:build linux

package chaos

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/daifuku-ledger/daifuku/client"
	"github.com/daifuku-ledger/daifuku/internal/pause"
	"github.com/daifuku-ledger/daifuku/ledger"
	"github.com/daifuku-ledger/daifuku/typed"
)

// Beside the banks, a few clients each keep a club: a side group whose members have a rank, and a handle that they all compete for.
const memberSchema = `
  Member
    handle: string
    rank: int
    unique(handle nocase)
    sorted(rank desc) in Side
`

const clubs, membersOfAClub, handles = 4, 4, 20

type member struct {
	Handle string `json:"handle"`
	Rank   int64  `json:"rank"`
}

// membership is what the clubs' clients know for sure.
type membership struct {
	*round
	searches, refusals atomic.Int64
	mu                 sync.Mutex
	// holders has, for each handle, the acknowledged write that gave it to a member whom nobody has tried to change since.
	holders [handles]*ledger.Record
}

func (r *round) keepClubs(ctx context.Context, rng *rand.Rand) (searches, refusals int) {
	m := &membership{round: r}
	var clients sync.WaitGroup
	for range clubs {
		rng := split(rng)
		clients.Go(func() {
			club := sideGroup(rng)
			_, err := r.writeAside(ctx, rng, add(club, `{}`))
			for err == nil && pause.For(ctx, 40*time.Millisecond) == nil {
				m.step(ctx, club, rng)
			}
		})
	}
	clients.Wait()
	return int(m.searches.Load()), int(m.refusals.Load())
}

// step reads the club, holds a search against that, and changes a member. Each call may go to another server.
func (m *membership) step(ctx context.Context, club ledger.Key, rng *rand.Rand) {
	server := func() *client.Client { return m.traffic.servers[rng.IntN(len(m.traffic.servers))] }
	tree, err := server().Tree(ctx, club)
	if err == nil {
		err = m.checkSearch(ctx, server(), tree, rng)
	}
	if err == nil {
		err = m.change(ctx, server(), tree, rng)
	}
	expected := []error{ledger.ErrUnavailable, ledger.ErrOutcomeUnknown, ledger.ErrGuardFailed}
	if err != nil && ctx.Err() == nil && !slices.ContainsFunc(expected, func(code error) bool { return errors.Is(err, code) }) {
		m.findings.add(wrongAnswer, "the club %s: %v", club, err)
	}
}

// checkSearch goes by the line that comes and goes too, whenever a server says that it serves.
func (m *membership) checkSearch(ctx context.Context, db *client.Client, tree ledger.Tree, rng *rand.Rand) error {
	var want []typed.Item[member]
	for _, record := range tree.Records[1:] {
		item, err := typed.Decode[member](record)
		if want = append(want, item); err != nil {
			return err
		}
	}
	sort, order := "rank", func(a, b typed.Item[member]) int { return cmp.Compare(a.Value.Rank, b.Value.Rank) }
	if rng.IntN(2) == 0 {
		sort, order = "handle", func(a, b typed.Item[member]) int { return cmp.Compare(a.Value.Handle, b.Value.Handle) }
	}
	slices.SortFunc(want, order)
	page, err := db.Find(ctx, "Member", ledger.FindOptions{Under: tree.Group, Sort: []string{sort}, Strong: true})
	if err != nil && sort == "handle" {
		return nil
	} else if err != nil {
		return err
	}
	// An unanswered write may have landed meanwhile.
	if after, err := db.Tree(ctx, tree.Group); err != nil || after.Commit != tree.Commit {
		return err
	}
	if m.searches.Add(1); !slices.EqualFunc(page.Records, want, func(a ledger.Record, b typed.Item[member]) bool { return a.Key == b.Key && a.Rev == b.Rev }) {
		m.findings.add(wrongAnswer, "at commit %d of %s a search by %s found %d of %d members, or in the wrong order", tree.Commit, tree.Group, sort, len(page.Records), len(want))
	}
	return nil
}

// change has if_commit, so once it is acknowledged no earlier write can still land.
func (m *membership) change(ctx context.Context, db *client.Client, tree ledger.Tree, rng *rand.Rand) error {
	key, handle := tree.Group.Child("Member", fmt.Sprint(rng.IntN(membersOfAClub))), rng.IntN(handles)
	doc, _ := json.Marshal(member{fmt.Sprint([]string{"h", "H"}[rng.IntN(2)], handle), rng.Int64()})
	op := ledger.Op{Op: ledger.Put, Key: key, Doc: doc}
	if rng.IntN(4) == 0 && slices.ContainsFunc(tree.Records, func(r ledger.Record) bool { return r.Key == key }) {
		op = ledger.Op{Op: ledger.Delete, Key: key, Rev: ledger.AnyLive()}
	}
	m.mu.Lock()
	for i, holder := range m.holders {
		if holder != nil && holder.Key == key {
			m.holders[i] = nil
		}
	}
	before := m.holders[handle]
	m.mu.Unlock()

	result, err := db.Commit(ctx, ledger.Transaction{Ops: []ledger.Op{op}, IfCommit: &tree.Commit})
	if errors.Is(err, ledger.ErrNotUnique) {
		m.refusals.Add(1)
		return nil
	} else if err != nil {
		return err
	}
	m.noteSideWrite(result)
	m.mu.Lock()
	defer m.mu.Unlock()
	if op.Op == ledger.Put {
		if before != nil && m.holders[handle] == before {
			m.findings.add(duplicated, "%s was given the handle that %s had throughout", key, before.Key)
		}
		m.holders[handle] = result.Records[0]
	}
	return nil
}

func (c *cluster) judgeHandles() {
	if twice := c.db.Rows(`SELECT lower(handle) FROM report.member WHERE handle IS NOT NULL GROUP BY 1 HAVING count(*) > 1`); twice != "" {
		c.findings.add(duplicated, "two members end with each of the handles %q", twice)
	}
}

// linesChanged adds a line, or drops it if the last such fault added it, while every other fault may strike the build.
var linesChanged = fault{"index built or dropped", func(ctx context.Context, c *cluster, rng *rand.Rand) error {
	c.schemaMu.Lock()
	defer c.schemaMu.Unlock()
	source := fmt.Sprintf("%s    nonce: int  # %x\n", wholeSchema, rng.Uint64())
	if c.hasExtraLine = !c.hasExtraLine; c.hasExtraLine {
		source += "    unique(handle) in Side\n"
	}
	ask := func(call func(context.Context, *client.Client) bool) bool {
		return within(ctx, patience, func() bool {
			attempt, cancel := context.WithTimeout(ctx, 3*clientPatience)
			defer cancel()
			return pause.For(ctx, 200*time.Millisecond) == nil && call(attempt, c.servers[rng.IntN(len(c.servers))].direct)
		})
	}
	if !ask(func(ctx context.Context, db *client.Client) bool {
		_, err := db.ApplySchema(ctx, source, ledger.Origin{})
		return err == nil
	}) {
		return errMissed
	}
	var status ledger.Status
	if !ask(func(ctx context.Context, db *client.Client) bool {
		var err error
		status, err = db.Status(ctx)
		return err == nil && len(status.Indexes) == 0
	}) && ctx.Err() == nil {
		c.findings.add(stuck, "the indexes were never ready: %+v", status.Indexes)
	}
	return nil
}}
