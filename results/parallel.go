package results

import (
	"runtime"
	"sync"
	"sync/atomic"
)

// InParallel calls do for each number below n, on every core, and returns when all are done.
func InParallel(n int, do func(i int)) {
	var workers sync.WaitGroup
	var taken atomic.Int64
	for range min(n, runtime.GOMAXPROCS(0)) {
		workers.Go(func() {
			for i := int(taken.Add(1)); i <= n; i = int(taken.Add(1)) {
				do(i - 1)
			}
		})
	}
	workers.Wait()
}
