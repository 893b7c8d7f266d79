package gclog

import (
	"errors"
	"io"
	"slices"
)

var (
	errNoWallClock  = errors.New("the GC log has pauses without a date; it needs the decorator time, or -XX:+PrintGCDateStamps")
	errHiddenPauses = errors.New("the GC log does not show ZGC's pauses; it needs -Xlog:gc*")
)

// Timeline is the pauses of some logs by the wall's clock. Unlike a JVM, it grows with their number.
type Timeline struct{ pauses []moment }

type moment struct {
	middle, ms float64
	isFull     bool
}

// Window is the pauses between two times.
type Window struct {
	Cost
	FullCollections int64
}

// Add reads one log, which may still be growing. It refuses one whose pauses cannot all be placed.
func (t *Timeline) Add(r io.Reader) error {
	p := newParser()
	p.onPause = func(one *pause) {
		if !known(one.start.wall) {
			p.err = errNoWallClock
		}
		t.pauses = append(t.pauses, moment{one.start.wall + one.ms/2, one.ms, one.kind == full})
	}
	if err := p.read(r, func() bool { return false }); err != nil {
		return err
	}
	switch p.end(); {
	case p.err != nil:
		return p.err
	case len(p.jvms) == 0:
		return errNoGCLog
	case slices.ContainsFunc(p.jvms, (*tally).hidesPauses):
		return errHiddenPauses
	}
	return nil
}

// Between sums the pauses from one time up to another, in epoch milliseconds. A pause counts where its middle
// falls, so that rounding cannot draw in one that ended just before, and no two windows share one.
func (t *Timeline) Between(fromMS, toMS int64) Window {
	var w Window
	for _, p := range t.pauses {
		if p.middle >= float64(fromMS) && p.middle < float64(toMS) {
			w.add(p.ms)
			if p.isFull {
				w.FullCollections++
			}
		}
	}
	w.Cost = w.rounded()
	return w
}
