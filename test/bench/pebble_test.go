//go:build linux

package bench

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/bloom"

	"github.com/daifuku-ledger/daifuku/internal/testenv"
	"github.com/daifuku-ledger/daifuku/ledger"
)

// barePebble is the most that the embedded store could do: an update's three entities and the lookups for its two conditions,
// with every client's in one fsync, and no rules, hashes or goroutines. Its options and sizes are the store's.
func barePebble(s scale, accounts int) *side {
	return &side{name: "Pebble alone, spread out", trial: func(tb testing.TB) sample {
		options := &pebble.Options{FormatMajorVersion: pebble.FormatTableFormatV6, CacheSize: 40 << 20, MemTableSize: 8 << 20, Logger: quietPebble{pebble.DefaultLogger}}
		options.L0CompactionThreshold, options.L0StopWritesThreshold = 12, 24
		options.Levels[0].FilterPolicy = bloom.FilterPolicy(10)
		db, err := pebble.Open(tb.TempDir(), options)
		testenv.Check(tb, err)
		defer db.Close()
		heads, docs := make([]int, accounts), make([][]byte, accounts)
		for n := range docs {
			docs[n] = addAccount("", n).Doc
		}
		noise := rand.NewChaCha8([32]byte{})
		var key, value []byte
		got := drive(tb, 1, s.trial, func(_ int, random *rand.Rand) error {
			batch := db.NewBatch()
			stored, err := db.NewIter(&pebble.IterOptions{UseL6Filters: true})
			if err != nil {
				return err
			}
			put := func(hashBytes int, doc []byte, kind, group, name string) {
				key = append(append(append(append(append(key[:0], kind...), 0), group...), 0), name...)
				value = append(append(value[:0], make([]byte, hashBytes)...), doc...)
				_, _ = noise.Read(value[:hashBytes]) // it cannot fail
				err = errors.Join(err, batch.Set(key, value, nil))
			}
			for range busyClients {
				n := random.IntN(accounts)
				heads[n]++
				group, no := string(accountKey(n)), fmt.Sprintf("%016x", heads[n])
				if put(208, docs[n], "Commit", group, no); stored.SeekPrefixGE(key) {
					return ledger.ErrExists
				}
				put(80, docs[n], "Record", group, "/")
				stored.SeekPrefixGE(key)
				put(0, nil, "Outbox", "", group[len(group)-2:]+group+no+fmt.Sprintf("=%x%x%x%x", random.Uint64(), random.Uint64(), random.Uint64(), random.Uint64()))
			}
			return errors.Join(err, stored.Close(), batch.Commit(pebble.Sync), batch.Close())
		})
		got.done *= busyClients
		return got
	}}
}

type quietPebble struct{ pebble.Logger }

func (quietPebble) Infof(string, ...any) {}
