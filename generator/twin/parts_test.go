package twin

import (
	"regexp"
	"testing"
)

func TestOutcomesFollowSQLsThreeTruthValues(t *testing.T) {
	rank := map[truth]int{isFalse: 0, isNull: 1, isTrue: 2} // AND is the least of its operands
	for a := truth(1); a <= anyTruth; a++ {
		for b := truth(1); b <= anyTruth; b++ {
			var want truth
			for x := range rank {
				for y := range rank {
					if a&x != 0 && b&y != 0 && rank[x] <= rank[y] {
						want |= x
					} else if a&x != 0 && b&y != 0 {
						want |= y
					}
				}
			}
			if got := both(a, b); got != want {
				t.Errorf("%03b AND %03b: got %03b, want %03b", a, b, got, want)
			}
		}
	}
	if negated(isTrue|isNull) != isFalse|isNull || negated(isFalse) != isTrue {
		t.Error("NOT is wrong")
	}
}

func TestALikePatternKeepsItsOwnText(t *testing.T) {
	if pattern := likePattern(`a.b\%_%`); !regexp.MustCompile("^" + pattern + "$").MatchString("a.b%xabc") {
		t.Error(pattern)
	}
}
