package write

import (
	"cmp"
	"context"
	"errors"
	"iter"
	"time"

	"github.com/daifuku-ledger/daifuku/front/internal/entity"
	"github.com/daifuku-ledger/daifuku/front/internal/index"
	"github.com/daifuku-ledger/daifuku/front/internal/server"
	"github.com/daifuku-ledger/daifuku/front/internal/store"
	"github.com/daifuku-ledger/daifuku/internal/core/rules"
	"github.com/daifuku-ledger/daifuku/internal/exchange"
	"github.com/daifuku-ledger/daifuku/ledger"
	"github.com/daifuku-ledger/daifuku/schema"
)

const (
	maxBatchRequests = 250
	// batchOverhead is room for one group's Head and marker. Those of maxBatchGroups fit between a transaction's limit and the store's.
	batchOverhead, maxBatchGroups = 4 << 10, 100
)

// batch is the requests that go out in one store transaction, each as its own
// commit, or as one in each of its groups. It is also the [rules.State] that each of them sees.
type batch struct {
	ctx    context.Context
	writer *Writer
	states states

	members []*member
	commits []*ledger.Commit
	// replaced are the revisions that its commits have made past ones.
	replaced []*rules.Revision
	// applying is the request that is being worked out.
	applying *request
	// mutations has one entry a key. places, which most batches never need, is made by find.
	mutations []store.Mutation
	places    map[store.Key]int
	// firstAnchor is the place from which the mutations of a finished batch are anchors.
	firstAnchor int
	// generation takes its markers.
	generation entity.Generation
	// sendBytes is at least the size of the store transaction; answerBytes counts documents in answers.
	sendBytes, answerBytes int
	builtAt                time.Time
	lookBack               lookBack
	// meta is nil in a restore.
	meta *server.SeenMeta
	// indexes is nil if the ledger has none. Its Owners join the mutations last; owners counts them.
	indexes *index.Batch
	owners  int
}

// member is a request with the answer that it gets if the batch is confirmed.
type member struct {
	*request
	answer answer
	writes bool
}

func (w *Writer) newBatch(ctx context.Context, states states) *batch {
	return &batch{ctx: ctx, writer: w, states: states, sendBytes: batchOverhead, builtAt: time.Now()}
}

// find returns the place of a key's mutation.
func (b *batch) find(key store.Key) (i int, found bool) {
	if b.places == nil && len(b.mutations) > 0 {
		b.places = make(map[store.Key]int, 4*len(b.mutations))
		for i := range b.mutations {
			b.places[b.mutations[i].Key] = i
		}
	}
	i, found = b.places[key]
	return i, found
}

// add works out r's answer, or returns false if r must wait for the next batch.
func (b *batch) add(r *request, stamp rules.Stamp) (added bool, err error) {
	requestKey, _ := r.idempotencyKey()
	if _, repeated := b.find(requestKey); repeated || b.answerBytes > ledger.MaxReadBytes {
		return false, nil
	}
	if r.plan.Lapsed(b.builtAt) {
		b.join(&member{request: r, answer: answer{err: errLapsed}})
		return true, nil
	}
	b.applying = r
	effect, err := r.plan.Apply(b, stamp)
	form := b.storedFormOf(effect)
	if err == nil && effect.Commit != nil {
		err = cmp.Or(b.addIndexes(&form, r.plan, effect), form.checkSize())
		if refusal, refused := errors.AsType[*ledger.Error](err); refused {
			effect, err = r.plan.Refuse(b, stamp, refusal)
			form = b.storedFormOf(effect)
		}
	}
	if refusal, refused := errors.AsType[*ledger.Error](err); refused {
		b.join(&member{request: r, answer: answer{err: refusal}}, refusal.Current)
		return true, nil
	} else if errors.Is(err, rules.ErrFarBehind) {
		b.join(&member{request: r, answer: answer{behind: b.lookBack.tooFar}})
		return true, nil
	} else if lacked, trimmed := errors.AsType[*notHeld](err); trimmed {
		b.join(&member{request: r, answer: answer{lacks: lacked}})
		return true, nil
	} else if err != nil {
		return false, err
	}
	m := &member{request: r, answer: answer{result: effect.Result}, writes: effect.Commit != nil}
	if m.writes && !b.enactIfRoom(effect, form) {
		return false, nil
	}
	b.join(m, m.answer.result.Records...)
	return true, nil
}

func (b *batch) join(m *member, shown ...*ledger.Record) {
	b.members = append(b.members, m)
	for _, record := range shown {
		if record != nil {
			b.answerBytes += len(record.Doc)
		}
	}
}

// storedForm is what one commit adds to a store transaction.
type storedForm struct {
	mutations []store.Mutation
	indexed   index.Change
	// owners counts the mutations that come beside those, and size is the bytes of both. largest is that of the largest commit.
	owners, size, largest int
}

// storedFormOf is empty unless there is an effect, and it writes.
func (b *batch) storedFormOf(effect *rules.Effect) (form storedForm) {
	if effect == nil || effect.Commit == nil {
		return form
	}
	for part := range effect.Parts {
		mutations := entity.Mutations(part, b.generation)
		if form.largest = max(form.largest, len(mutations[0].Value)); form.mutations != nil {
			mutations = append(form.mutations, mutations...)
		}
		form.mutations = mutations
	}
	for i := range form.mutations {
		form.size += form.mutations[i].Size()
	}
	return form
}

func (b *batch) addIndexes(form *storedForm, plan *rules.Plan, effect *rules.Effect) (err error) {
	if b.indexes == nil {
		return nil
	}
	form.indexed, err = b.indexes.Work(plan, effect, b.known)
	owners, size := form.indexed.Owners()
	for i := range form.indexed.Entries {
		size += form.indexed.Entries[i].Size()
	}
	form.mutations, form.owners, form.size = append(form.mutations, form.indexed.Entries...), owners, form.size+size
	return err
}

func (form storedForm) checkSize() error {
	return cmp.Or(rules.CheckTransactionSize(batchOverhead+form.size), rules.CheckCommitSize(form.largest))
}

// enactIfRoom always has room for a batch's first transaction.
func (b *batch) enactIfRoom(effect *rules.Effect, form storedForm) bool {
	full := b.sendBytes+form.size > ledger.MaxTransactionBytes || len(b.mutations)+b.owners+len(form.mutations)+form.owners > store.BatchSize
	if full && len(b.commits) > 0 {
		return false
	}
	b.sendBytes, b.owners = b.sendBytes+form.size, b.owners+form.owners
	if b.merge(form.mutations); form.owners > 0 {
		b.indexes.Take(form.indexed)
	}
	for part := range effect.Parts {
		state := b.states.of(part.Commit.Group)
		b.replaced = append(b.replaced, part.Past...)
		for key, revision := range part.Current {
			state.setRecord(key, revision)
		}
		for collection, counter := range part.Counters {
			state.setCounter(collection, counter)
		}
		state.head = part.Commit.Head()
		b.commits = append(b.commits, part.Commit)
	}
	return true
}

// merge takes over one transaction's mutations, whose keys differ.
func (b *batch) merge(mutations []store.Mutation) {
	if len(b.mutations) == 0 {
		b.mutations = mutations
		return
	}
	for _, m := range mutations {
		if i, found := b.find(m.Key); found {
			b.mutations[i] = m
		} else {
			b.places[m.Key] = len(b.mutations)
			b.mutations = append(b.mutations, m)
		}
	}
}

// lines returns those of the members' groups.
func (b *batch) lines() []*line {
	if b.states.only != nil {
		return b.members[0].lines
	}
	requests := make([]*request, len(b.members))
	for i, m := range b.members {
		requests[i] = m.request
	}
	return linesOf(requests)
}

// finish adds the Owners, the markers and the anchors.
func (b *batch) finish(meta entity.Meta) (markers []exchange.Marker) {
	if b.owners > 0 {
		b.mutations = append(b.mutations, b.indexes.Owners()...)
	}
	for _, first := range b.commits {
		if state := b.states.of(first.Group); first.No == state.confirmed+1 {
			m := exchange.Marker{Group: first.Group, First: first.No, Last: state.head.No, Hash: state.head.Hash, Time: first.Time, Schema: meta.Schema.Version}
			m.Name = entity.MarkerName(m, b.generation, meta.Shards)
			markers, b.mutations = append(markers, m), append(b.mutations, store.Mutation{Entity: store.Entity{Key: entity.MarkerKey(m)}})
		}
	}
	b.anchor()
	return markers
}

// Head implements [rules.State].
func (b *batch) Head(group ledger.Key) ledger.Head { return b.states.of(group).head }

// known returns a key's latest revision, if the batch has read it.
func (b *batch) known(key ledger.Key) *rules.Revision { return b.states.of(key).records[key] }

// Current implements [rules.State].
func (b *batch) Current(key ledger.Key) (*rules.Revision, error) {
	if revision, known := b.states.of(key).records[key]; known {
		return revision, nil
	}
	err := b.states.fetch(b.ctx, b.writer.Store, []ledger.Key{key}, nil)
	return b.known(key), err
}

// Counter implements [rules.State].
func (b *batch) Counter(collection ledger.Collection) (rules.Counter, error) {
	err := b.states.fetch(b.ctx, b.writer.Store, nil, []ledger.Collection{collection})
	return b.states.of(ledger.Key(collection)).counters[collection], err
}

// Referrers implements [rules.Whole].
func (b *batch) Referrers(x *schema.Index, target ledger.Key) iter.Seq2[ledger.Key, error] {
	return b.writer.Referrers(b.ctx, b.meta, x, target, b.mutations)
}
