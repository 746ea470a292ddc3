//go:build linux

package chaos

import (
	"fmt"
	"strings"
	"time"

	"github.com/anishathalye/porcupine"

	"github.com/daifuku-ledger/daifuku/ledger"
)

// A bank is one entity group or, if it is spread, has a group for each account. Transfers between its accounts never change their sum.
const (
	accounts       = 4
	openingBalance = 100
	bankSchema     = `Bank
  Account
    balance: int!
  Receipt
    note: string!
Holding
  balance: int!
  stored history
  Slip
    note: string!
`
	// canary is in documents, and must never be in a log.
	canary = "confidential-memo"
)

type verb uint8

const (
	open verb = iota
	transfer
	readAccount
	readBank
)

// request is what a client asks of a bank.
type request struct {
	// id is unique to a write, which carries it as its reason.
	id               int64
	verb             verb
	from, to, amount int
	spread           bool
	// ifCommit, unless 0, makes a transfer conditional on the witness's group. In a spread bank the transfer only checks that one.
	ifCommit int64
	witness  int
	receipt  bool
}

// numbers has a commit's number for each of a bank's groups.
type numbers [accounts]int64

// groupOf returns the place of an account's group among the bank's.
func (r request) groupOf(account int) int {
	if r.spread {
		return account
	}
	return 0
}

// touches reports whether r writes an account, or reads it.
func (r request) touches(account int) bool {
	return r.verb == open || r.verb == readBank || account == r.from || account == r.to && r.verb == transfer
}

type outcome uint8

const (
	// unanswered is a write that may have been applied, at any time after its call, or not.
	unanswered outcome = iota
	// unavailable is a write that the server says it did not apply.
	unavailable
	refused
	answered
)

// operation is a request, and what its client saw.
type operation struct {
	request
	outcome outcome
	// saw has the commits of a write or of readBank, and the balances that the answer showed; the others are 0.
	saw state
	// hash is that of a write's commits, folded into one.
	hash           ledger.Hash
	began, ended   time.Duration
	afterLostReply bool
}

func (r request) writes() bool { return r.verb == open || r.verb == transfer }

// state is the whole of a bank, as the rules of the ledger say that it must be.
type state struct {
	commits  numbers
	balances [accounts]int
}

// apply returns the state after r, and whether the ledger must accept it.
func (s state) apply(r request) (_ state, accepted bool) {
	switch {
	case !r.writes():
		return s, true
	case r.verb == open && s.commits[0] == 0:
		for i := range s.balances {
			s.balances[i] = openingBalance
		}
	case r.verb == open || s.balances[r.from] < r.amount || r.ifCommit != 0 && r.ifCommit != s.commits[r.groupOf(r.witness)]:
		return s, false
	default:
		s.balances[r.from] -= r.amount
		s.balances[r.to] += r.amount
	}
	before := s.commits
	for i := range accounts {
		if r.touches(i) {
			s.commits[r.groupOf(i)] = before[r.groupOf(i)] + 1
		}
	}
	return s, true
}

// shownBy leaves out what the answer to r does not show.
func (s state) shownBy(r request) (shown state) {
	for i := range accounts {
		if !r.touches(i) {
			continue
		} else if shown.balances[i] = s.balances[i]; r.verb != readAccount {
			shown.commits[r.groupOf(i)] = s.commits[r.groupOf(i)]
		}
	}
	return shown
}

// revisionsOf spells the revisions that r wrote to reach s, as the warehouse is asked to.
func (s state) revisionsOf(r request) string {
	var revisions []string
	for i, balance := range s.balances {
		if r.touches(i) {
			revisions = append(revisions, fmt.Sprintf(`Account %d {"balance": %d}`, i, balance))
		}
	}
	if r.receipt {
		revisions = append(revisions, fmt.Sprintf(`Receipt %d {"note": %q}`, r.id, canary))
	}
	return strings.Join(revisions, ", ")
}

// bankModel takes each operation as its input. An unanswered write must come with the commits that it became.
var bankModel = porcupine.Model{
	Init: func() any { return state{} },
	Step: func(before, input, _ any) (bool, any) {
		op := input.(*operation)
		after, accepted := before.(state).apply(op.request)
		switch op.outcome {
		case refused:
			return !accepted, before
		case unanswered:
			return accepted && after.shownBy(op.request).commits == op.saw.commits, after
		default:
			return accepted && after.shownBy(op.request) == op.saw, after
		}
	},
}
