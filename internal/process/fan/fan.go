// Package fan spreads independent pieces of work over a few goroutines.
package fan

import (
	"sync"
	"sync/atomic"
)

// Out calls do with 0 to n-1, in that order and up to width at once, and returns when all have.
// Each goroutine takes many pieces, since a new one would have to grow its stack again.
func Out(n, width int, do func(i int)) {
	var taken atomic.Int64
	var workers sync.WaitGroup
	for range min(n, width) {
		workers.Go(func() {
			for i := int(taken.Add(1)) - 1; i < n; i = int(taken.Add(1)) - 1 {
				do(i)
			}
		})
	}
	workers.Wait()
}
