// Package access decides who a caller is, and what they may do. It fails closed: the zero
// [Principal] may do nothing, the zero [Gate] admits nobody, and nobody has the empty [Role].
package access

import (
	"slices"
	"strings"

	"github.com/daifuku-ledger/daifuku/internal/access/share"
	"github.com/daifuku-ledger/daifuku/ledger"
)

// Principal is a caller.
type Principal struct{ *caller }

type caller struct {
	actor  string
	rights []right
	holder share.Holder
	// stands reports whether the caller would still be admitted.
	stands func() bool
}

// right is a role over some keys and collections, or over all if they are nil.
type right struct {
	role     Role
	prefixes []string
}

var anonymous = caller{rights: []right{{role: Admin}}, stands: func() bool { return true }}

// Anonymous returns the one caller of a server that has no tokens, who may do anything.
func Anonymous() Principal { return Principal{&anonymous} }

// rank is -1 for what is no role.
func rank(role Role) int { return slices.Index([]Role{Anyone, Read, Write, Admin}, role) }

// Has reports whether p has this role, or one that includes it, over any key.
func (p Principal) Has(role Role) bool {
	return rank(role) >= 0 && rank(role) <= max(rank(p.Role()), 0)
}

// Role returns p's highest, or "" for the zero Principal.
func (p Principal) Role() (highest Role) {
	for i := 0; p.caller != nil && i < len(p.rights); i++ {
		if rank(p.rights[i].role) > rank(highest) {
			highest = p.rights[i].role
		}
	}
	return highest
}

// Actor returns the name that p's commits bear, or "" if p has shown no token.
func (p Principal) Actor() string {
	if p.caller == nil {
		return ""
	}
	return p.actor
}

// Stands reports whether p's token has neither expired nor been taken back since it was admitted.
func (p Principal) Stands() bool { return p.caller != nil && p.stands() }

// Holder names whose shares of the server's limits p draws on. All strangers are one, and a server's only caller has nobody to share with.
func (p Principal) Holder() share.Holder {
	if p.caller == nil {
		return "strangers"
	}
	return p.holder
}

// Within returns the keys and collections that p may read, or nil for all.
func (p Principal) Within() []string { return p.WithinAs(Read) }

// WithinAs returns those over which p has a role, or nil for all.
func (p Principal) WithinAs(role Role) []string {
	within := []string{}
	for i := 0; p.caller != nil && i < len(p.rights); i++ {
		if r := p.rights[i]; rank(r.role) >= rank(role) && r.prefixes == nil {
			return nil
		} else if rank(r.role) >= rank(role) {
			within = append(within, r.prefixes...)
		}
	}
	return within
}

// Reaches reports whether p may read at and beneath path.
func (p Principal) Reaches(path ledger.Key) bool { return p.holds(Read, path) }

func (p Principal) holds(role Role, path ledger.Key) bool {
	covers := func(prefix string) bool { return path.Within(ledger.Key(prefix)) }
	return p.caller != nil && slices.ContainsFunc(p.rights, func(r right) bool {
		return rank(r.role) >= rank(role) && (r.prefixes == nil || slices.ContainsFunc(r.prefixes, covers))
	})
}

// Lacks returns nil if p has a role, and otherwise a refusal.
func (p Principal) Lacks(role Role) *ledger.Error {
	switch {
	case p.Has(role):
		return nil
	case p.Role() == Read && role == Write:
		return ledger.ErrForbidden.Errorf("this token may only read")
	}
	return ledger.ErrForbidden.Errorf("this needs a token with the role %s", role)
}

// LacksAt returns nil if p has a role at and beneath path.
func (p Principal) LacksAt(role Role, path ledger.Key) *ledger.Error {
	switch {
	case role != Read && !p.Has(role):
		return p.Lacks(role).For(path)
	case p.holds(role, path):
		return nil
	case p.Reaches(path):
		return ledger.ErrForbidden.Errorf("this token has the role %s only over %s", role, strings.Join(p.WithinAs(role), ", ")).For(path)
	}
	return ledger.ErrForbidden.Errorf("this token reaches only %s", strings.Join(p.Within(), ", ")).For(path)
}

// Refusal returns nil if p may read, or write, at and beneath path.
func (p Principal) Refusal(path ledger.Key, writes bool) *ledger.Error {
	if writes {
		return p.LacksAt(Write, path)
	}
	return p.LacksAt(Read, path)
}
