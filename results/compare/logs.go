package compare

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"skewlab/internal/format"
	"skewlab/internal/input"
	"skewlab/internal/secret"
	"skewlab/results/conditions"
	"skewlab/results/eventlog"
)

// ElapsedMS is a log's time from the application's start, so with the wait that its runtime leaves out.
const ElapsedMS = "elapsed_ms"

const (
	maxLogs    = 10_000
	maxReaders = 4 // each holds one application's tasks
)

// Log is what is kept of one event log.
type Log struct {
	Path    string             `json:"path"`
	AppID   string             `json:"app_id"`
	Name    string             `json:"name"`
	Started time.Time          `json:"started,omitzero"`
	Problem string             `json:"problem,omitempty"` // Fault, as a sentence
	Metrics map[string]float64 `json:"metrics,omitempty"`

	Fault    *Fault    `json:"-"` // nil if it can be compared
	Damage   string    `json:"-"` // why its sums may be too low, as the log's reader has it
	Failures []Failure `json:"-"`

	found      bool // in a folder or by a pattern, so it need not be a log
	readErr    error
	attempt    string
	complete   bool
	conditions conditions.Conditions
	work       work
}

// Summarize keeps what a comparison needs of an application.
func Summarize(path string, app *eventlog.App) *Log {
	secrets := app.Secrets()
	l := &Log{
		Path: path, AppID: firstLine(app.ID, 80), Name: firstLine(secrets.Hide(app.Name), 80), Metrics: app.Metrics(),
		attempt: app.Attempt, complete: app.Complete, conditions: conditions.Observe(app), work: measureWork(app, secrets),
	}
	if app.Start > 0 && app.Start < time.Date(9999, 1, 1, 0, 0, 0, 0, time.UTC).UnixMilli() {
		l.Started = time.UnixMilli(app.Start).UTC()
		l.Metrics[ElapsedMS] = float64(max(app.End-app.Start, 0))
	}
	l.check(app)
	return l
}

// firstLine gives the start of a log's own text, without what looks like a secret.
func firstLine(text string, columns int) string {
	text, _, _ = strings.Cut(strings.TrimSpace(text), "\n")
	return format.Truncate(format.Plain(new(secret.Scrubber).HideMessage(text)), columns)
}

// Label is the name of the log's file.
func (l *Log) Label() string { return format.Plain(filepath.Base(l.Path)) }

// Steps counts the queries that the application ran or, where it has none, its jobs. The unit says which.
func (l *Log) Steps() (count int, unit string) { return len(l.work.steps), l.work.unit }

// expand gives a Log, not yet read, for each path that the arguments name.
func expand(args []string) ([]*Log, error) {
	var logs []*Log
	for _, arg := range args {
		matches := []string{arg}
		if _, err := os.Stat(arg); err != nil && strings.ContainsAny(arg, "*?[") {
			if matches, err = filepath.Glob(arg); err != nil {
				return nil, input.Errorf("%q is not a valid pattern", arg)
			}
			// As in a shell, a pattern passes over dot-files, such as Hadoop's checksums.
			matches = slices.DeleteFunc(matches, func(path string) bool { return filepath.Base(path)[0] == '.' })
		}
		before := len(logs)
		for _, match := range matches {
			paths, err := eventlog.List(match)
			if err != nil {
				return nil, err
			}
			for _, path := range paths {
				logs = append(logs, &Log{Path: path, found: filepath.Clean(path) != filepath.Clean(arg)})
			}
		}
		switch {
		case len(logs) == before:
			return nil, input.Errorf("%q names no event log", arg)
		case len(logs) > maxLogs:
			return nil, input.Errorf("%q brings one side over the limit of 10,000 logs; narrow it with a pattern", arg)
		}
	}
	return logs, nil
}

func readAll(ctx context.Context, logs []*Log) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(min(runtime.GOMAXPROCS(0), maxReaders))
	for _, l := range logs {
		group.Go(func() error {
			if err := ctx.Err(); err != nil {
				return err
			}
			app, err := eventlog.Read(l.Path)
			switch {
			case err == nil:
				*l = *Summarize(l.Path, app)
			case l.found || errors.Is(err, eventlog.ErrEmpty):
				l.readErr = err
			default:
				return err
			}
			return nil
		})
	}
	return group.Wait()
}

// identity is equal for copies of one log, whatever their names and codecs.
type identity struct {
	app, attempt string
	started      time.Time
	elapsed      float64
}

func (l *Log) identity() identity {
	return identity{l.AppID, l.attempt, l.Started, l.work.elapsed}
}

// newSide keeps one log for each application, and notes what it passed over.
func newSide(name string, given []*Log) (*Side, error) {
	s := &Side{Name: name}
	var logs, empty []*Log
	for _, l := range given {
		switch {
		case l.readErr == nil:
			logs = append(logs, l)
		case name == Candidate && errors.Is(l.readErr, eventlog.ErrEmpty): // it may be the run that the change broke
			empty = append(empty, &Log{Path: l.Path, Fault: &Fault{Kind: Empty}})
		default:
			s.Unreadable = append(s.Unreadable, l.Label())
		}
	}
	if len(logs)+len(empty) == 0 {
		return nil, given[0].readErr
	}
	// The last attempt and the longest copy come first, so that they are the ones kept.
	slices.SortStableFunc(logs, func(a, b *Log) int {
		return cmp.Or(b.Started.Compare(a.Started), cmp.Compare(b.work.elapsed, a.work.elapsed))
	})
	seen, latest := map[identity]bool{}, map[string]*Log{}
	logs = slices.DeleteFunc(logs, func(l *Log) bool {
		kept := latest[l.AppID]
		cutCopy := kept != nil && l.attempt == kept.attempt && l.Started.Equal(kept.Started) && !l.complete
		switch {
		case seen[l.identity()] || cutCopy:
			s.Copies = append(s.Copies, l.Label())
		case kept != nil && l.attempt != kept.attempt:
			s.EarlierAttempts = append(s.EarlierAttempts, l.Label())
		default:
			seen[l.identity()], latest[l.AppID] = true, l
			return false
		}
		return true
	})
	slices.Reverse(logs)
	s.Logs = slices.Concat(logs, empty)
	return s, nil
}

// separate takes a log that both sides have out of the larger one, so that last night's log can be
// held against the folder that it is in.
func (r *Result) separate() error {
	larger, smaller := r.Baseline, r.Candidate
	if len(smaller.Logs) > len(larger.Logs) {
		larger, smaller = smaller, larger
	}
	taken := map[identity]bool{}
	for _, l := range smaller.Logs {
		taken[l.identity()] = true
	}
	rest := slices.DeleteFunc(slices.Clone(larger.Logs), func(l *Log) bool { return taken[l.identity()] })
	shared := len(larger.Logs) - len(rest)
	switch {
	case shared == 0:
	case len(rest) > 0:
		larger.Logs, smaller.Shared = rest, shared
	case shared == 1:
		r.SameLog = true
	default:
		return input.Errorf("--baseline and --candidate name the same %d logs; give each side its own", shared)
	}
	return nil
}
