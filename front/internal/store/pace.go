package store

import (
	"context"
	"iter"
)

// Pacer sizes the rounds of a long read. An entity's size is not known
// beforehand, so the first round is small, and the rest go by the largest so far.
type Pacer struct{ largest int }

// Saw notes an entity, and returns its bytes.
func (p *Pacer) Saw(e *Entity) (size int) {
	if e != nil {
		size = len(e.Value) + len(e.Doc)
	}
	p.largest = max(p.largest, size, 1)
	return size
}

// Round returns how many entities to ask for next, to read about maxBytes.
func (p *Pacer) Round(maxBytes int) int {
	const first, most = 16, 256
	if p.largest == 0 {
		return first
	}
	return min(maxBytes/p.largest+1, most)
}

// LookupWithin looks up the first keys, and stops once it has read maxBytes.
func LookupWithin(ctx context.Context, s Store, keys []Key, maxBytes int) ([]*Entity, error) {
	found := make([]*Entity, 0, len(keys))
	var pace Pacer
	for len(found) < len(keys) {
		rest := keys[len(found):]
		entities, err := s.Lookup(ctx, rest[:min(pace.Round(maxBytes), len(rest))])
		if err != nil {
			return nil, err
		}
		for _, e := range entities {
			found = append(found, e)
			if maxBytes -= pace.Saw(e); maxBytes <= 0 {
				return found, nil
			}
		}
	}
	return found, nil
}

// Each looks up all the keys, in rounds of about maxBytes, and visits them in order. A missing entity is nil.
func Each(ctx context.Context, s Store, keys []Key, maxBytes int, visit func(i int, e *Entity) error) error {
	var pace Pacer
	for i := 0; i < len(keys); {
		found, err := s.Lookup(ctx, keys[i:min(i+pace.Round(maxBytes), len(keys))])
		if err != nil {
			return err
		}
		for _, e := range found {
			pace.Saw(e)
			if err := visit(i, e); err != nil {
				return err
			}
			i++
		}
	}
	return nil
}

// All yields an ascending range whole, in rounds of about maxBytes.
func All(ctx context.Context, s Store, r Range, maxBytes int) iter.Seq2[*Entity, error] {
	return func(yield func(*Entity, error) bool) {
		var pace Pacer
		for {
			r.Limit = pace.Round(maxBytes)
			found, err := s.Scan(ctx, r)
			if err != nil {
				yield(nil, err)
				return
			}
			for _, e := range found {
				if pace.Saw(e); !yield(e, nil) {
					return
				}
				r.Group, r.From = e.Key.Group, Successor(e.Key.Name)
			}
			if len(found) < r.Limit {
				return
			}
		}
	}
}
