package main

import (
	"testing"
	"time"

	"github.com/daifuku-ledger/daifuku/internal/testenv"
)

func TestTrimFromTheCommandLine(t *testing.T) {
	t.Parallel()
	db := testenv.Postgres(t)
	s := serve(t, t.TempDir(), db, "--keep-keys", "1000d")
	s.run("put", "A/1", `{"n":0}`, "--idempotency-key", "k").prints()
	s.run("put", "A/1", `{"n":1}`, "--rev", "0", "--wait").prints()
	history := s.run("history", "A/1").prints()

	s.run("trim").fails(2, "--before")
	s.run("trim", "--before", "last week").fails(2, "is not a time")
	s.run("trim", "--before", "now", "--keep-keys", "0").fails(2, "above zero")
	s.run("trim", "--before", "now").fails(1, "no backup of the warehouse has been recorded")
	s.run("trim", "--before", "30d").prints("trimmed 0 commits")
	s.run("trim", "--before", "2999-01-01", "--force", "--dry-run").prints("would trim 2 commits of 1 group")
	s.run("backed-up", "--at", "2999-01-01").fails(1, "cannot have begun")
	now := time.Now().Format(time.RFC3339Nano)
	s.run("backed-up", "--at", now).prints("recorded")
	s.run("trim", "--before", now).prints("trimmed 2 commits of 1 group, and 0 idempotency keys")

	s.run("history", "A/1").prints(history)
	s.run("put", "A/1", `{"n":0}`, "--idempotency-key", "k").prints(`"rev":0`)
	s.run("undo", "A/1", "--wait").prints(`"n":0`)
	s.run("verify").prints("checked 3 commits")
	s.run("trim", "--before", now, "--keep-keys", "1ms").prints("and 3 idempotency keys")
	daifuku(t, "restore", "--rehearse", "--keep-history", "1ms", "--store", t.TempDir(), "--warehouse", db.URL).prints("restored 0 commits and verified 3")
	daifuku(t, "restore", "--accept-loss", "--store", t.TempDir(), "--warehouse", db.URL).fails(2, "--set-aside")
	daifuku(t, "serve", "--store", t.TempDir(), "--keep-history", "30d").fails(2, "need --warehouse")
}
