package offline

import (
	"cmp"
	"fmt"
	"iter"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	bolt "go.etcd.io/bbolt"

	"github.com/daifuku-ledger/daifuku/ledger"
)

const metaBucket, headsBucket, recordsBucket, writesBucket = "meta", "heads", "records", "writes"

type meta struct {
	Format   int       `json:"format"`
	LedgerID ledger.ID `json:"ledger_id,omitzero"`
	// Residue means that free pages may hold what was erased.
	Residue bool `json:"residue,omitzero"`
}

// head is the last commit of a group that the copy has. Its confirmed records are the server's as of that commit.
type head struct {
	Synced bool        `json:"synced"`
	Commit int64       `json:"commit"`
	Hash   ledger.Hash `json:"hash"`
	Time   time.Time   `json:"time"`
}

// entry is a key.
type entry struct {
	// Confirmed is the server's, and Hash that of the last commit that touched it. That is zero if it came with the group's state.
	Confirmed *ledger.Record `json:"confirmed,omitzero"`
	Hash      ledger.Hash    `json:"hash,omitzero"`
	// MadeBy is the write that Confirmed came of, if that was this copy's, so that its negative Rev still names it.
	MadeBy int64 `json:"made_by,omitzero"`
	// Pending is what the last queued write that names the key would leave, and PendingBy that write.
	Pending   *ledger.Record `json:"pending,omitzero"`
	PendingBy int64          `json:"pending_by,omitzero"`
}

// latest has the revision that the server is expected to reach.
func (e entry) latest() *ledger.Record { return cmp.Or(e.Pending, e.Confirmed) }

// shown is what a reader gets.
func (e entry) shown() *ledger.Record {
	if e.Pending == nil {
		return e.Confirmed
	}
	return provisional(e.Pending, e.PendingBy)
}

func provisional(record *ledger.Record, by int64) *ledger.Record {
	return &ledger.Record{Key: record.Key, Rev: -by, Doc: record.Doc, Seq: record.Seq, End: record.End, Erased: record.Erased}
}

// write is a queued transaction or, with a Refusal, a conflict.
type write struct {
	ID             int64       `json:"id"`
	Group          ledger.Key  `json:"group"`
	IdempotencyKey string      `json:"idempotency_key"`
	Ops            []ledger.Op `json:"ops"`
	Origin         origin      `json:"origin"`
	// Records are what it would leave of each key that it names.
	Records []ledger.Record `json:"records"`
	// Knew is the time of the last commit that the copy had when it was queued or, before a first sync, the clock's.
	Knew    time.Time     `json:"knew"`
	Refusal *ledger.Error `json:"refusal,omitzero"`
}

// origin fixes the stored names of a [ledger.Origin].
type origin struct {
	Actor         string `json:"actor,omitzero"`
	OnBehalfOf    string `json:"on_behalf_of,omitzero"`
	Reason        string `json:"reason,omitzero"`
	CorrelationID string `json:"correlation_id,omitzero"`
}

func (w *write) transaction() ledger.Transaction {
	return ledger.Transaction{Ops: w.Ops, Origin: ledger.Origin(w.Origin), IdempotencyKey: w.IdempotencyKey}
}

// state is one transaction on the file. It keeps its first error, which fails the transaction.
type state struct {
	tx  *bolt.Tx
	err error
}

func (s *state) bucket(name string) *bolt.Bucket { return s.tx.Bucket([]byte(name)) }

func decode[T any](s *state, text []byte) (value T) {
	if err := json.Unmarshal(text, &value); err != nil {
		s.err = cmp.Or(s.err, fmt.Errorf("the copy's file is damaged: %w", err))
	}
	return value
}

func load[T any](s *state, bucket, key string) (value T, found bool) {
	text := s.bucket(bucket).Get([]byte(key))
	if text == nil {
		return value, false
	}
	return decode[T](s, text), true
}

func save[T any](s *state, bucket, key string, value T) {
	text, err := json.Marshal(value)
	if err == nil {
		err = s.bucket(bucket).Put([]byte(key), text)
	}
	s.err = cmp.Or(s.err, err)
}

func (s *state) remove(bucket, key string) {
	s.err = cmp.Or(s.err, s.bucket(bucket).Delete([]byte(key)))
}

// scan walks the keys that start with prefix, from prefix+from. It seeks each afresh, so the bucket may be changed meanwhile.
func scan[T any](s *state, bucket, prefix, from string) iter.Seq2[string, T] {
	return func(yield func(string, T) bool) {
		for next := prefix + from; s.err == nil; {
			found, text := s.bucket(bucket).Cursor().Seek([]byte(next))
			key := string(found)
			if found == nil || !strings.HasPrefix(key, prefix) || !yield(key, decode[T](s, text)) {
				return
			}
			next = key + "\x00"
		}
	}
}

func (s *state) meta() meta {
	m, _ := load[meta](s, metaBucket, metaBucket)
	return m
}

func (s *state) setMeta(m meta) { save(s, metaBucket, metaBucket, m) }

func (s *state) setResidue(residue bool) {
	m := s.meta()
	m.Residue = residue
	s.setMeta(m)
}

func (s *state) head(group ledger.Key) head {
	h, _ := load[head](s, headsBucket, string(group))
	return h
}

func (s *state) follow(group ledger.Key) { save(s, headsBucket, string(group), s.head(group)) }

// A key is stored with a slash after it, so that it is the prefix of exactly the keys at and beneath it.
func (s *state) entry(key ledger.Key) entry {
	e, _ := load[entry](s, recordsBucket, string(key)+"/")
	return e
}

func (s *state) change(key ledger.Key, edit func(*entry)) {
	e := s.entry(key)
	if edit(&e); e.latest() == nil {
		s.remove(recordsBucket, string(key)+"/")
	} else {
		save(s, recordsBucket, string(key)+"/", e)
	}
}

// entries walks those at and beneath a key or a collection.
func (s *state) entries(path ledger.Key) iter.Seq2[ledger.Key, entry] {
	return func(yield func(ledger.Key, entry) bool) {
		for key, e := range scan[entry](s, recordsBucket, string(path)+"/", "") {
			if !yield(ledger.Key(key[:len(key)-1]), e) {
				return
			}
		}
	}
}

func (s *state) dropRecords(group ledger.Key) {
	for key := range s.entries(group) {
		s.remove(recordsBucket, string(key)+"/")
	}
}

func writeKey(group ledger.Key, id int64) string { return fmt.Sprintf("%s/%016x", group, id) }

// writes walks a group's writes and conflicts that follow one, in order. With no group it walks those of all.
func (s *state) writes(group ledger.Key, after int64) iter.Seq[*write] {
	prefix, from := string(group)+"/", fmt.Sprintf("%016x", after+1)
	if group == "" {
		prefix, from = "", ""
	}
	return func(yield func(*write) bool) {
		for _, w := range scan[write](s, writesBucket, prefix, from) {
			if !yield(&w) {
				return
			}
		}
	}
}

func (s *state) saveWrite(w *write) {
	if w.ID == 0 {
		id, err := s.bucket(writesBucket).NextSequence()
		w.ID, s.err = int64(id), cmp.Or(s.err, err)
	}
	save(s, writesBucket, writeKey(w.Group, w.ID), w)
}

// hide stops showing a write's records, and reports whether a later write has named one of them.
func (s *state) hide(w *write) (builtOn bool) {
	for _, record := range w.Records {
		s.change(record.Key, func(e *entry) {
			if builtOn = builtOn || e.PendingBy > w.ID; e.PendingBy == w.ID {
				e.Pending, e.PendingBy = nil, 0
			}
		})
	}
	return builtOn
}
