package install

import "fmt"

// LatestVersion is the Spark that is installed where there is none.
const LatestVersion = "4.3.0"

// span is a range of versions: Java's, or the minor ones of Python 3.
type span struct{ oldest, newest int }

func (s span) has(version int) bool { return s.oldest <= version && version <= s.newest }

// needs is what a release of Spark runs on.
type needs struct{ java, python span }

// releases lists the needs from each release on, the latest first.
var releases = []struct {
	major, minor int
	needs
}{
	{4, 3, needs{span{17, 25}, span{11, 15}}},
	{4, 2, needs{span{17, 25}, span{10, 14}}},
	{4, 1, needs{span{17, 21}, span{10, 14}}},
	{4, 0, needs{span{17, 21}, span{9, 13}}},
	{3, 5, needs{span{8, 17}, span{8, 11}}},
	{3, 4, needs{span{8, 17}, span{7, 11}}},
	{3, 3, needs{span{8, 17}, span{7, 10}}},
}

// needsOf returns false for a Spark that is too old to run trials.
func needsOf(version string) (needs, bool) {
	var major, minor int
	_, _ = fmt.Sscanf(version, "%d.%d", &major, &minor) // what is no version is too old
	for _, r := range releases {
		if major > r.major || major == r.major && minor >= r.minor {
			return r.needs, true
		}
	}
	return needs{}, false
}

// narrow returns the part of s that other has too, or s if they have none in common.
func (s span) narrow(other span) span {
	both := span{max(s.oldest, other.oldest), min(s.newest, other.newest)}
	if both.oldest <= both.newest {
		return both
	}
	return s
}
