package main

import (
	"context"
	"fmt"
	"os"
	"time"

	"github.com/daifuku-ledger/daifuku/front"
	"github.com/daifuku-ledger/daifuku/internal/pause"
	"github.com/daifuku-ledger/daifuku/ledger"
	"github.com/daifuku-ledger/daifuku/schema"
	"github.com/daifuku-ledger/daifuku/warehouse"
)

const watchInterval = 250 * time.Millisecond

// schemaWatch follows dev's schema file, if it has one.
type schemaWatch struct {
	path      string
	warehouse *warehouse.Warehouse
	// taken is the file as it was last taken up, and next is that as the next server is to have it.
	taken, next *schema.Schema
}

// awaitChange returns true once the file has a new schema that both sides accept, and false once ctx has ended. Until then it says what is wrong with the file.
func (w *schemaWatch) awaitChange(ctx context.Context, f *front.Front) bool {
	if w.path == "" {
		<-ctx.Done()
		return false
	}
	var last, told string
	for pause.For(ctx, watchInterval) == nil {
		// It must read the same twice, since an editor may be halfway through saving it.
		s, err := schema.Load(w.path)
		before := last
		if last = fmt.Sprint(s, err); last != before {
			continue
		}
		if err == nil && s.String() == w.taken.String() {
			told = ""
			continue
		} else if err == nil {
			if w.next, err = w.admit(ctx, f, s); err == nil {
				w.taken = s
				return true
			}
		}
		if told != err.Error() && ctx.Err() == nil {
			told = err.Error()
			fmt.Fprintf(os.Stderr, "%s\nThe last schema stays in force.\n", told)
		}
	}
	return false
}

// admit tries a schema on the warehouse and, where the ledger holds schemas, gives it to that.
func (w *schemaWatch) admit(ctx context.Context, f *front.Front, s *schema.Schema) (*schema.Schema, error) {
	v, err := w.warehouse.ApplySchema(ctx, s, true)
	isOld := v.Number < v.Latest
	if err == nil && !isOld && (s.Binds() || f.Schema().Binds()) {
		var held ledger.SchemaVersion
		held, err = f.ApplySchema(ctx, s, new(originFlags).origin())
		isOld = held.Version < held.Latest
	}
	if err != nil || !isOld {
		return s, err
	}
	// Versions only go forward, so an edit that is taken back needs a comment to be a new one.
	if s, err = schema.Parse(w.path, "# Brought back at "+time.Now().UTC().Format(time.RFC3339Nano)+".\n"+s.String()); err != nil {
		return nil, err
	}
	return w.admit(ctx, f, s)
}
