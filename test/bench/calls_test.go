//go:build linux

package bench

import (
	"fmt"
	"sync/atomic"

	pb "cloud.google.com/go/datastore/apiv1/datastorepb"
	"google.golang.org/grpc/encoding"
	"google.golang.org/grpc/encoding/proto"
	"google.golang.org/grpc/mem"
)

// callCounter sees every gRPC request of this process, so Daifuku and the official client are counted alike.
type callCounter struct {
	encoding.CodecV2
	// read counts keys that are looked up, and written all mutations.
	calls, read, written atomic.Int64
	// deleted counts those mutations that delete. A query's results are entities found, or only names listed.
	deleted, queries, found, listed atomic.Int64
}

var counter = &callCounter{CodecV2: encoding.GetCodecV2(proto.Name)}

func init() { encoding.RegisterCodecV2(counter) }

func (c *callCounter) Marshal(request any) (mem.BufferSlice, error) {
	c.calls.Add(1)
	switch r := request.(type) {
	case *pb.LookupRequest:
		c.read.Add(int64(len(r.GetKeys())))
	case *pb.CommitRequest:
		c.written.Add(int64(len(r.GetMutations())))
		for _, m := range r.GetMutations() {
			if m.GetDelete() != nil {
				c.deleted.Add(1)
			}
		}
	case *pb.RunQueryRequest:
		c.queries.Add(1)
	}
	return c.CodecV2.Marshal(request)
}

func (c *callCounter) Unmarshal(data mem.BufferSlice, reply any) error {
	err := c.CodecV2.Unmarshal(data, reply)
	if r, ok := reply.(*pb.RunQueryResponse); ok && r.GetBatch().GetEntityResultType() == pb.EntityResult_FULL {
		c.found.Add(int64(len(r.GetBatch().GetEntityResults())))
	} else if ok {
		c.listed.Add(int64(len(r.GetBatch().GetEntityResults())))
	}
	return err
}

// bill is what Datastore would charge for, and the names that it lists for nothing.
type bill struct{ reads, writes, deletes, names float64 }

func (c *callCounter) bill() bill {
	return bill{
		float64(c.read.Load() + c.queries.Load() + c.found.Load()), float64(c.written.Load() - c.deleted.Load()), float64(c.deleted.Load()), float64(c.listed.Load()),
	}
}

// billFor returns what each of so many units of work costs.
func billFor(units int, work func()) bill {
	before := counter.bill()
	work()
	now, n := counter.bill(), float64(units)
	return bill{(now.reads - before.reads) / n, (now.writes - before.writes) / n, (now.deletes - before.deletes) / n, (now.names - before.names) / n}
}

// cells ends with the dollars for a million, at the prices in docs/costs.md.
func (b bill) cells(first ...string) []string {
	for _, n := range []float64{b.reads, b.writes, b.deletes, b.names, 0.6*b.reads + 1.8*b.writes + 0.2*b.deletes} {
		first = append(first, fmt.Sprintf("%.2f", n))
	}
	return first
}

func countingCalls(trial func() sample) sample {
	calls, read, written := counter.calls.Load(), counter.read.Load(), counter.written.Load()
	s := trial()
	each := func(now *atomic.Int64, before int64) float64 { return float64(now.Load()-before) / float64(s.done) }
	s.note = fmt.Sprintf("%.2f calls, %.1f entities read, %.1f written",
		each(&counter.calls, calls), each(&counter.read, read), each(&counter.written, written))
	return s
}
