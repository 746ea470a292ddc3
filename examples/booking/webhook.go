package main

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/daifuku-ledger/daifuku/client"
	"github.com/daifuku-ledger/daifuku/ledger"
)

// subscribe starts the receiver that would send a tenant's e-mails. It passes on the key of each booking that is confirmed.
func subscribe(ctx context.Context, db *client.Client, tenant ledger.Key) (_ <-chan ledger.Key, stop func(), _ error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, nil, err
	}
	made, err := db.Subscribe(ctx, "mail-"+tenant.ID(), ledger.SubscriptionSpec{URL: "http://" + listener.Addr().String(), Under: tenant, Kinds: []string{"Booking"}}, "")
	if err != nil {
		return nil, nil, errors.Join(err, listener.Close())
	}
	m := &mailer{secret: made.Secret, confirmed: make(chan ledger.Key, 100)}
	server := &http.Server{Handler: m, ReadTimeout: time.Minute}
	go func() { _ = server.Serve(listener) }() // until stop
	return m.confirmed, func() {
		_, _ = db.Unsubscribe(ctx, made.Name)
		_ = server.Close()
	}, nil
}

type mailer struct {
	secret    string
	confirmed chan ledger.Key
	// seen has the ids so far, since a commit may come more than once. A real service would store them.
	seen sync.Map
}

func (m *mailer) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var commit ledger.FeedCommit
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, 8<<20))
	if err != nil || !m.isSigned(r.Header, body) || json.Unmarshal(body, &commit) != nil {
		w.WriteHeader(http.StatusBadRequest)
		return
	} else if _, repeated := m.seen.LoadOrStore(r.Header.Get("Webhook-Id"), true); repeated {
		return
	}
	for _, change := range commit.Changes {
		if b := new(booking); json.Unmarshal(change.Doc, b) == nil && b.State == "confirmed" {
			m.confirmed <- change.Key
		}
	}
}

// isSigned does what Verify does in the libraries of Standard Webhooks.
func (m *mailer) isSigned(header http.Header, body []byte) bool {
	key, _ := base64.StdEncoding.DecodeString(strings.TrimPrefix(m.secret, "whsec_"))
	sentAt, _ := strconv.ParseInt(header.Get("Webhook-Timestamp"), 10, 64)
	mac := hmac.New(sha256.New, key)
	_, _ = fmt.Fprintf(mac, "%s.%d.%s", header.Get("Webhook-Id"), sentAt, body)
	want := "v1," + base64.StdEncoding.EncodeToString(mac.Sum(nil))
	return hmac.Equal([]byte(header.Get("Webhook-Signature")), []byte(want)) && time.Since(time.Unix(sentAt, 0)).Abs() < 5*time.Minute
}
