package erase

import (
	"context"
	"slices"

	"github.com/daifuku-ledger/daifuku/front/internal/entity"
	"github.com/daifuku-ledger/daifuku/internal/core/digest"
	"github.com/daifuku-ledger/daifuku/internal/core/rules"
	"github.com/daifuku-ledger/daifuku/ledger"
	"github.com/daifuku-ledger/daifuku/schema"
)

// personalFields goes by the last schema that had each field, since old revisions keep one that has been removed.
func (er *Eraser) personalFields(ctx context.Context, asked rules.Erasing) (rules.Fields, error) {
	schemas, err := er.Schemas(ctx)
	if err != nil {
		return nil, err
	}
	type place struct{ kind, path string }
	fields, judged := rules.Fields{}, map[place]bool{}
	for _, s := range schemas {
		for _, k := range s.Kinds() {
			beneath := slices.ContainsFunc(k.Path(), func(above *schema.Kind) bool { return above.Name == asked.Path.Kind() })
			if k.Name != asked.Path.Kind() && (!asked.Subtree || !beneath) {
				continue
			}
			eachPath("", k.Fields, func(path string, f *schema.Field) {
				if f.Personal && !judged[place{k.Name, path}] {
					fields[k.Name] = append(fields[k.Name], path)
				}
				judged[place{k.Name, path}] = true
			})
		}
	}
	if len(fields) == 0 {
		return nil, ledger.ErrInvalid.Errorf("the ledger's schema marks no field of %s as personal; write a line such as email: string personal, and apply it", asked.Path.Kind())
	}
	return fields, nil
}

// eachPath visits each field under its present and its former names, but for those inside one that is personal.
func eachPath(above string, fields []*schema.Field, visit func(path string, f *schema.Field)) {
	for _, f := range fields {
		for _, name := range append([]string{f.Name}, f.Was...) {
			path := digest.Step(above, name)
			if visit(path, f); !f.Personal {
				eachPath(path, f.Fields, visit)
			}
		}
	}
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
