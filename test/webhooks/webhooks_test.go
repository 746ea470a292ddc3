// Package webhooks_test receives real webhooks, and checks them with the standard's own library.
package webhooks_test

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	standard "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/daifuku-ledger/daifuku/client"
	"github.com/daifuku-ledger/daifuku/front"
	"github.com/daifuku-ledger/daifuku/front/httpapi"
	"github.com/daifuku-ledger/daifuku/internal/testenv"
	"github.com/daifuku-ledger/daifuku/ledger"
	"github.com/daifuku-ledger/daifuku/replicator"
	"github.com/daifuku-ledger/daifuku/warehouse"
)

func TestMain(m *testing.M) { testenv.Main(m) }

// site is a server with two replicators.
type site struct {
	*client.Client
	t          *testing.T
	db         *testenv.Database
	replicator *replicator.Replicator
}

func newSite(t *testing.T, location string) *site {
	quiet := slog.New(slog.DiscardHandler)
	f, err := front.Open(t.Context(), location, front.Options{Logger: quiet})
	testenv.Check(t, err)
	t.Cleanup(func() { testenv.Check(t, f.Close()) })
	s := &site{t: t, db: testenv.Postgres(t)}
	for range 2 {
		w, err := warehouse.Open(s.db.URL)
		testenv.Check(t, err)
		r := replicator.New(f, w, replicator.Options{Logger: quiet, WebhookHosts: "127.0.0.1"})
		testenv.Check(t, r.Prepare(t.Context()))
		var running sync.WaitGroup
		running.Go(func() { r.Run(t.Context()) })
		t.Cleanup(func() {
			running.Wait()
			testenv.Check(t, w.Close())
		})
		s.replicator = r
	}
	server := httptest.NewServer(httpapi.New(f, httpapi.Options{Warehouse: s.replicator, Logger: quiet, WaitTimeout: time.Minute}))
	t.Cleanup(server.Close)
	s.Client, err = client.New(server.URL, client.Options{HTTPClient: server.Client()})
	testenv.Check(t, err)
	return s
}

func (s *site) put(key ledger.Key, doc string) {
	s.t.Helper()
	_, _, err := s.CommitAndWait(s.t.Context(), ledger.Transaction{Ops: []ledger.Op{{Op: ledger.Put, Key: key, Doc: []byte(doc)}}})
	testenv.Check(s.t, err)
}

func (s *site) steer(name string, steering ledger.Steering) {
	s.t.Helper()
	_, err := s.Steer(s.t.Context(), name, steering)
	testenv.Check(s.t, err)
}

func (s *site) await(name string, state ledger.SubscriptionState) (got ledger.Subscription) {
	s.t.Helper()
	testenv.Eventually(s.t, fmt.Sprint(name, " is ", state), func() bool {
		got, _ = s.Subscription(s.t.Context(), name)
		return got.State == state && (state != ledger.SubscriptionActive || got.LagSeconds == 0)
	})
	return got
}

// receiver notes each request whose signature holds.
type receiver struct {
	mu       sync.Mutex
	accepted []string
	bodies   string
	ids      map[string]string
}

// subscribe gives a new receiver a subscription. answer returns the status for a commit such as A/1#2.
func (s *site) subscribe(name string, spec ledger.SubscriptionSpec, answer func(w http.ResponseWriter, commit string) int) *receiver {
	r, verifier := &receiver{ids: map[string]string{}}, make(chan *standard.Webhook, 1)
	known := sync.OnceValue(func() *standard.Webhook { return <-verifier })
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		var c ledger.FeedCommit
		body, err := io.ReadAll(request.Body)
		if err == nil {
			err = errors.Join(known().Verify(body, request.Header), json.Unmarshal(body, &c))
		}
		if err != nil || known().Verify(append(body, ' '), request.Header) == nil {
			s.t.Errorf("%s: %v", body, err)
		}
		commit, id := fmt.Sprint(c.Group, "#", c.Commit), request.Header.Get("Webhook-Id")
		status := answer(w, commit)
		r.mu.Lock()
		defer r.mu.Unlock()
		if first := cmp.Or(r.ids[commit], id); first != id || cmp.Or(r.ids[id], commit) != commit {
			s.t.Errorf("%s came as %s, and before that as %s", commit, id, first)
		}
		if r.ids[commit], r.ids[id], r.bodies = id, commit, r.bodies+string(body); status == http.StatusOK {
			r.accepted = append(r.accepted, commit)
		}
		w.WriteHeader(status)
	}))
	s.t.Cleanup(server.Close)
	spec.URL = server.URL + "/hooks/private-path"
	made, err := s.Subscribe(s.t.Context(), name, spec, "")
	testenv.Check(s.t, err)
	hook, err := standard.NewWebhook(made.Secret)
	testenv.Check(s.t, err)
	verifier <- hook
	if again, err := s.Subscribe(s.t.Context(), name, spec, ""); err != nil || again.Secret != made.Secret {
		s.t.Errorf("subscribing again gave %+v, %v", again, err)
	}
	return r
}

func always(status int) func(http.ResponseWriter, string) int {
	return func(http.ResponseWriter, string) int { return status }
}

// has returns what it has accepted, by group and otherwise in the order of arrival.
func (r *receiver) has() string {
	r.mu.Lock()
	defer r.mu.Unlock()
	byGroup := func(a, b string) int { return strings.Compare(strings.Split(a, "#")[0], strings.Split(b, "#")[0]) }
	return strings.Join(slices.SortedStableFunc(slices.Values(r.accepted), byGroup), " ")
}

func (r *receiver) want(t *testing.T, want string) {
	t.Helper()
	testenv.Eventually(t, want+" to arrive", func() bool { return len(r.has()) >= len(want) })
	if got := r.has(); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestEachCommitArrivesInOrderBesideADeadReceiver(t *testing.T) {
	testenv.EachStore(t, func(t *testing.T, location string) {
		s := newSite(t, location)
		s.put("A/0", `{}`)
		var requests atomic.Int64
		var mended atomic.Bool
		flaky := s.subscribe("flaky", ledger.SubscriptionSpec{}, func(http.ResponseWriter, string) int {
			return map[bool]int{true: http.StatusBadGateway, false: http.StatusOK}[slices.Contains([]int64{1, 4}, requests.Add(1))]
		})
		filtered := s.subscribe("filtered", ledger.SubscriptionSpec{Under: "A", Kinds: []string{"A"}, From: ledger.Start}, always(http.StatusOK))
		dead := s.subscribe("dead", ledger.SubscriptionSpec{}, func(http.ResponseWriter, string) int {
			return map[bool]int{true: http.StatusOK, false: http.StatusInternalServerError}[mended.Load()]
		})
		for n := range 3 {
			for _, key := range []ledger.Key{"A/1", "A/2/B/1", "C/1"} {
				s.put(key, fmt.Sprintf(`{"n":%d}`, n))
			}
		}
		const all = "A/1#1 A/1#2 A/1#3 A/2#1 A/2#2 A/2#3 C/1#1 C/1#2 C/1#3"
		flaky.want(t, all)
		filtered.want(t, "A/0#1 A/1#1 A/1#2 A/1#3")
		s.await("flaky", ledger.SubscriptionActive)
		if failure := s.await("dead", ledger.SubscriptionFailing).Failure; failure.Group != "A/1" || failure.Commit != 1 {
			t.Errorf("got %+v", failure)
		}
		testenv.Eventually(t, "the status warns", func() bool {
			status, _ := s.Status(t.Context())
			return status.Subscriptions.Failing == 1 && strings.Contains(fmt.Sprint(status.Warnings), "answered 500")
		})
		mended.Store(true)
		s.steer("dead", ledger.Steering{Action: ledger.Resume})
		dead.want(t, all)
	})
}

func TestSteering(t *testing.T) {
	t.Parallel()
	s := newSite(t, t.TempDir())
	var poisoned atomic.Bool
	poisoned.Store(true)
	r := s.subscribe("hook", ledger.SubscriptionSpec{}, func(w http.ResponseWriter, commit string) int {
		if commit == "A/1#1" && poisoned.Load() {
			w.Header().Set("Retry-After", "3600")
			return http.StatusTooManyRequests
		}
		return http.StatusOK
	})
	if _, err := s.Steer(t.Context(), "hook", ledger.Steering{Action: ledger.Skip}); !errors.Is(err, ledger.ErrGuardFailed) {
		t.Errorf("got %v", err)
	}
	s.steer("hook", ledger.Steering{Action: ledger.Pause})
	s.put("A/1", `{"n":1}`)
	s.put("A/1", `{"n":2}`)
	time.Sleep(500 * time.Millisecond)
	if got, _ := s.Subscription(t.Context(), "hook"); got.Failure != nil || got.LagSeconds == 0 {
		t.Errorf("while it was paused: %+v", got)
	}
	s.steer("hook", ledger.Steering{Action: ledger.Resume})
	if failure := s.await("hook", ledger.SubscriptionFailing).Failure; time.Until(failure.RetryAt) < 50*time.Minute {
		t.Errorf("got %+v", failure)
	}
	if _, err := s.Steer(t.Context(), "hook", ledger.Steering{Action: ledger.Skip, Group: "A/1", Commit: 2}); !errors.Is(err, ledger.ErrGuardFailed) {
		t.Errorf("got %v", err)
	}
	s.steer("hook", ledger.Steering{Action: ledger.Skip})
	r.want(t, "A/1#2")
	s.await("hook", ledger.SubscriptionActive)
	poisoned.Store(false)
	s.steer("hook", ledger.Steering{Action: ledger.Replay, From: ledger.Start})
	r.want(t, "A/1#2 A/1#1 A/1#2")
}

func TestOnlyAllowedHostsAreCalled(t *testing.T) {
	t.Parallel()
	s := newSite(t, t.TempDir())
	elsewhere := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("a host was called that is not allowed") }))
	defer elsewhere.Close()
	byName := strings.Replace(elsewhere.URL, "127.0.0.1", "localhost", 1)
	for url, want := range map[string]ledger.Code{
		byName: ledger.ErrForbidden, strings.Replace(byName, "//", "//127.0.0.1@", 1): ledger.ErrForbidden,
		"ftp://127.0.0.1/": ledger.ErrInvalid, "127.0.0.1": ledger.ErrInvalid, "": ledger.ErrInvalid,
	} {
		if _, err := s.Subscribe(t.Context(), "hook", ledger.SubscriptionSpec{URL: url}, ""); !errors.Is(err, want) {
			t.Errorf("%s gave %v", url, err)
		}
	}
	s.subscribe("moved", ledger.SubscriptionSpec{}, func(w http.ResponseWriter, _ string) int {
		w.Header().Set("Location", elsewhere.URL)
		return http.StatusTemporaryRedirect
	})
	s.subscribe("gone", ledger.SubscriptionSpec{}, always(http.StatusGone))
	s.subscribe("edited", ledger.SubscriptionSpec{}, always(http.StatusOK))
	s.db.Rows(`UPDATE daifuku.subscription_secrets SET url = $1 WHERE name = 'edited'`, byName)
	s.put("A/1", `{}`)
	s.await("gone", ledger.SubscriptionPaused)
	for name, want := range map[string]string{"moved": "answered 307", "edited": "--allow-webhook-host"} {
		if got := s.await(name, ledger.SubscriptionFailing).Failure.Error; !strings.Contains(got, want) {
			t.Errorf("%s: got %s", name, got)
		}
	}
}

func TestWhatIsErasedDuringATurnIsNotSent(t *testing.T) {
	t.Parallel()
	s := newSite(t, t.TempDir())
	_, err := s.ApplySchema(t.Context(), "A\n  B\n    name: string personal\n    n: int", ledger.Origin{})
	testenv.Check(t, err)
	s.put("A/1", `{}`)
	s.put("A/1/B/1", `{"name":"private"}`)
	s.put("A/1/B/2", `{"name":"private","n":7}`)
	erase := sync.OnceFunc(func() {
		for key, personal := range map[ledger.Key]bool{"A/1/B/1": false, "A/1/B/2": true} {
			if erased, err := s.Erase(t.Context(), key, ledger.EraseOptions{Personal: personal}); err != nil || !erased.Done {
				t.Errorf("got %+v, %v", erased, err)
			}
		}
	})
	r := s.subscribe("hook", ledger.SubscriptionSpec{From: ledger.Start}, func(http.ResponseWriter, string) int {
		erase()
		return http.StatusOK
	})
	if r.want(t, "A/1#1 A/1#2 A/1#3 A/1#4 A/1#5"); strings.Contains(r.bodies, "private") || !strings.Contains(r.bodies, `"erased":true`) || strings.Count(r.bodies, `{"n":7}`) != 2 {
		t.Errorf("got %s", r.bodies)
	}
}

func TestConsumersShareAName(t *testing.T) {
	t.Parallel()
	s := newSite(t, t.TempDir())
	var r receiver
	var failed atomic.Bool
	handle := func(_ context.Context, c ledger.FeedCommit) error {
		if c.Commit == 2 && !failed.Swap(true) {
			return errors.New("not now \xff")
		}
		r.mu.Lock()
		defer r.mu.Unlock()
		r.accepted = append(r.accepted, fmt.Sprint(c.Group, "#", c.Commit))
		return nil
	}
	spec := ledger.SubscriptionSpec{Kinds: []string{"A"}, From: ledger.Start}
	consumers := []func(context.Context, string, ledger.SubscriptionSpec, func(context.Context, ledger.FeedCommit) error) error{s.Consume, s.replicator.Consume}
	var want []string
	// Both together, and then each alone, which goes on where they stopped.
	for _, running := range [][]int{{0, 1}, {0}, {1}} {
		ctx, stop := context.WithCancel(t.Context())
		var all sync.WaitGroup
		for _, n := range running {
			all.Go(func() {
				if err := consumers[n](ctx, "mailer", spec, handle); !errors.Is(err, context.Canceled) {
					t.Errorf("got %v", err)
				}
			})
		}
		for range 3 {
			want = append(want, fmt.Sprint("A/1#", len(want)+1))
			s.put("A/1", fmt.Sprintf(`{"n":%d}`, len(want)))
			s.put("B/1", fmt.Sprintf(`{"n":%d}`, len(want)))
		}
		r.want(t, strings.Join(want, " "))
		s.await("mailer", ledger.SubscriptionActive)
		stop()
		all.Wait()
	}
	if _, err := s.Subscribe(t.Context(), "mailer", ledger.SubscriptionSpec{URL: "http://127.0.0.1:1"}, ""); !errors.Is(err, ledger.ErrExists) {
		t.Errorf("got %v", err)
	}
}
