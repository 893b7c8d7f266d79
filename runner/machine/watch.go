package machine

import (
	"skewlab/results"
	"skewlab/results/stats"
)

// Watch keeps the load during each step of one launch. A nil Watch sees none.
type Watch struct {
	gauge   *Gauge
	last    Reading
	step    int        // that began last; -1 while Spark starts
	pending []stepLoad // that the gauge has not seen yet

	cores int
	free  []float64 // the share of them, in each trial that counts
}

type stepLoad struct {
	step int
	Load
}

// Watch starts on a launch.
func (g *Gauge) Watch() *Watch { return &Watch{gauge: g, last: Read(), step: -1} }

// Begin ends the step before this one.
func (w *Watch) Begin(step int) {
	if w == nil {
		return
	}
	now := Read()
	if step != w.step { // else the driver has only waited for it
		w.pending = append(w.pending, stepLoad{w.step, now.Since(w.last)})
	}
	w.last, w.step = now, step
}

// Judge says what disturbed a step of a Spark that wants some cores, or "". Steps are judged in their order.
func (w *Watch) Judge(step, cores int, isTrial bool) (reason string) {
	for w != nil && len(w.pending) > 0 && w.pending[0].step <= step {
		next := w.pending[0]
		w.pending = w.pending[1:]
		why := w.gauge.judge(next.Load, cores)
		switch {
		case next.step != step:
		case why == "" && isTrial && next.Cores > 0:
			w.cores, w.free = min(cores, next.Cores), append(w.free, next.Free(cores))
		default:
			reason = why
		}
	}
	return reason
}

// Counted is what the trials that count had of the machine, or nil if there are none.
func (w *Watch) Counted() *results.Machine {
	if w == nil || len(w.free) == 0 {
		return nil
	}
	return &results.Machine{Cores: w.cores, FreeCores: float64(w.cores) * stats.Mean(w.free)}
}
