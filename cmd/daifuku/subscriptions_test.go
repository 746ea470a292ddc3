package main

import (
	"crypto/rand"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/daifuku-ledger/daifuku/internal/testenv"
)

// The server has the replicator's role, which is all that timers and webhooks need.
func TestTimersAndWebhooksFromTheCommandLine(t *testing.T) {
	t.Parallel()
	var received atomic.Int64
	receiver := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { received.Add(1) }))
	defer receiver.Close()
	db := shop{owner: testenv.Postgres(t), rolePrefix: "r" + strings.ToLower(rand.Text())}
	owner := as(t, db.owner)
	owner("migrate", "up").prints()
	admin, _ := db.owner.AsNewUser("CREATEROLE")
	admin.Rows(owner("roles", "--role-prefix", db.rolePrefix).Stdout)
	owner("roles", "--role-prefix", db.rolePrefix).prints()
	replicator, _ := db.user("replicator")
	s := serve(t, t.TempDir(), replicator, "--allow-webhook-host", strings.TrimPrefix(receiver.URL, "http://"))

	s.run("subscriptions", "put", "mailer", "http://127.0.0.1:1/").fails(1, "--allow-webhook-host")
	s.run("subscriptions", "put", "a b", receiver.URL).fails(1, "must be up to 100 letters")
	s.run("subscriptions", "put", "mailer", receiver.URL+"/private-path", "--kinds", "Hold").prints("whsec_")
	for _, after := range []string{"1ms", "30d"} {
		s.run("transact", "--wait", `{"ops": [{"op": "add", "key": "Show/1/Hold/`+after+`", "doc": {}}],
			"then": [{"after": "`+after+`", "ops": [{"op": "delete", "key": "Show/1/Hold/`+after+`", "rev": "*"}]}]}`).prints("due_at")
	}
	testenv.Eventually(t, "two holds and one's end arrive", func() bool { return received.Load() == 3 })
	waiting := strings.Fields(strings.Split(s.run("timers", "--under", "Show/1").prints("Show/1"), "\n")[1])
	s.run("timers", "cancel", waiting[1], waiting[2], "--reason", "paid").prints("cancelled")
	s.run("timers", "cancel", "Show/1", "1").fails(1, "its chain is done")

	s.run("subscriptions", "pause", "mailer").prints(`"paused"`)
	s.run("subscriptions", "replay", "mailer", "--from", "999").fails(1, "past the end")
	s.run("subscriptions", "replay", "mailer", "--from", "start").prints()
	s.run("status").prints("1 paused")
	s.run("subscriptions").prints("mailer", "paused")
	s.run("subscriptions", "resume", "mailer").prints(`"active"`)
	testenv.Eventually(t, "they arrive again", func() bool { return received.Load() == 6 })
	for _, role := range []string{"analyst", "operator"} {
		user, _ := db.user(role)
		user.Want("mailer|0|false", `SELECT name, (SELECT count(*) FROM daifuku.subscription_secrets), s::text ~ 'whsec|private' FROM daifuku.subscription_states s`)
		user.Want("mailer|active", `SELECT name, state FROM daifuku.subscriptions`)
	}
	s.run("subscriptions", "delete", "mailer").prints()
	s.run("subscriptions", "skip", "mailer").fails(1, "there is no subscription")
	db.owner.Want("0", `SELECT count(*) FROM daifuku.subscription_secrets`)
	s.run("verify").prints()

	// This comes last, since the migrations after that of subscriptions are taken back before it refuses.
	s.run("subscriptions", "put", "mailer", receiver.URL).prints()
	s.Stop(os.Interrupt, time.Minute)
	owner("migrate", "down", "99", "--yes").fails(1, "there are subscriptions")
}
