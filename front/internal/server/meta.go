package server

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"golang.org/x/sync/singleflight"

	"github.com/daifuku-ledger/daifuku/front/internal/entity"
	"github.com/daifuku-ledger/daifuku/front/internal/store"
	"github.com/daifuku-ledger/daifuku/internal/exchange"
	"github.com/daifuku-ledger/daifuku/internal/pause"
	"github.com/daifuku-ledger/daifuku/ledger"
	"github.com/daifuku-ledger/daifuku/schema"
)

// metaMaxAge is how long a server may go on writing after Meta has changed.
const metaMaxAge = 5 * time.Second

// MetaWatch rereads Meta on demand, so that an idle server costs nothing.
type MetaWatch struct {
	store   store.Store
	timeout time.Duration
	MaxAge  time.Duration
	Seen    atomic.Pointer[SeenMeta]
	reads   singleflight.Group
	// askedAt is when the read on demand that is in progress began.
	askedAt atomic.Pointer[time.Time]
	// Unfinished gets a signal from each read that finds an index with work left.
	Unfinished chan struct{}
	// onErasure is called before the Meta that tells of one is seen.
	onErasure func()
}

// SeenMeta is Meta as one read found it.
type SeenMeta struct {
	entity.Meta
	// Scope labels everything cached, so that a new epoch finds none of it.
	Scope  string
	ReadAt time.Time
	// Rules is the ledger's schema if that binds, and otherwise nil. Indexes has its indexes by kind, and is nil if there are none.
	Rules   *schema.Schema
	Indexes map[string][]Index
	stored  []byte
}

var (
	errNoMeta = errors.New("its Meta entity is gone, as if the store had been emptied")
	// ErrNoLedger is for a store that must hold one.
	ErrNoLedger = errors.New("it holds no ledger")
)

// WatchMeta reads Meta. In an empty store it creates it as ifNew, unless that is nil.
func WatchMeta(ctx context.Context, s store.Store, timeout time.Duration, ifNew *entity.Meta, onErasure func()) (*MetaWatch, error) {
	w := &MetaWatch{store: s, timeout: timeout, MaxAge: metaMaxAge, Unfinished: make(chan struct{}, 1), onErasure: onErasure}
	err := w.read(ctx)
	if errors.Is(err, errNoMeta) && ifNew == nil {
		return nil, ErrNoLedger
	} else if errors.Is(err, errNoMeta) {
		// Whether this server won, another did, or the reply was lost, reading again tells.
		createErr := store.Swap(ctx, s, entity.MetaKey, nil, ifNew.Encode())
		if err = w.read(ctx); errors.Is(err, errNoMeta) && createErr != nil {
			err = createErr
		}
	}
	return w, err
}

// fetch reads Meta, and leaves what the server goes by as it is.
func (w *MetaWatch) fetch(ctx context.Context) (*SeenMeta, error) {
	readAt := time.Now()
	e, err := store.Get(ctx, w.store, entity.MetaKey)
	if err != nil {
		return nil, err
	} else if e == nil {
		return nil, errNoMeta
	}
	meta, err := entity.DecodeMeta(e.Value)
	if err != nil {
		return nil, err
	}
	seen := &SeenMeta{Meta: meta, Scope: fmt.Sprintf("%s.%d", meta.LedgerID, meta.Epoch), ReadAt: readAt, stored: e.Value}
	return seen, seen.readSchema(w.Seen.Load())
}

// Update applies a change to Meta as it now is, until that lands. The change may be run again after it has landed.
func (w *MetaWatch) Update(ctx context.Context, change func(*entity.Meta) error) error {
	const attempts = 10
	return pause.Retry(ctx, pause.Backoff{Min: 10 * time.Millisecond, Max: time.Second}, attempts, func() (again bool, _ error) {
		before, err := w.fetch(ctx)
		if err != nil {
			return false, err
		}
		next := before.Meta
		next.Schema.Indexes = slices.Clone(next.Schema.Indexes)
		if err := change(&next); err != nil {
			return false, err
		}
		if after := next.Encode(); !bytes.Equal(after, before.stored) {
			if err := store.Swap(ctx, w.store, entity.MetaKey, before.stored, after); err != nil {
				return true, err
			}
		}
		return false, w.readAs(ctx, next.LedgerID)
	})
}

// Fresh reads Meta now.
func (w *MetaWatch) Fresh(ctx context.Context) (*SeenMeta, error) {
	err := w.read(ctx)
	return w.Seen.Load(), err
}

func (w *MetaWatch) read(ctx context.Context) error { return w.readAs(ctx, ledger.ID{}) }

// readAs accepts one ledger beside the server's own, since a restore gives an empty store another.
func (w *MetaWatch) readAs(ctx context.Context, expected ledger.ID) error {
	meta, err := w.fetch(ctx)
	for err == nil {
		old := w.Seen.Load()
		switch {
		case old != nil && old.ReadAt.After(meta.ReadAt):
			return nil // a slow read must not undo a later one
		case old != nil && old.LedgerID != meta.LedgerID && meta.LedgerID != expected:
			return errors.New("it now holds a different ledger; restart this server")
		case old != nil && old.Erasures != meta.Erasures:
			w.onErasure()
		}
		if w.Seen.CompareAndSwap(old, meta) {
			if meta.HasWorkLeft() {
				pause.Signal(w.Unfinished)
			}
			return nil
		}
	}
	return err
}

// refresh starts a read if one is due, and returns nil if none is.
func (w *MetaWatch) refresh() <-chan singleflight.Result {
	if time.Since(w.Seen.Load().ReadAt) < w.MaxAge {
		return nil
	}
	return w.reads.DoChan("", func() (any, error) {
		ctx, cancel := context.WithTimeout(context.Background(), w.timeout)
		defer cancel()
		w.askedAt.Store(new(time.Now()))
		defer w.askedAt.Store(nil)
		return nil, w.read(ctx)
	})
}

// Last never waits, so that a cached read works while the store is down.
func (w *MetaWatch) Last() *SeenMeta {
	w.refresh()
	return w.Seen.Load()
}

// CatchUp lets a server that has been idle learn of an erasure before it answers from its cache. It gives up on a store that is slow.
func (w *MetaWatch) CatchUp(ctx context.Context) {
	patience := 250 * time.Millisecond
	if askedAt := w.askedAt.Load(); askedAt != nil {
		patience -= time.Since(*askedAt)
	}
	if patience > 0 && time.Since(w.Seen.Load().ReadAt) > w.MaxAge+lastWrites {
		ctx, cancel := context.WithTimeout(ctx, patience)
		defer cancel()
		_, _ = w.Recent(ctx)
	}
}

// Recent returns a Meta that is no older than MaxAge.
func (w *MetaWatch) Recent(ctx context.Context) (*SeenMeta, error) {
	if done := w.refresh(); done != nil {
		select {
		case result := <-done:
			if result.Err != nil {
				return nil, result.Err
			}
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
	return w.Seen.Load(), nil
}

// Open is Recent, for a front that must be open.
func (w *MetaWatch) Open(ctx context.Context) (*SeenMeta, error) {
	meta, err := w.Recent(ctx)
	if err != nil {
		return nil, err
	}
	return meta, meta.refusal()
}

// refusal holds for reads too: they would find half a ledger, or an old one.
func (m *SeenMeta) refusal() error {
	switch m.State {
	case exchange.Open, exchange.Rehearsed:
		return nil
	case exchange.Importing:
		return ledger.ErrUnavailable.Errorf("this front is being given an old history; if that has stopped, run daifuku import --history again")
	case exchange.Restoring, exchange.Rehearsing:
		return ledger.ErrUnavailable.Errorf("this front is being restored; if that has stopped, run daifuku restore again")
	}
	return ledger.ErrUnavailable.Errorf("this front is %s: its ledger has moved to another store; "+
		"daifuku unshipped prints any commits that it left behind", m.State).ForGood()
}

// WriteRefusal says why the front takes no writes, or is nil.
func (m *SeenMeta) WriteRefusal() error {
	err := m.standingRefusal()
	if err == nil && (m.Format < entity.Format || m.Upgrading) {
		return ledger.ErrUnavailable.Errorf("this front has not been upgraded to format %d; open it with daifuku serve", entity.Format).ForGood()
	}
	return err
}

// TakesWrites reports whether there is no WriteRefusal.
func (m *SeenMeta) TakesWrites() bool { return m.WriteRefusal() == nil }

func (m *SeenMeta) standingRefusal() error {
	if m.State == exchange.Rehearsed {
		return ledger.ErrUnavailable.Errorf("this front was built by a rehearsal, and can only be read; daifuku restore makes it the ledger's").ForGood()
	}
	return m.refusal()
}

// lastWrites is how long the writes that began under the old Meta are given to land.
const lastWrites = time.Second
