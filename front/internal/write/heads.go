package write

import (
	"context"

	"github.com/daifuku-ledger/daifuku/front/internal/entity"
	"github.com/daifuku-ledger/daifuku/ledger"
)

// readMissingHeads gives each of the round's groups a state, and returns how many had none.
func (w *groupWriter) readMissingHeads(ctx context.Context, now era) (int, error) {
	var missing []*line
	for _, l := range w.lines {
		if l.state == nil || l.state.era != now {
			missing = append(missing, l)
		}
	}
	return len(missing), w.eachAnchors(ctx, missing, func(l *line, a entity.Anchors) error {
		l.state = newGroupState(l.group, now, a)
		return nil
	})
}

func (w *groupWriter) eachAnchors(ctx context.Context, lines []*line, visit func(*line, entity.Anchors) error) error {
	groups := make([]ledger.Key, len(lines))
	for i, l := range lines {
		groups[i] = l.group
	}
	return w.EachAnchors(ctx, groups, func(i int, a entity.Anchors, damage error) error {
		if damage != nil {
			return damage
		}
		return visit(lines[i], a)
	})
}

func (w *groupWriter) confirmHeads(ctx context.Context) error {
	return w.eachAnchors(ctx, w.lines, func(l *line, a entity.Anchors) error {
		if a.Last().Hash != l.state.head.Hash {
			return errStale
		}
		return nil
	})
}
