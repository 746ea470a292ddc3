package access

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/daifuku-ledger/daifuku/internal/access/issuer"
	"github.com/daifuku-ledger/daifuku/ledger"
)

// maxPrefixes bounds what the lists in one token's claims multiply to.
const maxPrefixes = 1000

// Grant gives a role to the users whose claims fit it.
type Grant struct {
	role Role
	// segments are those of its prefix. An id may be a claim's name in braces.
	segments     []string
	claim, value string
}

var (
	// The condition starts at the last @ before an =, since an id and a value may both be e-mail addresses.
	grantForm   = regexp.MustCompile(`(?s)^([^:@]*)(?::(.+?))??(?:@([^@=]+)=(.+))?$`)
	segmentForm = regexp.MustCompile(`(?s)^(\{[^{}]+\}|[^{}/]+)(?:/|$)`)
)

// ParseGrant reads ROLE[:PREFIX][@CLAIM=VALUE].
func ParseGrant(text string) (Grant, error) {
	parts := grantForm.FindStringSubmatch(text)
	if parts == nil || rank(Role(parts[1])) <= rank(Anyone) {
		return Grant{}, fmt.Errorf("the grant %q is not ROLE[:PREFIX][@CLAIM=VALUE], with the role read, write or admin", text)
	}
	g := Grant{role: Role(parts[1]), claim: parts[3], value: parts[4]}
	var sample []string
	for rest := parts[2]; rest != ""; {
		next := segmentForm.FindStringSubmatch(rest)
		if next == nil || claimIn(next[1]) != "" && len(sample)%2 == 0 {
			return Grant{}, fmt.Errorf("the grant %q: a claim stands for a whole id, as in Tenant/{tenant}", text)
		}
		g.segments, sample, rest = append(g.segments, next[1]), append(sample, ledger.EscapeID(cmp.Or(claimIn(next[1]), ledger.UnescapeID(next[1])))), rest[len(next[0]):]
	}
	if err := validatePrefix(strings.Join(sample, "/")); err != nil && sample != nil {
		return Grant{}, fmt.Errorf("the grant %q: %w", text, err)
	}
	return g, nil
}

func claimIn(segment string) string {
	if segment[0] != '{' {
		return ""
	}
	return segment[1 : len(segment)-1]
}

// prefixes leaves out what a claim's value cannot spell.
func (g Grant) prefixes(claims issuer.Claims) ([]string, error) {
	paths := []string{""}
	for _, segment := range g.segments {
		ids := []string{segment}
		if claim := claimIn(segment); claim != "" {
			ids = claims.Values(claim)
			for i, id := range ids {
				ids[i] = ledger.EscapeID(id)
			}
		}
		if len(paths)*len(ids) > maxPrefixes {
			return nil, ledger.ErrForbidden.Errorf("the token's claims would grant more than the limit of %d prefixes", maxPrefixes)
		}
		var longer []string
		for _, path := range paths {
			for _, id := range ids {
				longer = append(longer, strings.TrimPrefix(path+"/"+id, "/"))
			}
		}
		paths = longer
	}
	return slices.DeleteFunc(paths, func(path string) bool { return validatePrefix(path) != nil }), nil
}

// rightsOf refuses a user who has none.
func rightsOf(grants []Grant, claims issuer.Claims) (rights []right, _ error) {
	for _, g := range grants {
		if g.claim != "" && !slices.Contains(claims.Values(g.claim), g.value) {
			continue
		} else if g.segments == nil {
			rights = append(rights, right{role: g.role})
		} else if prefixes, err := g.prefixes(claims); err != nil {
			return nil, err
		} else if len(prefixes) > 0 {
			rights = append(rights, right{g.role, prefixes})
		}
	}
	if rights == nil {
		return nil, ledger.ErrForbidden.Errorf("the token is valid, but no grant of this server fits its claims")
	}
	return rights, nil
}
