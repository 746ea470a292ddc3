package httpapi

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/daifuku-ledger/daifuku/internal/exchange"
	"github.com/daifuku-ledger/daifuku/internal/testenv"
	"github.com/daifuku-ledger/daifuku/ledger"
)

// events opens the feed as a stream, and returns a function that waits for the next event. That is zero once the stream has ended.
func (s *site) events(query string, header http.Header) func() (id string, commit ledger.FeedCommit) {
	request, err := http.NewRequestWithContext(s.t.Context(), http.MethodGet, s.server.URL+"/v1/feed"+query, nil)
	testenv.Check(s.t, err)
	request.Header = header
	request.Header.Set("Accept", eventStream)
	reply, err := s.server.Client().Do(request) //nolint:bodyclose // the test's context ends it
	testenv.Check(s.t, err)
	lines := bufio.NewScanner(reply.Body)
	return func() (id string, commit ledger.FeedCommit) {
		for lines.Scan() {
			switch name, value, _ := strings.Cut(lines.Text(), ": "); name {
			case "id":
				id = value
			case "data":
				testenv.Check(s.t, json.Unmarshal([]byte(value), &commit))
				return id, commit
			}
		}
		if reply.StatusCode != http.StatusOK {
			s.t.Fatalf("the stream got %s", reply.Status)
		}
		return
	}
}

func TestFeedStreamsAndResumes(t *testing.T) {
	t.Parallel()
	s := newSite(t, t.TempDir(), Options{WaitTimeout: time.Minute, Warehouse: new(replicated)})
	next := s.events("", http.Header{})
	const reason = "a\n\ndata: b"
	s.do("PUT /v1/records/A/1", `{"n":9007199254740993}`, "Daifuku-Reason: "+url.PathEscape(reason)).want(201)
	id, first := next()
	if first.Reason != reason || string(first.Changes[0].Doc) != `{"n":9007199254740993}` {
		t.Errorf("got %+v", first)
	}
	s.do("DELETE /v1/records/A/1", "", "If-Match: *").want(200)
	for _, next := range []func() (string, ledger.FeedCommit){next, s.events("", http.Header{"Last-Event-Id": {id}})} {
		if _, got := next(); got.Commit != 2 || got.Changes[0].Op != ledger.Delete {
			t.Errorf("got %+v", got)
		}
	}
	s.do("GET /v1/feed?after=x", "").want(400)
}

func TestFeedKeepsToTheTokensPrefixes(t *testing.T) {
	t.Parallel()
	tokens := Tokens{}
	writer, reader := grant(t, tokens, "writer", Write), grant(t, tokens, "reader", Read, "A/1/B")
	s := newSite(t, t.TempDir(), Options{Tokens: tokens, WaitTimeout: time.Minute, Warehouse: new(replicated)})
	s.do("PUT /v1/records/A/2?wait=warehouse", `{}`, writer).want(201)
	s.do("POST /v1/transactions?wait=warehouse", `{"ops":[{"op":"add","key":"A/1","doc":{}},{"op":"add","key":"A/1/B/1","doc":{}}]}`, writer).want(200)
	if got := parse[ledger.FeedPage](s.do("GET /v1/feed", "", reader)).Commits; len(got) != 1 || len(got[0].Changes) != 1 || got[0].Changes[0].Key != "A/1/B/1" {
		t.Errorf("got %+v", got)
	}
}

func TestFeedFilters(t *testing.T) {
	t.Parallel()
	tokens := Tokens{}
	writer, tenant := grant(t, tokens, "writer", Write), grant(t, tokens, "tenant", Read, "A/1")
	s := newSite(t, t.TempDir(), Options{Tokens: tokens, WaitTimeout: time.Minute, Warehouse: new(replicated)})
	s.do("PUT /v1/records/A/1?wait=warehouse", `{}`, writer).want(201)
	now := string(parse[ledger.FeedPage](s.do("GET /v1/feed?after=now", "", tenant).want(200, `"commits":[]`)).Next)
	s.do("POST /v1/transactions?wait=warehouse", `{"ops":[{"op":"add","key":"A/1/B/1","doc":{}},{"op":"add","key":"A/1/C/1","doc":{}}]}`, writer).want(200)
	for _, key := range []string{"D/1", "A/10/B/1"} {
		s.do("PUT /v1/records/"+key+"?wait=warehouse", `{}`, writer).want(201)
	}
	for _, c := range [][3]string{
		{writer, "after=" + now, "A/1/B/1 A/1/C/1 D/1 A/10/B/1"},
		{writer, "under=A/1", "A/1 A/1/B/1 A/1/C/1"},
		{writer, "under=A/1/C", "A/1/C/1"},
		{writer, "under=A&of_kind=B", "A/1/B/1 A/10/B/1"},
		{writer, "kind=C,D", "A/1/C/1 D/1"},
		{tenant, "under=A&of_kind=B", "A/1/B/1"},
		{tenant, "after=" + now, "A/1/B/1 A/1/C/1"},
	} {
		page := parse[ledger.FeedPage](s.do("GET /v1/feed?"+c[1], "", c[0]).want(200))
		var keys []string
		for _, commit := range page.Commits {
			for _, change := range commit.Changes {
				keys = append(keys, string(change.Key))
			}
		}
		// The cursor is past the other groups' commits, and names none.
		if next, _ := exchange.ParseFeedMark(page.Next); strings.Join(keys, " ") != c[2] || next.Position != 4 || !next.EndsBatch() {
			t.Errorf("%s: got %s, and then %+v", c[1], keys, next)
		}
	}
	s.do("GET /v1/feed?under=A/10", "", tenant).want(403)
	s.do("GET /v1/feed?of_kind=B,", "", tenant).want(400)
	s.do("GET /v1/feed?kind=B&of_kind=C", "", tenant).want(400)
}

// counted counts the reads that streams make for themselves.
type counted struct {
	replicated
	own atomic.Int64
}

func (c *counted) FeedWithin(ctx context.Context, options ledger.FeedOptions, within []string) (ledger.FeedPage, error) {
	c.own.Add(1)
	return c.replicated.FeedWithin(ctx, options, within)
}

func TestStreamsThatJoinUnderLoadShareOneReaderAndMissNothing(t *testing.T) {
	t.Parallel()
	w := new(counted)
	s := newSite(t, t.TempDir(), Options{Warehouse: w})
	const groups, each = 3, 60
	var streams sync.WaitGroup
	follow := func(query string, groups int) {
		next := s.events(query, http.Header{})
		streams.Go(func() {
			last := map[ledger.Key]int64{}
			for range groups * each {
				_, c := next()
				if last[c.Group]++; c.Commit != last[c.Group] {
					t.Errorf("%s: got commit %d of %s, want %d", query, c.Commit, c.Group, last[c.Group])
					return
				}
			}
		})
	}
	follow("?after=now", groups)
	for n := range groups * each {
		if s.do(fmt.Sprintf("POST /v1/records/A/%d/B", n%groups), `{}`).want(201); n%10 == 0 {
			follow("?limit=7", groups)
			follow("?under=A/1", 1)
			time.Sleep(30 * time.Millisecond)
		}
	}
	streams.Wait()
	testenv.Eventually(t, "no stream reads for itself", func() bool {
		before := w.own.Load()
		time.Sleep(time.Second)
		return w.own.Load() == before
	})
}

func TestAStreamEndsWithItsToken(t *testing.T) {
	t.Parallel()
	issuer, file := testenv.NewIssuer(t), filepath.Join(t.TempDir(), "tokens")
	token, secret, err := NewToken("reader", Read)
	testenv.Check(t, err)
	writeTokens(t, file, token)
	s := newSite(t, t.TempDir(), Options{Access: usersOf(t, issuer, file, "write"), Warehouse: new(replicated)})
	brief := issuer.Token(fmt.Sprint(`"sub":"u1","exp":`, time.Now().Unix()+5))
	streams := []func() (string, ledger.FeedCommit){s.events("?access_token="+brief, http.Header{}), s.events("?access_token="+secret, http.Header{})}
	s.do("GET /v1/feed?access_token="+secret, "").want(401)
	token.Revoked = true
	writeTokens(t, file, token)
	for _, next := range streams {
		if _, c := next(); c.Commit != 0 {
			t.Errorf("got %+v", c)
		}
	}
}
