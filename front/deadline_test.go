package front

import (
	"context"
	"errors"
	"log/slog"
	"testing"
	"testing/synctest"
	"time"

	"github.com/daifuku-ledger/daifuku/internal/testenv"
	"github.com/daifuku-ledger/daifuku/ledger"
)

func TestEachWriteGetsItsWholeTimeoutAndNoMore(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const timeout = time.Second
		stuck := &spy{Store: sharedStore(t, t.TempDir())}
		f, err := start(t.Context(), stuck, Options{Timeout: timeout, Logger: slog.New(slog.DiscardHandler)})
		testenv.Check(t, err)
		defer f.Close()
		_, release := stuck.holdNextCommit()
		defer release()
		for _, c := range []struct {
			after time.Duration
			want  ledger.Code
		}{{0, ledger.ErrOutcomeUnknown}, {timeout / 200, ledger.ErrUnavailable}, {timeout / 2, ledger.ErrUnavailable}} {
			time.Sleep(c.after)
			began := time.Now()
			go func() {
				_, err := f.Commit(context.Background(), ops(add("A/1/B", `{}`)))
				if took := time.Since(began); !errors.Is(err, c.want) || took > timeout || took < timeout*99/100 {
					t.Errorf("got %v after %s, want %s", err, took, c.want)
				}
			}()
		}
		time.Sleep(2 * timeout)
	})
}
