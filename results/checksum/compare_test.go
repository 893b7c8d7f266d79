package checksum_test

import (
	"testing"

	"skewlab/internal/testfiles"
	"skewlab/results/checksum"
)

func compare(first, second, arm checksum.Checksum) checksum.Outcome {
	return checksum.NewReference([]checksum.Checksum{first, second}, false).Compare([]checksum.Checksum{arm})
}

func TestAStableCountDoesNotVouchForATableThatVaries(t *testing.T) {
	withSample := func(rows int64) checksum.Checksum {
		sum, sample := testfiles.Checksum(1, 7), testfiles.Checksum(rows, rows).Tables[0]
		sample.Name = "query 2"
		sum.Tables = append(sum.Tables, sample)
		return sum
	}
	if got := compare(withSample(98), withSample(103), withSample(0)); got.Gap != checksum.NothingFixed {
		t.Errorf("got %+v", got)
	}
}

func TestEachSortedWriteNeedsItsOwnSort(t *testing.T) {
	order := []checksum.SortKey{{Column: 1, Direction: "ASC NULLS FIRST"}}
	both, one := testfiles.Checksum(9, 7), testfiles.Checksum(9, 7)
	both.SortedWrites, one.SortedWrites = [][]checksum.SortKey{order, order}, [][]checksum.SortKey{order}
	if got := compare(both, both, one); got.Difference == nil || got.Difference.Kind != checksum.OtherOrder {
		t.Errorf("one sort lost: got %+v", got)
	}
	if got := compare(both, both, both); !got.Checked() {
		t.Errorf("both kept: got %+v", got)
	}
}
