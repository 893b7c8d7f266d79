package replay

import "container/heap"

// scheduler gives each free core to the earliest job's earliest stage, as Spark's FIFO scheduler does.
type scheduler struct {
	*Work
	stretch     float64 // the factor on every task's length
	now         int64
	events      queue[func()] // by time
	runnable    queue[*progress]
	slots, busy int
	ended       []bool // by rank
	endedRanks  int    // how many of the first ranks have all ended
	admitted    int    // how many of the stages no longer wait for another
	last        int64
}

// progress is how far a stage's tasks have been launched.
type progress struct {
	*stage
	next   int
	finish int64
}

// schedule returns the time at which the last stage ends.
func (w *Work) schedule(cores []capacity, stretch float64) int64 {
	s := &scheduler{Work: w, stretch: stretch, now: w.stages[0].start, ended: make([]bool, len(w.stages))}
	for _, c := range cores {
		s.events.add(c.from, func() { s.slots = max(c.cores/w.cpusPerTask, 1) })
	}
	s.admit()
	for s.events.Len() > 0 {
		var happen func()
		s.now, happen = s.events.take()
		happen()
		if s.events.Len() == 0 || s.events[0].key > s.now {
			s.launch()
		}
	}
	return s.last
}

func (s *scheduler) admit() {
	for ; s.admitted < len(s.stages) && s.stages[s.admitted].after <= s.endedRanks; s.admitted++ {
		p := &progress{stage: &s.stages[s.admitted]}
		s.events.add(s.now+p.before, func() { s.runnable.add(int64(p.job)<<32+int64(p.id), p) })
	}
}

func (s *scheduler) launch() {
	release := func() { s.busy-- }
	for ; s.busy < s.slots && s.runnable.Len() > 0; s.busy++ {
		p := s.runnable[0].value
		t := p.tasks[p.next]
		t.held, t.length = int64(float64(t.held)*s.stretch), int64(float64(t.length)*s.stretch)
		s.events.add(s.now+t.held, release)
		p.next, p.finish = p.next+1, max(p.finish, s.now+t.length)
		if p.next == len(p.tasks) {
			s.runnable.take()
			s.events.add(p.finish+p.tail, func() { s.finish(p.stage) })
		}
	}
}

func (s *scheduler) finish(done *stage) {
	s.ended[done.rank], s.last = true, s.now
	for s.endedRanks < len(s.ended) && s.ended[s.endedRanks] {
		s.endedRanks++
	}
	s.admit()
}

// queue gives out the value with the least key first.
type queue[T any] []keyed[T]

type keyed[T any] struct {
	key   int64
	value T
}

func (q queue[T]) Len() int           { return len(q) }
func (q queue[T]) Less(i, j int) bool { return q[i].key < q[j].key }
func (q queue[T]) Swap(i, j int)      { q[i], q[j] = q[j], q[i] }
func (q *queue[T]) Push(x any)        { *q = append(*q, x.(keyed[T])) }

func (q *queue[T]) Pop() any {
	last := (*q)[len(*q)-1]
	*q = (*q)[:len(*q)-1]
	return last
}

func (q *queue[T]) add(key int64, value T) { heap.Push(q, keyed[T]{key, value}) }

func (q *queue[T]) take() (int64, T) {
	first := heap.Pop(q).(keyed[T])
	return first.key, first.value
}
