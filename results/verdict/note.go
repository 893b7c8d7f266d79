package verdict

import (
	"reflect"
	"slices"

	"skewlab/results/checksum"
)

// Note is a fact that a reader must be told, of an arm or of a run. Its kind says which fields are set.
type Note struct {
	Kind   NoteKind
	Text   string           // as it was recorded: by Spark, the runner or the log's reader
	Result checksum.Outcome // of comparing the arm's result
	Noise  float64          // the largest share by which the control may differ from the baseline
	Usage  *Usage
	// The trials that a projection leaves out.
	Trials   int
	Launches []int
}

// NoteKind says what a note tells. Package report has the words for each.
type NoteKind int

// The kinds of note.
const (
	Verbatim NoteKind = iota // its Text is all of it

	// What makes an arm invalid.
	TrialFailed   // with Text
	TrialTimedOut // with Text
	NoBaseline
	BaselineInvalid
	ResultDiffers // with Result

	// What limits an arm's verdict.
	TrialsDisturbed // with Text
	ResultPending   // it has yet to be compared
	ResultGap       // it cannot be compared; with Result
	ColumnsLeftOut  // with Result
	OwnResult       // its variable gives it another result on purpose
	CodeUnchecked   // it runs other code, and its result has a gap
	Unpaired        // it shares no block with the baseline
	Drifting
	SetAside
	ControlDiffers
	NoiseFloor // with Noise

	// Why a check was not made.
	NoCountedTrial
	NoTrialBesideBaseline
	Imported

	// What holds for a whole run.
	ResultsNotCompared
	QueueUsage      // with Usage
	NotReplayed     // with Trials, Launches and Text
	NothingReplayed // so there is no projection
)

// Recorded makes notes of texts that are sentences already.
func Recorded(texts ...string) []Note {
	notes := make([]Note, len(texts))
	for i, text := range texts {
		notes[i].Text = text
	}
	return notes
}

func appendOnce(notes []Note, note Note) []Note {
	if slices.ContainsFunc(notes, func(other Note) bool { return reflect.DeepEqual(note, other) }) {
		return notes
	}
	return append(notes, note)
}
