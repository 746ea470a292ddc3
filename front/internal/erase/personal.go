package erase

import (
	"context"
	"slices"

	"github.com/daifuku-ledger/daifuku/front/internal/entity"
	"github.com/daifuku-ledger/daifuku/internal/core/rules"
	"github.com/daifuku-ledger/daifuku/ledger"
	"github.com/daifuku-ledger/daifuku/schema"
)

func (er *Eraser) personalFields(ctx context.Context, asked rules.Erasing) (rules.Fields, error) {
	schemas, err := er.Schemas(ctx)
	if err != nil {
		return nil, err
	}
	fields := rules.PersonalFields(schemas, func(k *schema.Kind) bool {
		beneath := slices.ContainsFunc(k.Path(), func(above *schema.Kind) bool { return above.Name == asked.Path.Kind() })
		return k.Name == asked.Path.Kind() || asked.Subtree && beneath
	})
	if len(fields) == 0 {
		return nil, ledger.ErrInvalid.Errorf("the ledger's schema marks no field of %s as personal; write a line such as email: string personal, and apply it", asked.Path.Kind())
	}
	return fields, nil
}

// checkRedactable reads every revision, so that one whose salts would not fit is found before anything has gone.
func (er *Eraser) checkRedactable(ctx context.Context, asked rules.Erasing) error {
	for e, err := range er.Scan(ctx, recordsOf(asked)) {
		if err != nil {
			return err
		}
		latest, err := entity.DecodeRevision(e)
		if err != nil {
			return err
		}
		if paths := asked.Fields[latest.Record.Key.Kind()]; paths != nil {
			if err := er.checkHistory(ctx, latest, paths); err != nil {
				return err
			}
		}
	}
	return nil
}

func (er *Eraser) checkHistory(ctx context.Context, latest *rules.Revision, paths []string) error {
	for from := latest.Erasure.Below; from < latest.Record.Rev; {
		page, err := er.PastPage(ctx, latest, from, min(from+ledger.MaxPageSize, latest.Record.Rev))
		for i := 0; i < len(page) && err == nil; i++ {
			err = page[i].CheckRedactable(paths)
		}
		if from += int64(len(page)); err != nil {
			return err
		}
	}
	return latest.CheckRedactable(paths)
}
