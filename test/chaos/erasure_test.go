//go:build linux

package chaos

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"time"

	"cloud.google.com/go/datastore"

	"github.com/daifuku-ledger/daifuku/internal/pause"
	"github.com/daifuku-ledger/daifuku/ledger"
)

// erasureAbandoned erases a record for a caller who hangs up at once. From the moment that the warehouse calls it done, nothing may be left.
var erasureAbandoned = fault{"erasure abandoned", func(ctx context.Context, c *cluster, rng *rand.Rand) error {
	key, secret := sideGroup(rng), fmt.Sprintf("%016x%016x", rng.Uint64(), rng.Uint64())
	doc := fmt.Sprintf(`{"note":%q}`, secret)
	for _, op := range []ledger.Op{add(key, doc), {Op: ledger.Update, Key: key, Rev: ledger.Rev(0), Doc: []byte(doc)}} {
		if _, err := c.writeAside(ctx, rng, op); err != nil {
			return err
		}
	}
	wait := time.Millisecond
	if !within(ctx, patience, func() bool {
		db := c.servers[rng.IntN(len(c.servers))].direct
		hasty, hangUp := context.WithTimeout(ctx, wait)
		defer hangUp()
		_, _ = db.Erase(hasty, key, ledger.EraseOptions{Origin: ledger.Origin{Reason: "asked"}})
		wait = min(2*wait, time.Second)
		_ = pause.For(ctx, 100*time.Millisecond)
		read, cancel := context.WithTimeout(ctx, clientPatience)
		defer cancel()
		_, err := db.Get(read, key, ledger.GetOptions{})
		return errors.Is(err, ledger.ErrErased)
	}) {
		return errMissed
	}
	var inWarehouse bool
	if !within(ctx, patience, func() bool {
		return c.db.QueryRowContext(ctx, `SELECT EXISTS (SELECT FROM daifuku.change_log WHERE group_key = $1 AND doc IS NOT NULL)
			OR EXISTS (SELECT FROM report.side WHERE _key = $1) OR EXISTS (SELECT FROM report.side_history WHERE _key = $1 AND note IS NOT NULL)
			 FROM daifuku.erasures WHERE group_key = $1 AND done LIMIT 1`, key).Scan(&inWarehouse) == nil
	}) {
		c.findings.add(stuck, "the erasure of %s was never done", key)
		return nil
	}
	where, err := c.findInStore(ctx, key, []byte(secret))
	if where != "" || inWarehouse {
		c.findings.add(unerased, "%s is done, and is still in the warehouse (%v) or the store (%s)", key, inWarehouse, where)
	}
	return err
}}

// findInStore names a file, or a kind of entity, that holds the secret.
func (c *cluster) findInStore(ctx context.Context, group ledger.Key, secret []byte) (where string, _ error) {
	if c.cloud == nil {
		files, err := os.ReadDir(c.store)
		for _, file := range files {
			if content, _ := os.ReadFile(filepath.Join(c.store, file.Name())); bytes.Contains(content, secret) { // the store may just have removed it
				return file.Name(), nil
			}
		}
		return "", err
	}
	for _, kind := range []string{"DaifukuRecord", "DaifukuRevision", "DaifukuCommit"} {
		var entities []datastore.PropertyList
		query := datastore.NewQuery(kind).FilterField("__key__", ">", datastore.NameKey("DaifukuHead", "d:"+string(group), nil)).Limit(2)
		if _, err := c.cloud.GetAll(ctx, query, &entities); err != nil {
			return "", err
		}
		for _, properties := range entities {
			for _, p := range properties {
				if blob, _ := p.Value.([]byte); bytes.Contains(blob, secret) {
					return kind, nil
				}
			}
		}
	}
	return "", nil
}
